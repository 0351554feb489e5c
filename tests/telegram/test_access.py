import re
from datetime import timedelta

from bot.telegram.pairing import LIFETIME, Claim, Pairing
from router_core.types import OWNER, NewFact, utc_now
from tests.doubles.telegram import ME
from tests.helpers import EVERYDAY
from tests.telegram.bot import (
    ADMIN_ID,
    FRIEND_ID,
    GROUP_ID,
    OWNER_ID,
    STRANGER_ID,
    running_bot,
    settled,
)


def printed_code(capsys):
    return re.search(r"https://t\.me/\w+\?start=([\w-]{20,64})\n", capsys.readouterr().out)[1]


async def test_a_stranger_gets_one_refusal_with_their_id_and_no_model(bot, telegram, models):
    for text in (EVERYDAY, "/start", "/remember x", "/health"):
        telegram.send(STRANGER_ID, text)
    await settled(bot, telegram)

    assert telegram.texts(STRANGER_ID) == [
        "This bot is private. Your id is 99: with it, the owner can let you in."
    ]
    assert models.requests == [] and await bot.store.sessions.count_open() == 0


async def test_an_unlisted_group_is_refused_even_for_the_owner(bot, telegram):
    assert "id is -5" in await telegram.ask(OWNER_ID, "/memory", -5)


async def test_the_link_makes_one_owner_for_good(telegram, models, configure, capsys):
    configure(admin_ids="", allowed_ids=FRIEND_ID)
    async with running_bot(telegram) as app:
        await app.memory.remember(NewFact("Saved in the terminal", OWNER))
        code = printed_code(capsys)
        assert "private" in await telegram.ask(50, "/start неверный")
        assert "now the owner" in await telegram.ask(51, f"/start {code}")
        assert "private" in await telegram.ask(52, f"/start {code}")

    async with running_bot(telegram):
        assert "t.me" not in capsys.readouterr().out
        assert "Saved in the terminal" in await telegram.ask(51, "/memory")
        assert "Ollama answers" in await telegram.ask(51, "/health")


async def test_someone_already_allowed_can_pair_too(telegram, models, configure, capsys):
    configure(admin_ids="")
    async with running_bot(telegram):
        assert "now the owner" in await telegram.ask(FRIEND_ID, f"/start {printed_code(capsys)}")


def test_an_expired_link_is_replaced(capsys):
    pairing, start = Pairing("some_bot"), utc_now()
    late = start + LIFETIME + timedelta(seconds=1)
    pairing.offer(start)
    old = printed_code(capsys)

    assert pairing.claim(old, late) is Claim.EXPIRED
    assert pairing.claim(old, late) is Claim.WRONG
    assert pairing.claim(printed_code(capsys), late) is Claim.ACCEPTED


async def test_nobody_else_sees_the_owners_facts(bot, telegram, models):
    await telegram.ask(OWNER_ID, "/remember The safe code is 4711")
    models.script("No.", "No.")

    await telegram.ask(ADMIN_ID, "What is the safe code?")
    await telegram.ask(OWNER_ID, "@strelka_test_bot what is the safe code?", GROUP_ID)
    await telegram.ask(OWNER_ID, "/memory", GROUP_ID)
    await telegram.ask(ADMIN_ID, "/forget 1")
    await settled(bot, telegram)

    seen = [
        models.prompt(0),
        models.prompt(1),
        *telegram.texts(GROUP_ID),
        *telegram.texts(ADMIN_ID),
    ]
    assert not any("4711" in text for text in seen)
    assert await bot.store.facts.count(scopes=[OWNER]) == 1


async def test_in_a_group_it_speaks_only_when_spoken_to(bot, telegram, models):
    models.script("Paris.")
    bots_message = {
        "message_id": 1,
        "date": 1,
        "chat": {"id": GROUP_ID, "type": "group"},
        "from": ME,
    }
    for text in ("just chatting", "/help@another_bot", "/dance", "@strelka_test_bot2 hi"):
        telegram.send(STRANGER_ID, text, GROUP_ID)
    telegram.send(STRANGER_ID, EVERYDAY, GROUP_ID, reply_to_message=bots_message)
    await settled(bot, telegram)

    assert telegram.texts(GROUP_ID) == ["Paris."]


async def test_someone_writing_as_the_group_has_no_personal_rights(bot, telegram):
    as_group = {"id": GROUP_ID, "type": "supergroup"}
    assert "admins only" in await telegram.ask(ADMIN_ID, "/stats", GROUP_ID, sender_chat=as_group)


async def test_each_topic_is_its_own_session(bot, telegram, models):
    models.script("Paris.", "Paris.")
    for topic in (5, 6):
        await telegram.ask(OWNER_ID, EVERYDAY, message_thread_id=topic, is_topic_message=True)

    assert [message["message_thread_id"] for message in telegram.chats[OWNER_ID]] == [5, 6]
    assert len(models.requests[1]["messages"]) == 2


async def test_a_flood_is_refused_once_but_a_backlog_is_not(telegram, models, configure):
    configure(rate_limit=2)
    async with running_bot(telegram) as app:
        for minute in range(5):
            telegram.send(OWNER_ID, "/new", date=1_700_000_000 + 60 * minute)
            telegram.send(FRIEND_ID, "/new")
        await settled(app, telegram)

    assert len(telegram.texts(OWNER_ID)) == 5
    assert sorted(text[:4] for text in telegram.texts(FRIEND_ID)) == ["I ta", "New ", "New "]
