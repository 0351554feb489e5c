"""Reminders under a clock that jumps."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.jobs import reminders
from router_core.store.reminders import Reminder
from router_core.types import OWNER
from router_core.types.recurrence import Repeat
from tests.core.test_reminder_delivery import delivering

START = datetime(2031, 3, 3, 8, tzinfo=UTC)
HOUR, DAY, YEAR = timedelta(hours=1), timedelta(days=1), timedelta(days=365)
ONCE = Reminder(OWNER, OWNER, "telegram:1", "", "en", ZoneInfo("UTC"), "tea", START + HOUR)
DAILY = replace(ONCE, repeat=Repeat("day", 1, START, time(9)))


class Clock:
    def __init__(self, app, restarts):
        self.app, self.restarts, self.now, self.passes = app, restarts, START, 0
        self.is_failing = False

    async def arrivals(self, *offsets):
        """How many reminders arrive while it shows each of these times after the start."""
        counts = []
        for run in [[each] for each in offsets] if self.restarts else [offsets]:
            self.now = START + run[0]
            async with delivering(self.app, self._fail) as sent:
                for offset in run:
                    self.now = START + offset
                    await self._settle()
                    counts.append(len(sent))
                    sent.clear()
        return counts

    async def _fail(self, _):
        if self.is_failing:
            self.is_failing = False
            raise OSError

    async def _settle(self):
        store, passes = self.app.store.reminders, self.passes
        async with asyncio.timeout(10):
            while self.passes < passes + 3 or await store.first_due("telegram:1", self.now):
                await asyncio.sleep(0.002)


@pytest.fixture(params=["while running", "across restarts"])
def clock(request, app, monkeypatch):
    made, next_times = (
        Clock(app, request.param == "across restarts"),
        app.store.reminders.next_times,
    )

    async def counted(front_end, *, of_tasks):
        made.passes += not of_tasks
        return await next_times(front_end, of_tasks=of_tasks)

    monkeypatch.setattr(app.store.reminders, "next_times", counted)
    monkeypatch.setattr(reminders, "utc_now", lambda: made.now)
    monkeypatch.setattr(reminders, "_RECHECK_SECONDS", 0.002)
    return made


@pytest.mark.parametrize(("reminder", "next_day"), [(DAILY, 1), (ONCE, 0)])
async def test_after_a_jump_forward_and_back_it_arrives_on_time(app, clock, reminder, next_day):
    await app.store.reminders.add(reminder)
    assert await clock.arrivals(YEAR, 0 * HOUR, HOUR, 2 * HOUR, DAY + HOUR) == [
        1,
        0,
        1,
        0,
        next_day,
    ]


async def test_a_clock_that_was_ahead_for_days_leaves_no_gap(app, clock):
    await app.store.reminders.add(DAILY)
    offsets = (YEAR, YEAR + HOUR, YEAR + DAY + HOUR, DAY, DAY + HOUR)
    assert await clock.arrivals(*offsets) == [1, 1, 1, 0, 1]


@pytest.mark.parametrize("reminder", [DAILY, ONCE])
async def test_a_time_that_passed_under_the_wrong_clock_is_made_up_for(app, clock, reminder):
    await app.store.reminders.add(reminder)
    assert await clock.arrivals(YEAR, 2 * HOUR, 3 * HOUR) == [1, 1, 0]


@pytest.mark.parametrize(("reminder", "next_day"), [(DAILY, 1), (ONCE, 0)])
async def test_a_jump_back_and_forward_repeats_nothing(app, clock, reminder, next_day):
    await app.store.reminders.add(reminder)
    assert await clock.arrivals(HOUR, -YEAR, 2 * HOUR, DAY + HOUR) == [1, 0, 0, next_day]


async def test_a_small_correction_repeats_nothing(app, clock):
    await app.store.reminders.add(DAILY)
    assert await clock.arrivals(HOUR, HOUR - timedelta(seconds=30), HOUR) == [1, 0, 0]


async def test_a_retry_is_not_put_off_to_the_wrong_clocks_time(app, clock):
    await app.store.reminders.add(ONCE)
    clock.is_failing = True
    assert await clock.arrivals(YEAR, 0 * HOUR, HOUR) == [0, 0, 1]


async def test_one_that_an_earlier_release_left_in_the_future_comes_back(app, clock):
    await app.store.reminders.add(replace(DAILY, due=DAILY.due + YEAR))
    assert await clock.arrivals(0 * HOUR, HOUR) == [0, 1]


async def test_pruning_under_the_wrong_clock_keeps_what_it_fired(app, clock):
    await app.store.reminders.add(ONCE)
    await clock.arrivals(YEAR)
    await app.store.reminders.prune(clock.now)
    assert await clock.arrivals(0 * HOUR, HOUR) == [0, 1]
