import pytest
from aiogram.types import Message, User

from bot.telegram.incoming import from_message
from router_core.types import utc_now
from tests.doubles.server import until
from tests.doubles.telegram import ME
from tests.helpers import DEPO_FACT
from tests.telegram.bot import (
    ADMIN_ID,
    FRIEND_ID,
    GROUP_ID,
    OWNER_ID,
    STRANGER_ID,
    running_bot,
    settled,
)

BOT, SUPERGROUP_ID = f"@{ME['username']}", -1001
ANONYMOUS_ID = 1087968824  # the account that Telegram shows for every anonymous admin


async def test_a_group_knows_who_said_what_and_nothing_private(bot, telegram, models):
    models.otherwise = lambda _: "Хорошо."
    await telegram.ask(OWNER_ID, f"/remember {DEPO_FACT}")
    await telegram.ask(OWNER_ID, "/settings instructions Call me Captain")
    chatter = telegram.send(STRANGER_ID, "Приду в семь", GROUP_ID)
    await telegram.ask(FRIEND_ID, f"{BOT} когда он придёт?", GROUP_ID, reply_to_message=chatter)
    await telegram.ask(OWNER_ID, f"{BOT} какая видеокарта в depo?", GROUP_ID)

    first, _, second = (message["content"] for message in models.requests[-1]["messages"][1:])
    assert "пишет User3" in first and "User99\n> Приду в семь" in first and "пишет User1" in second
    assert len(models.requests) == 2
    assert "GTX" not in models.prompt() and "Captain" not in models.prompt()


@pytest.mark.parametrize("privacy_mode", [True, False])
async def test_privacy_mode_is_explained_on_joining(bot, telegram, models, privacy_mode):
    models.otherwise, telegram.privacy_mode = lambda _: "Hi.", privacy_mode
    telegram.add_to_group(OWNER_ID, GROUP_ID)
    await settled(bot, telegram)
    hello, *advice = telegram.texts(GROUP_ID)
    assert "mention" in hello and ["/setprivacy" in each for each in advice] == (
        [True] if privacy_mode else []
    )

    telegram.send(FRIEND_ID, f"{BOT} hello", GROUP_ID)
    await settled(bot, telegram)
    assert len(models.requests) == (not privacy_mode)
    greeting = telegram.as_received(telegram.chats[GROUP_ID][0])
    telegram.send(FRIEND_ID, "hello", GROUP_ID, reply_to_message=greeting)
    await settled(bot, telegram)
    assert len(models.requests) == 1 + (not privacy_mode)


@pytest.mark.parametrize("chat", [GROUP_ID, OWNER_ID])
async def test_each_topic_is_a_session(bot, telegram, models, chat):
    models.otherwise = lambda _: "Noted."
    for topic, text in ((7, "apples"), (8, "pears"), (7, "plums")):
        where = {"message_thread_id": topic, "is_topic_message": True}
        await telegram.ask(OWNER_ID, f"{BOT} {text}", chat, **where)
        await settled(bot, telegram)
        assert telegram.chats[chat][-1]["message_thread_id"] == topic
    assert "apples" in models.prompt() and "pears" not in models.prompt()


async def test_a_supergroup_keeps_its_groups_access_and_memory(telegram, models):
    models.otherwise = lambda _: "Noted."
    async with running_bot(telegram) as bot:
        await telegram.ask(FRIEND_ID, "/remember The grill is in the shed", GROUP_ID)
        await telegram.ask(FRIEND_ID, f"{BOT} We meet on Sunday", GROUP_ID)
        telegram.send(FRIEND_ID, None, GROUP_ID, migrate_to_chat_id=SUPERGROUP_ID)
        telegram.send(FRIEND_ID, None, SUPERGROUP_ID, migrate_from_chat_id=GROUP_ID)
        await settled(bot, telegram)
    async with running_bot(telegram) as bot:
        await telegram.ask(FRIEND_ID, f"{BOT} Where is the grill?", SUPERGROUP_ID)
        listing = await telegram.ask(OWNER_ID, "/users")
    assert "in the shed" in models.prompt() and "We meet on Sunday" in models.prompt()
    assert listing.count("group") == 1 and str(SUPERGROUP_ID) in listing


async def test_an_anonymous_admin_has_no_personal_rights(bot, telegram):
    as_group = {"sender_chat": {"id": GROUP_ID, "type": "supergroup", "title": "Home"}}
    refusal = await telegram.ask(OWNER_ID, "/settings length short", GROUP_ID, **as_group)
    assert "admins" in refusal
    assert "Saved" in await telegram.ask(OWNER_ID, "/settings length short", GROUP_ID)


async def test_only_the_asker_or_an_admin_can_have_an_answer_redone(bot, telegram, models):
    models.script("One.", "Two.")
    await telegram.ask(FRIEND_ID, f"{BOT} hello", GROUP_ID)
    await settled(bot, telegram)
    [answer] = telegram.chats[GROUP_ID]
    telegram.press(STRANGER_ID, answer, "Again")
    [toast] = await until(lambda: telegram.called("answerCallbackQuery"))
    assert "who asked" in toast.fields["text"]
    assert "who asked" in await telegram.ask(STRANGER_ID, "/retry", GROUP_ID)
    telegram.press(FRIEND_ID, answer, "Again")
    await settled(bot, telegram)
    assert telegram.texts(GROUP_ID)[::2] == ["One.", "Two."]


async def test_an_admins_retry_leaves_the_question_its_askers(bot, telegram, models):
    models.otherwise = lambda _: "Noted."
    await telegram.ask(FRIEND_ID, f"{BOT} I am allergic to nuts", GROUP_ID)
    await telegram.ask(OWNER_ID, "/retry", GROUP_ID)
    assert "by User3" in models.prompt() and "User1" not in models.prompt()
    assert await telegram.ask(FRIEND_ID, "/retry", GROUP_ID) == "Noted."


async def test_a_private_correction_does_not_steer_a_group(bot, telegram, models):
    models.otherwise = lambda _: "Noted."
    for text in ("What helps with a rash?", "/retry SMART"):
        await telegram.ask(FRIEND_ID, text)
    await telegram.ask(FRIEND_ID, f"{BOT} What helps with a rash?", GROUP_ID)
    assert "similar message" not in await telegram.ask(OWNER_ID, "/why", GROUP_ID)


async def test_a_mention_counts_at_the_end_of_a_paste_or_added_by_an_edit(bot, telegram, models):
    models.script("A list.", "Hi.")
    telegram.send(FRIEND_ID, "first " + "item " * 700, GROUP_ID)
    await telegram.ask(FRIEND_ID, f"last. {BOT} what is this?", GROUP_ID)
    assert "first item" in models.prompt()
    telegram.edit(telegram.send(FRIEND_ID, "hello", GROUP_ID), f"{BOT} hello")
    await settled(bot, telegram)
    assert telegram.texts(GROUP_ID) == ["A list.", "Hi."]


async def test_a_reply_follows_a_group_that_has_just_migrated(bot, telegram):
    telegram.fail("sendMessage", 400, "Bad Request: upgraded", migrate_to_chat_id=SUPERGROUP_ID)
    telegram.send(FRIEND_ID, "/new", GROUP_ID)
    await until(lambda: telegram.chats[SUPERGROUP_ID])


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        ("Стрелка, который час?", "который час?"),
        ("стрелка напомни в 5 про чай", "напомни в 5 про чай"),
        ("STRELKA what time is it", "what time is it"),
        ("Strelka is it raining", "is it raining"),
        ("эй стрелка погода на завтра", "погода на завтра"),
        ("Который час, Стрелка?", "Который час?"),
        ("Привет, Стрелка!", "Привет"),
        ("jeeves (home): tea", "tea"),
        ("Стрелка", "/help"),
        ("стрелка часов сломалась", None),
        ("у нас стрелка в пять", None),
        ("стрелка в пять?", None),
        ("Стрелка, которая слева, не горит", None),
        ("Стрелками не листается", None),
        ("Strelka is down again", None),
        ("Strelka answered me", None),
        ("strelka.example is up", None),
        ("/ban@other_bot him, Strelka", None),
    ],
)
def test_its_name_counts_only_when_it_is_called_by_it(text, request_):
    me = User(**ME | {"first_name": "Jeeves (home)"})
    chat = {"id": GROUP_ID, "type": "group"}
    friend = User(id=FRIEND_ID, is_bot=False, first_name="Ann")
    message = Message(message_id=1, date=utc_now(), chat=chat, from_user=friend, text=text)
    incoming = from_message(message, me, utc_now())
    assert (incoming.is_addressed, incoming.text) == (bool(request_), request_ or text)


async def test_its_name_in_a_forward_does_not_call_it(bot, telegram, models):
    models.script("Paris.")
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Ann"}
    telegram.send(STRANGER_ID, "Strelka, hello", GROUP_ID, forward_origin=origin)
    await telegram.ask(FRIEND_ID, "Strelka, what is the capital of France?", GROUP_ID)
    await settled(bot, telegram)
    assert telegram.texts(GROUP_ID) == ["Paris."]


async def test_a_group_is_let_in_when_a_bot_admin_adds_the_bot(bot, telegram):
    telegram.add_to_group(ADMIN_ID, -5)
    telegram.send(STRANGER_ID, "/remember The grill is in the shed", -5)
    await settled(bot, telegram)
    texts = telegram.texts(-5)
    assert len(texts) == 2 and sum("Hello" in each for each in texts) == 1
    assert "private" not in "".join(each for each in texts if "Hello" not in each)
    assert (await bot.store.members.get(-5)).standing == "allowed"


@pytest.mark.parametrize("adder", [FRIEND_ID, STRANGER_ID, ANONYMOUS_ID])
async def test_anybody_else_is_refused_until_a_bot_admin_adds_it_again(bot, telegram, adder):
    telegram.add_to_group(adder, -5)
    await settled(bot, telegram)
    [refusal] = telegram.texts(-5)
    assert "id is -5" in refusal and (await bot.store.members.get(-5)).standing is None
    telegram.add_to_group(OWNER_ID, -5)
    await settled(bot, telegram)
    assert "Hello" in telegram.texts(-5)[1]


@pytest.mark.parametrize("adder", [ADMIN_ID, STRANGER_ID])
async def test_an_upgrade_by_a_bot_admin_changes_no_access(bot, telegram, adder):
    telegram.add_to_group(adder, -5)
    await settled(bot, telegram)
    member = {"user": ME, "status": "member"}
    telegram.push(
        my_chat_member={
            "chat": {"id": SUPERGROUP_ID, "type": "supergroup"},
            "from": {"id": OWNER_ID, "is_bot": False, "first_name": "Owner"},
            "date": 1,
            "old_chat_member": member | {"status": "left"},
            "new_chat_member": member,
        }
    )
    telegram.send(OWNER_ID, None, SUPERGROUP_ID, migrate_from_chat_id=-5)
    await settled(bot, telegram)
    standing = (await bot.store.members.get(SUPERGROUP_ID)).standing
    assert standing == ("allowed" if adder == ADMIN_ID else None)
    assert telegram.texts(SUPERGROUP_ID) == []


async def test_a_former_group_is_let_in_when_a_bot_admin_adds_the_bot(bot, telegram):
    await bot.store.members.migrate(-5, SUPERGROUP_ID)
    telegram.add_to_group(ADMIN_ID, SUPERGROUP_ID)
    await settled(bot, telegram)
    [hello] = telegram.texts(SUPERGROUP_ID)
    assert "Hello" in hello
