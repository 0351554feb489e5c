from bot.app import open_app
from router_core.settings import load_settings
from router_core.types import GLOBAL, OWNER, SMART, Change, NewFact
from tests.helpers import GUEST, HOME, found_in_history, stored_bytes, turn_of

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
    models.script("Noted.", "Hi!", "You have not told me.")
    async with open_app(load_settings()) as app:
        await turn_of(app, SECRET)
        await turn_of(app, "Hello")
        session = await app.store.sessions.find(HOME)
        turns = await app.store.windows.exchanges(session)
        await app.store.windows.drop(turns)
        await app.store.windows.add_coordinate(session, turns, "They met. A locker is in Xyzzyq.")
        fact, _ = await app.memory.remember(NewFact(SECRET, OWNER))

        await app.forgetting.forget(fact)
        await app.upkeep.finish()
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
    fact = (await app.curator.rewrite(fact, NewFact(SECRET, OWNER), Change.EDIT)).fact
    await turn_of(app, "Where is my locker?")
    models.script("Paris.")
    await turn_of(app, "What is the capital of France?")

    await app.forgetting.forget(fact)
    assert b"plughwa" not in stored_bytes(app).lower()
    assert await app.store.erasure.erase(fact.id, scopes=GUEST.readable) == (0, True)
    assert await app.store.erasure.erase(fact.id, scopes=HOME.readable) == (3, True)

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
    assert await app.store.erasure.holding(fact.id, scopes=HOME.readable) == []
