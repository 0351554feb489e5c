import pytest

from bot.telegram import polling
from bot.telegram.client import TokenRejected
from bot.telegram.service import serve
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY
from tests.telegram.bot import GROUP_ID, OWNER_ID, running_bot, settled


async def interrupted(telegram, models):
    asked = len(models.requests)
    models.script(Answer(end="hang"))
    async with running_bot(telegram):
        await until(lambda: len(models.requests) > asked and not telegram.updates)


@pytest.mark.parametrize(("interruptions", "reply"), [(1, "Paris."), (3, "given it up")])
async def test_an_acknowledged_message_survives_a_restart(
    telegram, models, monkeypatch, interruptions, reply
):
    monkeypatch.setattr(polling, "_DRAIN_SECONDS", 0.01)
    telegram.send(OWNER_ID, EVERYDAY)
    for _ in range(interruptions):
        await interrupted(telegram, models)
    models.script("Paris.")

    async with running_bot(telegram) as app:
        await settled(app, telegram)

    [text] = telegram.texts(OWNER_ID)
    assert reply in text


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
        await telegram.ask(OWNER_ID, f"@strelka_test_bot {EVERYDAY}", GROUP_ID)

    async with running_bot(telegram) as app:
        await settled(app, telegram)

    assert telegram.texts(GROUP_ID) == ["Paris."]


async def test_a_second_instance_is_named_and_polling_goes_on(telegram, models, caplog):
    telegram.fail("getUpdates", 409, "Conflict: terminated by other getUpdates request")
    async with running_bot(telegram):
        assert "Strelka" in await telegram.ask(OWNER_ID, "/start")
    assert "Another program is using this bot's token" in caplog.text


async def test_a_wrong_token_ends_the_bot_with_the_remedy(telegram, app):
    with pytest.raises(TokenRejected, match="BotFather"):
        await serve(app, "42:wrong")


async def test_a_person_who_blocked_the_bot_costs_no_traceback(bot, telegram, caplog):
    telegram.fail("sendMessage", 403, "Forbidden: bot was blocked by the user")
    telegram.send(OWNER_ID, "/start")
    await settled(bot, telegram)
    assert [record for record in caplog.records if record.exc_info] == []
    assert telegram.texts(OWNER_ID) == []
