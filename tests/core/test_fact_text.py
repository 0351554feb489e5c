"""A fact keeps its text, and two that differ where it matters stay two."""

import pytest

from bot.commands import open_call, respond
from bot.locales import Texts
from router_core.importers.facts import fact_of
from router_core.importers.records import Record
from router_core.text.tags import fact_from_note
from router_core.text.words import fingerprint
from router_core.types import OWNER, NewFact, utc_now
from tests.helpers import HOME, turn_of

PASSWORD = "The wifi password is #Sunny2024"
DIFFERENT = [
    ("Sunny2024 is the wifi password", "sunny2024 is the wifi password"),
    ("Sunny is the wifi password", "sunny is the wifi password"),
    ("The wifi password is Sunny2024", "The wifi password is Sunny2024."),
    ("The wifi password is sunny", "The wifi password is sunny..."),
    ("The wifi password is Sunny2024", "The wifi password is Sunny2024!"),
    ("The wifi password is sun_ny", "The wifi password is sun@ny"),
    (PASSWORD, "The wifi password is #sunny2024"),
    ("The freezer is set to -5", "The freezer is set to 5"),
    ("Backups are in /srv/my_data", "Backups are in /srv/my/data"),
    ("The build folder is cd ..", "The build folder is cd ."),
    ("Пароль от почты Ёлка", "Пароль от почты елка"),
    ("Логин на форуме ежик", "Логин на форуме ЁЖИК"),
    ("Пароль от вайфая Солнце*24", "Пароль от вайфая Солнце24"),
]


async def say(app, text):
    return (
        await respond(text, await open_call(app.use_cases, HOME, Texts("en"), is_admin=True))
    ).text


async def texts(app):
    return [fact.text for fact in reversed(await app.store.facts.newest(scopes=[OWNER]))]


@pytest.mark.parametrize("order", ["/remember", "Remember that"])
async def test_a_word_with_a_hash_stays_as_it_was_written(app, models, order):
    assert PASSWORD in await say(app, f"{order} {PASSWORD}")
    models.script("It is noted above.")
    await turn_of(app, "What is the wifi password?")

    assert await texts(app) == [PASSWORD]
    assert f"- {PASSWORD} (" in models.prompt()
    assert f"{PASSWORD} (" in await say(app, "/memory sunny2024")


async def test_an_edit_and_its_undoing_leave_no_tag_of_the_other_text(app):
    await app.memory.remember(NewFact(PASSWORD, OWNER, ("home", "sunny2024")))
    await say(app, "/fact 1 text The wifi password is #Rainy2025")
    edited = await app.store.facts.get(1, scopes=[OWNER])
    await say(app, "/fact 1 restore 1")
    restored = await app.store.facts.get(1, scopes=[OWNER])

    assert edited.with_tags == "The wifi password is #Rainy2025 #home"
    assert (restored.text, restored.tags) == (PASSWORD, ("home", "sunny2024"))


async def test_tags_go_with_the_replaced_text(app, models):
    models.relations = {("10.0.0.7", "10.0.0.8"): "replaces"}
    for note in ("#home The NAS is at 10.0.0.7 #old", "The NAS is at 10.0.0.8 #lab"):
        await app.fact_editor.remember(fact_from_note(note, OWNER))
    await app.background_work.finish()
    [offer] = await app.store.proposals.waiting(scopes=[OWNER])
    assert (await app.fact_editor.accept(offer)).fact.tags == ("lab",)


async def test_a_fact_that_was_stored_apart_from_its_tags_is_known(app):
    await app.memory.remember(NewFact("The NAS is vega", OWNER, ("lab",)))
    _, is_new = await app.memory.remember(fact_from_note("The NAS is vega #lab", OWNER))
    assert not is_new


def test_a_text_that_comes_in_no_file_is_not_tidied():
    text = "The code is a\xa0b\r\nи\u0306"
    assert fact_of(Record("The body", {"fact": text})).text == text


@pytest.mark.parametrize("pair", DIFFERENT, ids=lambda pair: pair[1])
async def test_the_store_keeps_both(app, pair):
    for text in (*pair, *pair):
        await app.memory.remember(NewFact(text, OWNER))
    assert await texts(app) == list(pair)


async def test_an_edit_swallows_no_fact_that_differs_in_a_capital(app):
    capital, small = DIFFERENT[0]
    await app.store.facts.add([NewFact(small, OWNER), NewFact("A draft", OWNER)], utc_now())
    await say(app, f"/fact 2 text {capital}")
    assert await texts(app) == [small, capital]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
async def test_a_fact_under_an_older_key_is_still_told_from_its_twin(app, order):
    pair = DIFFERENT[0]
    await app.memory.remember(NewFact(pair[0], OWNER))
    await app.store.db.write("UPDATE facts SET fingerprint = ?", (fingerprint(pair[0]),))
    await app.store.facts.add([NewFact(pair[each], OWNER) for each in order], utc_now())
    assert await texts(app) == list(pair)
