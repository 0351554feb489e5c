from datetime import timedelta

import pytest

from bot.app import open_app
from router_core.settings import load_settings
from router_core.types import (
    GLOBAL,
    OWNER,
    SMART,
    Author,
    Change,
    ImportedMessage,
    NewFact,
    utc_now,
)
from tests.helpers import (
    GUEST,
    HOME,
    erase_copies,
    found_in_history,
    hidden_copies,
    stored_bytes,
    turn_of,
)

SECRET = "My locker is in Xyzzyq street"


async def test_a_forgotten_fact_leaves_the_window_with_the_answers_that_may_repeat_it(app, models):
    fact, _ = await app.memory.remember(NewFact("The NAS is at 10.0.0.7", OWNER))
    models.script("Hi!", "At 10.0.0.7.", "It ends in a seven.", "You have not told me.")
    for message in ("Hello", "Where is the NAS?", "Come again?"):
        await turn_of(app, message)

    await app.forgetting.forget(fact)
    turn = await turn_of(app, "What is the address of the NAS?")

    assert "10.0.0.7" not in models.prompt() and "seven" not in models.prompt()
    assert turn.trace.history_messages == 2


async def test_it_comes_back_neither_from_history_nor_from_summaries_nor_by_extraction(
    models, configure
):
    configure(rag_mode="llm", auto_memory="auto")
    models.script("Noted.", "Hi!", "They met.", "You have not told me.")
    async with open_app(load_settings()) as app:
        await turn_of(app, SECRET)
        await turn_of(app, "Hello, what is new?")
        session = await app.store.sessions.find(HOME)
        turns = await app.store.windows.exchanges(session)
        await app.store.windows.drop(turns)
        await app.store.windows.add_coordinate(session, turns, "They met. A locker is in Xyzzyq.")
        fact, _ = await app.memory.remember(NewFact(SECRET, OWNER))

        await app.forgetting.forget(fact)
        await app.background_work.finish()
        assert "Xyzzyq" not in models.prompt() and "Hello" in models.prompt()
        await turn_of(app, "Where did I say that my locker is?")

        assert "Xyzzyq" not in models.prompt() and "They met." in models.prompt()
        assert await found_in_history(app, "Xyzzyq") == [SECRET]


async def test_a_summary_that_was_being_written_is_discarded(app, models):
    models.script("Noted.")
    await turn_of(app, SECRET)
    session = await app.store.sessions.find(HOME)
    turns = await app.store.windows.exchanges(session)
    await app.store.windows.drop(turns)

    await app.forgetting.forget((await app.memory.remember(NewFact(SECRET, OWNER)))[0])
    await app.store.windows.add_coordinate(session, turns, SECRET)

    assert await app.store.windows.summaries(session) == []


async def test_erasing_leaves_no_byte_of_it_and_keeps_the_rest(app, models):
    models.otherwise = lambda _: "It is in Xyzzyq street."
    await turn_of(app, SECRET, role=SMART)
    await app.store.searches.add("xyzzyq", OWNER)
    await app.store.proposals.add(NewFact(SECRET, OWNER))
    fact, _ = await app.memory.remember(NewFact("My locker is in Plughwa street", OWNER))
    fact = (await app.fact_editor.rewrite(fact, NewFact(SECRET, OWNER), Change.EDIT)).fact
    await turn_of(app, "Where is my locker?")
    models.script("Paris.")
    await turn_of(app, "What is the capital of France?")

    await app.forgetting.forget(fact)
    assert b"plughwa" not in stored_bytes(app).lower()
    assert await erase_copies(app, fact, GUEST) == (0, True)
    assert await erase_copies(app, fact) == (3, True)

    assert b"yzzyq" not in stored_bytes(app) and b"capital of France" in stored_bytes(app)
    assert await found_in_history(app, "Xyzzyq") == []
    assert await app.store.db.damage() is None


async def test_a_shared_fact_leaves_everybodys_window(app, models):
    fact, _ = await app.memory.remember(NewFact("The NAS is at 10.0.0.7", GLOBAL))
    models.script("At 10.0.0.7.", "Hi!")
    await turn_of(app, "Where is the NAS?", GUEST)

    await app.forgetting.forget(fact, HOME.readable)
    await turn_of(app, "Hello", GUEST)

    assert "10.0.0.7" not in models.prompt()
    assert (await hidden_copies(app, fact)).messages == []


async def test_a_short_fact_takes_nothing_unrelated_with_it(app, models):
    models.otherwise = lambda _: "Fine."
    await turn_of(app, "I like tea.")
    for message in ("Plan a trip to Rome", "I like this plan, tea at 5 with the notary"):
        await turn_of(app, message)
    fact, _ = await app.memory.remember(NewFact("I like tea", OWNER))

    await app.forgetting.forget(fact)

    held = (await hidden_copies(app, fact)).messages
    assert [message.text for message in held] == ["I like tea.", "Fine."]
    assert len(await app.store.windows.exchanges(await app.store.sessions.find(HOME))) == 2


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("My gym locker number is 417", "417."),
        ("My daughter is called Anna", "Good night, Anna!"),
        ("Мой психиатр — доктор Кацнельсон", "Dear Dr Katsnelson, I am writing to cancel."),
    ],
)
async def test_a_lone_value_gives_a_fact_away(app, models, text, answer):
    models.script(answer)
    await turn_of(app, "Go on, write it")
    session = await app.store.sessions.find(HOME)
    turns = await app.store.windows.exchanges(session)
    await app.store.windows.drop(turns)
    await app.store.windows.add_coordinate(session, turns, f"They met.\nIt said: {answer}")
    fact, _ = await app.memory.remember(NewFact(text, OWNER))

    await app.forgetting.forget(fact)
    await erase_copies(app, fact)

    assert answer.encode() not in stored_bytes(app)
    assert await app.store.windows.summaries(session) == []


async def test_an_answer_that_used_it_is_found_after_its_session_is_pruned(app, models):
    fact, _ = await app.memory.remember(NewFact("The NAS is in the hall", OWNER))
    models.script("By the front door.")
    await turn_of(app, "Where is the NAS?")
    await app.store.sessions.prune(utc_now() + timedelta(days=1), utc_now())

    await app.forgetting.forget(fact)

    [held] = (await hidden_copies(app, fact)).messages
    assert held.text == "By the front door."


async def test_importing_again_does_not_bring_back_what_was_erased(app):
    messages = [
        ImportedMessage("s", text, Author.PERSON, "", text, None) for text in (SECRET, "Hi")
    ]
    await app.store.archive.add_imported(messages, OWNER, utc_now())
    fact, _ = await app.memory.remember(NewFact(SECRET, OWNER))
    await app.forgetting.forget(fact)
    await erase_copies(app, fact)

    assert await app.store.archive.add_imported(messages, OWNER, utc_now()) == 0


@pytest.mark.parametrize("change", ["unshared", "replaced"])
async def test_what_no_longer_holds_does_not_come_back_as_history(models, configure, change):
    configure(rag_mode="llm")
    models.script("The NAS is at 10.0.0.7.", "Hm.")
    async with open_app(load_settings()) as app:
        fact, _ = await app.memory.remember(NewFact("The NAS is at 10.0.0.7", GLOBAL))
        await turn_of(app, "Where is the NAS?", GUEST)
        if change == "unshared":
            await app.store.facts.move(fact, OWNER, utc_now())
            await app.forgetting.unshare(fact, HOME)
        else:
            await app.fact_editor.rewrite(
                fact, NewFact("The NAS is at 10.0.0.8", GLOBAL), Change.EDIT
            )
        await turn_of(app, "What is the NAS at?", GUEST)
    assert "10.0.0.7" not in models.prompt()
