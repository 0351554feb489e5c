import asyncio
from contextlib import aclosing
from dataclasses import replace

import pytest

from bot.app import open_app
from router_core.events import Delta, Failed, Finished, Routed, Wait, Waiting, Withdrawn
from router_core.settings import load_settings
from router_core.types import FAST, INFRA, Ending, TurnRequest, Verdict
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, HOME, PROXMOX, events_of, turn_of


async def test_a_turn_is_routed_streamed_and_stored(app, models):
    models.script("Paris is the capital.")

    routed, loading, *deltas, finished = await events_of(app, EVERYDAY)

    assert isinstance(routed, Routed) and routed.route.role == FAST
    assert "".join(delta.text for delta in deltas) == "Paris is the capital."
    assert len(deltas) > 1 and loading == Waiting(Wait.LOADING, "gemma3:4b")
    assert finished.turn.trace.verdict is Verdict.OK
    assert await app.store.turns.last(HOME) == finished.turn


async def test_context_size_thinking_and_keep_alive_are_always_sent(app, models):
    models.script("Paris.")
    await turn_of(app, EVERYDAY)

    [request] = models.requests
    assert (request["think"], request["keep_alive"]) == (False, "1440m")
    assert (request["options"]["num_ctx"], request["options"]["num_predict"]) == (8192, 4096)


async def test_the_session_and_its_role_survive_a_restart(models):
    models.script("Проверьте IOMMU.", "Выполните lspci -nnk.")
    async with open_app(load_settings()) as app:
        await turn_of(app, PROXMOX)
    async with open_app(load_settings()) as app:
        turn = await turn_of(app, "А как проверить?")

    assert (turn.trace.role, turn.trace.history_messages) == (INFRA, 2)
    before, after = (request["messages"] for request in models.requests)
    assert after[:-1] == [*before, {"role": "assistant", "content": "Проверьте IOMMU."}]


async def test_front_ends_do_not_share_a_session_name(app, models):
    models.script("Paris.", "Paris.")
    await turn_of(app, EVERYDAY)
    turn = await turn_of(app, EVERYDAY, replace(HOME, front_end="telegram"))
    assert turn.trace.history_messages == 0


async def test_turns_of_one_session_run_in_order(app, models):
    models.script(Answer("The first answer.", delay=0.01), "The second.")
    turns = await asyncio.gather(turn_of(app, "Hello"), turn_of(app, EVERYDAY))
    assert [turn.trace.history_messages for turn in turns] == [0, 2]


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (Answer("Paris.", thinking="Let me see."), "Paris."),
        (Answer("<think>\nLet me see, a long thought.\n</think>\n\nParis."), "Paris."),
        (Answer("Qwen wraps it in <think> tags."), "Qwen wraps it in <think> tags."),
        (Answer("<th> is a header cell."), "<th> is a header cell."),
    ],
)
async def test_thinking_is_never_the_answer(app, models, answer, shown):
    models.script(answer)
    events = await events_of(app, EVERYDAY)
    assert "".join(event.text for event in events if isinstance(event, Delta)) == shown
    assert events[-1].turn.answer == shown


async def test_a_thought_that_the_template_opened_is_withdrawn(app, models):
    models.script("Let me see.\n</think>\n\nIt is Paris.")
    events = await events_of(app, EVERYDAY)
    assert Withdrawn() in events and events[-1].turn.answer == "It is Paris."


@pytest.mark.parametrize("end", ["error", "drop", "silence"])
async def test_a_broken_stream_leaves_a_partial_answer(app, models, end):
    models.script(Answer("The capital of", end=end), "Berlin.")

    partial = await turn_of(app, EVERYDAY)

    assert (partial.answer, partial.trace.ending) == ("The capital of", Ending.BROKEN)
    assert partial.trace.verdict is Verdict.SKIPPED
    assert (await turn_of(app, "And of Germany?")).answer == "Berlin."


async def test_a_silent_model_times_out(models, configure):
    configure(model_timeout_seconds=0.1)
    models.script(Answer(end="hang"))
    async with open_app(load_settings()) as app:
        assert (await events_of(app, EVERYDAY))[-1].error.kind == "timeout"


async def test_stop_keeps_the_text_and_disconnects_the_model(app, models):
    models.script(Answer("Once", end="hang"))
    async with aclosing(app.engine.run_turn(TurnRequest(HOME, "Tell me a story"))) as events:
        async for event in events:
            if isinstance(event, Delta):
                assert app.engine.stop(HOME)

    assert isinstance(event, Finished)
    assert (event.turn.answer, event.turn.trace.ending) == ("Once", Ending.STOPPED)
    assert not app.engine.stop(HOME)
    await until(lambda: models.disconnects)


async def test_stop_before_any_text_stores_no_turn(app, models):
    models.script(Answer(end="hang"))
    running = asyncio.create_task(events_of(app, EVERYDAY))
    await until(lambda: models.requests)
    app.engine.stop(HOME)

    assert (await running)[-1] == Failed(None)
    assert await app.store.turns.last(HOME) is None


async def test_a_cancelled_turn_frees_the_model_and_the_session(app, models):
    models.script(Answer("Once", end="hang"), "Paris.")
    running = asyncio.create_task(events_of(app, "Tell me a story"))
    await until(lambda: models.requests)
    running.cancel()

    assert (await turn_of(app, EVERYDAY)).answer == "Paris."
    await until(lambda: models.disconnects)


async def test_the_real_token_count_keeps_a_dear_tokenizer_within_the_budget(models, configure):
    configure(prompt_tokens=1200)
    models.count_tokens = lambda text: len(text.encode()) // 2
    question = "Расскажи ещё"
    async with open_app(load_settings()) as app:
        for turn in range(15):
            models.script(" ".join(f"Вот история номер {turn}, часть {n}." for n in range(12)))
            trace = (await turn_of(app, question)).trace
            assert trace.prompt_tokens - models.count_tokens(question) <= 1200
            assert turn == 0 or trace.history_messages >= 2


async def test_only_a_first_answer_to_a_factual_question_is_sampled_coldly(app, models):
    models.script("Paris.", "Paris.", "Roses are red.")
    await turn_of(app, EVERYDAY)
    await turn_of(app, EVERYDAY, again=True)
    await turn_of(app, "Write a poem")
    assert [each["options"].get("temperature") for each in models.requests] == [0.15, None, None]
