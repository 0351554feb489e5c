import pytest

from bot.app import open_app
from router_core.events import Escalated
from router_core.routing.escalation import giving_up
from router_core.settings import load_settings
from router_core.types import FAST, SMART, Escalation, Signal, utc_now
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, HOME, PROOF, PROXMOX, events_of, turn_of


@pytest.mark.parametrize(
    ("answer", "signal"),
    [
        (" \n", Signal.EMPTY),
        ("...", Signal.EMPTY),
        ("I don’t know.", Signal.DONT_KNOW),
        ("Sorry, I'm not sure about that.", Signal.DONT_KNOW),
        (
            "Unfortunately, I don't have enough information to answer your question.",
            Signal.DONT_KNOW,
        ),
        ("К сожалению, я не знаю ответа на ваш вопрос.", Signal.DONT_KNOW),
        ("Затрудняюсь ответить.", Signal.DONT_KNOW),
        ("I'm sorry, but I can't help with that.", Signal.REFUSAL),
        ("As an AI language model, I cannot provide that.", Signal.REFUSAL),
        ("Извините, но я не могу с этим помочь.", Signal.REFUSAL),
        ("I don't know which distribution that is, but `lsblk` works on all.", None),
        ("Не знаю точно, но обычно помогает перезапуск.", None),
        ('"Не знаю" means "I don\'t know".', None),
        ("I can't help but smile: it is Paris.", None),
        ("I don't know: you haven't told me that.", None),
        ("Я не знаю, вы мне этого не говорили.", None),
        ("I don't know your birthday.", None),
        ("I don't have real-time information about the weather.", None),
        ("👍", None),
    ],
)
def test_giving_up_is_told_from_answering(answer, signal):
    assert giving_up(answer, finished=True, facts_recalled=False) is signal


@pytest.mark.parametrize(
    ("question", "first_model", "weak", "signal"),
    [
        (EVERYDAY, "gemma3:4b", "", Signal.EMPTY),
        (EVERYDAY, "gemma3:4b", "I cannot answer that.", Signal.REFUSAL),
        (PROXMOX, "qwen3:8b", "Не знаю.", Signal.DONT_KNOW),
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
    [exchange] = await app.store.turns.window(session, before_last_question=False)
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
