"""Puts a slip in an answer's arithmetic right, along with every result that rests on it.

The model has stated each step, so the calculator can do them again. A model that is asked to
write the answer anew takes as long as before, and often slips again.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from router_core.text.numbers import plain_number
from router_core.text.words import has_cyrillic
from router_core.verify.arithmetic import asserted
from router_core.verify.equations import Equation
from router_core.verify.expressions import Token, evaluate

_NUMBER = re.compile(
    r"(?<![\d.,])(?:[1-9]\d{0,2}(?:[ \xa0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
)
_STEP_NUMBER = re.compile(r"(?im)^[ *#]{0,9}(?:step |шаг )?\d\d?[.):](?!\d)")
_FACTORS = frozenset(map(Decimal, (1, 24, 60, 100, 365, 1000, 1024, 3600)))
_SMALL = 12
"""A whole number up to this is often a count or a word in the question, and has many meanings."""
_MAX_CHARS, _MAX_CHANGES = 4000, 8
_MAX_PLACES, _MAX_VALUE = 4, 1e12


def recalculated(answer: str, question: str) -> str | None:
    """Returns the answer with the right results. None unless every number in it is understood."""
    if len(answer) + len(question) > _MAX_CHARS or "```" in answer:
        return None
    working = _Working(answer, question, "," if has_cyrillic(answer) else ".")
    while slip := working.first_slip():
        if len(working.changed) == _MAX_CHANGES or not working.put_right(slip):
            return None
    return working.text if working.changed and working.is_understood() else None


@dataclass
class _Working:
    text: str
    question: str
    mark: str
    """The decimal mark, which settles "1,250"."""
    changed: list[Decimal] = field(default_factory=list)
    """The new results, in order."""

    def first_slip(self) -> Equation | None:
        for each in self._equations():
            # A stale result may be within what "≈" or rounding down allows.
            if (self._follows_a_change(each) and not self._is_exact(each)) or not each.holds():
                return each
        return None

    def put_right(self, slip: Equation) -> bool:
        wrong, right = self._value(slip.result), self._right_result(slip)
        is_sure = self._follows_a_change(slip) or (slip.sign == "=" and slip.is_near)
        if right is None or not is_sure or self._has_another_meaning(wrong, slip):
            return False
        if self._is_rounded_on_purpose(slip, right) or self._is_miswritten(slip, right):
            return False
        self.text = _NUMBER.sub(
            lambda old: self._written(right, old[0]) if self._value(old[0]) == wrong else old[0],
            self.text,
        )
        self.changed.append(right)
        return True

    def is_understood(self) -> bool:
        """False if a number may come from a step that was not read, or was copied wrongly."""
        equations, given = self._equations(), self._values_in(self.question) | _FACTORS
        used = {value for each in equations for value in self._values([*each.left, *each.right])}
        results = [self._value(each.result) for each in equations]
        stated = self._values_in(_STEP_NUMBER.sub("", self.text))
        if not (stated <= given | used and set(self.changed) <= set(results)):
            return False
        first = results.index(self.changed[0])
        given |= self._values_in(self.text.partition(equations[first].line)[0])
        given |= {share for each in given for share in (each / 100, 1 + each / 100, 1 - each / 100)}
        for at, each in enumerate(equations):
            if at >= first and not all(map(_is_small, self._values(each.left) - given)):
                return False
            given |= self._values(each.right)
        return True

    def _equations(self) -> list[Equation]:
        return list(asserted(self.text, self.question))

    def _follows_a_change(self, equation: Equation) -> bool:
        return not self._values(equation.left).isdisjoint(self.changed)

    def _is_exact(self, equation: Equation) -> bool:
        actual, stated = (evaluate(each, self.mark) for each in (equation.left, equation.right))
        last_digit = 10.0 ** -_places(self._value(equation.result))
        return abs((actual or 0) - (stated or 0)) <= 0.5001 * last_digit

    def _right_result(self, slip: Equation) -> Decimal | None:
        """None unless the stated one is a lone number, of the same sign and in the same units."""
        actual, stated = evaluate(slip.left, self.mark) or 0, self._value(slip.result)
        is_lone = [token.kind for token in slip.right if token.kind != "word"] == ["number"]
        if not (is_lone and stated / 2 < actual < min(2 * stated, Decimal(_MAX_VALUE))):
            return None
        exact = Decimal(f"{actual:.15g}")
        if _places(exact) <= _MAX_PLACES:
            return exact
        places = min(max(_places(stated), 2 if actual >= 1 else _MAX_PLACES), 3 * _MAX_PLACES)
        return exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)

    def _has_another_meaning(self, result: Decimal, slip: Equation) -> bool:
        """Whether the question or another step gives the same number."""
        equations = self._equations()
        others = self._values_in(self.question) | self._values(slip.left) | _FACTORS
        for each in equations[: equations.index(slip)]:
            others |= self._values([*each.left, *each.right])
        return result in others or _is_small(result)

    def _is_rounded_on_purpose(self, slip: Equation, right: Decimal) -> bool:
        """A whole quotient, such as a number of buses, may have been rounded up or down."""
        divides = any(token.text == "/" for token in slip.left)
        is_whole = not _places(self._value(slip.result))
        return divides and is_whole and self._follows_a_change(slip) and right != int(right)

    def _is_miswritten(self, slip: Equation, right: Decimal) -> bool:
        """Whether the result may be right, and the step lacks a term or has the wrong sign."""
        if self._follows_a_change(slip):
            return False
        gap, given = abs(self._value(slip.result) - right), self._values_in(self.question)
        operands = self._values(slip.left)
        unused = given - operands
        adds = any(token.text in ("+", "-") for token in slip.left)
        return gap in unused or 100 * gap / right in unused or (adds and gap / 2 in operands)

    def _written(self, value: Decimal, like: str) -> str:
        """With the grouping, the decimal mark and the cents of the number that it replaces."""
        old_places = _places(self._value(like))
        marks = re.findall(r"\D", like)
        mark = marks.pop() if old_places else self.mark
        places = _places(value.normalize())
        text = f"{value:,.{max(places, old_places) if places or old_places == 2 else 0}f}"
        return text.translate({ord(","): "".join(marks[:1]), ord("."): mark})

    def _value(self, written: str) -> Decimal:
        return Decimal(plain_number("".join(written.split()), self.mark) or 0)

    def _values(self, tokens: Sequence[Token]) -> set[Decimal]:
        return self._all(token.text for token in tokens if token.kind == "number")

    def _values_in(self, text: str) -> set[Decimal]:
        return self._all(_NUMBER.findall(text))

    def _all(self, numbers: Iterable[str]) -> set[Decimal]:
        return set(map(self._value, numbers))


def _places(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))


def _is_small(number: Decimal) -> bool:
    return number <= _SMALL and number == int(number)
