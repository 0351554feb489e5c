"""The periods that a question names, as conditions on a date. Pure.

A small model miscounts the months of a quarter, and often forgets the year.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from router_core.text.months import MONTH_IN_A_DATE, MONTHS, month_number
from router_core.text.words import normalise
from router_core.types.tables import Hint

_ORDINALS = (
    "1(?:st|-?[а-я]{1,3})?|i|first|перв[а-я]+",
    "2(?:nd|-?[а-я]{1,3})?|ii|second|втор[а-я]+",
    "3(?:rd|-?[а-я]{1,3})?|iii|third|трет[а-я]+",
    "4(?:th|-?[а-я]{1,3})?|iv|fourth|четверт[а-я]+",
)
_HALF = r"(?:half of (?:the year|(?=\d))|полугоди[а-я]+|половин[а-я]+ (?:года|(?=\d)))"
_PARTS_OF_A_YEAR = {
    **{
        f"q{number}|(?:{said}) (?:quarter|кв(?:артал[а-я]*)?)": f"quarter(@) = {number}"
        for number, said in enumerate(_ORDINALS, 1)
    },
    f"(?:{_ORDINALS[0]}) {_HALF}": "month(@) <= 6",
    f"(?:{_ORDINALS[1]}) {_HALF}": "month(@) >= 7",
    "winter|зим(?:а|у|ой|ы)": "month(@) IN (12, 1, 2)",
    "spring|весн(?:а|у|ой|ы)": "month(@) IN (3, 4, 5)",
    "summer|лет(?:о|ом|а)": "month(@) IN (6, 7, 8)",
    "autumn|осен(?:ь|ью|и)": "month(@) IN (9, 10, 11)",
}
# A month beside a day, or after "since" or "to", is one end of a range, which the model writes.
_WHOLE_MONTH = r"(?:in|for|during|в|за) (?:{})(?!\.? \d\d?\b| ?[-–]| to\b)"
_WHOLE_YEAR = re.compile(r"(?<![\d$€£₽.,/-])20\d\d(?![\d/]|[.,-]\d)")
_NUMBER, _MONTH = r"\d\d?(?:st|nd|rd|th)?", f"(?:{MONTH_IN_A_DATE})"
_DAY = rf"(?:{_NUMBER}(?: (?:of )?{_MONTH})?|{_MONTH} {_NUMBER})"
_UNTIL = r"(?: (?:to|through|till|until|and|по|до) | ?[-–] ?)"
_DAYS = re.compile(rf"\b({_DAY})(?:,? (20\d\d))?{_UNTIL}({_DAY}),? (20\d\d)\b")


def periods(question: str, day: str, today: date) -> Iterator[Hint]:
    """`day` is the name of the column of dates."""
    text, last_month = normalise(question), today.replace(day=1) - timedelta(days=1)
    if days := _days(text, day):
        yield days
        return
    parts = _PARTS_OF_A_YEAR | {
        _WHOLE_MONTH.format(f"{month.pattern}|{month.english[:3]}"): f"month(@) = {number}"
        for number, month in enumerate(MONTHS, 1)
    }
    years = {year: f"year(@) = {year}" for year in _WHOLE_YEAR.findall(text)}
    for year in re.findall(r"\b(?:since|с начала|начиная с) (20\d\d)\b", text):
        years[year] = f"year(@) >= {year}"
    for short in re.findall(r"\b(?:в|за) (\d\d)(?:-?[а-я]{1,2})? год", text):
        years[f"{short}\\S* год[а-я]*"] = f"year(@) = 20{short}"
    years["last year|прошл[а-я]+ год[а-я]*"] = f"year(@) = {today.year - 1}"
    years["this year|эт[а-я]+ год[а-я]*"] = f"year(@) = {today.year}"
    for pattern, month in (
        ("last month|прошл[а-я]+ месяц[а-я]*", last_month),
        ("this month|эт[а-я]+ месяц[а-я]*", today),
    ):
        parts[pattern], years[pattern] = f"month(@) = {month.month}", f"year(@) = {month.year}"
    for pattern, sql in parts.items():
        if said := re.search(rf"\b(?:{pattern})\b", text):
            yield Hint(said[0].strip(), sql.replace("@", day), "months")
    for pattern, sql in years.items():
        if said := re.search(rf"\b(?:{pattern})\b", text):
            yield Hint(said[0], sql.replace("@", day), "year")
    if said := re.search(r"\b(?:weekends?|выходн[а-я]+)\b", text):
        yield Hint(said[0], f"weekday({day}) IN (6, 7)")


def earlier_year(last_query: str, found: Sequence[Hint]) -> list[Hint]:
    """The year that "and in April?" keeps from the question before it."""
    years = {*re.findall(r"YEAR\(\w+\) = \d{4}", last_query)}
    limits = {hint.limits for hint in found}
    is_kept = len(years) == 1 and "months" in limits and "year" not in limits
    return [Hint("", years.pop(), "year")] if is_kept else []


def _days(text: str, day: str) -> Hint | None:
    """A range such as "с 10 по 25 марта 2026" or "Dec 15-31, 2026", whose ends share a month."""
    if len(ranges := [*_DAYS.finditer(text)]) != 1:
        return None
    first, first_year, last, year = ranges[0].groups()
    months = [max(map(month_number, end.split())) for end in (first, last)]
    numbers = [int(re.findall(r"\d+", end)[0]) for end in (first, last)]
    try:
        start = date(int(first_year or year), months[0] or months[1], numbers[0])
        end = date(int(year), months[1] or months[0], numbers[1])
    except ValueError:
        return None
    return Hint(ranges[0][0], f"{day} BETWEEN '{start}' AND '{end}'") if start <= end else None
