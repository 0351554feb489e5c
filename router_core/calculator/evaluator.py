"""Evaluates a list of tokens, by recursive descent.

Pint's own parser is not used: it reads "2 TB / 100 Mbit/s" as (2 TB / 100) * Mbit/s, and computes
9^9^9 without a limit. Here a unit binds to its number before any operator does.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

from router_core.calculator.amounts import Amount
from router_core.calculator.functions import CONSTANTS, FUNCTIONS, apply
from router_core.calculator.tokens import Token
from router_core.calculator.unit_names import unit_name
from router_core.calculator.units import find_unit, has_exact_size, label
from router_core.errors import BadArguments

_MAX_DEPTH = 40
_OF = ("of", "от")
_MULTIPLES = {
    **dict.fromkeys(("k", "thousand", "тыс", "тысяча", "тысячи", "тысяч"), 10**3),
    **dict.fromkeys(("million", "млн", "миллион", "миллиона", "миллионов"), 10**6),
    **dict.fromkeys(("billion", "млрд", "миллиард", "миллиарда", "миллиардов"), 10**9),
}


class Evaluator:
    def __init__(self, *, relative_percents: bool = True) -> None:
        """With `relative_percents` "200 + 10%" is 220, and without it 200.1."""
        self._relative_percents = relative_percents
        self.notes: list[str] = []
        self._spellings: dict[str, str] = {}
        self._tokens: list[Token] = []
        self._at = self._depth = 0

    def evaluate(self, tokens: list[Token]) -> Amount:
        self._tokens, self._at = tokens, 0
        amount = self._sum()
        self._expect("")
        return amount

    def evaluate_units(self, tokens: list[Token]) -> Amount:
        self._tokens, self._at = tokens, 0
        if not self._is_at_a_unit():
            raise self._unexpected()
        units = self._units()
        self._expect("")
        return units

    def label(self, amount: Amount) -> str:
        """Writes the amount's units as the expression spelt them."""
        return label(amount.value, self._spellings) if amount.powers else ""

    def _sum(self) -> Amount:
        total = self._product()
        while sign := self._take("+", "-"):
            term = self._product()
            if self._relative_percents and term.is_percent and not total.is_percent:
                self.notes.append("The percentage was taken of the amount before it.")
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
                times = ratio.with_number(math.floor(ratio.number))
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
            amount = apply(name, self._arguments(), self.notes)
        else:
            raise self._unexpected()
        return apply("factorial", [amount], self.notes) if self._take("!") else amount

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
        if units.is_temperature and not amount.powers:
            amount = replace(amount, value=units.with_number(amount.number).value)
        else:
            amount *= units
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
        word = str(self._peek())
        name = unit_name(word, self.notes)
        if (one := find_unit(name, self.notes)) is None:
            one = find_unit(name := name.lower(), self.notes)
        if one is None:
            raise BadArguments(
                f'"{word}" is not a known unit or function. Use only numbers, operators and units,'
                ' like "3 * (2 + 5)" or "5 miles to km".'
            )
        unit = Amount(one, has_exact_size(one))
        self._spellings |= dict.fromkeys(unit.powers, "¥" if word == "¥" else name)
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
            raise self._unexpected()

    def _unexpected(self) -> BadArguments:
        token = self._peek()
        what = "A number" if isinstance(token, Fraction) else f'"{token}"' if token else "The end"
        return BadArguments(
            f"{what} came where it was not expected. Write one expression, with no variables,"
            ' like "3 * (2 + 5)" or "5 miles to km".'
        )
