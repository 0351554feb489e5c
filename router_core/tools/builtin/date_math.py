"""Adds a period to a date, and measures the time between two."""

import asyncio
import re
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from dateutil.relativedelta import relativedelta

from router_core.errors import BadArguments
from router_core.tools.builtin.moments import Moment, read_moment
from router_core.tools.builtin.optional_arguments import given, optional_text
from router_core.tools.tool import Arguments, Tool, parameters
from router_core.types import ToolSchema, TurnRequest

# Months, days, working days and minutes.
_UNITS = {
    r"y|yrs?|years?|года?|лет": (12, 0, 0, 0),
    r"mo|months?|мес\w*": (1, 0, 0, 0),
    r"w|weeks?|нед\w*": (0, 7, 0, 0),
    r"|d|days?|день|дн\w*|сут\w*": (0, 1, 0, 0),
    r"(?:working|business|work|week) ?days?|рабоч\w+ д\w+": (0, 0, 1, 0),
    r"h|hrs?|hours?|ч|час\w*": (0, 0, 0, 60),
    r"min\w*|мин\w*": (0, 0, 0, 1),
}
_PART = re.compile(r"([+-]?) ?(\d{1,7})(?!\d) ?([^\d+-]*)")
_NO_HOLIDAYS = "Monday to Friday, holidays ignored"


def date_math_tool(default_zone: ZoneInfo) -> Tool:
    async def run(arguments: Arguments, ask: TurnRequest) -> str:
        zone = ask.preferences.zone or default_zone
        return await asyncio.to_thread(work_out_date, arguments, ask.at, zone)

    schema = ToolSchema(
        "date_math",
        "A date's weekday, a date plus or minus a period, or the days between two dates.",
        parameters(
            date=optional_text('The starting date, e.g. "2031-03-08". Omit for today'),
            add=optional_text('A period to add, e.g. "90 days" or "-2 months"'),
            until=optional_text("A second date, to count the days to it"),
            optional=("date", "add", "until"),
        ),
    )
    return Tool(schema, run, read_only=True)


def work_out_date(arguments: Arguments, now: datetime, zone: ZoneInfo) -> str:
    start, today = read_moment(given(arguments, "date"), now, zone), now.astimezone(zone).date()
    period, until = given(arguments, "add"), given(arguments, "until")
    lines = []
    try:
        if period and any(parts := _period(period)):
            if parts[3] and not start.has_time and start.at.date() == today:
                start = Moment(now.astimezone(zone), has_time=True)
            note = f" ({_NO_HOLIDAYS})" if parts[2] else ""
            if period[-1].isdigit():
                period += " days"
            lines.append(f"{_moved(start, *parts)} is {period} from {start}{note}.")
        if until:
            end = read_moment(until, now, zone, after=start.at.date())
            if end.has_time and not given(arguments, "date"):
                start = Moment(now.astimezone(zone), has_time=True)
            lines.append(_between(start, end))
    except (ValueError, OverflowError):
        raise BadArguments("The result must fall in the years 1 to 9999.") from None
    return "\n".join(lines) or f"{start} is {_from_today(start.at.date(), today)}."


def _period(text: str) -> list[int]:
    simple = re.sub(r",|\b(?:and|и|in|через|plus|плюс|later|ago|назад)\b", " ", text.lower())
    simple = " ".join(re.sub(r"−|minus|минус", "-", re.sub(r"\ban? ", "1 ", simple)).split())
    refusal = BadArguments(
        f'"{text}" is not a period. Use whole numbers, like "90 days" or "-1 year 2 months".'
    )
    if not simple or _PART.sub("", simple) or re.search(r"\d[.,]\d|\d{8}", text):
        raise refusal
    total, sign = [0, 0, 0, 0], -1 if re.search(r"(?i)\b(?:ago|назад)\b", text) else 1
    for mark, count, word in _PART.findall(simple):
        sign = int(f"{mark}1") if mark else sign
        unit = next((_UNITS[each] for each in _UNITS if re.fullmatch(each, word.strip())), None)
        if not unit:
            raise refusal
        total = [had + sign * int(count) * size for had, size in zip(total, unit, strict=True)]
    return total


def _moved(start: Moment, months: int, days: int, working_days: int, minutes: int) -> Moment:
    day = start.at.date() + relativedelta(months=months, days=days)
    if working_days:
        later = np.busday_offset(day, working_days, "backward" if working_days > 0 else "forward")
        day = date.fromisoformat(str(later))
    # Days keep the wall-clock time, and hours are elapsed time.
    at = datetime.combine(day, start.at.timetz()).astimezone(UTC) + timedelta(minutes=minutes)
    return Moment(at.astimezone(start.at.tzinfo), start.has_time or bool(minutes))


def _between(start: Moment, end: Moment) -> str:
    early, late = sorted((start, end), key=lambda moment: moment.at)
    span = f"from {early} to {late}"
    if early != start:
        span += " (the second date given is the earlier)"
    if start.has_time and end.has_time:
        minutes = round((late.at.timestamp() - early.at.timestamp()) / 60)
        length = _counted(day=minutes // 1440, hour=minutes // 60 % 24, minute=minutes % 60)
        return f"It is {length} {span}."
    first, last = early.at.date(), late.at.date()
    days = (last - first).days
    apart = relativedelta(last, first)
    text = f"It is {_counted(day=days)} {span}."
    if apart.years or apart.months:
        text += f" That is {_counted(year=apart.years, month=apart.months, day=apart.days)}."
    if days >= 7:
        text += f" In weeks: {_counted(week=days // 7, day=days % 7)}."
    day = np.timedelta64(1, "D")
    working = np.busday_count(np.datetime64(first) + day, np.datetime64(last) + day)
    return f"{text} Working days after the first date: {working} ({_NO_HOLIDAYS})."


def _from_today(day: date, today: date) -> str:
    if day == today:
        return "today"
    side = "after" if day > today else "before"
    return f"{_counted(day=abs(day - today).days)} {side} today ({today})"


def _counted(**counts: int) -> str:
    parts = [f"{n} {unit}{'' if n == 1 else 's'}" for unit, n in counts.items() if n]
    return " ".join(parts) or f"0 {list(counts)[-1]}s"
