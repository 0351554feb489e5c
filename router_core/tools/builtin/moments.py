"""Reads and writes dates and times for the tools."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from router_core.errors import BadArguments
from router_core.reminders.phrases import read_time
from router_core.reminders.timing import Timing, timing_of
from router_core.text.months import day_and_month, find_date

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_NEAR_DAYS = {
    **dict.fromkeys(("", "today", "now", "сегодня", "сейчас"), 0),
    **{"tomorrow": 1, "завтра": 1, "послезавтра": 2},
    **{"yesterday": -1, "вчера": -1, "позавчера": -2},
}
_CLOCK = re.compile(
    r"(?:^|,? )(?:at |в )?(?P<hour>\d\d?)(?=:| ?[ap]m)(?::(?P<minute>\d\d)(?::\d\d)?)?"
    r" ?(?P<half>[ap]m)?$"
)
_YEAR = r"(?:(?:,? |\.)(?P<year>\d{4})(?: ?г\.?| года?)?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|-?го)?"
_WRITTEN = (
    rf"{_DAY}(?: of)?(?P<month> [a-zа-я]{{3,9}}|\.\d\d?){_YEAR}",
    rf"(?P<month>[a-z]{{3,9}})\.? {_DAY}{_YEAR}",
)


@dataclass(frozen=True)
class Moment:
    at: datetime
    has_time: bool

    def __str__(self) -> str:
        day = f"{WEEKDAYS[self.at.weekday()]}, {self.at.date()}"
        return f"{day} {self.at:%H:%M}" if self.has_time else day


def read_moment(text: str, now: datetime, zone: ZoneInfo, *, after: date | None = None) -> Moment:
    """A date without a year is the first from `after` on or, without `after`, in this year."""
    try:
        found = _moment(text, now.astimezone(zone), zone, after)
    except (ValueError, OverflowError):
        found = None
    if not found:
        raise BadArguments(
            f'"{text}" is not a real date or time. Write it like "2031-03-08", "15:30" or "today".'
        )
    return found


def iso_moment(text: str, zone: ZoneInfo) -> datetime | None:
    """Reads an ISO date with a time. Raises `ValueError` or `OverflowError` if it is unreal."""
    if not re.fullmatch(r"(?i)\d{4}-\d\d-\d\d[t ]\d\d:[\d:.]+(?:z|[+-][\d:]+)?", text):
        return None
    moment = datetime.fromisoformat(text.upper())
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).astimezone(zone)


def _moment(text: str, now: datetime, zone: ZoneInfo, after: date | None) -> Moment | None:
    if exact := iso_moment(text, zone):
        return Moment(exact, has_time=True)
    text = text.lower().strip(" .")
    if text in ("now", "сейчас"):
        return Moment(now, has_time=True)
    clock = _CLOCK.search(text)
    if day := _day(text[: clock.start()] if clock else text, now.date(), after):
        return Moment(datetime.combine(day, _time(clock) if clock else time(), zone), bool(clock))
    # "Friday at 9" and the like, as a reminder reads them.
    when = read_time(text) if not text.isdigit() else None
    timing = when and timing_of(when, now.astimezone(UTC), zone)
    if not (when and isinstance(timing, Timing)) or timing.repeat:
        return None
    if when.clock or (when.delay and when.delay[2]):
        return Moment(timing.due.astimezone(zone), has_time=True)
    return Moment(datetime.combine(timing.due.astimezone(zone), time(), zone), has_time=False)


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    return time(hour, int(clock["minute"] or 0))


def _day(text: str, today: date, after: date | None) -> date | None:
    if text in _NEAR_DAYS:
        return today + timedelta(_NEAR_DAYS[text])
    if iso := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        return date(*map(int, iso.groups()))
    if not (found := re.fullmatch(_WRITTEN[0], text) or re.fullmatch(_WRITTEN[1], text)):
        return None
    day, month = day_and_month(found["day"], found["month"].strip(" ."))
    year = int(found["year"]) if found["year"] else None
    return find_date(day, month, year if after else year or today.year, after or today)
