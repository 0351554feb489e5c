"""In a group, a thing is its author's to change, or an admin's."""

import pytest

from router_core.types import NewFact, chat_scope
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.doubles.telegram import ME
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, GROUP_ID, OWNER_ID, STRANGER_ID, press, settled

BOT, GROUP = f"@{ME['username']}", [chat_scope(GROUP_ID)]
AUTHOR_ID, MEMBER_ID = FRIEND_ID, STRANGER_ID
GRILL = "The grill code is 48213"


async def facts(bot):
    return await bot.store.facts.newest(scopes=GROUP)


async def archived(bot):
    return [row[0] for row in await bot.store.db.rows("SELECT text FROM messages ORDER BY id")]


@pytest.mark.parametrize(
    "command",
    [
        "/forget 1",
        "/forget grill code",
        f"{BOT} forget the grill code",
        "/fact 1 text The grill is gone",
        "/fact 1 tags junk",
        "/fact 1 importance 0",
        "/fact 1 pin",
        "/fact 1 delete",
    ],
)
async def test_a_member_cannot_change_anothers_fact(bot, telegram, command):
    await telegram.ask(AUTHOR_ID, f"/remember {GRILL}", GROUP_ID)
    before = await facts(bot)
    assert "admin" in await telegram.ask(MEMBER_ID, command, GROUP_ID)
    assert await facts(bot) == before


@pytest.mark.parametrize("user", [AUTHOR_ID, ADMIN_ID])
async def test_its_author_or_an_admin_forgets_a_fact(bot, telegram, user):
    await telegram.ask(AUTHOR_ID, f"/remember {GRILL}", GROUP_ID)
    await telegram.ask(user, "/forget 1", GROUP_ID)
    assert await facts(bot) == []


async def test_a_fact_of_no_known_author_is_left_to_admins(bot, telegram):
    await bot.memory.remember(NewFact(GRILL, GROUP[0]))
    as_group = {"sender_chat": {"id": GROUP_ID, "type": "supergroup", "title": "Home"}}
    await telegram.ask(MEMBER_ID, "/remember We meet on Sunday", GROUP_ID, **as_group)
    await telegram.ask(AUTHOR_ID, "/forget 1", GROUP_ID)
    await telegram.ask(AUTHOR_ID, "/forget 2", GROUP_ID, **as_group)
    assert len(await facts(bot)) == 2


async def test_only_the_old_facts_author_lets_a_new_one_replace_it(bot, telegram, models):
    models.relations = {("10.0.0.7", "10.0.0.8"): "replaces"}
    await telegram.ask(AUTHOR_ID, "/remember The NAS is at 10.0.0.7", GROUP_ID)
    await telegram.ask(MEMBER_ID, "/remember The NAS is at 10.0.0.8", GROUP_ID)
    await bot.background_work.finish()
    offer = telegram.chats[GROUP_ID][-1]
    for user, left in ((MEMBER_ID, 2), (AUTHOR_ID, 1)):
        telegram.press(user, offer, "Replace")
        await settled(bot, telegram)
        assert len(await facts(bot)) == left


async def test_a_fact_is_not_taken_over_by_rewriting_ones_own_to_match_it(bot, telegram):
    await telegram.ask(AUTHOR_ID, f"/remember {GRILL}", GROUP_ID)
    for command in ("/remember We meet on Sunday", f"/fact 2 text {GRILL}", "/forget 2"):
        await telegram.ask(MEMBER_ID, command, GROUP_ID)
    assert [(fact.id, fact.text) for fact in await facts(bot)] == [(1, GRILL)]


async def test_a_member_erases_only_their_own_messages(bot, telegram, models):
    models.script("Noted.", "It is 48213.")
    await telegram.ask(AUTHOR_ID, f"{BOT} {GRILL}", GROUP_ID)
    await telegram.ask(AUTHOR_ID, f"/remember {GRILL}", GROUP_ID)
    await telegram.ask(MEMBER_ID, f"{BOT} What is the grill code?", GROUP_ID)
    await telegram.ask(AUTHOR_ID, "/forget 1", GROUP_ID)

    await telegram.ask(MEMBER_ID, "/erase 1 yes", GROUP_ID)
    assert await archived(bot) == [GRILL, "Noted.", "What is the grill code?"]
    await telegram.ask(AUTHOR_ID, "/erase 1 yes", GROUP_ID)
    assert await archived(bot) == ["What is the grill code?"]


@pytest.mark.parametrize("user", [AUTHOR_ID, ADMIN_ID])
async def test_a_forgotten_name_is_hidden_in_the_other_alphabet(bot, telegram, models, user):
    models.otherwise = lambda _: "Noted."
    await telegram.ask(AUTHOR_ID, f"{BOT} Вчера звонил Кржижановский", GROUP_ID)
    await telegram.ask(AUTHOR_ID, "/remember My lawyer is Krzhizhanovsky", GROUP_ID)
    await telegram.ask(user, "/forget 1", GROUP_ID)

    await telegram.ask(AUTHOR_ID, f"{BOT} Go on", GROUP_ID)
    assert "Кржижановский" not in models.prompt()


async def test_a_member_cannot_forget_what_another_said(bot, telegram, models):
    models.otherwise = lambda _: "Noted."
    await telegram.ask(AUTHOR_ID, f"{BOT} {GRILL}", GROUP_ID)
    await telegram.ask(AUTHOR_ID, "/forget grill code", GROUP_ID)
    await press(bot, telegram, "Forget", user=MEMBER_ID, chat=GROUP_ID)
    await telegram.ask(MEMBER_ID, f"/remember {GRILL}", GROUP_ID)
    [fact] = await facts(bot)
    await telegram.ask(MEMBER_ID, f"/forget {fact.id}", GROUP_ID)

    await telegram.ask(AUTHOR_ID, f"{BOT} Go on", GROUP_ID)
    assert GRILL in models.prompt()


@pytest.mark.parametrize("user", [AUTHOR_ID, ADMIN_ID])
async def test_only_the_asker_or_an_admin_stops_an_answer(bot, telegram, models, user):
    models.script(Answer("Once upon a time", end="hang"))
    telegram.send(AUTHOR_ID, f"{BOT} Tell a story", GROUP_ID)
    await until(lambda: telegram.chats[GROUP_ID])

    assert "who asked" in await telegram.ask(MEMBER_ID, "/stop", GROUP_ID)
    assert bot.engine.busy_sessions == 1
    telegram.send(user, "/stop", GROUP_ID)
    await until(lambda: not bot.engine.busy_sessions)


async def test_forgetting_leaves_other_peoples_routing_corrections(bot, telegram, models):
    models.otherwise = lambda _: "Noted."
    for user in (FRIEND_ID, OWNER_ID):
        await telegram.ask(user, GRILL)
        await telegram.ask(user, "/retry SMART")
    for command in (f"/remember {GRILL}", "/forget 1"):
        await telegram.ask(OWNER_ID, command)
    rows = await bot.store.db.rows("SELECT person FROM corrections")
    assert [row[0] for row in rows] == [f"user:{FRIEND_ID}"]


async def test_somebody_removed_is_not_answered_in_a_group(bot, telegram, models):
    await telegram.ask(OWNER_ID, f"/remember {GRILL}", GROUP_ID)
    await telegram.ask(OWNER_ID, f"/users remove {FRIEND_ID}")
    for text in (f"{BOT} What is the grill code?", "/memory", "/remember Tea at five"):
        telegram.send(FRIEND_ID, text, GROUP_ID)
    await settled(bot, telegram)

    [notice] = telegram.texts(GROUP_ID)[1:]
    assert "/export" in notice and models.requests == [] and len(await facts(bot)) == 1
    await telegram.ask(OWNER_ID, f"/users allow {FRIEND_ID}")
    assert GRILL in await telegram.ask(FRIEND_ID, "/memory", GROUP_ID)


async def test_a_declined_request_for_private_access_leaves_the_group_open(bot, telegram):
    await telegram.ask(MEMBER_ID, "Hello")
    await press(bot, telegram, "Ask", user=MEMBER_ID)
    await press(bot, telegram, "Decline", user=OWNER_ID)
    assert "Saved" in await telegram.ask(MEMBER_ID, f"/remember {GRILL}", GROUP_ID)


@pytest.mark.parametrize("user", [FRIEND_ID, MEMBER_ID])
async def test_somebody_with_no_access_exports_and_erases_their_data(bot, telegram, models, user):
    models.otherwise = lambda _: "Noted."
    await telegram.ask(OWNER_ID, "/remember The alarm code is 7741")
    await telegram.ask(OWNER_ID, "/fact 1 share yes")
    await telegram.ask(user, f"{BOT} {GRILL}", GROUP_ID)
    await telegram.ask(OWNER_ID, f"/users remove {FRIEND_ID}")

    assert "/export" in await telegram.ask(user, "/memory")
    telegram.send(user, "/export")
    await settled(bot, telegram)
    [sent] = telegram.called("sendDocument")
    assert GRILL.encode() in sent.fields["upload"] and b"7741" not in sent.fields["upload"]
    await telegram.ask(user, "/erase_me")
    await press(bot, telegram, "Erase", user=user)
    assert await archived(bot) == []


async def test_a_stranger_with_no_data_gets_no_export(bot, telegram):
    assert "private" in await telegram.ask(MEMBER_ID, "/export")
    assert telegram.called("sendDocument") == []


async def test_a_member_cannot_hide_anothers_answer_by_saving_its_words(bot, telegram, models):
    models.script("Take the 8:15 train to Tver from Leningradsky.", "Fine.")
    await telegram.ask(AUTHOR_ID, f"{BOT} How do I get there?", GROUP_ID)
    for command in ("/remember Take the train to Tver from Leningradsky", "/forget 1"):
        await telegram.ask(MEMBER_ID, command, GROUP_ID)
    await telegram.ask(AUTHOR_ID, f"{BOT} Go on", GROUP_ID)
    assert "8:15 train" in models.prompt()


@pytest.mark.parametrize(("button", "left"), [("Erase everything", 2), ("in groups", 1)])
async def test_somebody_removed_can_erase_what_they_added_to_a_group(bot, telegram, button, left):
    await telegram.ask(OWNER_ID, "/remember We meet on Sunday", GROUP_ID)
    await telegram.ask(FRIEND_ID, f"/remember {GRILL}", GROUP_ID)
    await telegram.ask(OWNER_ID, f"/users remove {FRIEND_ID}")
    await telegram.ask(FRIEND_ID, "/erase_me")
    await press(bot, telegram, button, user=FRIEND_ID)
    assert len(await facts(bot)) == left
