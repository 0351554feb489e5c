import asyncio
from contextlib import aclosing
from itertools import groupby
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.app import open_app, owner_chat
from bot.jobs.scheduled import preload
from bot.locales import Texts
from bot.reports.turns import explain, notes
from router_core.errors import InputError
from router_core.events import Failed, Wait, Waiting
from router_core.inference.scheduling import MAX_PASSES, Ticket, choose_next, note_passing
from router_core.settings import load_settings
from router_core.types import FAST, INFRA, SMART, ChatContext, TurnRequest, user_scope
from tests.doubles.ollama import GB, Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, HOME, PROOF, PROXMOX, events_of, turn_of

GEMMA, QWEN, LARGE = "gemma3:4b", "qwen3:8b", "qwen3.5:9b"
QUICK = {GEMMA: (4, 0.02), QWEN: (4, 0.03), LARGE: (4, 0.03)}
SENTENCE = "Well, this is a good enough answer."


def person(number):
    return ChatContext("telegram", str(number), user_scope(number), user_scope(number), ())


async def hold_the_gpu(app, models, text=EVERYDAY):
    models.script(held := Answer(SENTENCE, end="hang"))
    turn = asyncio.create_task(turn_of(app, text))
    await until(lambda: models.requests)
    return turn, held.release.set


async def line_up(app, *asks):
    turns = []
    for chat, text in asks:
        turns.append(asyncio.create_task(events_of(app, text, chat)))
        await until(lambda: app.pool.queues["main"].waiting == len(turns))
    return turns


async def test_a_crowd_is_grouped_by_model_and_told_its_places(app, models):
    models.otherwise = lambda _: "42"
    first, release = await hold_the_gpu(app, models)
    texts = [PROXMOX, PROOF, EVERYDAY] * 4
    turns = await line_up(app, *((person(n), text) for n, text in enumerate(texts)))
    assert len(models.requests) == 1

    release()
    _, *events = await asyncio.gather(first, *turns)

    assert [model for model, _ in groupby(models.models_asked)] == [GEMMA, QWEN, LARGE]
    waits = [event for event in events[1] if isinstance(event, Waiting)]
    assert waits[0].reason is Wait.QUEUE and waits[-2].position == 1
    assert waits[-1] == Waiting(Wait.LOADING, LARGE)


async def test_one_person_with_many_chats_does_not_keep_another_waiting(app, models):
    models.otherwise = lambda _: "Paris."
    first, release = await hold_the_gpu(app, models)
    many = [(owner_chat("terminal", str(n), None), EVERYDAY) for n in range(4)]
    turns = await line_up(app, *many, (person(7), "What is the capital of Peru?"))
    release()
    await asyncio.gather(first, *turns)
    assert "Peru" in models.prompt(1) + models.prompt(2)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=10), st.integers(1, 5))
def test_nobody_starves_while_the_loaded_model_stays_in_demand(crowd, regulars):
    model_of = {Ticket(n, f"p{n}"): model for n, model in enumerate(crowd)}
    waiting, loaded, served, number = list(model_of), 0, {}, len(crowd)
    passed = dict.fromkeys(waiting, 0)
    for step in range(60):
        waiting.append(newcomer := Ticket(number + step, f"regular{step % regulars}"))
        model_of[newcomer] = loaded
        chosen = choose_next(waiting, lambda each, now=loaded: model_of[each] == now, served)
        waiting.remove(chosen)
        note_passing(chosen, waiting)
        served[chosen.person], loaded = step, model_of[chosen]
        for ticket in passed.keys() & waiting:
            passed[ticket] += chosen.number >= number
    assert not passed.keys() & waiting
    assert max(passed.values()) <= MAX_PASSES + len(crowd)


async def test_parallel_slots_are_used_and_a_swap_waits_for_them_to_drain(models, configure):
    configure(parallel=2)
    models.script(*(held := [Answer("Paris.", end="hang") for _ in range(2)]), "42")
    models.loaded = {GEMMA: GB}
    async with open_app(load_settings()) as app:
        turns = [asyncio.create_task(turn_of(app, EVERYDAY, person(n))) for n in range(2)]
        await until(lambda: len(models.requests) == 2)
        [other] = await line_up(app, (person(3), PROOF))
        held[0].release.set()
        await asyncio.wait(turns, return_when=asyncio.FIRST_COMPLETED)
        assert app.pool.queues["main"].waiting == 1
        held[1].release.set()
        await asyncio.gather(other, *turns)
    assert models.models_asked == [GEMMA, GEMMA, LARGE]


async def test_a_full_queue_refuses_and_a_stop_frees_a_place(models, configure):
    configure(queue_limit=1)
    async with open_app(load_settings()) as app:
        first, release = await hold_the_gpu(app, models)
        [waiting] = await line_up(app, (person(1), EVERYDAY))
        assert (await events_of(app, EVERYDAY, person(2)))[-1].error.kind == "busy"

        app.engine.stop(person(1))
        assert (await waiting)[-1] == Failed(None)
        models.script("Paris.")
        [again] = await line_up(app, (person(2), EVERYDAY))
        release()
        await first
        assert (await again)[-1].turn.answer == "Paris."


async def test_a_reader_who_leaves_frees_the_slot(app, models):
    models.script(Answer(SENTENCE, end="hang"), "Paris.")
    async with aclosing(app.engine.run_turn(TurnRequest(HOME, EVERYDAY))) as events:
        async for _ in events:
            if models.requests:
                break
    assert (await asyncio.wait_for(turn_of(app, EVERYDAY, person(1)), 10)).answer == "Paris."


@pytest.mark.parametrize(
    ("durations", "substitute", "pinned", "expected"),
    [
        (QUICK, True, None, LARGE),
        (QUICK | {LARGE: (4, 0.5)}, True, None, GEMMA),
        (QUICK, False, None, GEMMA),
        (QUICK, True, FAST, GEMMA),
    ],
    ids=["quicker", "slower", "turned off", "pinned"],
)
async def test_a_loaded_stronger_model_stands_in_when_that_is_quicker(
    models, configure, durations, substitute, pinned, expected
):
    configure(substitute=substitute)
    models.durations, models.otherwise = durations, lambda _: SENTENCE
    async with open_app(load_settings()) as app:
        await turn_of(app, EVERYDAY, person(1))
        await turn_of(app, PROOF, person(2))
        await app.pool.save_stats()
    async with open_app(load_settings()) as app:
        await app.store.sessions.pin(
            await app.store.sessions.open(HOME, TurnRequest(HOME, "").at), pinned
        )
        turn = await turn_of(app, EVERYDAY)

    assert models.models_asked == [GEMMA, LARGE, expected]
    assert (turn.trace.role, turn.trace.model) == (FAST, expected)
    assert ("was already loaded" in explain(turn, Texts())) == (expected == LARGE)


async def test_a_weaker_model_never_stands_in_and_another_programs_swap_is_noticed(app, models):
    models.durations, models.otherwise = QUICK, lambda _: SENTENCE
    await turn_of(app, EVERYDAY, person(1))
    await turn_of(app, PROOF, person(2))
    models.loaded = {"somebody:else": GB}
    await turn_of(app, EVERYDAY)

    assert models.models_asked == [GEMMA, LARGE, GEMMA]
    assert app.pool.queues["main"].server_state.stats.displaced == 1


@pytest.mark.parametrize(("fault", "said"), [("missing", "not installed"), ("memory", "of memory")])
async def test_the_next_best_role_answers_and_says_so(app, models, fault, said):
    models.script("Проверьте IOMMU.")
    models.models.pop(QWEN) if fault == "missing" else models.too_large.add(QWEN)

    turn = await turn_of(app, PROXMOX)

    assert (turn.trace.route.role, turn.trace.role, turn.trace.model) == (INFRA, SMART, LARGE)
    [note] = notes(turn, Texts())
    assert f"in place of {QWEN}" in note and said in note


async def test_a_stalled_stream_ends_and_keeps_its_text(models, configure):
    configure(stall_seconds=0.2)
    models.script(Answer("Paris is", end="hang"))
    async with open_app(load_settings()) as app:
        turn = await turn_of(app, EVERYDAY)
    assert (turn.answer, turn.trace.ending) == ("Paris is", "broken")


@pytest.mark.parametrize(
    ("question", "can", "expected"),
    [(PROOF, True, True), (PROOF, False, False), ("What is a monad in Haskell?", True, False)],
)
async def test_smart_thinks_on_hard_questions_only(app, models, question, can, expected):
    models.thinkers = {LARGE} if can else set()
    models.script("It follows.")
    await turn_of(app, question, role=SMART)
    assert models.requests[0]["think"] is expected


@pytest.mark.parametrize(
    "first",
    [Answer(thinking="hmm " * 50, end="hang"), Answer(thinking="hmm hmm", end="length")],
    ids=["over the budget", "out of tokens"],
)
async def test_an_answer_follows_however_thinking_ends(models, configure, first):
    configure(thinking_tokens=20)
    models.thinkers = {LARGE}
    models.script(first, "It is irrational.")
    async with open_app(load_settings()) as app:
        events = await events_of(app, PROOF)

    assert Waiting(Wait.THINKING, LARGE) in events and events[-1].turn.answer == "It is irrational."
    assert models.requests[1]["think"] is False and "hmm hmm" in models.prompt()


async def test_the_likeliest_model_is_preloaded_unless_the_gpu_is_in_use(app, models):
    models.otherwise = lambda _: "Проверьте IOMMU."
    for number, text in enumerate((PROXMOX, PROXMOX, "Привет")):
        await turn_of(app, text, person(number))
    for before, after in (({}, {QWEN}), ({"somebody:else": GB}, {"somebody:else"})):
        models.loaded = before
        await preload(app)
        assert models.loaded.keys() == after


async def test_background_work_waits_while_another_program_has_the_gpu(app, models):
    models.script("Nice.")
    await turn_of(app, "I have three hives")
    models.loaded = {"somebody:else": GB}
    await app.background_work.finish()
    assert len(models.requests) == 1 and await app.store.archive.next_to_examine(1)


@pytest.mark.parametrize(
    ("key", "is_read_again"),
    [("llama.block_count", True), ("gemma3.attention.sliding_window", False)],
)
async def test_an_answer_is_read_as_history_while_idle_if_that_is_cheap(
    app, models, key, is_read_again
):
    models.durations, models.model_info = QUICK, {key: 1}
    models.otherwise = lambda request: " ".join(f"word{n}" for n in range(200))
    turn = await turn_of(app, "Tell me a story")
    await app.background_work.finish()
    asked = len(models.requests)
    await app.background_work.finish()

    assert len(models.requests) == asked
    assert (models.requests[-1]["messages"][-1]["content"] == turn.answer) is is_read_again


async def test_after_a_fold_the_new_prefix_is_read_in_steps(models, configure):
    configure(prompt_tokens=2000, verifier="off")
    models.durations = QUICK
    models.otherwise = lambda request: " ".join(f"word{n}" for n in range(110))
    async with open_app(load_settings()) as app:
        while not await app.store.db.rows("SELECT 1 FROM summaries"):
            before = len(models.requests)
            await turn_of(app, "Tell me a story")
            await app.background_work.finish()
            assert len(models.requests) == before + 1 or await app.store.db.rows(
                "SELECT 1 FROM summaries"
            )
        *_, step, pre_read = models.requests
        await turn_of(app, "Tell me a story")

    assert models.requests[-1]["messages"][:-1] == pre_read["messages"]
    assert pre_read["options"]["num_predict"] == step["options"]["num_predict"] == 1
    assert models.prompt(-2).startswith(models.prompt(-3)) and models.prompt(-2) != models.prompt(
        -3
    )
    assert len({request["options"]["num_ctx"] for request in models.requests}) == 1


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ('[roles.FAST]\nserver = "big"', "roles.FAST names a server big"),
        ('[servers.big]\nurl = "http://127.0.0.1:1/v1"', 'needs api = "openai"'),
        ('[servers.big]\nurl = "127.0.0.1"\nslots = 2', "a server has only url"),
        ('[servers.main]\nurl = "127.0.0.1"', "choose another name"),
    ],
)
def test_a_mistake_in_a_server_table_is_named(table, problem):
    Path("strelka.toml").write_text(table)
    with pytest.raises(InputError, match=problem):
        load_settings()


def test_a_crowd_that_falls_due_together_is_still_grouped():
    model_of = {Ticket(n, f"p{n}"): "BC"[n % 2] for n in range(12)}
    waiting, order = list(model_of), "A"
    for number in range(12, 28):
        if number < 17:
            waiting.append(newcomer := Ticket(number, f"p{number}"))
            model_of[newcomer] = "A"
        chosen = choose_next(waiting, lambda each, now=order[-1]: model_of[each] == now, {})
        waiting.remove(chosen)
        note_passing(chosen, waiting)
        order += model_of[chosen]
    assert order == "A" * 5 + "B" * 6 + "C" * 6


async def test_a_missing_model_is_not_believed_to_have_pushed_another_out(app, models):
    models.durations, models.otherwise = QUICK, lambda _: SENTENCE
    del models.models[LARGE]
    for number in range(3):
        await turn_of(app, PROOF, person(number))
    assert app.pool.queues["main"].server_state.stats.displaced == 0


async def test_a_reply_that_breaks_does_not_hold_up_later_extraction(app, models):
    models.script("Nice.", "Nice.", Answer("{ ", end="silence"), '{"facts": []}')
    await turn_of(app, "I have three hives")
    await turn_of(app, "I have a red boat", person(1))
    await app.background_work.finish()
    assert await app.store.archive.next_to_examine(1) is None and "boat" in models.prompt()


async def test_a_thinking_models_answer_is_read_again_as_history(app, models):
    models.thinkers, models.loaded = {LARGE}, {LARGE: GB}
    models.script(" ".join(f"word{n}" for n in range(200)), "…")
    await turn_of(app, "Tell me a story", role=SMART)
    await app.background_work.finish()
    assert [each["messages"][-1]["role"] for each in models.requests] == ["user", "assistant"]
