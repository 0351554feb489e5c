import pytest

from router_core.types import OWNER
from tests.doubles.ollama import Answer, calling
from tests.doubles.server import until
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, GROUP_ID, OWNER_ID, running_bot, settled
from tests.tools.lab import CALLERS, PORT, RESTART, restarted, write_tools


@pytest.fixture
async def bot(telegram, models):
    models.tool_callers = set(CALLERS)
    write_tools("in_groups = true")
    async with running_bot(telegram) as app:
        yield app


async def request_in(telegram, chat):
    return await until(
        lambda: next((m for m in telegram.chats[chat] if "May I" in m["text"]), None)
    )


async def test_a_call_shows_as_it_runs_and_the_fact_is_updated_by_a_button(bot, telegram, models):
    await telegram.ask(OWNER_ID, "/remember nginx listens on port 8080")
    models.script(calling("listening_ports"), answer := Answer("No, it is on 8081.", end="hang"))

    telegram.send(OWNER_ID, PORT)
    drafts = lambda: [call.fields["text"] for call in telegram.called("sendMessageDraft")]  # noqa: E731
    await until(lambda: any("🔧 listening_ports…" in text for text in drafts()))
    answer.release.set()
    await settled(bot, telegram)

    *_, said, offer = telegram.chats[OWNER_ID]
    assert "differs from saved fact #1" in said["text"] and "🔧 listening_ports" in said["text"]
    assert "nginx listens on port 8081" in offer["text"]
    telegram.press(OWNER_ID, offer, "Replace")
    await settled(bot, telegram)
    assert (await bot.store.facts.get(1, scopes=[OWNER])).text == "nginx listens on port 8081"


async def test_only_the_askers_button_approves(bot, telegram, models):
    models.script(calling("restart_service", unit="nginx"), "It is restarted.")
    telegram.send(OWNER_ID, f"@strelka_test_bot {RESTART}", GROUP_ID)
    request = dict(await request_in(telegram, GROUP_ID))
    assert "restarted-nginx" in request["text"]

    telegram.press(ADMIN_ID, request, "Run")
    await until(lambda: telegram.called("answerCallbackQuery"))
    assert "Only the person" in telegram.called("answerCallbackQuery")[0].fields["text"]
    assert restarted() == []
    telegram.press(OWNER_ID, request, "Run")
    telegram.press(OWNER_ID, request, "Run")
    await settled(bot, telegram)

    assert restarted() == ["nginx"]
    assert any(text.startswith("✓ Approved: mkdir") for text in telegram.texts(GROUP_ID))
    listing = await telegram.ask(ADMIN_ID, "/tools")
    assert listing.count('owner 🔧 restart_service {"unit": "nginx"}: done') == 1
    assert "restart_service" not in await telegram.ask(FRIEND_ID, "/tools")


async def test_a_forwarded_command_does_not_approve_and_stop_withdraws(bot, telegram, models):
    models.script(calling("restart_service", unit="nginx"), "That is a command.")
    telegram.send(OWNER_ID, RESTART, date=1)
    request = await request_in(telegram, OWNER_ID)
    command = request["reply_markup"]["inline_keyboard"][0][0]["callback_data"]

    origin = {"type": "hidden_user", "sender_user_name": "X", "date": 1}
    assert "a typed approval" in await telegram.ask(OWNER_ID, command, forward_origin=origin)
    telegram.send(OWNER_ID, "/stop")
    await settled(bot, telegram)
    telegram.press(OWNER_ID, request, "Run")
    await settled(bot, telegram)

    assert restarted() == []
    assert any("was not run" in text for text in telegram.texts(OWNER_ID))
    assert "expired" in telegram.called("answerCallbackQuery")[-1].fields["text"]
