"""An edit replaces what its message saved or set, or says that it cannot."""

import re
from datetime import timedelta

import pytest

from router_core.text.words import has_cyrillic
from router_core.types import OWNER, chat_scope, utc_now
from tests.doubles.ollama import calling
from tests.doubles.server import until
from tests.helpers import EVERYDAY
from tests.telegram.bot import FRIEND_ID, GROUP_ID, OWNER_ID, running_bot, settled
from tests.tools.lab import CALLERS

BOT = "@strelka_test_bot"
NOT_APPLIED = "edit is not applied"


class Chat:
    def __init__(self, bot, telegram, user=OWNER_ID, chat=OWNER_ID, scope=OWNER):
        self.bot, self.telegram, self.user, self.id, self.scope = bot, telegram, user, chat, scope

    async def send(self, text, **more):
        message = self.telegram.send(self.user, text, self.id, **more)
        await settled(self.bot, self.telegram)
        return message

    async def send_earlier(self, text, **more):
        """It is no longer the latest message."""
        message = await self.send(text, **more)
        await self.send("/help")
        return message

    async def edit(self, message, text):
        """Gives all that the bot says to it."""
        before = len(self.telegram.texts(self.id))
        self.telegram.edit(message, text)
        await settled(self.bot, self.telegram)
        return "\n".join(self.telegram.texts(self.id)[before:])

    async def facts(self):
        return [each.with_tags for each in await self.bot.store.facts.newest(scopes=[self.scope])]

    async def reminders(self):
        waiting = await self.bot.store.reminders.waiting(scopes=[self.scope])
        return [(each.text, each.due.hour) for each in waiting]

    async def minutes_left(self):
        [waiting] = await self.bot.store.reminders.waiting(scopes=[self.scope])
        return round((waiting.due - utc_now()) / timedelta(minutes=1))


@pytest.fixture
async def bot(telegram, models):
    models.tool_callers = set(CALLERS)
    async with running_bot(telegram) as app:
        yield app


@pytest.fixture
def chat(bot, telegram):
    return Chat(bot, telegram)


def seconds_ago(**period):
    return int((utc_now() - timedelta(**period)).timestamp())


@pytest.mark.parametrize("form", ["/remember {}", "remember that {}", "запомни: {}"])
async def test_an_edit_rewrites_the_fact_and_keeps_a_version(chat, form):
    message = await chat.send_earlier(form.format("the gate code is 1111"))
    assert "#1 the gate code is 2222" in await chat.edit(
        message, form.format("the gate code is 2222")
    )
    assert await chat.facts() == ["the gate code is 2222"]
    [version] = await chat.bot.store.versions.of(1, scopes=[OWNER])
    assert version.was.text == "the gate code is 1111"


async def test_an_edit_replaces_the_tags(chat):
    message = await chat.send("/remember #hoem The gate is green")
    await chat.edit(message, "/remember #home The gate is green")
    assert (await chat.bot.store.facts.get(1, scopes=[OWNER])).tags == ("home",)


async def test_edits_work_and_unchanged_ones_are_silent_after_a_restart(telegram, models):
    models.script("Paris.")
    async with running_bot(telegram) as bot:
        chat = Chat(bot, telegram)
        texts = ("/remember I keep bees", "remind me tomorrow at 9 to call", "/help", EVERYDAY)
        fact, reminder, *_ = messages = [await chat.send(text) for text in texts]
    async with running_bot(telegram) as bot:
        chat = Chat(bot, telegram)
        assert [await chat.edit(each, each["text"]) for each in messages] == [""] * 4
        await chat.edit(fact, "/remember I keep goats")
        await chat.edit(reminder, "remind me tomorrow at 11 to write")
        assert (await chat.facts(), await chat.reminders()) == (["I keep goats"], [("write", 11)])
    async with running_bot(telegram) as bot:
        assert await Chat(bot, telegram).edit(fact, "/remember I keep goats") == ""


async def test_a_backlog_of_edits_ends_with_the_last(telegram, models):
    message = telegram.send(OWNER_ID, "/remember I keep bees")
    telegram.send(OWNER_ID, "/help")
    for animals in ("goats", "bees", "hens"):
        telegram.edit(message, f"/remember I keep {animals}")
    async with running_bot(telegram) as bot:
        await settled(bot, telegram)
        assert await Chat(bot, telegram).facts() == ["I keep hens"]


@pytest.mark.parametrize("was_known", [False, True])
async def test_an_edit_does_not_bring_back_a_forgotten_fact(chat, was_known):
    if was_known:
        await chat.send("/remember My passport is 4510")
    message = await chat.send("/remember My passport is 4510")
    await chat.send("/forget 1")
    assert NOT_APPLIED in await chat.edit(message, "/remember My passport is 4510.")
    assert await chat.facts() == []


async def test_an_edit_of_a_repetition_leaves_the_first_messages_fact(chat):
    await chat.send("/remember I keep bees")
    await chat.edit(await chat.send("/remember I keep bees"), "/remember The gate is green")
    assert await chat.facts() == ["The gate is green", "I keep bees"]


async def test_an_edit_keeps_to_the_budget_for_pins(chat):
    message = await chat.send("/remember I keep bees")
    await chat.send("/fact 1 pin")
    assert "Nothing changed" in await chat.edit(message, "/remember " + "пчёлы и 17 ульев " * 110)
    assert await chat.facts() == ["I keep bees"]


async def test_in_a_group_an_edit_reaches_only_its_authors_fact(bot, telegram):
    friend, owner = (
        Chat(bot, telegram, user, GROUP_ID, chat_scope(GROUP_ID)) for user in (FRIEND_ID, OWNER_ID)
    )
    await owner.send("/remember The gate is green")
    message = await friend.send("/remember We keep bees")
    await friend.edit(message, "/remember We keep goats")
    assert NOT_APPLIED in await friend.edit(message, "/remember The gate is green")
    assert await friend.facts() == ["We keep goats", "The gate is green"]


async def test_the_same_message_number_in_another_chat_is_another_message(bot, telegram, chat):
    shared = await chat.send("/remember The gate is green")
    await chat.send("/fact 1 share yes")
    group = Chat(bot, telegram, OWNER_ID, GROUP_ID, chat_scope(GROUP_ID))
    message = await group.send("/help", message_id=shared["message_id"])
    await group.edit(message, "/remember We keep bees")
    assert await group.facts() == ["We keep bees"]


async def test_an_edit_into_another_kind_takes_back_the_first(chat, models):
    models.script("Paris.")
    message = await chat.send_earlier("/remember I keep bees")
    assert "I keep bees" in await chat.edit(message, "remind me tomorrow at 9 to feed the bees")
    assert (await chat.facts(), await chat.reminders()) == ([], [("feed the bees", 9)])

    assert "Cancelled: feed the bees" in await chat.edit(message, "remember that I keep goats")
    assert (await chat.facts(), await chat.reminders()) == (["I keep goats"], [])

    assert "Did you mean" in await chat.edit(message, "/remeber I keep hens")
    assert await chat.facts() == ["I keep goats"]

    said = await chat.edit(message, EVERYDAY)
    assert "I keep goats" in said and said.endswith("Paris.")
    assert await chat.facts() == []


async def test_an_older_request_that_was_refused_can_be_corrected(chat):
    message = await chat.send_earlier("/remind 31 June at 10 run")
    await chat.edit(message, "/remind 30 June at 10 run")
    assert await chat.reminders() == [("run", 10)]


async def test_either_message_of_a_reminder_set_in_two_can_be_edited(chat):
    request = await chat.send("remind me to call mum")
    time = await chat.send_earlier("tomorrow at 10")
    await chat.edit(request, "remind me to call dad")
    assert await chat.reminders() == [("call dad", 10)]
    await chat.edit(time, "tomorrow at 11")
    assert await chat.reminders() == [("call dad", 11)]
    assert "still set" in await chat.edit(time, "thanks a lot")
    await chat.edit(request, "remind me tomorrow at 8 to call dad")
    assert await chat.reminders() == [("call dad", 8)]


async def test_an_edit_is_not_taken_for_what_another_message_awaits(chat):
    message = await chat.send("remember that I keep bees")
    await chat.send("remind me to call")
    await chat.edit(message, "remember that I keep goats")
    await chat.send("tomorrow at 10")
    assert (await chat.facts(), await chat.reminders()) == (["I keep goats"], [("call", 10)])


async def test_an_edit_counts_from_the_message_unless_that_time_is_over(chat):
    message = await chat.send("remind me in 2 hours to cal", date=seconds_ago(hours=1))
    await chat.edit(message, "remind me in 2 hours to call")
    assert await chat.minutes_left() == 60
    await chat.edit(message, "remind me in 10 minutes to call")
    assert await chat.minutes_left() == 10


async def test_a_corrected_word_does_not_set_again_what_has_arrived(chat, telegram):
    message = await chat.send("remind me in 10 minutes to cal", date=seconds_ago(hours=1))
    await until(lambda: len(telegram.texts(OWNER_ID)) == 2)
    await chat.send("/help")
    assert "already arrived" in await chat.edit(message, "remind me in 10 minutes to call")
    assert await chat.reminders() == []


async def test_an_edit_of_an_old_repeating_reminder_waits_for_its_next_time(chat, telegram):
    message = await chat.send("remind me every 5 hours to drink", date=seconds_ago(hours=11))
    await until(lambda: len(telegram.texts(OWNER_ID)) == 2)
    assert "⏰" not in await chat.edit(message, "remind me every 5 hours to stretch")
    assert await chat.minutes_left() == 240


async def test_an_edit_replaces_the_reminders_that_a_tool_set(chat, telegram, models):
    async def approve(count):
        def requests():
            return [each for each in telegram.chats[OWNER_ID] if "May I" in each["text"]]

        for _ in range(count):
            [request] = await until(requests)
            telegram.press(OWNER_ID, request, "Run")
            await until(lambda: "May I" not in request["text"])  # noqa: B023
        await settled(chat.bot, telegram)

    calls = [calling("set_reminder", when=f"tomorrow at {n}", text="call") for n in (8, 9, 10)]
    models.script(*calls[:2], "Done.", calls[2], "Done again.")
    message = telegram.send(OWNER_ID, "ping me at 8")
    await approve(2)
    assert await chat.reminders() == [("call", 8), ("call", 9)]
    await chat.send("/new")
    telegram.edit(message, "ping me at 10")
    await approve(1)
    assert await chat.reminders() == [("call", 10)]


async def test_any_other_older_edit_says_that_it_changed_nothing(chat, models):
    models.otherwise = lambda _: "Noted."
    question, command = await chat.send("Hello"), await chat.send("/model")
    await chat.send(EVERYDAY)
    assert NOT_APPLIED in await chat.edit(question, "Hello there")
    assert NOT_APPLIED in await chat.edit(command, "/new")
    assert await chat.edit(command, "/new") == ""


async def test_a_request_that_we_have_no_record_of_is_not_saved_a_second_time(chat):
    message = await chat.send("/help") | {"message_id": 9999}
    assert NOT_APPLIED in await chat.edit(message, "/remember I keep bees")
    assert await chat.facts() == []


async def test_a_moving_location_is_silent(chat, telegram, models):
    models.script("At sea.")
    message = await chat.send(None, location={"latitude": 1, "longitude": 1})
    moved = {"location": {"latitude": 2, "longitude": 2}, "edit_date": message["date"]}
    telegram.push(edited_message=message | moved)
    await settled(chat.bot, telegram)
    assert len(telegram.texts(OWNER_ID)) == 1


async def test_a_groups_edit_counts_only_if_the_message_was_ever_for_the_bot(bot, telegram):
    group = Chat(bot, telegram, FRIEND_ID, GROUP_ID, chat_scope(GROUP_ID))
    chatter = await group.send("hello all")
    request = await group.send_earlier(f"{BOT} remind me tomorrow at 9 to call")
    assert await group.edit(chatter, "hello everybody") == ""
    await group.edit(request, "remind me tomorrow at 10 to call")
    assert await group.reminders() == [("call", 10)]


@pytest.mark.parametrize(
    ("first", "slip", "said"),
    [
        ("remind me tomorrow at 9 to call", "remind me tomorow at 10 to call", "still set: call"),
        ("remind me tomorrow at 9 to call", "remnid me tomorrow at 10 to call", "still set: call"),
        ("напомни завтра в 9 позвонить", "напомни завтро в 13 позвонить", "позвонить\n"),
        ("wake me tomorrow at 9", "wake me tomorow at 10", "still set"),
    ],
)
async def test_a_typo_in_an_edit_keeps_the_reminder(chat, first, slip, said):
    message = await chat.send_earlier(first)
    before = await chat.reminders()
    reply = await chat.edit(message, slip)
    assert before and await chat.reminders() == before
    assert said in reply and has_cyrillic(slip) == ("earlier" not in reply)
    await chat.edit(message, first.replace("9", "11"))
    assert await chat.reminders() == [(before[0][0], 11)]


async def test_a_typo_in_an_edit_keeps_the_fact(chat):
    message = await chat.send_earlier("remember that I keep bees")
    assert "stays" in await chat.edit(message, "remeber that I keep goats")
    assert await chat.facts() == ["I keep bees"]


async def test_what_an_edit_takes_back_is_said_in_the_language_of_its_reply(chat):
    message = await chat.send_earlier("напомни завтра в 9 позвонить")
    assert not re.search("[A-Za-z]", await chat.edit(message, "запомни: у меня пасека"))


async def test_an_edit_into_a_real_question_is_answered(bot, telegram, models):
    models.script("With a unit file.")
    message = telegram.send(OWNER_ID, "remind me tomorrow at 9 to call Bob")
    await settled(bot, telegram)
    telegram.edit(message, "How do I write a systemd timer?")
    await settled(bot, telegram)
    assert telegram.texts(OWNER_ID)[-1] == "With a unit file."
