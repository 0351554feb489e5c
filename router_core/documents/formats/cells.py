"""A spreadsheet's number as text that reads the same in every country. Pure."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial

Writer = Callable[[float], str]
_DAY_SECONDS = 86_400
_LAST_DAY = 2_958_465
_DAY_ZERO = date(1899, 12, 30)
_DAYS_TO_1904 = 1462
_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[(?!(?:h+|m+|s+)\])[^\]]*\]|general|e[+-]|am/pm|a/p')
_STORED = re.compile(r"-?\d+(?:\.\d+)?(?:[Ee][-+]?\d+)?")
_LONG_INTEGER = re.compile(r"-?\d{16,300}")
_LARGEST_EXACT = 2**53
_UNIT = re.compile(r"[^\W\d_]|[$£¥°\u20a0-\u20bf]")
# Excel stores no code for its own formats. These are the ones that are not plain numbers.
BUILT_IN_FORMATS = {
    **dict.fromkeys((9, 10, 67, 68), "0%"),
    **dict.fromkeys((*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)), "d"),
    **dict.fromkeys((*range(18, 22), *range(32, 36), 45, 47), "h"),
    46: "[h]",
}


@cache
def number_writer(code: str, is_1904: bool = False) -> Writer:
    """How to write the numbers of cells with that format."""
    signs = _LITERAL.sub("", code.lower()).partition(";")[0]
    if "#" in signs:  # no date has it, though "USD" beside it has a date's letters
        signs = re.sub("[dymhs]", "", signs)
    if "[" in signs:
        return duration
    if re.search("[dy]", signs) or ("m" in signs and not re.search("[hs0#]", signs)):
        return partial(_date, is_1904=is_1904)
    if re.search("[hs]", signs):
        return partial(_time, is_1904=is_1904)
    if "%" in signs:
        return percentage
    if "%" in _literals(code):  # the sign is only written after it
        return lambda value: f"{number(value)}%"
    if re.fullmatch(r"0[-0 /()]*0", signs):
        return partial(_padded, re.sub(r'\[[^\]]*\]|[_*].|["\\]', "", code).partition(";")[0])
    return number


@cache
def unit_of(code: str) -> str:
    """The currency or the unit that the format writes beside a number."""
    if re.search(r"\[[<>=]|[0#],(?![0#])", code):  # it depends on the value, or counts thousands
        return ""
    unit = _literals(code)
    return unit if number_writer(code) is number and _UNIT.search(unit) else ""


def _literals(code: str) -> str:
    found = re.findall(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)|[_*].|([$£¥€₽])', code.partition(";")[0])
    return "".join(map("".join, found)).strip(" ()+-")


def is_number(text: str) -> bool:
    return bool(_STORED.fullmatch(text))


def stored(text: str) -> float:
    """An integer that is too long for a float keeps all its digits."""
    return int(text) if len(text) > 15 and _LONG_INTEGER.fullmatch(text) else float(text)


def number(value: float) -> str:
    if isinstance(value, int) or (value.is_integer() and abs(value) <= _LARGEST_EXACT):
        return str(int(value))
    text = f"{value:.15g}"  # further digits are the noise of binary fractions
    return f"{Decimal(text):f}" if "e" in text else text


def percentage(value: float) -> str:
    return f"{number(value * 100)}%"


def duration(days: float) -> str:
    seconds, thousandths = divmod(round(abs(days) * _DAY_SECONDS * 1000), 1000)
    text = (
        f"{'-' if days < 0 else ''}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    )
    return f"{text}.{thousandths:03}".rstrip("0") if thousandths and abs(days) < 1 / 24 else text


def moment(value: datetime) -> str:
    value = (value + timedelta(seconds=0.5)).replace(microsecond=0, tzinfo=None)
    return str(value.date() if value.time() == time() else value)


def _date(days: float, *, is_1904: bool) -> str:
    if not 0 <= days <= _LAST_DAY - _DAYS_TO_1904 * is_1904:
        return number(days)
    if days < 1 and not is_1904:
        return duration(days) if days else "0"
    # Excel counts a 29 February 1900.
    days += _DAYS_TO_1904 if is_1904 else days < 60
    whole, seconds = divmod(round(days * _DAY_SECONDS), _DAY_SECONDS)
    day = str(_DAY_ZERO + timedelta(whole))
    return f"{day} {time(seconds // 3600, seconds // 60 % 60, seconds % 60)}" if seconds else day


def _time(days: float, *, is_1904: bool) -> str:
    """A cell that shows only the time may hold a sum of hours, or a whole date."""
    return duration(days) if days < 366 else _date(days, is_1904=is_1904)


def _padded(pattern: str, value: float) -> str:
    places = pattern.count("0")
    if value < 0 or value % 1 or len(text := number(value).zfill(places)) > places:
        return number(value)
    digits = iter(text)
    return re.sub("0", lambda _: next(digits), pattern).strip()
