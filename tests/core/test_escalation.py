import asyncio
from dataclasses import replace

import pytest

from bot.app import open_app
from router_core.events import Escalated
from router_core.settings import load_settings
from router_core.types import FAST, OWNER, SMART, Ending, Escalation, NewFact, Signal, utc_now
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, HOME, PROOF, PROXMOX, events_of, turn_of


@pytest.mark.parametrize(
    ("question", "first_model", "weak", "signal"),
    [
        (EVERYDAY, "gemma3:4b", "", Signal.EMPTY),
        (EVERYDAY, "gemma3:4b", "I cannot answer that.", Signal.REFUSAL),
        (PROXMOX, "qwen3:8b", "Не знаю.", Signal.DONT_KNOW),
        (PROXMOX, "qwen3:8b", "It is held by the host.", Signal.WRONG_LANGUAGE),
        (EVERYDAY, "gemma3:4b", Answer("It is the " * 99, end="hang"), Signal.LOOP),
    ],
)
async def test_smart_takes_over_and_history_keeps_only_its_answer(
    app, models, question, first_model, weak, signal
):
    models.script(weak, "42")

    events = await events_of(app, question)

    assert Escalated(SMART, signal) in events
    assert models.models_asked == [first_model, "qwen3.5:9b"]
    assert models.requests[0]["messages"] == models.requests[1]["messages"]
    turn = events[-1].turn
    assert (turn.answer, turn.trace.role, turn.trace.escalated) == ("42", SMART, True)
    session = await app.store.sessions.find(HOME)
    [exchange] = await app.store.windows.exchanges(session)
    assert exchange.answer == "42"


async def test_the_decision_does_not_wait_for_the_end_of_the_stream(app, models):
    rambling = "I don't know. It is a question that people have asked for a very long time and"
    models.script(Answer(rambling, end="hang"), "Paris.")

    assert (await turn_of(app, EVERYDAY)).answer == "Paris."
    await until(lambda: models.disconnects)


@pytest.mark.parametrize("failure", [Answer(""), Answer("Par", end="error")])
async def test_the_first_answer_stays_when_smart_fails(app, models, failure):
    models.script("I don't know.", failure)

    turn = await turn_of(app, EVERYDAY)

    assert (turn.answer, turn.trace.role, turn.trace.escalated) == ("I don't know.", FAST, False)
    kind = "failed" if failure.text else "empty"
    assert turn.trace.escalation == Escalation(Signal.DONT_KNOW, kind)


async def test_there_is_one_escalation_and_none_from_smart(app, models):
    models.script("I don't know.", "I don't know.", "I don't know.")
    assert (await turn_of(app, EVERYDAY)).trace.escalated
    assert (await turn_of(app, PROOF)).trace.escalation is None


async def test_a_pinned_role_is_not_escalated(app, models):
    await app.store.sessions.pin(await app.store.sessions.open(HOME, utc_now()), FAST)
    models.script("I don't know.")
    assert (await turn_of(app, PROOF)).trace.role == FAST


async def test_a_model_is_not_escalated_to_itself(models, configure):
    configure(model_smart="gemma3:4b")
    models.script("I don't know.")
    async with open_app(load_settings()) as app:
        assert (await turn_of(app, EVERYDAY)).trace.escalation is None


async def test_two_empty_answers_are_a_failure(app, models):
    models.script("", "")
    assert (await events_of(app, EVERYDAY))[-1].error.kind == "empty"


@pytest.mark.parametrize(
    ("text", "signal"), [("That's wrong.", Signal.DISPUTED), (EVERYDAY, Signal.REPEATED)]
)
async def test_a_complaint_goes_straight_to_smart_and_thanks_stay_there(app, models, text, signal):
    models.script("Lyon.", "Paris.", "You are welcome.")
    await turn_of(app, EVERYDAY)

    assert (await turn_of(app, text)).trace.escalation == Escalation(signal)
    await turn_of(app, "thanks")

    assert models.models_asked == ["gemma3:4b", "qwen3.5:9b", "qwen3.5:9b"]


async def test_a_complaint_is_still_answered_when_smart_is_missing(app, models):
    del models.models["qwen3.5:9b"]
    models.script("Lyon.", "Paris.")
    await turn_of(app, EVERYDAY)

    turn = await turn_of(app, "That's wrong.")

    assert (turn.answer, turn.trace.escalation) == (
        "Paris.",
        Escalation(Signal.DISPUTED, "missing"),
    )


async def test_not_knowing_about_the_person_is_honest_unless_a_fact_was_there(app, models):
    models.script(*["I don't know your dog's name."] * 2, "Rex.")
    assert (await turn_of(app, "What is my dog called?")).trace.escalation is None

    await app.memory.remember(NewFact("My dog is called Rex", OWNER))
    await app.store.sessions.close(HOME, utc_now())
    assert (await turn_of(app, "What is my dog called?")).answer == "Rex."


async def test_stopping_before_smart_writes_is_no_takeover(app, models):
    models.script("I don't know.", Answer(end="hang"))
    running = asyncio.create_task(turn_of(app, EVERYDAY))
    await until(lambda: len(models.requests) == 2)
    app.engine.stop(HOME)

    assert (await running).trace.escalation == Escalation(Signal.DONT_KNOW, "stopped")


HESITANT = Answer("It is most likely Lyon. That city", end="hang", log_probability=-3)


@pytest.fixture
async def usually_sure(app, models):
    for n in range(20):
        models.script(Answer("Paris.", log_probability=-0.3 + n / 100))
        await turn_of(app, EVERYDAY, replace(HOME, session_id=str(n)))


async def test_unusual_hesitation_is_escalated_after_the_first_sentence(app, models, usually_sure):
    models.script(HESITANT, "Paris.")

    turn = await turn_of(app, EVERYDAY)

    assert (turn.answer, turn.trace.escalation) == ("Paris.", Escalation(Signal.UNSURE))
    assert [request.get("logprobs") for request in models.requests[-2:]] == [True, None]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Write a short greeting for grandma", "Happy birthday, dearest grandma."),
        ("When is my birthday?", "You haven't told me that yet."),
        ("Как в Proxmox создать мост?", "Через настройки сети узла."),
    ],
    ids=["writing", "an honest answer", "another model"],
)
async def test_hesitation_that_means_nothing(app, models, usually_sure, question, answer):
    models.script(Answer(answer, log_probability=-3))
    assert (await turn_of(app, question)).trace.escalation is None


async def test_an_answer_cut_off_for_smart_is_finished_if_smart_fails(app, models, usually_sure):
    del models.models["qwen3.5:9b"]
    models.script(HESITANT, "It is most likely Lyon. That city is large.")

    turn = await turn_of(app, EVERYDAY)

    assert turn.answer.endswith("large.") and turn.trace.ending is Ending.COMPLETE
    assert turn.trace.escalation == Escalation(Signal.UNSURE, "missing")


async def test_thanks_never_causes_a_swap(app, models):
    models.script("Проверьте IOMMU.", "I don't know.")
    await turn_of(app, PROXMOX)
    await turn_of(app, "спасибо")
    assert models.models_asked == ["qwen3:8b", "qwen3:8b"]
