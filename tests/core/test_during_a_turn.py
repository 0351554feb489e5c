"""What is erased or forgotten while an answer is being written stays so."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from bot.commands import open_call, respond
from bot.commands.documents import receive
from bot.locales import Texts
from router_core.engine import saving
from router_core.events import Failed
from router_core.types import GLOBAL, OWNER, Change, ChatContext, NewFact, chat_scope, utc_now
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import GUEST, HOME, events_of, stored_bytes, turn_of

CODE = "The gate code is 48213"
GROUP = ChatContext("telegram", "-5", GUEST.person, chat_scope(-5), (chat_scope(-5), GLOBAL))


@asynccontextmanager
async def answering(app, models, question, answer, place=HOME, **details):
    """The answer ends when the block does."""
    asked = len(models.requests)
    models.script(hanging := Answer(answer, end="hang"))
    turn = asyncio.create_task(events_of(app, question, place, **details))
    await until(lambda: len(models.requests) > asked)
    yield turn
    hanging.release.set()
    await turn


async def command(app, text, place=HOME):
    return await respond(text, await open_call(app.use_cases, place, Texts(), is_admin=False))


async def rows(app, sql):
    return [tuple(row) for row in await app.store.db.rows(sql)]


async def test_a_turn_whose_session_was_erased_touches_nobodys_messages(app, models):
    models.script("Hello.")
    await turn_of(app, "The owner's secret")
    async with answering(app, models, CODE, "Noted.", GUEST) as turn:
        await app.store.user_data.erase(scopes=[GUEST.scope])  # as another process would
        before = await rows(app, "SELECT * FROM messages")

    assert await rows(app, "SELECT * FROM messages") == before
    assert isinstance(turn.result()[-1], Failed)
    assert b"48213" not in stored_bytes(app)


@pytest.mark.parametrize("place", [replace(GUEST, session_id="7:2"), GROUP])
async def test_erasing_ones_data_ends_ones_turns_everywhere(app, models, place):
    async with answering(app, models, CODE, "It is 48213.", place) as turn:
        await command(app, f"/erase_me {int(utc_now().timestamp())}", GUEST)
        assert isinstance((await asyncio.wait_for(turn, 5))[-1], Failed)
    assert b"48213" not in stored_bytes(app)


async def test_an_erasure_just_before_the_save_still_counts(app, models, monkeypatch):
    def trace_and_erase(*arguments):
        app.engine._running[GROUP.session_key].is_discarded = True
        return trace(*arguments)

    trace = saving._trace
    monkeypatch.setattr(saving, "_trace", trace_and_erase)
    models.script("Noted.")
    await events_of(app, CODE, GROUP)
    assert await rows(app, "SELECT text FROM messages") == []


async def test_a_pinned_fact_forgotten_meanwhile_does_not_return(app, models):
    fact, _ = await app.memory.remember(NewFact(CODE, OWNER, pinned=True))
    async with answering(app, models, "Write a note for the courier", "Dial 48213."):
        await app.forgetting.forget(fact)

    models.script("Hi.")
    await turn_of(app, "Hello")
    assert "48213" not in models.prompt()
    await command(app, f"/erase {fact.id} yes")
    assert b"48213" not in stored_bytes(app)


async def test_a_pinned_fact_changed_meanwhile_does_not_return(app, models):
    fact, _ = await app.memory.remember(NewFact(CODE, OWNER, pinned=True))
    async with answering(app, models, "Write a note for the courier", "Dial 48213."):
        await app.fact_editor.rewrite(fact, NewFact("The gate code is 99120", OWNER), Change.EDIT)

    models.script("Hi.")
    await turn_of(app, "Hello")
    assert "48213" not in models.prompt()


async def test_a_message_of_the_window_forgotten_meanwhile_does_not_return(app, models):
    models.script("Noted.")
    await turn_of(app, CODE)
    async with answering(app, models, "Write a note for the courier", "Dial 48213."):
        await app.forgetting.forget((await app.memory.remember(NewFact(CODE, OWNER)))[0])

    models.script("Hi.")
    await turn_of(app, "Hello")
    assert "48213" not in models.prompt()


@pytest.mark.parametrize("source", ["pinned fact", "message", "summary"])
@pytest.mark.parametrize("other_scope", [OWNER, GUEST.scope])
async def test_an_answer_is_erased_with_the_fact_that_it_saw(app, models, source, other_scope):
    if source != "pinned fact":
        models.script("Noted.")
        await turn_of(app, CODE)
    if source == "summary":
        windows, session = app.store.windows, await app.store.sessions.find(HOME)
        await windows.drop(block := await windows.exchanges(session))
        await windows.add_coordinate(session, block, "They told me how to get in.")
    other, _ = await app.memory.remember(NewFact("The cat is called Barsik", other_scope))
    if source == "pinned fact":
        await app.memory.remember(NewFact(CODE, OWNER, pinned=True))
    async with answering(app, models, "Write a note for the courier", "Dial 48213."):
        fact, _ = await app.memory.remember(NewFact(CODE, OWNER))
        await app.forgetting.forget(fact)
        await app.forgetting.forget(other)

    await command(app, f"/erase {fact.id} yes")
    assert b"48213" not in stored_bytes(app)


@pytest.mark.parametrize("source", ["file", "earlier session"])
async def test_an_answer_is_erased_with_the_passage_that_it_saw(app, models, source):
    if source == "file":
        call = await open_call(app.use_cases, HOME, Texts(), is_admin=True)
        await receive(call, "gate.txt", CODE.encode())
    else:
        models.script("Noted.")
        await turn_of(app, CODE, replace(HOME, session_id="earlier"))
    async with answering(app, models, "What did I say the gate code is?", "Dial 48213."):
        assert CODE in models.prompt()
        fact, _ = await app.memory.remember(NewFact(CODE, OWNER))
        await app.forgetting.forget(fact)

    await command(app, f"/erase {fact.id} yes")
    assert b"48213" not in stored_bytes(app)


async def test_an_answer_to_an_old_question_is_no_copy_of_what_was_forgotten_since(app, models):
    asked_at = utc_now()
    other, _ = await app.memory.remember(NewFact("The cat is called Barsik", OWNER))
    await app.forgetting.forget(other)
    fact, _ = await app.memory.remember(NewFact(CODE, OWNER, pinned=True))
    async with answering(app, models, "Write a note for the courier", "Dial 48213.", at=asked_at):
        await app.fact_editor.rewrite(fact, NewFact("The gate code is 99120", OWNER), Change.EDIT)

    answers = "SELECT outdated, forgotten_fact FROM messages WHERE author = 'assistant'"
    assert await rows(app, answers) == [(1, None)]


async def test_an_unrelated_change_meanwhile_leaves_the_turn_in_the_window(app, models):
    await app.memory.remember(NewFact(CODE, OWNER, pinned=True))
    other, _ = await app.memory.remember(NewFact("The cat is called Barsik", OWNER))
    async with answering(app, models, "Write a note for the courier", "Dial 48213."):
        await app.forgetting.forget(other)

    models.script("Hi.")
    await turn_of(app, "Hello")
    assert "Dial 48213." in models.prompt()
