"""What a start does with each state that a crash can leave. `tests/faults` has real kills."""

import asyncio
import json
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest

from bot.telegram import polling, retries
from router_core.actions.union import AddToList
from router_core.errors import StoreError
from router_core.settings import load_settings
from router_core.store import database
from tests.doubles.ollama import Answer, calling, doing
from tests.doubles.server import until
from tests.doubles.telegram import later
from tests.helpers import EVERYDAY
from tests.telegram.bot import FRIEND_ID, OWNER_ID, running_bot, settled
from tests.tools.lab import CALLERS, RESTART, restarted, write_tools


@pytest.fixture(autouse=True)
def no_drain(monkeypatch):
    monkeypatch.setattr(polling, "_DRAIN_SECONDS", 0.001)


@asynccontextmanager
async def crashing(telegram):
    """The database is left as it was at the end of the block, with no orderly stop in it."""
    path = load_settings().database_path
    with closing(sqlite3.connect(":memory:")) as moment:
        async with running_bot(telegram) as app:
            yield app
            await asyncio.sleep(0.02)
            with closing(sqlite3.connect(path)) as live:
                live.backup(moment)
        with closing(sqlite3.connect(path)) as live:
            moment.backup(live)


async def crash_before_the_reply(telegram, text):
    telegram.stalls["sendMessage"] = 1
    async with crashing(telegram):
        telegram.send(OWNER_ID, text)
        await until(lambda: not telegram.stalls["sendMessage"])


async def restart(telegram):
    """Gives the archive's texts."""
    async with running_bot(telegram) as app:
        await settled(app, telegram)
        return [row[0] for row in await app.store.db.rows("SELECT text FROM messages ORDER BY id")]


async def test_a_stored_answer_is_sent_and_not_written_again(telegram, models):
    models.script("Paris.")
    await crash_before_the_reply(telegram, EVERYDAY)
    assert await restart(telegram) == [EVERYDAY, "Paris."]
    assert telegram.texts(OWNER_ID) == ["Paris."]


async def test_a_question_that_had_failed_is_archived_once(telegram, models):
    models.script(Answer(end="error"), "Paris.")
    await crash_before_the_reply(telegram, EVERYDAY)
    assert await restart(telegram) == [EVERYDAY, "Paris."]


async def test_an_update_that_telegram_sends_again_is_not_answered_again(telegram, models):
    models.script("Paris.")
    telegram.send(OWNER_ID, EVERYDAY)
    unconfirmed = list(telegram.updates)
    await restart(telegram)
    telegram.updates = unconfirmed
    assert await restart(telegram) == [EVERYDAY, "Paris."]
    assert telegram.texts(OWNER_ID) == ["Paris."]


@pytest.mark.parametrize(
    ("text", "table", "reply"),
    [
        ("/remember The NAS is at 10.0.0.7", "facts", "#1"),
        ("remind me in 2 hours to call", "reminders", "I will remind you: call"),
    ],
)
async def test_a_commands_effect_is_not_repeated(telegram, models, text, table, reply):
    await crash_before_the_reply(telegram, text)
    async with running_bot(telegram) as app:
        await settled(app, telegram)
        assert [row[0] for row in await app.store.db.rows(f"SELECT id FROM {table}")] == [1]
    [said] = telegram.texts(OWNER_ID)
    assert reply in said


async def test_a_command_that_had_changed_nothing_runs_again(telegram, models):
    await crash_before_the_reply(telegram, "/remind")
    await restart(telegram)
    assert "again" not in telegram.texts(OWNER_ID)[0]


@pytest.mark.parametrize(
    ("text", "call", "told"),
    [
        (RESTART, calling("restart_service", unit="nginx"), '"nginx"}: done'),
        ("run slow_backup", calling("slow_backup"), "do not know how far it got"),
    ],
)
async def test_a_call_that_had_begun_is_reported_and_not_made_again(
    telegram, models, text, call, told
):
    models.tool_callers = set(CALLERS)
    write_tools()
    models.script(call, Answer(end="hang"))
    async with crashing(telegram) as app:
        telegram.send(OWNER_ID, text)
        if text == RESTART:
            await until(lambda: telegram.chats[OWNER_ID])
            telegram.press(OWNER_ID, telegram.chats[OWNER_ID][0], "Run")
            await until(lambda: len(models.requests) == 2 and not telegram.updates)
        async with asyncio.timeout(20):
            while not await app.store.audit.started_for(1):
                await asyncio.sleep(0.005)
    asked = len(models.requests)

    assert await restart(telegram) == [text]

    assert told in telegram.texts(OWNER_ID)[-1] and "/retry" in telegram.texts(OWNER_ID)[-1]
    assert (len(models.requests), restarted()) == (asked, ["nginx"] if text == RESTART else [])


async def test_a_files_receipt_is_not_sent_again(telegram, models):
    models.script(Answer(end="hang"), "It says hello.")
    async with crashing(telegram):
        file = telegram.file(b"hello", file_name="a.txt")
        telegram.send(OWNER_ID, None, document=file, caption="What does it say?")
        await until(lambda: models.requests)
    await restart(telegram)
    assert [text[:11] for text in telegram.texts(OWNER_ID)] == ["I have read", "It says hel"]


async def test_only_the_message_that_crashes_us_is_given_up(telegram, models):
    telegram.send(OWNER_ID, "Poison?")
    telegram.send(OWNER_ID, EVERYDAY, date=later())
    telegram.send(FRIEND_ID, EVERYDAY)
    for asked in range(4):
        models.script(Answer(end="hang"))
        async with crashing(telegram):
            await until(lambda asked=asked: len(models.requests) > asked and not telegram.updates)
    assert all(models.prompt(index).endswith("Poison?") for index in (-2, -1))
    models.script("Paris.", "Paris.")

    await restart(telegram)

    assert "skipped it" in telegram.texts(OWNER_ID)[0]
    assert telegram.texts(OWNER_ID)[1:] == telegram.texts(FRIEND_ID) == ["Paris."]


async def test_being_told_to_stop_uses_up_no_tries(telegram, models):
    telegram.send(OWNER_ID, EVERYDAY)
    for asked in range(5):
        models.script(Answer(end="hang"))
        async with running_bot(telegram):
            await until(lambda asked=asked: len(models.requests) > asked and not telegram.updates)
    models.script("Paris.")
    await restart(telegram)
    assert telegram.texts(OWNER_ID) == ["Paris."]


async def test_a_crash_while_it_waits_for_ollama_uses_up_no_try(telegram, models):
    await models.stop()
    telegram.send(OWNER_ID, EVERYDAY)
    async with crashing(telegram) as app, asyncio.timeout(20):
        while not await app.store.db.rows("SELECT 1 FROM inbox WHERE attempts = 0"):
            await asyncio.sleep(0.005)
    await models.start()
    models.script("Paris.")
    await restart(telegram)
    assert telegram.texts(OWNER_ID)[1:] == ["Paris."]


async def test_a_replys_text_is_not_sent_again_with_its_file(telegram, models):
    telegram.stalls["sendDocument"] = 1
    async with crashing(telegram):
        await telegram.ask(OWNER_ID, "/remember The NAS is called vega")
        telegram.send(OWNER_ID, "/export")
        await until(lambda: not telegram.stalls["sendDocument"])
    await restart(telegram)
    assert len(telegram.texts(OWNER_ID)) == 2 and len(telegram.called("sendDocument")) > 1


async def test_messages_outlast_a_locked_database_in_order(telegram, models, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.02)
    monkeypatch.setattr(database, "_PROBE_SECONDS", 0.02)
    monkeypatch.setattr(retries, "_PROBE_SECONDS", 0.01)
    models.script(first := Answer("Paris.", end="hang"), "Paris.", "Rome.")
    async with running_bot(telegram) as app:
        telegram.send(OWNER_ID, EVERYDAY)
        telegram.send(OWNER_ID, "And of Italy?", date=later())
        await until(lambda: models.requests and not telegram.updates)
        with closing(sqlite3.connect(app.settings.database_path)) as other:
            other.execute("BEGIN IMMEDIATE")
            first.release.set()
            await until(lambda: telegram.texts(OWNER_ID))
        await settled(app, telegram)
    notice, *answers = telegram.texts(OWNER_ID)
    assert "as soon as I can" in notice and answers == ["Paris.", "Rome."]
    assert await restart(telegram) == [EVERYDAY, "Paris.", "And of Italy?", "Rome."]


async def test_an_awaited_argument_is_still_one_after_a_failed_write(bot, telegram):
    async def fail_once(*_):
        del bot.store.reminders.add
        raise StoreError("The disk is full.")

    await telegram.ask(OWNER_ID, "Remind me to call mum")
    bot.store.reminders.add = fail_once
    telegram.send(OWNER_ID, "tomorrow at 5pm")
    await settled(bot, telegram)
    assert telegram.texts(OWNER_ID)[-1].startswith("I will remind you")


async def test_an_edit_that_a_crash_cut_short_is_applied_once_and_answered(telegram, models):
    message = telegram.send(OWNER_ID, "/remember I keep bees")
    await restart(telegram)
    telegram.stalls["sendMessage"] = 1
    async with crashing(telegram):
        telegram.edit(message, "/remember I keep goats")
        await until(lambda: not telegram.stalls["sendMessage"])
    async with running_bot(telegram) as app:
        await settled(app, telegram)
        assert [row[0] for row in await app.store.db.rows("SELECT fact FROM facts")] == [
            "I keep goats"
        ]
        assert len(await app.store.db.rows("SELECT 1 FROM fact_versions")) == 1
    assert "#1 I keep goats" in telegram.texts(OWNER_ID)[-1]


@pytest.mark.parametrize("question", ["", "What is the capital of France?"])
async def test_what_was_read_is_done_once_and_the_rest_is_answered(telegram, models, question):
    order = "I need a 10 minute timer"
    asks = [doing("answer", question)] if question else []
    models.reads(doing("set_timer", order, what="", when="in 10 minutes"), *asks)
    models.otherwise = lambda _: "Paris."
    await crash_before_the_reply(telegram, f"{order}. {question}".strip())

    async with running_bot(telegram) as app:
        await settled(app, telegram)
        assert len(await app.store.db.rows("SELECT 1 FROM reminders")) == 1
    receipt, *answers = telegram.texts(OWNER_ID)
    assert receipt.startswith("I will remind you") and answers == ["Paris."] * len(asks)
    assert len(models.readings) == 1


async def test_deeds_and_their_record_are_saved_together_or_not_at_all(app, monkeypatch):
    async def fail(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(app.store.inbox, "leave_question", fail)
    caller = await app.terminal_caller()
    with pytest.raises(StoreError):
        await app.use_cases.execute(caller, [AddToList("todo", ("paint",))], "reader", "en", "Why?")
    assert await app.use_cases.lists.items(caller) == []
    assert await app.use_cases.journal.latest(caller.chat) == []


async def test_the_replay_of_an_edit_keeps_what_the_edit_did(telegram, models):
    async with crashing(telegram) as app:
        add = doing("add_to_list", "to my list", list="shopping", items=["milk", "bread"])
        models.reads(add)
        models.reads(reading := Answer(json.dumps({"actions": [add]}), end="hang"))
        message = telegram.send(OWNER_ID, "add milk to my list")
        await settled(app, telegram)
        telegram.edit(message, "add bread to my list")
        await until(lambda: len(models.readings) == 2)
        telegram.stalls["sendMessage"] = 1
        reading.release.set()
        await until(lambda: not telegram.stalls["sendMessage"])
    async with running_bot(telegram) as app:
        await settled(app, telegram)
        assert [row[0] for row in await app.store.db.rows("SELECT text FROM list_items")] == [
            "bread"
        ]


async def test_lines_that_had_joined_get_one_answer_after_a_crash(telegram, models):
    models.script(Answer(end="hang"), Answer(end="hang"), "Paris.")
    async with crashing(telegram):
        for asked, line in enumerate(("One question", EVERYDAY), 1):
            telegram.send(OWNER_ID, line)
            await until(lambda asked=asked: len(models.requests) == asked)
    assert await restart(telegram) == [f"One question\n{EVERYDAY}", "Paris."]
    assert telegram.texts(OWNER_ID) == ["Paris."]


async def test_a_replayed_deed_covers_the_lines_that_had_joined_and_no_others(telegram, models):
    models.reads(doing("add_to_list", "add milk", list="shopping", items=["milk"]))
    models.script("Paris.")
    telegram.stalls["sendMessage"] = 1
    async with crashing(telegram):
        telegram.send(OWNER_ID, "add milk")
        telegram.send(OWNER_ID, "to my shopping list")
        await until(lambda: not telegram.stalls["sendMessage"])
        telegram.send(OWNER_ID, EVERYDAY)
        await until(lambda: not telegram.updates)
    assert await restart(telegram) == [EVERYDAY, "Paris."]
    receipt, answer = telegram.texts(OWNER_ID)
    assert "milk" in receipt and answer == "Paris." and len(models.readings) == 1
