"""Works an expression out as it reads it. A unit binds to its number before any operator does."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

from router_core.calculator.amounts import Amount
from router_core.calculator.functions import CONSTANTS, FUNCTIONS, apply
from router_core.calculator.tokens import Token, tokens_of
from router_core.calculator.units import find_unit
from router_core.errors import BadArguments

_MAX_DEPTH = 40
_OF = ("of", "от")
_MULTIPLES = {
    **dict.fromkeys(("k", "thousand", "тыс", "тысяча", "тысячи", "тысяч"), 10**3),
    **dict.fromkeys(("million", "млн", "миллион", "миллиона", "миллионов"), 10**6),
    **dict.fromkeys(("billion", "млрд", "миллиард", "миллиарда", "миллиардов"), 10**9),
}


class Parser:
    def __init__(self, text: str, notes: list[str]) -> None:
        self._tokens, self._notes = tokens_of(text, notes), notes
        self._at = self._depth = 0

    def whole(self) -> Amount:
        amount = self._sum()
        self._expect("")
        return amount

    def target(self) -> Amount:
        if not self._is_at_a_unit():
            raise self._confusion()
        units = self._units()
        self._expect("")
        return units

    def _sum(self) -> Amount:
        total = self._product()
        while sign := self._take("+", "-"):
            term = self._product()
            if term.is_percent and not total.is_percent:
                self._notes.append("The percentage was taken of the amount before it.")
                term *= total
            total += term if sign == "+" else -term
        return total

    def _product(self) -> Amount:
        amount = self._signed()
        while True:
            if self._take("*", *_OF) or self._peek() in ("(", *CONSTANTS):
                amount *= self._signed()
            elif self._take("/"):
                amount /= self._signed()
            elif sign := self._take("//", "%", "mod"):
                divisor = self._signed()
                ratio = (amount / divisor).plain()
                times = replace(ratio, number=Fraction(math.floor(ratio.number)))
                amount = times if sign == "//" else amount + -(divisor * times)
            else:
                return amount

    def _signed(self) -> Amount:
        with self._deeper():
            if sign := self._take("+", "-"):
                return -self._signed() if sign == "-" else self._signed()
            return self._with_units(self._power())

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise BadArguments("The expression is nested too deeply: work it out in steps.")
        yield
        self._depth -= 1

    def _power(self) -> Amount:
        """In "2^10 MB" the unit is the power's, not the exponent's."""
        base = self._operand()
        if not self._take("^"):
            return base
        with self._deeper():
            return base ** (-self._power() if self._take("-", "+") == "-" else self._power())

    def _operand(self) -> Amount:
        token = self._peek()
        if self._is_at_a_unit() and str(token).lower() not in FUNCTIONS:
            return self._units()
        if isinstance(token, Fraction):
            self._at += 1
            amount = Amount(token)
        elif self._take("("):
            amount = self._sum()
            self._expect(")")
        elif name := self._take(*CONSTANTS):
            amount = CONSTANTS[name]
        elif name := self._take(*FUNCTIONS):
            amount = apply(name, self._arguments(), self._notes)
        else:
            raise self._confusion()
        return apply("factorial", [amount], self._notes) if self._take("!") else amount

    def _arguments(self) -> list[Amount]:
        if not self._take("("):
            return [self._signed()]
        given = [self._sum()]
        while self._take(",", ";"):
            given.append(self._sum())
        self._expect(")")
        return given

    def _with_units(self, amount: Amount) -> Amount:
        if isinstance(word := self._peek(), str) and word in _MULTIPLES:
            self._at += 1
            amount *= Amount(Fraction(_MULTIPLES[word]))
        following = self._peek(1)
        if self._peek() == "%" and not (isinstance(following, Fraction) or following == "("):
            self._at += 1
            return replace(amount / Amount(Fraction(100)), is_percent=True)
        if not self._is_at_a_unit():
            return amount
        units = self._units()
        is_a_temperature = any(unit.zero for unit in units.units) and not amount.units
        amount = replace(amount, units=units.units) if is_a_temperature else amount * units
        # "5 ft 10 in", "1 h 30 min"
        while isinstance(number := self._peek(), Fraction) and self._is_at_a_unit(1):
            self._at += 1
            amount += Amount(number) * self._units()
        return amount

    def _units(self) -> Amount:
        units = self._unit()
        while self._peek() in ("*", "/") and self._is_at_a_unit(1):
            units = units * self._unit() if self._take("*", "/") == "*" else units / self._unit()
        return units

    def _unit(self) -> Amount:
        unit = Amount(Fraction(1), {find_unit(str(self._peek()), self._notes): 1})
        self._at += 1
        if self._peek() == "^" and isinstance(power := self._peek(1), Fraction):
            self._at += 2
            return unit ** Amount(power)
        return unit

    def _is_at_a_unit(self, ahead: int = 0) -> bool:
        token = self._peek(ahead)
        if not isinstance(token, str) or not (token[:1].isalpha() or token[:1] in tuple("°$€£₽¥")):
            return False
        if token.lower() == "min":
            return self._peek(ahead + 1) != "("
        return token.lower() not in (*FUNCTIONS, *CONSTANTS, *_OF, "mod")

    def _peek(self, ahead: int = 0) -> Token:
        at = self._at + ahead
        return self._tokens[at] if at < len(self._tokens) else ""

    def _take(self, *wanted: str) -> str | None:
        if not (isinstance(token := self._peek(), str) and token.lower() in wanted):
            return None
        self._at += 1
        return token.lower()

    def _expect(self, wanted: str) -> None:
        if self._take(wanted) is None:
            raise self._confusion()

    def _confusion(self) -> BadArguments:
        token = self._peek()
        what = "A number" if isinstance(token, Fraction) else f'"{token}"' if token else "The end"
        return BadArguments(
            f"{what} came where it was not expected. Write one expression, with no variables,"
            ' like "3 * (2 + 5)" or "5 miles to km".'
        )
