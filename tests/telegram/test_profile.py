import pytest

from router_core.types import OWNER, NewFact, chat_scope, user_scope, utc_now
from tests.doubles.ollama import doing
from tests.doubles.telegram import ME
from tests.helpers import extraction_reply, stored_bytes
from tests.telegram.bot import FRIEND_ID, GROUP_ID, OWNER_ID, STRANGER_ID, press, settled

BOT = f"@{ME['username']}"


async def texts(bot, scope=OWNER):
    return [fact.text for fact in reversed(await bot.store.facts.newest(scopes=[scope]))]


async def test_memory_shows_the_profile_first_and_a_button_moves_a_fact(bot, telegram):
    for note in ("I work as a nurse", "I'm allergic to peanuts", "The NAS is at 10.0.0.7"):
        await telegram.ask(OWNER_ID, f"/remember {note}")
    listing = await telegram.ask(OWNER_ID, "/memory")
    parts = ("Health and diet", "peanuts", "Work and study", "nurse", "Things", "NAS")
    assert sorted(parts, key=listing.index) == [*parts]
    assert "Facts about you: 2 (tokens: " in await telegram.ask(OWNER_ID, "/context")

    await telegram.ask(OWNER_ID, "/memory #3")
    assert "In your profile: Home" in await press(bot, telegram, "What it is about", "Home")
    assert "Facts about you: 3" in await telegram.ask(OWNER_ID, "/context")


async def test_a_lapsed_fact_says_so_and_can_be_made_lasting(bot, telegram):
    long_ago = utc_now().replace(year=2020, month=3, day=2)
    await bot.fact_editor.remember(NewFact("I'm away until Friday", OWNER, created_at=long_ago))
    assert "ended on 2020-03-06" in await telegram.ask(OWNER_ID, "/memory")
    assert "ended" not in await press(bot, telegram, "#1", "No end date")
    assert "Facts about you: 1" in await telegram.ask(OWNER_ID, "/context")


async def test_one_yes_accepts_what_was_heard_in_several_messages(bot, telegram, models):
    models.script("Здорово.", "Здорово.", extraction_reply("Я работаю медсестрой", "Я не ем мясо"))
    for text in ("Я работаю медсестрой", "Я не ем мясо"):
        await telegram.ask(OWNER_ID, text)
    await bot.background_work.finish()
    assert telegram.texts(OWNER_ID)[-1] == "Запомнить это?\n• Я работаю медсестрой\n• Я не ем мясо"

    await telegram.ask(OWNER_ID, "да")
    assert await texts(bot) == ["Я работаю медсестрой", "Я не ем мясо"]


async def test_a_correction_in_passing_is_asked_about_and_can_be_undone(bot, telegram, models):
    models.relations = {("Tula", "Kazan"): "replaces"}
    models.script("I see.", extraction_reply("we moved to Kazan"))
    await telegram.ask(OWNER_ID, "/remember I live in Tula")
    await telegram.ask(OWNER_ID, "no, we moved to Kazan")
    await bot.background_work.finish()

    assert "Updated: #1 we moved to Kazan" in await telegram.ask(OWNER_ID, "yes")
    await press(bot, telegram, "Undo")
    assert await texts(bot) == ["I live in Tula"]


async def test_in_a_group_a_fact_is_about_its_author(bot, telegram, models):
    models.relations = {("vegetarian", "meat"): "replaces"}
    for user, note in ((FRIEND_ID, "I'm vegetarian"), (STRANGER_ID, "I'm vegetarian")):
        assert "Saved as" in await telegram.ask(user, f"/remember {note}", GROUP_ID)
    assert "already have that: #2" in await telegram.ask(STRANGER_ID, f"/remember {note}", GROUP_ID)
    await telegram.ask(OWNER_ID, "/remember I eat meat", GROUP_ID)
    await bot.background_work.finish()
    assert models.comparisons == []

    models.script("Two of you.")
    await telegram.ask(OWNER_ID, f"{BOT} who is vegetarian?", GROUP_ID)
    facts = await bot.store.facts.newest(scopes=[chat_scope(GROUP_ID)])
    assert len({fact.speaker for fact in facts}) == 3
    for fact in facts[1:]:
        assert f"- {fact.speaker} said: I'm vegetarian (" in models.prompt()


async def test_in_a_group_only_its_author_accepts_a_suggestion(bot, telegram, models):
    models.script("Nice.", extraction_reply("I keep bees"), "Yes what?")
    await telegram.ask(FRIEND_ID, f"{BOT} I keep bees", GROUP_ID)
    await bot.background_work.finish()
    await telegram.ask(STRANGER_ID, f"{BOT} yes", GROUP_ID)
    assert "admin" in await telegram.ask(STRANGER_ID, "/suggestion 1 yes", GROUP_ID)
    assert await texts(bot, chat_scope(GROUP_ID)) == []

    await telegram.ask(FRIEND_ID, f"{BOT} yes", GROUP_ID)
    assert await texts(bot, chat_scope(GROUP_ID)) == ["I keep bees"]


async def test_one_yes_replaces_a_fact_only_once(bot, telegram, models):
    said = ("We moved to Kazan", "I live alone in a flat")
    models.relations = {("Tula", "Kazan"): "replaces", ("Tula", "alone"): "replaces"}
    models.script("I see.", "I see.", extraction_reply(*said))
    for text in ("/remember I live in Tula with my wife", *said):
        await telegram.ask(OWNER_ID, text)
    await bot.background_work.finish()
    await telegram.ask(OWNER_ID, "yes")
    assert await texts(bot) == [*said]


async def test_a_conflict_between_two_accepted_suggestions_is_asked_about(bot, telegram, models):
    said = ("I live in Tula", "We moved to Kazan")
    models.relations = {("Tula", "Kazan"): "replaces"}
    models.script("I see.", "I see.", extraction_reply(*said))
    for text in said:
        await telegram.ask(OWNER_ID, text)
    await bot.background_work.finish()
    await telegram.ask(OWNER_ID, "yes")
    await bot.background_work.finish()
    await telegram.ask(OWNER_ID, "yes")
    assert await texts(bot) == ["We moved to Kazan"]


async def test_erasing_a_person_takes_their_suggestions_in_groups(bot, telegram, models):
    models.script("I see.", extraction_reply("I have diabetes"))
    await telegram.ask(FRIEND_ID, f"{BOT} I have diabetes", GROUP_ID)
    await bot.background_work.finish()
    assert "diabetes" in telegram.texts(GROUP_ID)[-1]
    await settled(bot, telegram)
    await bot.forgetting.erase_person([user_scope(FRIEND_ID)], with_group_things=False)
    assert b"diabetes" not in stored_bytes(bot)


@pytest.mark.parametrize(("city", "zone"), [("Kazan", None), ("Omsk", "Asia/Omsk")])
async def test_a_move_that_is_read_as_a_time_zone_is_still_news(bot, telegram, models, city, zone):
    models.reads(doing("set_timezone", said := f"we moved to {city}", value=city))
    models.script("I see.", extraction_reply(said))
    await telegram.ask(OWNER_ID, f"no, {said}")
    await settled(bot, telegram)
    await bot.background_work.finish()
    chosen = (await bot.store.preferences.of(OWNER)).zone
    assert models.readings and (chosen and str(chosen)) == zone
    assert telegram.texts(OWNER_ID)[-1] == f"Shall I remember this?\n{said}"
