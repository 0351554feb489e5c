"""The time that a question names: "в марте", "on 7 May 2023", "last week"."""

import re
from calendar import monthrange
from datetime import date, timedelta

from router_core.text.months import ANY_MONTH, month_number

Period = tuple[date, date]
"""The first day and the last."""

_YEARS_BACK = 15
# "May" is a month only beside a number or a preposition.
_MONTH = ANY_MONTH.replace("may", r"(?:(?<=\bin )|(?<=\d )|(?<=\bof )|(?<=\dth ))may|may(?=,? \d)")
_SEASONS = {"winter|зимой": 12, "spring|весной": 3, "summer|летом": 6, "autumn|осенью": 9}
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th|-го)?", r"(?:19|20)\d\d"
_CALENDAR = re.compile(
    rf"\b(?:(?P<before>{_DAY}) (?:of )?)?(?P<name>{_MONTH}|{'|'.join(_SEASONS)})"
    rf"(?: (?P<after>{_DAY})\b)?(?:,? ?(?:of )?(?P<year>{_YEAR}))?\b"
    rf"|\b(?P<iso>{_YEAR}-\d\d-\d\d)\b|\b(?P<dotted>\d\d\.\d\d\.{_YEAR})\b"
    rf"|\b(?:in|during|в) (?P<alone>{_YEAR})\b(?: году)?",
    re.IGNORECASE,
)
# Days ago: the most and the fewest that people mean by it.
_RELATIVE = {
    "today|this morning|сегодня": (0, 0),
    "позавчера|day before yesterday": (2, 2),
    "yesterday|last night|вчера": (1, 1),
    "the other day|this week|на днях|на этой неделе": (7, 0),
    "last week|a week ago|на прошлой неделе|неделю назад": (14, 3),
    "last month|a month ago|в прошлом месяце|месяц назад": (60, 10),
    "last year|a year ago|в прошлом году|год назад": (730, 120),
}


def named_time(query: str, today: date) -> tuple[list[Period], str]:
    """The periods that the query may mean, and the query without the words that name them."""
    periods = [period for found in _CALENDAR.finditer(query) for period in _periods(found, today)]
    rest = _CALENDAR.sub(" ", query)
    for phrases, (most, fewest) in _RELATIVE.items():
        rest, count = re.subn(rf"\b(?:{phrases})\b", " ", rest, flags=re.IGNORECASE)
        if count:
            periods.append((today - timedelta(most), today - timedelta(fewest)))
    return periods[:100], rest


def _periods(found: re.Match[str], today: date) -> list[Period]:
    if found["alone"]:
        return [(date(int(found["alone"]), 1, 1), date(int(found["alone"]), 12, 31))]
    if written := found["iso"] or "-".join(reversed((found["dotted"] or "").split("."))):
        try:
            return [(date.fromisoformat(written),) * 2]
        except ValueError:
            return []
    given = found["year"]
    years = [int(given)] if given else range(today.year - _YEARS_BACK, today.year + 1)
    for names, month in _SEASONS.items():
        if re.fullmatch(names, found["name"], re.IGNORECASE):
            return [(start := date(year, month, 1), start + timedelta(91)) for year in years]
    month = month_number(found["name"])
    day = int(re.sub(r"\D", "", found["before"] or found["after"] or "0"))
    return [_day_or_month(year, month, day) for year in years]


def _day_or_month(year: int, month: int, day: int) -> Period:
    last = monthrange(year, month)[1]
    first, last = (day, day) if 1 <= day <= last else (1, last)
    return date(year, month, first), date(year, month, last)
