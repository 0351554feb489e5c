"""A relative time counts from when the message was written, however late it is read."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from router_core.types import OWNER, Author, ImportedMessage, utc_now
from tests.doubles.ollama import Answer, calling
from tests.doubles.server import until
from tests.telegram.bot import OWNER_ID, running_bot, settled
from tests.tools.lab import CALLERS

HOUR = timedelta(hours=1)
LONG_AGO = datetime(2024, 1, 10, 23, 50, tzinfo=UTC)


@pytest.fixture
async def bot(telegram, models):
    models.tool_callers = set(CALLERS)
    async with running_bot(telegram) as app:
        yield app


def ago(**period):
    return utc_now().replace(microsecond=0) - timedelta(**period)


def send_at(telegram, moment, text):
    return telegram.send(OWNER_ID, text, date=int(moment.timestamp()))


async def waiting(bot):
    return await bot.store.reminders.waiting(scopes=[OWNER])


@pytest.mark.parametrize("text", ["/remind in 5 hours call", "напомни через 5 часов позвонить"])
async def test_a_reminder_counts_from_its_message(bot, telegram, text):
    send_at(telegram, written := ago(hours=3), text)
    await settled(bot, telegram)
    assert [each.due for each in await waiting(bot)] == [written + 5 * HOUR]


@pytest.mark.parametrize("when", ["in 5 minutes", "at 23:55", "today at 23:55"])
async def test_one_that_is_overdue_when_read_comes_at_once_and_says_so(bot, telegram, when):
    send_at(telegram, LONG_AGO, f"remind me {when} to call")
    await until(lambda: len(telegram.texts(OWNER_ID)) == 2)
    receipt, arrival = sorted(telegram.texts(OWNER_ID))
    assert receipt.startswith("I have only now read this")
    assert arrival == (
        "⏰ call\n\nThis is late. It was due on Wednesday, 10 January 2024, 23:55 (UTC)."
    )


async def test_when_is_answered_in_time_if_the_answer_was_written_in_time(bot, telegram):
    send_at(telegram, ago(hours=3, minutes=1), "remind me to call")
    send_at(telegram, answered := ago(hours=3), "in 5 hours")
    await settled(bot, telegram)
    assert [each.due for each in await waiting(bot)] == [answered + 5 * HOUR]


async def test_a_message_from_much_later_in_a_backlog_is_no_answer_to_when(bot, telegram, models):
    models.script("Seven what?")
    send_at(telegram, ago(hours=3), "remind me to call")
    send_at(telegram, ago(hours=1), "7")
    await settled(bot, telegram)
    assert telegram.texts(OWNER_ID)[-1] == "Seven what?"


async def test_the_model_is_told_when_the_question_was_asked_also_on_a_retry(bot, telegram, models):
    models.script(Answer(end="error"), "Wednesday.")
    send_at(telegram, LONG_AGO, "What day of the week is it today?")
    await settled(bot, telegram)
    assert "2024-01-10" in models.prompt()
    assert await telegram.ask(OWNER_ID, "/retry") == "Wednesday."
    assert "2024-01-10" in models.prompt()


async def test_a_tools_reminder_counts_from_the_message(bot, telegram, models):
    models.script(calling("set_reminder", when="in 5 hours", text="call"), "Done.")
    send_at(telegram, written := ago(hours=3), "ping me in 5 hours")
    request = await until(lambda: next(iter(telegram.chats[OWNER_ID]), None))
    telegram.press(OWNER_ID, request, "Run")
    await settled(bot, telegram)
    assert [each.due for each in await waiting(bot)] == [written + 5 * HOUR]


async def test_yesterday_in_a_search_is_the_day_before_the_message_on_every_page(bot, telegram):
    said = [
        ImportedMessage(f"c{number}", None, Author.PERSON, "", f"The boiler leaks {number}", at)
        for number, at in enumerate([LONG_AGO - 24 * HOUR] * 7 + [ago(days=1)] * 7)
    ]
    await bot.store.archive.add_imported(said, OWNER, utc_now())
    send_at(telegram, LONG_AGO, "/search_history boiler yesterday")
    await settled(bot, telegram)
    [results] = telegram.chats[OWNER_ID]
    assert results["text"].count("2024-01-09") == 5
    telegram.press(OWNER_ID, results, "Next")
    await settled(bot, telegram)
    assert results["text"].count("2024-01-09") == 2


async def test_a_snooze_that_a_crash_held_up_counts_from_the_press(telegram, models):
    async with running_bot(telegram) as bot:
        await telegram.ask(OWNER_ID, "remind me in 1 second to make tea")
        await until(lambda: "⏰ make tea" in telegram.texts(OWNER_ID))
        await settled(bot, telegram)
        telegram.press(OWNER_ID, telegram.chats[OWNER_ID][-1], "Tomorrow")
        press = telegram.updates.pop()
        pressed = ago(hours=3).replace(second=0)
        await bot.store.inbox.add([(press["update_id"], json.dumps(press))])
        await bot.store.db.write("UPDATE inbox SET received_at = ?", (pressed.isoformat(),))
    async with running_bot(telegram) as bot:
        await settled(bot, telegram)
        assert [each.due for each in await waiting(bot)] == [pressed + 24 * HOUR]
