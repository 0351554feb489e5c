"""Reads one cell as a number, a date or a time, in the ways that people write them. Pure."""

import re
from datetime import date
from typing import NamedTuple

from router_core.text.months import month_number

_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−–])? ?(?P<before>[A-Z]{0,2}[$€£₽¥₸₴]|[A-Z]{3} )? ?(?P<late>[-−])?"
    r"(?P<digits>\d{1,3}(?:(?P<mark>[ ,.])\d{3})(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?"
    r"|\d+(?:[.,]\d+)?|[.,]\d+)(?P<power>[eE][-+]\d{1,2})?(?P<last>-)?"
    r" ?(?P<after>[%$€£₽¥₸₴]|°[CFС]?|[^\W\d_]{1,7}\.?)?(?(open)\))"
)
_THIN_GAPS = str.maketrans("\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'’", "    ")
_CURRENCIES = {"usd": "$", "eur": "€", "gbp": "£"} | dict.fromkeys(("р", "руб", "rub", "rur"), "₽")
_EXACT_DIGITS = 15
_TIME = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?(?: ?(?:z|utc|[-+]\d\d:?\d\d))?"
_TIME_ALONE = re.compile(_TIME, re.IGNORECASE)
_TIME_AT_END = re.compile(rf",?[ t]{_TIME}$", re.IGNORECASE)
_DATE = re.compile(
    r"(\d{1,4}|[^\W\d]{3,9})([-./]|\.? )(\d\d?|[^\W\d]{3,9})(?:[-./]|\.?,? )(\d{1,4})(?: ?г\.?)?"
)
_LAST_SHORT_YEAR = 50


class Number(NamedTuple):
    sign: int
    digits: str
    """With its marks, which only the whole column may settle."""
    power: str
    unit: str


class Day(NamedTuple):
    """Both readings, as ISO dates. They differ for 01/02/2026."""

    day_first: str | None
    month_first: str | None


def as_number(cell: str) -> Number | None:
    """None for a code, whose leading zero or last digits a number would lose."""
    if not (found := _NUMBER.fullmatch(cell if cell.isascii() else cell.translate(_THIN_GAPS))):
        return None
    digits = found["digits"]
    if digits[0] == "0" and digits[1:2].isdigit():
        return None
    if len(digits) > _EXACT_DIGITS and digits.isdigit():
        return None
    is_negative = found["open"] or found["late"] or found["last"] or (found["sign"] or "+") != "+"
    unit = (found["before"] or found["after"] or "").strip(" .")
    unit = _CURRENCIES.get(unit.lower(), unit)
    return Number(-1 if is_negative else 1, digits, found["power"] or "", unit)


def as_time(cell: str) -> str | None:
    found = _TIME_ALONE.fullmatch(cell)
    return found and _clock(found)


def without_time(cell: str) -> tuple[str, str | None]:
    """The cell's date part as it is written, and the time that follows it."""
    found = _TIME_AT_END.search(cell) if ":" in cell else None
    return (cell[: found.start()], _clock(found)) if found else (cell, None)


def as_day(text: str) -> Day | None:
    if not (found := _DATE.fullmatch(text)):
        return None
    first, separator, second, last = found.groups()
    if len(first) == 4 and first.isdigit():
        day_first = month_first = _iso(first, second, last)
    elif first.isdigit() and second.isdigit() and separator != ".":
        day_first, month_first = _iso(last, second, first), _iso(last, first, second)
    else:  # nobody puts the month first with dots
        day_first = month_first = _iso(last, second, first) or _iso(last, first, second)
    return Day(day_first, month_first) if day_first or month_first else None


def is_date(cell: str) -> bool:
    return as_day(without_time(cell)[0]) is not None


def is_failure(cell: str) -> bool:
    """Whether it is a state in which no money moved."""
    return re.fullmatch(r"(?i)(?:fail|declin|cancel|отклон|отмен)\w*", cell) is not None


def is_negated(word: str, cell: str) -> bool:
    """As "paid" is in "not paid" and "unpaid"."""
    return re.search(rf"(?i)\b(?:not?|non|un|не|без)[ -]?{re.escape(word)}", cell) is not None


def _iso(year: str, month: str, day: str) -> str | None:
    try:
        number = int(year)
        if len(year) == 2:
            number += 2000 if number <= _LAST_SHORT_YEAR else 1900
        when = date(number, int(month) if month.isdigit() else month_number(month), int(day))
    except ValueError:
        return None
    return when.isoformat() if len(year) in (2, 4) else None


def _clock(found: re.Match[str]) -> str:
    hours, minutes, seconds, half = found.groups()
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    return f"{hour:02d}:{minutes}:{seconds or '00'}"
