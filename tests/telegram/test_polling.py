import asyncio
import time
from itertools import pairwise

import pytest

from bot.telegram import outbox, polling, server_wait, service
from bot.telegram.client import TokenRejected
from bot.telegram.service import serve
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.doubles.telegram import later
from tests.helpers import EVERYDAY
from tests.telegram.bot import FRIEND_ID, GROUP_ID, OWNER_ID, running_bot, settled


async def test_a_restart_carries_on_a_half_delivered_answer(telegram, models, monkeypatch):
    monkeypatch.setattr(polling, "_DRAIN_SECONDS", 0.01)
    lines = [f"Line {n} of the answer." for n in range(300)]
    models.script("\n".join(lines))
    async with running_bot(telegram):
        await telegram.ask(OWNER_ID, EVERYDAY)
        telegram.fail("sendMessage", 429, "Too Many Requests: retry after 60", retry_after=60)
        await until(lambda: len(telegram.called("sendMessage")) == 2)

    async with running_bot(telegram) as app:
        await settled(app, telegram)

    assert "\n".join(telegram.texts(OWNER_ID)).split("\n") == lines
    assert len(models.requests) == 1


async def test_a_restart_reuses_the_preview_left_in_a_group(telegram, models, monkeypatch):
    monkeypatch.setattr(polling, "_DRAIN_SECONDS", 0.1)
    models.script(Answer("It is", end="hang"), "Paris.")
    async with running_bot(telegram):
        telegram.send(OWNER_ID, f"@strelka_test_bot {EVERYDAY}", GROUP_ID)
        await until(lambda: telegram.chats[GROUP_ID])

    async with running_bot(telegram) as app:
        await settled(app, telegram)

    assert telegram.texts(GROUP_ID) == ["Paris."]


async def test_a_second_instance_is_named_once_and_polling_goes_on(
    telegram, models, caplog, monkeypatch
):
    monkeypatch.setattr(polling, "_MAX_PAUSE_SECONDS", 0)
    for _ in range(3):
        telegram.fail("getUpdates", 409, "Conflict: terminated by other getUpdates request")
    async with running_bot(telegram):
        assert "Strelka" in await telegram.ask(OWNER_ID, "/start")
    assert caplog.text.count("Another program is using this bot's token") == 1


async def test_a_wrong_token_ends_the_bot_with_the_remedy(telegram, app):
    with pytest.raises(TokenRejected, match="BotFather"):
        await serve(app, "42:wrong")


async def test_a_revoked_token_keeps_the_answer_for_the_next_start(telegram, models):
    models.script("Paris.")
    telegram.fail("sendMessage", 401, "Unauthorized")
    async with running_bot(telegram):
        telegram.send(OWNER_ID, EVERYDAY)
        await until(lambda: telegram.called("sendMessage"))
    async with running_bot(telegram) as app:
        await settled(app, telegram)
    assert (telegram.texts(OWNER_ID), len(models.requests)) == (["Paris."], 1)


async def test_a_leftover_webhook_is_removed_and_nothing_dropped(telegram, models, caplog):
    telegram.fail(
        "getUpdates", 409, "Conflict: can't use getUpdates method while webhook is active"
    )
    async with running_bot(telegram):
        assert "Strelka" in await telegram.ask(OWNER_ID, "/start")
    assert telegram.called("deleteWebhook")[0].fields == {"drop_pending_updates": "false"}
    assert caplog.text.count("webhook") == 1


async def test_a_person_who_blocked_the_bot_costs_one_line(bot, telegram, caplog):
    caplog.set_level("INFO", "bot")
    for _ in range(3):
        telegram.fail("sendMessage", 403, "Forbidden: bot was blocked by the user")
        telegram.send(OWNER_ID, "/start")
    await settled(bot, telegram)
    assert [(r.exc_info, "blocked" in r.message) for r in caplog.records] == [(None, True)]


async def test_a_stalled_poll_is_made_again(telegram, models, monkeypatch):
    monkeypatch.setattr(polling, "_POLL_SECONDS", 1)
    monkeypatch.setattr(polling, "_STALL_SECONDS", -0.8)
    monkeypatch.setattr(polling, "_MAX_PAUSE_SECONDS", 0)
    telegram.stalls["getUpdates"] = 1
    async with running_bot(telegram):
        assert "Strelka" in await telegram.ask(OWNER_ID, "/start")


async def test_an_unreadable_update_holds_up_no_other(bot, telegram, caplog):
    telegram.push(message={"text": "a secret"})
    assert "Strelka" in await telegram.ask(OWNER_ID, "/start")
    await settled(bot, telegram)
    assert "cannot read" in caplog.text and "secret" not in caplog.text


async def test_an_answer_waits_out_an_outage_of_any_length(bot, telegram, models, monkeypatch):
    monkeypatch.setattr(outbox, "_OUTAGE_WAITS", (0,))
    for _ in range(100):
        telegram.fail("sendMessage", 502, "Bad Gateway")
    models.script("Paris.")
    assert await telegram.ask(OWNER_ID, EVERYDAY) == "Paris."


async def test_a_backlog_is_answered_in_order_and_at_a_pace(telegram, models):
    models.script("Paris.", "Rome.", "Oslo.")
    hours_ago = int(time.time()) - 5 * 3600
    for minute, text in enumerate([EVERYDAY, "/help", "And of Italy?", "And of Norway?"]):
        telegram.send(OWNER_ID, text, date=hours_ago + 60 * minute)

    async with running_bot(telegram, private=0.1) as app:
        await settled(app, telegram)

    assert [text[:5] for text in telegram.texts(OWNER_ID)] == ["Paris", "You c", "Rome.", "Oslo."]
    times = [call.at for call in telegram.called("sendMessage")]
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.1
    assert all(
        "Paris".startswith(c.fields["text"][:5]) for c in telegram.called("sendMessageDraft")
    )


async def test_a_stop_in_a_backlog_stops_the_question_before_it(telegram, models):
    models.script("Paris.", "Oslo.")
    hours_ago = int(time.time()) - 5 * 3600
    for minute, text in enumerate([EVERYDAY, "And of Italy?", "/stop", "And of Norway?"]):
        telegram.send(OWNER_ID, text, date=hours_ago + 60 * minute)

    async with running_bot(telegram) as app:
        await settled(app, telegram)

    assert telegram.texts(OWNER_ID) == ["Paris.", "Stopped.", "Oslo."]


async def test_the_bot_waits_for_telegram_and_for_ollama(telegram, models, monkeypatch):
    monkeypatch.setattr(service, "_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(server_wait, "_RETRY_SECONDS", 0.01)
    telegram.fail("getMe", 502, "Bad Gateway")
    models.script("Paris.")
    await models.stop()
    async with running_bot(telegram) as app:
        assert "as soon as it is up" in await telegram.ask(OWNER_ID, EVERYDAY)
        assert "as soon as it is up" in await telegram.ask(FRIEND_ID, EVERYDAY)
        telegram.send(FRIEND_ID, "/memory")  # a command does not wait for Ollama
        await until(lambda: len(telegram.texts(FRIEND_ID)) == 3)
        await models.start()
        await settled(app, telegram)
    assert telegram.texts(OWNER_ID)[1:] == ["Paris."]
    assert "/retry" in telegram.texts(FRIEND_ID)[1]


async def test_one_conflict_raises_no_alert(telegram, models, monkeypatch):
    monkeypatch.setattr(polling, "_MAX_PAUSE_SECONDS", 0)
    telegram.fail("getUpdates", 409, "Conflict: terminated by other getUpdates request")
    async with running_bot(telegram) as app:
        await telegram.ask(OWNER_ID, "/start")
        assert app.incidents == {}


async def test_a_group_that_muted_the_bot_costs_one_line(bot, telegram, caplog):
    caplog.set_level("INFO", "bot")
    telegram.fail("sendMessage", 400, "Bad Request: not enough rights to send text messages")
    telegram.send(OWNER_ID, "/start", GROUP_ID)
    await settled(bot, telegram)
    assert [(r.exc_info, "rights" in r.message) for r in caplog.records] == [(None, True)]


@pytest.mark.parametrize("down", ["Telegram", "Ollama"])
async def test_what_piles_up_behind_an_outage_is_no_flood(telegram, models, monkeypatch, down):
    monkeypatch.setattr(outbox, "_OUTAGE_WAITS", (0.2,))
    monkeypatch.setattr(server_wait, "_RETRY_SECONDS", 0.01)
    models.otherwise = lambda _: "Paris."
    if down == "Ollama":
        await models.stop()
    else:
        telegram.fail("sendMessage", 502, "Bad Gateway")
    async with running_bot(telegram, private=0.1) as app:
        telegram.send(OWNER_ID, EVERYDAY)
        await until(lambda: telegram.called("sendMessage"))
        for n, text in enumerate(("Where is the Louvre?", "Which city lies on the Seine?"), 1):
            telegram.send(OWNER_ID, text, date=later(n))
        await until(lambda: not telegram.updates)
        if down == "Ollama":
            await models.start()
        await settled(app, telegram)
    _, *answers = telegram.called("sendMessage")
    assert [call.fields["text"] for call in answers] == ["Paris."] * 3
    assert min(later.at - earlier.at for earlier, later in pairwise(answers)) >= 0.1


def changing_sends(telegram, monkeypatch, change):
    real = telegram._result

    async def result(method, fields):
        value = await real(method, fields)
        return await change(value) if method == "sendMessage" else value

    monkeypatch.setattr(telegram, "_result", result)


async def test_an_accepted_message_with_an_unreadable_reply_is_sent_once(
    bot, telegram, monkeypatch
):
    changing_sends(telegram, monkeypatch, lambda _: asyncio.sleep(0, {"message_id": 1}))
    telegram.send(OWNER_ID, "/start")
    await settled(bot, telegram)
    assert len(telegram.texts(OWNER_ID)) == 1


async def test_a_stop_lets_a_message_that_is_on_its_way_be_recorded(telegram, models, monkeypatch):
    monkeypatch.setattr(polling, "_DRAIN_SECONDS", 1)
    changing_sends(telegram, monkeypatch, lambda sent: asyncio.sleep(1.1, sent))
    async with running_bot(telegram):
        await telegram.ask(OWNER_ID, "/start")
    async with running_bot(telegram) as app:
        await settled(app, telegram)
    assert len(telegram.texts(OWNER_ID)) == 1


async def test_a_download_waits_out_an_outage(bot, telegram, monkeypatch):
    monkeypatch.setattr(outbox, "_OUTAGE_WAITS", (0.01,))
    telegram.fail("getFile", 502, "Bad Gateway")
    file = telegram.file(b"hello", file_name="a.txt")
    assert "I have read" in await telegram.ask(OWNER_ID, None, document=file)
