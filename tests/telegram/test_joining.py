"""Quick lines from one sender are one question."""

import pytest

from router_core.types import OWNER
from tests.doubles.ollama import Answer, calling, doing
from tests.doubles.server import until
from tests.doubles.telegram import later
from tests.helpers import EVERYDAY
from tests.telegram.bot import FRIEND_ID, GROUP_ID, OWNER_ID, running_bot, settled
from tests.telegram.test_sent import asked, photo
from tests.tools.lab import CALLERS, RESTART, restarted, write_tools

BOT = "@strelka_test_bot"
LINES = ["One question", "about France", "What is its capital?"]
MILK = "add milk to my shopping list"
ADD_MILK = doing("add_to_list", MILK, list="shopping", items=["milk"])


def silent():
    return Answer(end="hang")


async def archive(bot):
    return [row[0] for row in await bot.store.db.rows("SELECT text FROM messages ORDER BY id")]


async def send_as_asked(telegram, models, lines, chat=None):
    """Each line comes when the model has been asked about those before it."""
    messages = []
    for line in lines:
        before = len(models.requests)
        messages.append(telegram.send(OWNER_ID, line, chat))
        await until(lambda before=before: len(models.requests) > before)
    return messages


async def test_lines_of_one_poll_are_asked_once(bot, telegram, models):
    models.script("Paris.")
    for line in LINES:
        telegram.send(OWNER_ID, line)
    await settled(bot, telegram)
    assert await archive(bot) == ["\n".join(LINES), "Paris."] and len(models.requests) == 1


async def test_a_running_turn_starts_again_and_leaves_no_trace(telegram, models):
    models.script(silent(), silent(), "Paris.")
    async with running_bot(telegram, next_part=600) as bot:
        await send_as_asked(telegram, models, LINES)
        await settled(bot, telegram)
        assert await archive(bot) == ["\n".join(LINES), "Paris."]
    assert telegram.texts(OWNER_ID) == ["Paris."] and models.disconnects == 2
    assert len(models.requests[-1]["messages"]) == 2


async def test_a_line_after_the_first_text_is_the_next_question(bot, telegram, models):
    models.script(first := Answer("Hello.", end="hang"), "Paris.")
    telegram.send(OWNER_ID, "Hello")
    await until(
        lambda: any("Hello" in c.fields["text"] for c in telegram.called("sendMessageDraft"))
    )
    telegram.send(OWNER_ID, EVERYDAY)
    await until(lambda: not telegram.updates)
    await telegram.ask(OWNER_ID, "/help")
    first.release.set()
    await settled(bot, telegram)
    assert telegram.texts(OWNER_ID)[1:] == ["Hello.", "Paris."]


@pytest.mark.parametrize("chat", [OWNER_ID, GROUP_ID])
async def test_a_photo_is_joined_by_its_question(bot, telegram, models, chat):
    models.seers, models.otherwise = {"gemma3:4b"}, lambda _: "Red."
    telegram.send(OWNER_ID, None, chat, photo=photo(telegram))
    telegram.send(OWNER_ID, f"{BOT} Which colour?" if chat < 0 else "Which colour?", chat)
    await settled(bot, telegram)
    assert await archive(bot) == ["[1 picture]\nWhich colour?", "Red."]
    assert len(models.requests[-1]["messages"][-1]["images"]) == 1


@pytest.mark.parametrize("line", ["What colour is it?", "keep it"])
async def test_a_file_is_joined_by_what_is_said_of_it(bot, telegram, models, line):
    models.otherwise = lambda _: "Green."
    telegram.send(OWNER_ID, None, document=telegram.file(b"The gate is green.", file_name="a.txt"))
    telegram.send(OWNER_ID, line)
    await settled(bot, telegram)
    assert len(telegram.texts(OWNER_ID)) == 2
    if line == "keep it":
        assert "knowledge base" in telegram.texts(OWNER_ID)[1] and not models.requests
    else:
        assert (await archive(bot))[0] == f"[a.txt]\n{line}"
        assert len(telegram.called("getFile")) == 1


@pytest.mark.parametrize("command", ["/remember I keep bees", "remember that I keep bees"])
async def test_a_command_neither_joins_nor_is_joined(bot, telegram, models, command):
    models.script("Hi.", "Paris.")
    for line in ("Hello", command, EVERYDAY):
        telegram.send(OWNER_ID, line)
    await settled(bot, telegram)
    hi, receipt, paris = telegram.texts(OWNER_ID)
    assert (hi, paris) == ("Hi.", "Paris.") and "Saved as #1" in receipt
    assert [each.text for each in await bot.store.facts.newest(scopes=[OWNER])] == ["I keep bees"]


async def test_an_answer_to_the_bots_question_stays_an_answer(bot, telegram, models):
    models.script("Paris.")
    for line in ("remind me to call mum", "tomorrow at 10", EVERYDAY):
        telegram.send(OWNER_ID, line)
    await settled(bot, telegram)
    [reminder] = await bot.store.reminders.waiting(scopes=[OWNER])
    assert (reminder.text, reminder.due.hour) == ("call mum", 10)
    assert await archive(bot) == [EVERYDAY, "Paris."]


@pytest.mark.parametrize(("answer", "turns"), [("Paris. Shall I go on?", 3), ("Paris.", 2)])
async def test_a_yes_to_an_offer_stands_alone(bot, telegram, models, answer, turns):
    models.script(answer, "It is on the Seine.", "Glad to help.")
    await telegram.ask(OWNER_ID, EVERYDAY)
    for line in ("yes", "thanks a lot"):
        telegram.send(OWNER_ID, line)
    await settled(bot, telegram)
    assert len(telegram.texts(OWNER_ID)) == turns


async def test_an_order_that_is_still_being_read_is_done_once(bot, telegram, models):
    models.reads(silent())
    models.reads(ADD_MILK | {"items": ["milk", "eggs"]})
    telegram.send(OWNER_ID, MILK)
    await until(lambda: models.readings)
    telegram.send(OWNER_ID, "and eggs")
    await settled(bot, telegram)
    assert [each.text for each in await bot.store.lists.items(scope=OWNER)] == ["milk", "eggs"]
    assert len(telegram.texts(OWNER_ID)) == 1


async def test_a_turn_that_has_acted_is_not_started_again(bot, telegram, models):
    models.reads(ADD_MILK)
    models.script(first := silent(), "Paris.", "Rome.")  # an empty answer is escalated
    await send_as_asked(telegram, models, [f"{MILK}. {EVERYDAY}"])
    telegram.send(OWNER_ID, "And of Italy?")
    await until(lambda: not telegram.updates)
    await telegram.ask(OWNER_ID, "/help")
    first.release.set()
    await settled(bot, telegram)
    *_, paris, rome = telegram.texts(OWNER_ID)
    assert paris.startswith("Paris.") and rome == "Rome." and models.disconnects == 0


async def test_a_call_that_awaits_approval_is_not_asked_for_again(telegram, models):
    models.tool_callers = set(CALLERS)
    write_tools()
    models.script(calling("restart_service", unit="nginx"), "It is restarted.", "Paris.")
    async with running_bot(telegram) as bot:
        assert "May I" in await telegram.ask(OWNER_ID, RESTART)
        await telegram.ask(OWNER_ID, EVERYDAY)
        telegram.press(OWNER_ID, telegram.chats[OWNER_ID][0], "Run")
        await settled(bot, telegram)
    assert restarted() and telegram.texts(OWNER_ID)[-1] == "Paris."
    assert not any("May I" in text for text in telegram.texts(OWNER_ID))


async def test_in_a_group_only_the_askers_lines_in_that_topic_join(bot, telegram, models):
    models.script("Paris.", "Hi.")
    topic = {"message_thread_id": 7, "is_topic_message": True}
    other = telegram.send(FRIEND_ID, "lunch?", GROUP_ID)
    telegram.send(OWNER_ID, f"{BOT} {LINES[0]}", GROUP_ID)
    telegram.send(FRIEND_ID, "anyone?", GROUP_ID)
    telegram.send(OWNER_ID, "elsewhere", GROUP_ID, **topic)
    telegram.send(OWNER_ID, "at two", GROUP_ID, reply_to_message=other)
    for line in LINES[1:]:
        telegram.send(OWNER_ID, line, GROUP_ID)
    telegram.send(OWNER_ID, "back to lunch", GROUP_ID, date=later())
    await settled(bot, telegram)
    assert await archive(bot) == ["\n".join(LINES), "Paris."]


async def test_a_groups_status_message_becomes_the_one_answer(bot, telegram, models):
    models.script(silent(), "Paris.")
    await send_as_asked(telegram, models, [f"{BOT} {LINES[0]}"], GROUP_ID)
    await until(lambda: telegram.chats[GROUP_ID])
    telegram.send(OWNER_ID, EVERYDAY, GROUP_ID)
    await settled(bot, telegram)
    assert telegram.texts(GROUP_ID) == ["Paris."]


async def test_stop_ends_the_joined_question_whole(bot, telegram, models):
    models.script(silent(), silent())
    await send_as_asked(telegram, models, LINES[:1])
    telegram.send(OWNER_ID, LINES[1])
    telegram.send(OWNER_ID, "/stop")
    await settled(bot, telegram)
    assert telegram.texts(OWNER_ID) == ["Stopped."]
    assert await archive(bot) == ["\n".join(LINES[:2])]


async def test_a_line_over_the_rate_limit_does_not_join(telegram, models, configure):
    configure(rate_limit=2)
    models.script("Paris.")
    async with running_bot(telegram) as bot:
        for line in LINES:
            telegram.send(FRIEND_ID, line)
        await settled(bot, telegram)
        assert await archive(bot) == ["\n".join(LINES[:2]), "Paris."]
    assert any("skipped" in text for text in telegram.texts(FRIEND_ID))


async def test_an_edit_of_a_joined_line_puts_the_whole_question_again(bot, telegram, models):
    models.script("Paris.", "Madrid.", "Toledo.", "Yes.")
    _, second, third = [telegram.send(OWNER_ID, line) for line in LINES]
    await settled(bot, telegram)
    for message, text in ((second, "about Spain"), (third, "What was its capital?")):
        telegram.edit(message, text)
        await settled(bot, telegram)
    assert await archive(bot) == ["One question\nabout Spain\nWhat was its capital?", "Toledo."]
    await telegram.ask(OWNER_ID, "Is it big?")
    assert "Is it big?" in asked(models)
    telegram.edit(second, "about Italy")
    await settled(bot, telegram)
    assert "not applied" in telegram.texts(OWNER_ID)[-1]
