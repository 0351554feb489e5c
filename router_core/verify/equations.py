"""Finds the equations in a line, and tells whether one holds however its numbers are read."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

from router_core.text.numbers import plain_number
from router_core.text.words import STOP_WORDS, has_cyrillic
from router_core.verify.calculated import is_a_unit, is_calculated
from router_core.verify.expressions import Token, evaluate, tokenise

_REMAINDER = re.compile(r"remainder|left over|integer|остат|\bост\b|целочисл|нацело", re.IGNORECASE)
_FUNCTION = re.compile(r"sqrt|sin|cos|tan|tg|log\d*|ln|lg|exp|root|корень|of|из|от", re.IGNORECASE)
_MAGNITUDE = re.compile(r"[kк]|тыс\w*|млн|млрд|милли[оа]\w+|thousand|million|billion")
_PREFIXES = tuple(base**power for base in (1000.0, 1024.0) for power in (1, 2, 3, 4))
# Prose leaves units out ("60 × 24 = 1 day"), so a result may differ by any usual factor.
_CONVERSIONS = (7, 8, 12, 24, 60, 100, 125, 365, 1440, 3600, 86400, 8000, 8192, 10**4, *_PREFIXES)
_NO_UNITS = STOP_WORDS - {"m", "s", "t", "с"}
_NEAR = 0.1
APPROXIMATE = re.compile(
    r"≈|~|\b(?:about|around|round|approx|rough|near|almost|округл|примерн|приблиз|около|почти)",
    re.IGNORECASE,
)
_CURRENCIES = tuple(
    re.compile(each, re.IGNORECASE)
    for each in (
        r"\$|\busd\b|dollar|доллар",
        r"€|\beur\b|\beuros?\b|\bевро\b",
        r"£|\bgbp\b",
        r"₽|\brub\b|\brubles?\b|\bруб",
        r"¢|\bcents?\b|\bpence\b|\bцент(?:а|ов)?\b|\bкоп(?:\b|е)",
    )
)
_LATEX = re.compile(r"\$\$?([^$=\n]{1,200}[=≈][^$\n]{1,200})(?<! )\$\$?(?!\d)")
_TIME_OR_DATE = re.compile(r"[0-3]?\d\.[0-5]\d")
_TIME_OF_DAY = frozenset(("am", "pm", "утра", "вечера", "ночи"))


@dataclass(frozen=True)
class Equation:
    left: Sequence[Token]
    right: Sequence[Token]
    line: str
    sign: str = "="
    rounded: frozenset[str] = frozenset()
    """The operands that may be shown with fewer digits than were used."""

    @property
    def decimal_mark(self) -> str:
        return "," if has_cyrillic(self.line) else "."

    @property
    def result(self) -> str:
        """The first number on the right."""
        return next((token.text for token in self.right if token.kind == "number"), "")

    @property
    def mistake(self) -> str:
        value = evaluate(self.left, self.decimal_mark)
        return f"{written(self.left)} = {value:.12g} ≠ {written(self.right)}"

    @property
    def is_near(self) -> bool:
        """A slip lands near the result. Far from it, we may have misread the line."""
        actual, stated = (evaluate(each, self.decimal_mark) for each in (self.left, self.right))
        return bool(actual and stated and abs(stated / actual - 1) <= _NEAR)

    @property
    def is_exact(self) -> bool:
        actual, stated = (evaluate(each, self.decimal_mark) for each in (self.left, self.right))
        return math.isclose(actual or 0, stated or 0)

    def holds(self) -> bool:
        """Whether it is right with a decimal point, with a decimal comma, or by the calculator."""
        return (
            any(map(self._holds_with, ".,"))
            or mixes_currencies(self.line)
            or self._is_on_a_clock()
            or self._is_xor()
            or self._adds_measures()
            or is_calculated(self.result, self.line)
        )

    def _holds_with(self, decimal: str) -> bool:
        actual, stated = evaluate(self.left, decimal), evaluate(self.right, decimal)
        if actual is None or stated is None or any(map(_MAGNITUDE.fullmatch, _units(self.left))):
            return True
        in_percent = any(token.text == "%" for token in (self.right[-1], *self.right[1:2]))
        values = [actual, actual / 100] if in_percent else [actual]
        if self._adds and any(token.text == "%" for token in self.left):
            values.append(evaluate(self.left, decimal, relative_percents=False) or 0)
        values += [actual * by**power for by in self._conversions() for power in (1, -1)]
        if _REMAINDER.search(self.line):
            values.append(actual // 1)
        step = _last_digit(self.right, decimal, stated) or (0.01 if in_percent else 1)
        slack = (0.05 if self.sign == "≈" else 1e-9) * abs(stated)
        if APPROXIMATE.search(self.line) and stated.is_integer():
            slack = max(slack, rounding_error(int(stated)))
        slack += _last_digit(self.left, decimal, actual, only=self.rounded) / 2
        if self.rounded:
            slack += step / 2
        # Rounded either way is right; a whole step away is not.
        return any(abs(value - stated) <= max(step * 0.999, slack) for value in values)

    @property
    def _adds(self) -> bool:
        return any(token.text in "+-" for token in self.left)

    def _is_on_a_clock(self) -> bool:
        """As in "9.30 + 1.45 = 11.15", "28.02 + 3 = 3.03" and "11 + 3 = 2 pm"."""
        operators = {token.text for token in self.left if token.kind == "operator"}
        if not operators <= {"+", "-"} or any(each.search(self.line) for each in _CURRENCIES):
            return False
        is_dotted = all(map(_TIME_OR_DATE.fullmatch, (self.left[0].text, self.result)))
        return is_dotted or any(token.text.lower() in _TIME_OF_DAY for token in self.right)

    def _is_xor(self) -> bool:
        """In most programming languages "5 ^ 3" is 6."""
        found = re.fullmatch(r"(\d+) \^ (\d+)", written(self.left))
        if not (found and re.search(rf"\b{found[1]} \^ {found[2]}\b", self.line)):
            return False
        return str(int(found[1]) ^ int(found[2])) == self.result

    def _adds_measures(self) -> bool:
        """Unlike "18 girls + 15 boys", "2 m + 30 cm" takes more than arithmetic."""
        units = _units(self.left)
        is_mixed = self._adds and len({unit[:3] for unit in units}) > 1
        return is_mixed and (not self.is_near or any(map(is_a_unit, units)))

    def _conversions(self) -> Sequence[float]:
        left, right = _units(self.left), _units(self.right)
        if not right or {unit[:3] for unit in right} & {unit[:3] for unit in left}:
            return ()
        factors = _CONVERSIONS if left else (60, *_PREFIXES)
        if any(re.fullmatch(r"[kmgt]ib|[кмгт]иб|[kmgt]b|[кмгт]б", unit) for unit in right):
            factors += tuple(1.024**power for power in (1, 2, 3, 4))
        return factors


def equations_in(line: str) -> Iterator[Equation]:
    tokens = tokenise(line)
    for at, token in enumerate(tokens):
        if token.kind == "equals":
            left, right = _expression_before(tokens[:at]), _expression_after(tokens[at + 1 :])
            found = Equation(left, right, line, token.text)
            if _operators(left) and right and not (_is_range(right) or _is_a_description(found)):
                is_named = at > len(left) and tokens[at - len(left) - 1].kind == "word"
                yield _without_label(found) if is_named else found


def mixes_currencies(text: str) -> bool:
    """Whether a rate of exchange may be implied. Cents count as a currency of their own."""
    text = _LATEX.sub(r"\1", text)
    return sum(1 for each in _CURRENCIES if each.search(text)) > 1


def rounding_error(number: int) -> int:
    """How far off a round number may be: 50 for 2,500, and never over a tenth."""
    digits = str(number)
    return min(int("1" + digits[len(digits.rstrip("0")) :]) // 2, abs(number) // 10)


def written(tokens: Sequence[Token]) -> str:
    text = " ".join(token.text for token in tokens if token.kind != "word")
    return re.sub(r"(?<=\() | (?=[)%])", "", text).replace("*", "×")


def _operators(tokens: Sequence[Token]) -> list[Token]:
    return [each for each in tokens[1:] if each.kind == "operator"]


def _is_a_description(found: Equation) -> bool:
    """Whether the left is a name, a measure or a range, which the right explains."""
    operators = _operators(found.left)
    is_compact = all(each.text in "-/" and not each.spaced for each in operators)
    if is_compact and found.sign != "=":  # "24/7 is 3…", "2-3 is…"
        return True
    if found.is_near or not (_units(found.right) or any(t.text == "%" for t in found.right)):
        return False
    actual, stated = (evaluate(each, ".") or 0 for each in (found.left, found.right))
    is_span = [each.text for each in operators] == ["-"] and 0 <= actual + stated <= 1
    names_a_part = found.sign == "≡" and any(each.text == found.result for each in found.left)
    # "1/2 cup = 120 ml", "1939 - 1945 = 6 years", "5x5 is 5 sets".
    return is_compact or (is_span and actual < 0 and not _units(found.left)) or names_a_part


def _without_label(found: Equation) -> Equation:
    """In "Step 1 - 200 × 3 = 600" the dash is no minus."""
    dash = _operators(found.left)[0]
    rest = replace(found, left=found.left[found.left.index(dash) + 1 :])
    has_label = dash.text == "-" and dash.spaced and _operators(rest.left)
    return rest if has_label and rest.is_near and not found.is_near else found


def _expression_before(tokens: list[Token]) -> list[Token]:
    for start in range(max(0, len(tokens) - 60), len(tokens)):
        found = tokens[start:]
        if found[0].kind != "word" and _is_expression(found):
            before = tokens[start - 1] if start else None
            if before is None:
                return found
            # It is only the end of something longer: "x + 2 * 3", "log 4 + 4", "√9 + 1".
            continues = before.kind in ("operator", "number") or before.text in "√&|)…"
            is_function = before.kind == "word" and (
                _FUNCTION.fullmatch(before.text) or not found[0].spaced
            )
            minus_after_word = found[0].text == "-" and before.kind == "word"
            return [] if continues or is_function or minus_after_word else found
    return []


def _expression_after(tokens: list[Token]) -> list[Token]:
    for end in range(min(len(tokens), 60), 0, -1):
        found, after = tokens[:end], tokens[end : end + 2]
        if found[0].kind != "word" and _is_expression(found):
            glued = after and not after[0].spaced and after[0].kind in ("word", "bracket")
            goes_on = after and (after[0].kind in ("operator", "number") or after[0].text in "√π…")
            return [] if (glued and after[0].text != ")") or goes_on else found
    return []


def _is_expression(tokens: Sequence[Token]) -> bool:
    """Words may stand only as units: one or two, after a number."""
    for at, token in enumerate(tokens):
        if token.kind == "word":
            after_number = any(each.kind == "number" for each in tokens[max(0, at - 2) : at])
            is_variable = len(token.text) == 1 and token.text.isascii() and not token.spaced
            if not after_number or is_variable or tokens[at - 1].kind == "operator":
                return False
    return evaluate(tokens, ".") is not None


def _last_digit(
    tokens: Sequence[Token], decimal: str, value: float, only: Container[str] | None = None
) -> float:
    """What the last decimals are worth: 0.1 in "2.5", and 100 in "1.2 × 10^3". 0 if it has none."""
    worth = 0.0
    for at, token in enumerate(tokens):
        is_wanted = token.kind == "number" and (only is None or token.text in only)
        if is_wanted and "." in (number := plain_number(token.text, decimal)):
            # A leading 0 keeps "1.234" from being read as thousands.
            next_up = Decimal(number) + Decimal(1).scaleb(-len(number.partition(".")[2]))
            changed = [*tokens[:at], replace(token, text=f"0{next_up:f}"), *tokens[at + 1 :]]
            if (other := evaluate(changed, decimal)) is not None:
                worth += abs(other - value)
    return worth


def _is_range(tokens: Sequence[Token]) -> bool:
    return any(a.kind == "number" and b.text == "-" and not b.spaced for a, b in pairwise(tokens))


def _units(tokens: Sequence[Token]) -> list[str]:
    return [
        token.text.lower().rstrip(".")
        for before, token in pairwise(tokens)
        if token.kind == "word" and before.kind == "number" and token.text not in _NO_UNITS
    ]
