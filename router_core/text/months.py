"""The names of the months, in Russian and English."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple


class Month(NamedTuple):
    english: str
    russian: str
    """A pattern for every grammatical case."""
    genitive: str
    """The form that follows a day: "5 марта"."""

    @property
    def pattern(self) -> str:
        """Matches the full name in either language, in lower case."""
        return f"{self.english}|{self.russian}"


MONTHS = (
    Month("january", "январ[ьяею]", "января"),
    Month("february", "феврал[ьяею]", "февраля"),
    Month("march", "март[аеу]?", "марта"),
    Month("april", "апрел[ьяею]", "апреля"),
    Month("may", "ма[йяею]", "мая"),
    Month("june", "июн[ьяею]", "июня"),
    Month("july", "июл[ьяею]", "июля"),
    Month("august", "август[аеу]?", "августа"),
    Month("september", "сентябр[ьяею]", "сентября"),
    Month("october", "октябр[ьяею]", "октября"),
    Month("november", "ноябр[ьяею]", "ноября"),
    Month("december", "декабр[ьяею]", "декабря"),
)
ANY_MONTH = "|".join(month.pattern for month in MONTHS)
MONTH_IN_A_DATE = "sept|" + "|".join(
    f"{name}|{name[:3]}" for month in MONTHS for name in (month.english, month.genitive)
)


def month_number(word: str) -> int:
    """Returns 1 to 12 for a month's name or abbreviation, and 0 for any other word."""
    word = word.lower()
    for number, month in enumerate(MONTHS, 1):
        is_short = month.english.startswith(word) or month.genitive.startswith(word)
        if re.fullmatch(month.pattern, word) or (is_short and len(word) >= 3):
            return number
    return 0


def day_and_month(day: str, month: str) -> tuple[int, int]:
    """Reads ("3", "march") or ("3", "03") as (3, 3)."""
    return int(day), int(month) if month.isdigit() else month_number(month)


def find_date(day: int, month: int, year: int | None, earliest: date) -> date | None:
    """Returns None if there is no such day. With no year, it is the first from `earliest` on."""
    # Leap years can be eight years apart.
    for each in [year] if year else range(earliest.year, earliest.year + 9):
        with suppress(ValueError):
            if (found := date(each, month, day)) >= earliest or year:
                return found
    return None
