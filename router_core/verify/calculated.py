"""Recognises the calculator's own results. It knows more notation and units than `expressions`."""

import re
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from router_core.calculator import result_of
from router_core.errors import BadArguments
from router_core.text.numbers import plain_number

_STATED = re.compile(
    r"[ *$€£₽]*(?P<minus>[-−]?)(?P<digits>\d{1,3}(?: \d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"(?P<exponent>(?:e[-+]\d{1,4})?)(?P<unit>(?: ?[^\W\d]\w{0,20})?)"
)
_MAX_WORDS = 30


def is_calculated(result: str, line: str) -> bool:
    """Whether the calculator gives this number for what the line sets equal to it."""
    return any(
        (value := _value_at_the_end(left, target)) is not None and _is(stated, value)
        for left, right in pairwise(re.split("[=≈]", line))
        if (stated := _STATED.match(right)) and stated["digits"] == result
        for target in {"", stated["unit"] and f" to {stated['unit']}"}
    )


def is_a_unit(word: str) -> bool:
    return _value_at_the_end(f"1{word}") is not None


def _is(stated: re.Match[str], value: Fraction) -> bool:
    for mark in ".,":
        number = Decimal(plain_number(stated["digits"], mark) + stated["exponent"])
        error = abs(Fraction(number) - (-value if stated["minus"] else value))
        if 2 * error <= Fraction(10) ** int(number.as_tuple().exponent):
            return True
    return False


def _value_at_the_end(text: str, target: str = "") -> Fraction | None:
    """The value of the longest run of last words that is an expression."""
    words = text.strip(" *").split()[-_MAX_WORDS:]
    for start in range(len(words)):
        with suppress(BadArguments):
            return result_of(" ".join(words[start:]).lstrip("*") + target).number
    return None
