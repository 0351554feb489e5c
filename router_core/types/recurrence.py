"""When a repeating reminder comes next."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

Unit = Literal["minute", "hour", "day", "week", "month", "year"]
SECONDS: dict[Unit, int] = {
    "minute": 60,
    "hour": 3600,
    "day": 86400,
    "week": 7 * 86400,
    "month": 30 * 86400,
    "year": 365 * 86400,
}


def moment_of(day: date, clock: time, zone: ZoneInfo) -> datetime:
    """In UTC. A time that the clocks skip comes an hour later; one they repeat, the first time."""
    return datetime.combine(day, clock, zone).astimezone(UTC)


@dataclass(frozen=True)
class Repeat:
    unit: Unit
    every: int
    start: datetime
    """What the periods are counted from. Minutes and hours are elapsed time, and need no more."""
    clock: time = time()
    weekdays: tuple[int, ...] = ()
    day: int = 1
    """Of the month. A shorter month gives its last."""

    def after(self, moment: datetime, zone: ZoneInfo) -> datetime:
        if self.unit in ("minute", "hour"):
            step = timedelta(seconds=SECONDS[self.unit] * self.every)
            return self.start + step * max(0, (moment - self.start) // step + 1)
        first = self.start.astimezone(zone).date()
        day = max(first, moment.astimezone(zone).date())
        while not self._falls_on(day, first) or moment_of(day, self.clock, zone) <= moment:
            day += timedelta(1)
        return moment_of(day, self.clock, zone)

    def _falls_on(self, day: date, first: date) -> bool:
        if self.unit == "day":
            return (day - first).days % self.every == 0
        if self.unit == "week":
            weeks = ((day - first).days + first.weekday()) // 7
            return weeks % self.every == 0 and day.weekday() in self.weekdays
        months = (day.year - first.year) * 12 + day.month - first.month
        is_the_month = months % (self.every * (12 if self.unit == "year" else 1)) == 0
        return is_the_month and day.day == min(self.day, monthrange(day.year, day.month)[1])
