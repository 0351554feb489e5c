"""Sends reminders when they are due: late rather than never, and twice rather than not at all."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from bot.app import App
from bot.commands.call import Call, Reply
from bot.commands.reminders import arrival
from bot.jobs.tasks import run_task
from router_core.errors import StoreError
from router_core.store.reminders import Delivery, Reminder, ReminderStore
from router_core.types import utc_now
from router_core.waiting import in_background, until_set

log = logging.getLogger(__name__)

Send = Callable[[str, Reply], Awaitable[None]]
SendOne = Callable[[Reminder], Awaitable[None]]
AuthorOf = Callable[[Reminder], Awaitable[Call]]

# A timer sees no other process, no suspend and no change of the clock.
_RECHECK_SECONDS = 30.0
_RETRY_SECONDS = 5.0
_MAX_RETRY_SECONDS = 900
_REFUSED_RETRY = timedelta(hours=6)
_CLOCK_SLACK = timedelta(minutes=2)


class Undeliverable(Exception):
    """The chat has blocked the bot or lost its access, so trying again soon is no use."""


class _Withdrawn(Exception):
    """The task was cancelled, or its author erased, after it fell due."""


async def deliver_reminders(app: App, front_end: str, send: Send, author_of: AuthorOf) -> None:
    """Runs until cancelled. No reminder waits for a scheduled task's model."""

    async def remind(due: Reminder) -> None:
        await send(due.session_key, arrival(due, utc_now()))

    async def run(due: Reminder) -> None:
        await send(due.session_key, await _run_while_wanted(app, due, await author_of(due)))

    async with in_background(_keep_delivering(app, front_end, run, of_tasks=True)):
        await _keep_delivering(app, front_end, remind, of_tasks=False)


async def _run_while_wanted(app: App, task: Reminder, call: Call) -> Reply:
    """A task may wait minutes for the model. Raises `_Withdrawn` if it is gone by then."""
    store, wake = app.store.reminders, asyncio.Event()
    working = asyncio.create_task(run_task(app, task, call))
    working.add_done_callback(lambda _: wake.set())
    app.engine.unattended[working] = task.person
    store.watchers.add(wake)
    try:
        while await store.get(task.id, scopes=[task.scope]) and not working.cancelled():
            if working.done():
                return working.result()
            await until_set(wake, _RETRY_SECONDS)
            wake.clear()
        raise _Withdrawn
    finally:
        store.watchers.discard(wake)
        del app.engine.unattended[working]
        working.cancel()
        await asyncio.gather(working, return_exceptions=True)


async def _keep_delivering(app: App, front_end: str, send: SendOne, *, of_tasks: bool) -> None:
    """Each chat is served apart, so a stuck one holds up no other."""
    store, wake, busy = app.store.reminders, asyncio.Event(), set[str]()

    async def serve(session_key: str) -> None:
        try:
            while reminder := await store.first_due(session_key, utc_now(), of_tasks=of_tasks):
                await _deliver(store, reminder, send)
        except Exception:
            log.exception("The reminders of %s cannot be read.", session_key)
            await asyncio.sleep(_RECHECK_SECONDS)
        busy.remove(session_key)
        wake.set()

    store.watchers.add(wake)
    try:
        async with asyncio.TaskGroup() as tasks:
            while True:
                wake.clear()
                pause, now = _RECHECK_SECONDS, utc_now()
                try:
                    if not of_tasks:
                        await _correct_for_the_clock(store, front_end, now)
                    times = await store.next_times(front_end, of_tasks=of_tasks)
                    for session_key, moment in times.items():
                        if (seconds := (moment - now).total_seconds()) > 0:
                            pause = min(pause, seconds)
                        elif session_key not in busy:
                            busy.add(session_key)
                            tasks.create_task(serve(session_key))
                except StoreError as error:
                    log.warning("Reminders are waiting for the database. %s", error)
                    pause = min(pause, _RETRY_SECONDS)
                await until_set(wake, pause)
    finally:
        store.watchers.discard(wake)


async def _correct_for_the_clock(store: ReminderStore, front_end: str, now: datetime) -> None:
    for delivery in await store.in_doubt(front_end, now):
        if (send_at := _corrected(delivery, now)) != delivery.send_at:
            log.warning("The clock has jumped, so reminder %d is moved.", delivery.reminder.id)
            await store.reschedule(delivery, send_at)


def _corrected(delivery: Delivery, now: datetime) -> datetime | None:
    """When to send it, given that the clock may have jumped. None if it has arrived."""
    reminder, sent_at, send_at = delivery.reminder, delivery.sent_at, delivery.send_at
    due, repeat = reminder.due, reminder.repeat
    if sent_at and delivery.sent_due and sent_at > now + _CLOCK_SLACK:
        # It was sent in what is now the future, so that delivery does not count.
        due = min(due, delivery.sent_due, repeat.after(now, reminder.zone) if repeat else due)
    elif sent_at and send_at and due <= sent_at <= now and now - due > _CLOCK_SLACK:
        # The clock has jumped forward again, so it was right then, and that delivery counts.
        return repeat.after(sent_at, reminder.zone) if repeat else None
    elif repeat and not sent_at:
        due = min(due, repeat.after(now + _CLOCK_SLACK, reminder.zone))
    elif not send_at:
        return None
    pause = _REFUSED_RETRY if reminder.refused_since else timedelta(seconds=_MAX_RETRY_SECONDS)
    is_retry = reminder.failures and send_at and send_at <= now + pause + _CLOCK_SLACK
    return send_at if is_retry and due == reminder.due else due


async def _deliver(store: ReminderStore, reminder: Reminder, send: SendOne) -> None:
    try:
        await send(reminder)
    except Exception as error:
        log.warning("Reminder %d was not delivered: %r", reminder.id, error)
        record = partial(_failed, store, reminder, isinstance(error, Undeliverable))
    else:
        record = partial(store.delivered, reminder)
    # Until this is written it is still due, and going back for it would send it again.
    while True:
        try:
            return await record(utc_now())
        except StoreError as error:
            log.warning("Reminder %d is waiting for the database. %s", reminder.id, error)
            await asyncio.sleep(_RETRY_SECONDS)


async def _failed(
    store: ReminderStore, reminder: Reminder, is_refused: bool, now: datetime
) -> None:
    if not is_refused:
        seconds = min(_RETRY_SECONDS * 2 ** min(reminder.failures, 10), _MAX_RETRY_SECONDS)
        await store.failed(reminder, now + timedelta(seconds=seconds), None)
    else:
        await store.failed(reminder, now + _REFUSED_RETRY, reminder.refused_since or now)
