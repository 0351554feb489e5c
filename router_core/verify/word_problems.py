"""Checks a result that came with no working, against a calculation that the model then states."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from router_core.calculator import result_of
from router_core.errors import BadArguments
from router_core.inference.structured import parsed, record
from router_core.text.numbers import plain_number
from router_core.text.words import has_cyrillic
from router_core.types import Fault, FaultKind
from router_core.verify.arithmetic import asserted
from router_core.verify.equations import APPROXIMATE, rounding_error

CALCULATION_TOKENS = 80
CALCULATION_REQUEST = (
    "Write one arithmetic expression that gives the final result from the numbers in my question. "
    'Reply in JSON, as "calculation".'
)
CALCULATION_SCHEMA = record(
    {"calculation": {"type": "string", "pattern": "^[(0-9][-+*/(). 0-9]*$"}}
)

# Not a part of a name, an address, a version, a date or a time.
_QUANTITY = re.compile(
    r"(?<![\w.,:/#-])(?:\d{1,3}(?:[ ,\xa0\u202f]\d{3})+|\d+)(?:[.,]\d+)?(?![\w:]|[./,-]\d)"
)
_NUMBER = re.compile(r"(?:\d{1,3}(?:[ ,\xa0\u202f]\d{3})+(?!\d)|\d+)(?:[.,]\d+)?")
_UNIT_RATIOS = (60, 100, 1000, 10**6, 10**9)
_CLOSE = Fraction(1, 200)
_OPERATION = re.compile(r"[\d)] *[-+*/]")
_MIN_WORDS, _MAX_CHARS = 10, 600


def has_quantities(question: str) -> bool:
    """Whether it is a short story in prose, with two numbers or more."""
    if len(question) > _MAX_CHARS or "`" in question:
        return False
    return len(question.split()) >= _MIN_WORDS and len(_QUANTITY.findall(question)) >= 2


def lacks_working(answer: str, question: str) -> bool:
    """Whether it briefly gives a new number, and no equation that could be checked instead."""
    if len(answer) > _MAX_CHARS or "`" in answer or not has_quantities(question):
        return False
    return bool(_readings(answer) - _readings(question)) and not any(asserted(answer, question))


def read_calculation(reply: str, answer: str) -> tuple[Fault, ...] | None:
    """Returns a fault if the answer lacks the result, or None if the reply calculates nothing."""
    expression = " ".join((parsed(reply, CALCULATION_SCHEMA) or {}).get("calculation", "").split())
    try:
        value = result_of(expression).number
    except BadArguments:
        return None
    if not (_OPERATION.search(expression) and 0 <= value < 10**15):
        return None
    if _states(answer, value):
        return ()
    detail = f"{expression.replace('*', '×')} = {float(value):.10g}"
    return (Fault(FaultKind.RESULT, detail.replace(".", ",") if has_cyrillic(answer) else detail),)


def _readings(text: str) -> set[str]:
    numbers = ("".join(each.split()) for each in _QUANTITY.findall(text))
    return {plain_number(each, mark) for each in numbers for mark in ".,"}


def _states(answer: str, value: Fraction) -> bool:
    """Whether it has the value in any form: "15kg", "1.2 million", "about 400", "2 h 15 min"."""
    for mark in ".,":
        numbers = [plain_number("".join(n.split()), mark) for n in _NUMBER.findall(answer)]
        amounts = list(map(Fraction, numbers))
        is_rough = APPROXIMATE.search(answer) and any(
            abs(n - value) <= rounding_error(int(n)) for n in amounts
        )
        if is_rough or any(_stands_for(each, value) for each in numbers):
            return True
        if any(abs(each - value) <= _CLOSE * value for each in _in_other_units(amounts)):
            return True
    return False


def _in_other_units(amounts: list[Fraction]) -> Iterator[Fraction]:
    for ratio in _UNIT_RATIOS:
        for each in amounts:
            yield from (each * ratio, each / ratio)
        for large, small in pairwise(amounts):
            if 0 < small < ratio <= 1000:
                yield from (large * ratio + small, large + small / ratio)


def _stands_for(number: str, value: Fraction) -> bool:
    """It may be rounded either way, as buses and whole boxes are, or be in per cent."""
    scale = 10 ** len(number.partition(".")[2])
    return any(
        Fraction(number) * scale in (math.floor(each * scale), math.ceil(each * scale))
        for each in (value, 100 * value)
    )
