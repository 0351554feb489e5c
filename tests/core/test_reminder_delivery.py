import asyncio
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.jobs import reminders
from bot.jobs.reminders import Undeliverable, deliver_reminders
from router_core.errors import StoreError
from router_core.store.reminders import MAX_PER_PERSON, Reminder
from router_core.types import OWNER, utc_now
from tests.doubles.server import until


def new(text, session_key="telegram:1", seconds=0.0):
    due = utc_now() + timedelta(seconds=seconds)
    return Reminder(OWNER, OWNER, session_key, "", "en", ZoneInfo("UTC"), text, due)


@asynccontextmanager
async def delivering(app, before=None):
    sent = []

    async def send(session_key, reply):
        if before:
            await before(session_key)
        sent.append(reply.text)

    task = asyncio.create_task(deliver_reminders(app, "telegram", send, author_of=None))
    try:
        yield sent
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def until_stored(app, condition):
    async with asyncio.timeout(10):
        while not condition(waiting := await app.store.reminders.waiting(scopes=[OWNER])):
            await asyncio.sleep(0.005)
    return waiting


async def test_a_new_one_wakes_the_loop_and_arrives_on_time_in_its_own_front_end(app):
    async with delivering(app) as sent:
        await app.store.reminders.add(new("elsewhere", "terminal:default"))
        tea = await app.store.reminders.add(new("tea", seconds=0.2))
        await until(lambda: sent, 5)
        assert sent == ["⏰ tea"] and utc_now() >= tea.due


async def test_a_stuck_chat_holds_up_no_other_and_keeps_its_reminder(app):
    async def hang(session_key):
        if session_key == "telegram:1":
            await asyncio.Event().wait()

    await app.store.reminders.add(new("stuck", seconds=-1))
    await app.store.reminders.add(new("free", "telegram:2"))
    async with delivering(app, hang) as sent:
        await until_stored(app, lambda waiting: len(waiting) == 1)
    async with delivering(app) as after_restart:
        await until(lambda: after_restart)
    assert (sent, after_restart) == (["⏰ free"], ["⏰ stuck"])


async def test_failures_of_the_chat_and_of_the_store_are_outlived(app, monkeypatch):
    def failing_once(function, error):
        errors = [error]

        async def call(*arguments, **named):
            if errors:
                raise errors.pop()
            return await function(*arguments, **named)

        return call

    store = app.store.reminders
    monkeypatch.setattr(reminders, "_RETRY_SECONDS", 0.02)
    for name in ("next_times", "delivered"):
        monkeypatch.setattr(store, name, failing_once(getattr(store, name), StoreError("busy")))
    await store.add(new("tea"))
    async with delivering(app, failing_once(lambda _: asyncio.sleep(0), OSError())) as sent:
        await until_stored(app, lambda waiting: not waiting)
    assert sent == ["⏰ tea"]


async def test_a_chat_that_refuses_is_tried_rarely_and_gets_it_once_it_lets_us_back(app):
    async def refuse(_):
        raise Undeliverable

    store = app.store.reminders
    await store.add(new("after a long downtime", seconds=-30 * 86400))
    async with delivering(app, refuse):
        [kept] = await until_stored(app, lambda waiting: waiting[0].failures)
    assert (await store.next_times("telegram"))["telegram:1"] > utc_now() + timedelta(hours=1)

    await store.failed(kept, utc_now(), utc_now() - timedelta(days=7))
    async with delivering(app, refuse):
        [kept] = await until_stored(app, lambda waiting: waiting[0].failures == 3)
    await store.failed(kept, utc_now(), kept.refused_since)
    async with delivering(app) as sent:
        await until(lambda: sent)


async def test_the_store_keeps_one_of_a_kind_within_a_limit_and_prunes_what_arrived(app):
    store, tea = app.store.reminders, new("tea")
    first = await store.add(tea)
    assert await store.add(tea) == first
    added = [await store.add(new(str(number))) for number in range(MAX_PER_PERSON)]
    assert added[-2] and added[-1] is None

    await store.delivered(first, utc_now())
    await store.prune(utc_now() + timedelta(days=6))
    assert (await store.get(first.id, scopes=[OWNER])).is_done
    await store.prune(utc_now() + timedelta(days=8))
    assert await store.get(first.id, scopes=[OWNER]) is None
    assert len(await store.waiting(scopes=[OWNER])) == MAX_PER_PERSON - 1
