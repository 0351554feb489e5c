import pytest

from bot.jobs.scheduled import running_jobs
from router_core.types import GLOBAL, OWNER, Author, ImportedMessage, NewFact, utc_now
from tests.doubles.server import until
from tests.helpers import DEPO_FACT, EVERYDAY, extraction_reply, stored_bytes
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, OWNER_ID, running_bot, settled


async def press(bot, telegram, *labels, user=OWNER_ID):
    """Each in turn, under the chat's last message. Gives that message's text."""
    message = telegram.chats[user][-1]
    for label in labels:
        telegram.press(user, message, label)
        await settled(bot, telegram)
    return message["text"]


async def test_remember_and_forget_in_words_reach_no_model(bot, telegram):
    assert (
        await telegram.ask(OWNER_ID, "Запомни, что кота зовут Пух")
        == "Запомнила: #1 кота зовут Пух"
    )
    assert "Nothing was saved" in await telegram.ask(OWNER_ID, "remember that")
    assert "#1 кота зовут Пух" in await telegram.ask(OWNER_ID, "забудь про кота")
    assert "is forgotten" in await press(bot, telegram, "Забыть #1")


async def test_a_models_promise_is_contradicted(bot, telegram, models):
    models.script("Sure, I'll remember that.")
    assert "not actually saved" in await telegram.ask(OWNER_ID, "Keep Tuesday in mind")


async def test_a_duplicate_is_offered_for_merging(bot, telegram, models):
    models.relations = {("the hall", "a hall"): "same"}
    await telegram.ask(OWNER_ID, "/remember The NAS is in the hall")
    assert "already have that: #1" in await telegram.ask(
        OWNER_ID, "/remember the NAS is in the hall."
    )
    await telegram.ask(OWNER_ID, "/remember Our NAS is in a hall")
    await bot.background_work.finish()
    assert await press(bot, telegram, "Keep both") == "Both facts stay."


async def test_a_conflict_offers_to_replace_and_can_be_undone(bot, telegram, models):
    models.relations = {("1080", "3060"): "replaces"}
    await telegram.ask(OWNER_ID, f"/remember {DEPO_FACT}")
    assert "Saved as #2" in await telegram.ask(OWNER_ID, "/remember depo now has an RTX 3060")
    await bot.background_work.finish()
    assert f"Was: #1 {DEPO_FACT}\nNow: #2" in telegram.texts(OWNER_ID)[-1]
    stale = dict(telegram.chats[OWNER_ID][-1])

    assert "earlier version" in await press(bot, telegram, "Replace")
    assert (await press(bot, telegram, "Undo")).startswith(f"#2 {DEPO_FACT}")
    telegram.press(OWNER_ID, stale, "Replace")
    await settled(bot, telegram)
    assert "no longer open" in telegram.texts(OWNER_ID)[-1]
    assert [fact.text for fact in await bot.store.facts.newest(scopes=[OWNER])] == [DEPO_FACT]


@pytest.mark.parametrize(
    ("mode", "text", "button", "left"),
    [("suggest", "Shall I remember", "Save", 1), ("auto", "Saved as #1", "Undo", 0)],
)
async def test_an_extracted_fact_comes_with_its_button(
    telegram, models, configure, mode, text, button, left
):
    configure(auto_memory=mode, pause_seconds=0)
    models.script("Nice.", extraction_reply("I have three hives"))
    async with running_bot(telegram) as bot, running_jobs(bot):
        await telegram.ask(OWNER_ID, "I have three hives")
        await until(lambda: len(telegram.chats[OWNER_ID]) == 2)
        telegram.chats[OWNER_ID].sort(key=lambda message: "reply_markup" in message)
        assert text in telegram.texts(OWNER_ID)[-1]
        assert await bot.store.facts.count(scopes=[OWNER]) == 1 - left
        assert "no longer open" in await telegram.ask(FRIEND_ID, "/suggestion 1 yes")

        await press(bot, telegram, button)
        assert await bot.store.facts.count(scopes=[OWNER]) == left
        assert "could not read: 0" in await telegram.ask(OWNER_ID, "/health")


async def test_buttons_edit_a_facts_text_tags_and_importance(bot, telegram):
    await telegram.ask(OWNER_ID, "/remember The NAS is in the hall #old")
    await telegram.ask(OWNER_ID, "/memory")

    await press(bot, telegram, "#1", "Edit text")
    assert "Until" in await telegram.ask(OWNER_ID, "The NAS is in the attic")
    await press(bot, telegram, "Tags")
    await telegram.ask(OWNER_ID, "#Home, storage")
    await press(bot, telegram, "Importance", "0.7")

    [fact] = await bot.store.facts.newest(scopes=[OWNER])
    assert (fact.text, fact.tags) == ("The NAS is in the attic", ("home", "storage"))
    assert fact.importance == 0.7
    assert "is forgotten" in await press(bot, telegram, "Delete", "Forget #1")


async def test_a_cancelled_edit_does_not_swallow_the_next_message(bot, telegram, models):
    models.script("Paris.")
    await telegram.ask(OWNER_ID, "/remember The NAS is in the hall")
    await telegram.ask(OWNER_ID, "/memory #1")
    await press(bot, telegram, "Edit text", "Cancel")
    assert await telegram.ask(OWNER_ID, EVERYDAY) == "Paris."


async def test_a_pinned_fact_is_in_every_prompt_and_in_the_context(bot, telegram, models):
    models.script("Paris.", "Paris.")
    await telegram.ask(OWNER_ID, "/remember I am vegan")
    await telegram.ask(OWNER_ID, "/memory #1")
    await press(bot, telegram, "Pin")
    for user in (OWNER_ID, FRIEND_ID):
        await telegram.ask(user, EVERYDAY)

    assert "I am vegan" in models.requests[0]["messages"][0]["content"]
    assert "vegan" not in models.prompt(1)
    context = await telegram.ask(OWNER_ID, "/context")
    for part in ("of 4000", "Instructions (tokens: ", "#1 I am vegan", "and answers: 1", EVERYDAY):
        assert part in context
    await telegram.ask(OWNER_ID, "/remember " + "1 " * 900)
    assert "Unpin or shorten" in await telegram.ask(OWNER_ID, "/fact 2 pin")


async def test_only_admins_share_and_nobody_touches_anothers_fact(bot, telegram, models):
    await telegram.ask(OWNER_ID, "/remember The NAS is at 10.0.0.7")
    await telegram.ask(FRIEND_ID, "/remember I keep bees")
    assert "admins only" in await telegram.ask(FRIEND_ID, "/fact 2 share yes")
    for command in ("/fact 1", "/fact 1 text Mine", "/fact 1 pin", "/memory #1"):
        assert "no fact #1" in await telegram.ask(ADMIN_ID, command)

    await telegram.ask(OWNER_ID, "/memory #1")
    await press(bot, telegram, "Share", "Share")
    assert await bot.store.facts.count(scopes=[GLOBAL]) == 1
    assert "no fact #1" in await telegram.ask(FRIEND_ID, "/fact 1 text Mine")
    models.script("At 10.0.0.7.", "Hi!")
    await telegram.ask(FRIEND_ID, "Where is the NAS?")
    await press(bot, telegram, "Make private")
    await telegram.ask(FRIEND_ID, "Hello")
    assert "10.0.0.7" in models.prompt(0) and "10.0.0.7" not in models.prompt(1)


async def test_memory_searches_in_pages(bot, telegram):
    for text in (*(f"Shelf {n} holds jam" for n in range(12)), "I keep bees"):
        await bot.memory.remember(NewFact(text, OWNER))
    assert "Found: 12. Page 1 of 2" in await telegram.ask(OWNER_ID, "/memory jam")
    assert (await press(bot, telegram, "Next")).count("holds jam") == 2


async def test_history_comes_dated_marked_and_in_pages(bot, telegram):
    texts = [f"🙂 {'шум ' * 200}чинили пулы, раз {n}" for n in range(7)]
    messages = [ImportedMessage(text, None, Author.PERSON, "Оля", text, None) for text in texts]
    await bot.store.archive.add_imported(messages, OWNER, utc_now())

    text = await telegram.ask(OWNER_ID, "/search_history пул " + "и " * 60)
    entities = telegram.chats[OWNER_ID][-1]["entities"]

    assert text.count(f"{utc_now():%Y-%m-%d} · Оля\n…") == 5
    assert [text[each["offset"] :][: each["length"]] for each in entities] == ["пулы"] * 5
    assert (await press(bot, telegram, "Next")).count("пулы") == 2
    assert "too old" in await telegram.ask(ADMIN_ID, "/more_history 1 1")
    assert "Nothing" in await telegram.ask(ADMIN_ID, "/search_history пул")


async def test_search_says_when_it_is_off(telegram, models, configure):
    configure(rag_mode="off")
    async with running_bot(telegram):
        assert "turned off" in await telegram.ask(OWNER_ID, "/search_history zfs")


async def test_erasing_by_button_leaves_nothing_even_in_stored_updates(bot, telegram, models):
    models.script("In Xyzzyq street.")
    await telegram.ask(OWNER_ID, "/remember My locker is in Xyzzyq street")
    await telegram.ask(OWNER_ID, "Where is my locker?")
    await telegram.ask(OWNER_ID, "/forget Xyzzyq")

    assert "In Xyzzyq street." in await press(bot, telegram, "Forget #1", "Review")
    assert b"Xyzzyq" in stored_bytes(bot)
    assert "backups" in await press(bot, telegram, "Erase")
    assert b"yzzyq" not in stored_bytes(bot)


async def test_a_spoken_number_deletes_nothing_unasked(bot, telegram):
    await telegram.ask(OWNER_ID, "/remember I keep bees")
    assert "Nothing is deleted yet" in await telegram.ask(OWNER_ID, "forget 1")
    assert await bot.store.facts.count(scopes=[OWNER]) == 1


async def test_what_was_said_and_never_saved_can_be_forgotten(bot, telegram, models):
    models.script("Nice.", "Paris.")
    await telegram.ask(OWNER_ID, "My sister lives in Uryupinsk")
    assert "that mention it" in await telegram.ask(
        OWNER_ID, "forget that my sister lives in Uryupinsk"
    )
    await press(bot, telegram, "Forget those messages", "Review", "Erase")
    await telegram.ask(OWNER_ID, EVERYDAY)
    assert "Uryupinsk" not in models.prompt() and b"ryupinsk" not in stored_bytes(bot)
