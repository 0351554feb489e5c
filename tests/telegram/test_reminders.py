from datetime import UTC, datetime, timedelta

import pytest

from router_core.types import OWNER, utc_now
from tests.doubles.server import until
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, GROUP_ID, OWNER_ID, running_bot, settled


@pytest.fixture
def clock(telegram, monkeypatch):
    """Sets the date of messages. Reminders are delivered by the real clock."""
    message = telegram._message

    def set_to(moment):
        date = {"date": int(moment.timestamp())}
        monkeypatch.setattr(telegram, "_message", lambda *ids: message(*ids) | date)
        monkeypatch.setattr("bot.commands.reminders.utc_now", lambda: moment)

    set_to(datetime(2100, 1, 13, 12, tzinfo=UTC))
    return set_to


async def press(bot, telegram, user, message, label):
    telegram.press(user, message, label)
    await settled(bot, telegram)


async def test_plain_words_set_one_in_the_zone_and_a_button_cancels_it(
    telegram, models, configure, clock
):
    configure(timezone="Europe/Moscow")
    async with running_bot(telegram) as bot:
        assert await telegram.ask(OWNER_ID, "напомни завтра в 9 проверить бэкап") == (
            "Напомню: проверить бэкап\nКогда: четверг, 14 января 2100, 09:00 (Europe/Moscow)"
        )
        [stored] = await bot.store.reminders.waiting(scopes=[OWNER])
        assert stored.due == datetime(2100, 1, 14, 6, tzinfo=UTC)

        await press(bot, telegram, OWNER_ID, telegram.chats[OWNER_ID][-1], "Отменить")
        assert "no reminders" in await telegram.ask(OWNER_ID, "/remind")


async def test_the_list_has_pages_and_is_private(bot, telegram, clock):
    answer = await telegram.ask(OWNER_ID, "/remind every Monday and Thursday bins")
    assert "14 January 2100, 09:00 (UTC), then on Mondays and Thursdays" in answer
    assert "You named no hour" in answer
    for day in range(2, 10):
        await telegram.ask(OWNER_ID, f"/remind in {day} days task {day}")
    assert "no reminders" in await telegram.ask(ADMIN_ID, "/remind")
    assert "no longer set" in await telegram.ask(ADMIN_ID, "/reminder cancel 1")

    assert (await telegram.ask(OWNER_ID, "/remind")).startswith("9 reminders:\n\n1. bins")
    listing = telegram.chats[OWNER_ID][-1]
    await press(bot, telegram, OWNER_ID, listing, "Next")
    await press(bot, telegram, OWNER_ID, listing, "Cancel 9")
    assert listing["text"].startswith("Cancelled: task 9\n\n8 reminders:")


async def test_a_missing_time_is_asked_for_and_a_bad_one_sets_nothing(bot, telegram, models, clock):
    assert "has passed" in await telegram.ask(OWNER_ID, "/remind today at 8am run")
    assert "no such date" in await telegram.ask(OWNER_ID, "/remind 31 June run")
    assert "1000 characters" in await telegram.ask(OWNER_ID, "/remind at 9 " + "run " * 300)
    assert "When should I" in await telegram.ask(OWNER_ID, "/remind run")
    assert "cannot read that" in await telegram.ask(OWNER_ID, "after lunch")
    assert "has passed" in await telegram.ask(OWNER_ID, "yesterday")
    models.otherwise = lambda _: "Paris."
    assert await telegram.ask(OWNER_ID, "name the capital of France") == "Paris."
    assert "run" not in models.prompt().splitlines()[-1]
    assert await bot.store.reminders.waiting(scopes=[OWNER]) == []

    assert "When should I" in await telegram.ask(OWNER_ID, "remind me to call mum")
    assert await telegram.ask(OWNER_ID, "7") == (
        "I will remind you: call mum\nWednesday, 13 January 2100, 19:00 (UTC)"
    )


async def test_an_edit_replaces_it(bot, telegram, clock):
    message = telegram.send(OWNER_ID, "remind me in 90 seconds to call")
    await settled(bot, telegram)
    assert "12:01:30 (UTC)" in telegram.texts(OWNER_ID)[-1]
    for text, said in (("in 3 hours", "replaces the earlier"), ("later", "is still set")):
        telegram.edit(message, f"remind me {text} to call")
        await settled(bot, telegram)
        assert said in telegram.texts(OWNER_ID)[-1]
    assert "replaces the earlier" in await telegram.ask(OWNER_ID, "at 16")

    [stored] = await bot.store.reminders.waiting(scopes=[OWNER])
    assert stored.due.hour == 16


async def test_this_is_the_message_replied_to_even_after_asking_when(bot, telegram, clock):
    await telegram.ask(OWNER_ID, "/help")
    replied = telegram.as_received(telegram.chats[OWNER_ID][-1]) | {"text": "Врач " * 100}
    await telegram.ask(OWNER_ID, "/remind завтра в 10", reply_to_message=replied)
    await telegram.ask(OWNER_ID, "напомни об этом", reply_to_message=replied)
    await telegram.ask(OWNER_ID, "завтра в 11")
    await telegram.ask(OWNER_ID, "разбуди меня послезавтра в 7", reply_to_message=replied)
    texts = [each.text for each in await bot.store.reminders.waiting(scopes=[OWNER])]
    assert texts == ["Врач " * 60 + "…"] * 2 + ["Пора вставать"]


async def test_in_a_group_only_the_author_or_an_admin_cancels(bot, telegram, clock):
    await telegram.ask(ADMIN_ID, "/remind at 18 dinner", GROUP_ID)
    [message] = telegram.chats[GROUP_ID]
    await press(bot, telegram, FRIEND_ID, message, "Undo")
    assert "Only its author" in telegram.called("answerCallbackQuery")[-1].fields["text"]
    assert message["text"].startswith(f"I will remind you: User{ADMIN_ID}: dinner")

    await press(bot, telegram, OWNER_ID, message, "Undo")
    assert message["text"] == f"Cancelled: User{ADMIN_ID}: dinner"


async def test_those_who_write_as_the_group_cannot_cancel_each_others(bot, telegram, clock):
    anonymous = {"sender_chat": {"id": GROUP_ID, "type": "supergroup", "title": "Home"}}
    await telegram.ask(FRIEND_ID, "/remind at 18 dinner", GROUP_ID, **anonymous)
    assert "Only its author" in await telegram.ask(
        FRIEND_ID, "/reminder cancel 1", GROUP_ID, **anonymous
    )


async def test_it_arrives_and_can_be_snoozed(bot, telegram):
    await telegram.ask(OWNER_ID, "remind me in 1 second to make tea")
    await until(lambda: "⏰ make tea" in telegram.texts(OWNER_ID))

    await press(bot, telegram, OWNER_ID, telegram.chats[OWNER_ID][-1], "In an hour")
    [snoozed] = await bot.store.reminders.waiting(scopes=[OWNER])
    assert timedelta(minutes=58) < snoozed.due - utc_now() <= timedelta(hours=1)


async def test_after_downtime_it_arrives_once_as_late_and_moves_on(telegram, models, clock):
    clock(datetime(2024, 1, 10, tzinfo=UTC))
    async with running_bot(telegram) as bot:
        bot.store.reminders.watchers.clear()  # This run must not notice that 2024 is over.
        await telegram.ask(OWNER_ID, "напоминай каждый день в 8 пить воду")
        await settled(bot, telegram)
    assert len(telegram.texts(OWNER_ID)) == 1

    async with running_bot(telegram) as bot:
        while (due := (await bot.store.reminders.waiting(scopes=[OWNER]))[0].due).year == 2024:
            await settled(bot, telegram)
    assert telegram.texts(OWNER_ID)[1:] == [
        "⏰ пить воду\n\nНапоминаю с опозданием."
        " Назначенное время: среда, 10 января 2024, 08:00 (UTC)."
    ]
    assert due.hour == 8 and timedelta() < due - utc_now() <= timedelta(days=1)
