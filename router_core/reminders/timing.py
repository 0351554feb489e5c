"""Turns what was said into an exact moment, or says why it cannot."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from enum import StrEnum, auto
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from router_core.reminders.vocabulary import SHIFT, TIME_OF_DAY, When
from router_core.text.months import find_date
from router_core.types.recurrence import SECONDS, Repeat, moment_of

MIN_PERIOD_MINUTES = 5
MAX_YEARS = 10
_USUAL_HOURS = {None: 9, "morning": 9, "afternoon": 14, "evening": 19, "night": 21}
_DAY = timedelta(1)


class Problem(StrEnum):
    NO_TIME = auto()
    PAST = auto()
    IMPOSSIBLE = auto()
    UNCLEAR = auto()
    TOO_OFTEN = auto()
    TOO_FAR = auto()


class _Refused(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


@dataclass(frozen=True)
class Timing:
    due: datetime
    repeat: Repeat | None = None
    is_assumed: bool = False
    """No hour was named, so the usual one was taken."""


def timing_of(when: When, now: datetime, zone: ZoneInfo) -> Timing | Problem:
    """`now` is in UTC."""
    if when.unclear:
        return Problem.UNCLEAR
    if when.unread or when.said <= SHIFT:
        return Problem.NO_TIME
    if (when.shift or 0) % SECONDS["day"] and not (when.clock or (when.delay and when.delay[2])):
        return Problem.NO_TIME  # "Tomorrow, an hour before the meeting" is not 08:00.
    try:
        timing = (_repeating if when.period or when.recurs else _once)(when, now, zone)
    except _Refused as refusal:
        return refusal.problem
    if timing.due <= now and when.shift is None:
        # "Today" and "tonight" are not over when their usual hour is.
        is_today = timing.due.astimezone(zone).date() == now.astimezone(zone).date()
        return Problem.NO_TIME if timing.is_assumed and is_today else Problem.PAST
    return _checked(timing, now)


def moved(
    when: When, due: datetime, repeat: Repeat | None, now: datetime, zone: ZoneInfo
) -> Timing | Problem:
    """Returns a reminder's new timing. What `when` leaves out is taken from the old one."""
    named, old = when.said - SHIFT, due.astimezone(zone)
    if when.said and named <= TIME_OF_DAY:
        try:
            timing = (
                _at_another_hour(when, old, repeat, now, zone) if named else Timing(due, repeat)
            )
            return _checked(_shifted_timing(timing, when, now, zone), now)
        except _Refused as refusal:
            return refusal.problem
    is_elapsed = named == {"delay"} or (when.period and when.period[0] in ("minute", "hour"))
    if named and not (is_elapsed or named & TIME_OF_DAY):
        when = replace(when, clock=(old.hour, old.minute), half="exact")
    return timing_of(when, now, zone)


def falls_on(when: When, due: datetime, now: datetime, zone: ZoneInfo) -> bool:
    """Whether "the one at 7" or "the one on Friday" may mean what is due then."""
    local = due.astimezone(zone)
    try:
        if when.clock and _minutes(local.time()) % 720 != _possible_times(when)[0] % 720:
            return False
        if when.said <= TIME_OF_DAY or (when.delay and when.delay[2]):
            return when.half not in ("am", "pm") or (local.hour >= 12) == (when.half == "pm")
        if when.weekdays and not when.next:
            return local.weekday() in when.weekdays
        return local.date() == _day(when, now.astimezone(zone).date())
    except _Refused:
        return False


def _at_another_hour(
    when: When, old: datetime, repeat: Repeat | None, now: datetime, zone: ZoneInfo
) -> Timing:
    times = _possible_times(when)
    if when.clock and 1 <= when.clock[0] <= 12 and not (when.half or when.part):
        early = when.clock[0] * 60 + when.clock[1]
        times = sorted((early, early + 720), key=lambda at: abs(at - _minutes(old.time())))
    moments = [_moment(old.date(), at, zone) for at in times]
    if repeat and repeat.unit not in ("minute", "hour"):
        # The nearer half holds even if it is past: that costs the series only one day.
        repeat = _shifted_repeat(repeat, When(shift=(times[0] - _minutes(repeat.clock)) * 60), zone)
        return Timing(moments[0], repeat, is_assumed=not when.clock)
    due = next((moment for moment in moments if moment > now), moments[0])
    return Timing(due, repeat and replace(repeat, start=due), is_assumed=not when.clock)


def _checked(timing: Timing, now: datetime) -> Timing | Problem:
    if timing.due <= now:
        return Problem.PAST
    return Problem.TOO_FAR if timing.due.year > now.year + MAX_YEARS else timing


def _shifted(moment: datetime, when: When, zone: ZoneInfo) -> datetime:
    """Whole days keep the wall-clock time, and the rest is elapsed time."""
    months, shift = when.shift_months or 0, when.shift or 0
    if abs(months) > 12 * MAX_YEARS:
        raise _Refused(Problem.TOO_FAR)
    days = int(shift / SECONDS["day"])
    if days or months:
        local = moment.astimezone(zone)
        moment = moment_of(
            local.date() + relativedelta(months=months, days=days), local.time(), zone
        )
    return moment + timedelta(seconds=shift - days * SECONDS["day"])


def _shifted_timing(timing: Timing, when: When, now: datetime, zone: ZoneInfo) -> Timing:
    due, repeat = _shifted(timing.due, when, zone), timing.repeat
    if repeat:
        repeat = _shifted_repeat(repeat, when, zone)
        due = repeat.after(max(now, due - timedelta(minutes=1)), zone)
    return replace(timing, due=due, repeat=repeat)


def _shifted_repeat(repeat: Repeat, when: When, zone: ZoneInfo) -> Repeat:
    seconds = when.shift or 0
    if when.shift_months:
        raise _Refused(Problem.UNCLEAR)
    if repeat.unit in ("minute", "hour"):
        return replace(repeat, start=repeat.start + timedelta(seconds=seconds))
    days, minutes = divmod(_minutes(repeat.clock) + seconds // 60, 1440)
    if not days:
        return replace(repeat, clock=_clock(minutes))
    # Months differ in length, and days that straddle two weeks break "every other week".
    leaves_the_month = repeat.unit in ("month", "year") and not 1 <= repeat.day + days <= 28
    if leaves_the_month or (repeat.every > 1 and len(repeat.weekdays) > 1):
        raise _Refused(Problem.UNCLEAR)
    return replace(
        repeat,
        start=_shifted(repeat.start, When(shift=days * SECONDS["day"]), zone),
        clock=_clock(minutes),
        weekdays=tuple(sorted((each + days) % 7 for each in repeat.weekdays)),
        day=repeat.day + days if repeat.unit in ("month", "year") else repeat.day,
    )


def _once(when: When, now: datetime, zone: ZoneInfo) -> Timing:
    local = now.astimezone(zone)
    today, named = local.date(), when.said - SHIFT
    if when.delay and named == {"delay"}:
        # Days keep the wall-clock time, and hours are elapsed time.
        start = moment_of(_day(when, today), local.time(), zone) if any(when.delay[:2]) else now
        return Timing(_shifted(start + timedelta(seconds=when.delay[2]), when, zone))
    if when.delay and when.delay[2]:
        raise _Refused(Problem.UNCLEAR)
    day, times = _day(when, today), _possible_times(when)
    if named <= TIME_OF_DAY:
        options = [(each, minutes) for each in (today, today + _DAY) for minutes in times]
        if named == {"clock"} and local.hour < 5 and times[0] < 18 * 60:
            # At half past midnight, "at 2" is soon.
            options.insert(0, (today, times[0] % 720 if times[0] > 779 else times[0]))
    elif when.weekdays and day == today and not (when.date or when.days_ahead == 0):
        later = today + timedelta(1 if when.weekdays == (5, 6) and day.weekday() == 5 else 7)
        days = [day, later] if when.said & TIME_OF_DAY else [later]
        options = [(each, times[0]) for each in days]
    else:
        options = [(day, minutes) for minutes in times]
    moments = [_moment(each, at, zone) for each, at in options]
    # At 12:10, "half an hour after noon" is still today, and so is "an hour before 12:30".
    ahead = (each for each in moments if max(each, _shifted(each, when, zone)) > now)
    return Timing(_shifted(next(ahead, moments[0]), when, zone), is_assumed=not when.clock)


def _repeating(when: When, now: datetime, zone: ZoneInfo) -> Timing:
    unit, every = when.period or ("day", 1)
    seconds = SECONDS[unit] * every
    if seconds < MIN_PERIOD_MINUTES * 60:
        raise _Refused(Problem.TOO_OFTEN)
    if seconds > MAX_YEARS * SECONDS["year"]:
        raise _Refused(Problem.TOO_FAR)
    if unit in ("minute", "hour"):
        if when.said != {"period"}:
            raise _Refused(Problem.UNCLEAR)
        first = now + timedelta(seconds=seconds)
        return Timing(first, Repeat(unit, every, first))
    if when.weekdays and (unit, every) == ("day", 1):
        unit = "week"
    if (when.weekdays and unit != "week") or (when.month_day is not None and unit != "month"):
        raise _Refused(Problem.UNCLEAR)
    today, clock = now.astimezone(zone).date(), _clock(_possible_times(when)[0])
    day = _day(replace(when, weekdays=None, month_day=None), today)
    month_day = day.day if when.month_day is None else _month_day(when)
    start = moment_of(day, time(12), zone)
    repeat = Repeat(unit, every, start, clock, when.weekdays or (day.weekday(),), month_day)
    if when.weekdays or when.month_day is not None:
        # "Every other Monday" begins with the nearest one.
        repeat = replace(repeat, start=replace(repeat, every=1).after(now, zone))
    repeat = _shifted_repeat(repeat, when, zone)
    return Timing(repeat.after(now, zone), repeat, is_assumed=not when.clock)


def _day(when: When, today: date) -> date:
    months, days, _ = when.delay or (0, 0, 0)
    if months > 12 * MAX_YEARS:
        raise _Refused(Problem.TOO_FAR)
    day = today + relativedelta(months=months, days=days + (when.days_ahead or 0))
    if when.next:
        day += relativedelta(months=1) if when.next == "month" else timedelta(weeks=1)
    is_moved = bool(when.said & {"delay", "next", "days_ahead"})
    if when.date:
        # "A week from 10 March" may be said on the 12th.
        earliest = today - timedelta(max(when.shift or 0, 0) // SECONDS["day"])
        if not (named := find_date(*when.date, when.year, earliest)):
            raise _Refused(Problem.IMPOSSIBLE)
        if is_moved and named != day:
            raise _Refused(Problem.UNCLEAR)
        day = named
    elif when.month_day is not None:
        day = _with_month_day(when, day.replace(day=1) if is_moved else day)
    if not when.weekdays:
        return day
    if len(when.weekdays) > 1 and when.weekdays != (5, 6):
        raise _Refused(Problem.UNCLEAR)
    if when.said & {"date", "month_day", "days_ahead"}:
        if day.weekday() not in when.weekdays:
            raise _Refused(Problem.UNCLEAR)
        return day
    if is_moved:
        return day + timedelta(when.weekdays[0] - day.weekday())
    return day + timedelta(min((each - day.weekday()) % 7 for each in when.weekdays))


def _month_day(when: When) -> int:
    """Zero stands for the last day."""
    if (day := when.month_day or 31) > 31:
        raise _Refused(Problem.IMPOSSIBLE)
    return day


def _with_month_day(when: When, day: date) -> date:
    if not when.month_day:
        return day + relativedelta(day=31)
    while day.day != _month_day(when):
        day += _DAY
    return day


def _possible_times(when: When) -> list[int]:
    """Returns the minutes after midnight that may be meant, the likeliest first."""
    hour, minute = when.clock or (_USUAL_HOURS[when.part], 0)
    if hour > 24 or minute > 59 or (when.half == "am" and hour > 12):
        raise _Refused(Problem.IMPOSSIBLE)
    if not when.clock or hour > 12:
        hours = [hour]
    elif when.half in ("am", "pm"):
        hours = [hour % 12 + (12 if when.half == "pm" else 0)]
    elif when.half == "exact" or when.part == "morning":
        hours = [hour]
    elif when.part == "night" or (when.part == "evening" and hour == 12):
        hours = [24] if hour == 12 else [hour + 12] if hour > 5 else [hour]
    elif when.part:
        hours = [hour if hour > 9 and when.part == "afternoon" else hour + 12]
    elif hour == 12:
        hours = [12]
    else:
        hours = [hour + 12] if (hour, minute) <= (6, 0) else [hour, hour + 12]
    if hours[0] < 6 and (when.part == "night" or hour == 0):
        hours.append(hours[0] + 24)  # "Tonight at 1" is after midnight.
    return [each * 60 + minute for each in hours]


def _moment(day: date, minutes: int, zone: ZoneInfo) -> datetime:
    return moment_of(day + _DAY * (minutes // 1440), _clock(minutes), zone)


def _minutes(clock: time) -> int:
    return clock.hour * 60 + clock.minute


def _clock(minutes: int) -> time:
    return time(*divmod(minutes % 1440, 60))
