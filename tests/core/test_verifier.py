import asyncio

import pytest

from bot.app import open_app
from bot.locales import Texts
from bot.reports.turns import notes, turn_object
from router_core.events import Correcting, Delta, Escalated
from router_core.settings import load_settings
from router_core.types import (
    FAST,
    OWNER,
    SMART,
    Fault,
    FaultKind,
    NewFact,
    Signal,
    Verdict,
)
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, HOME, PROOF, PROXMOX, events_of, turn_of

RISKY = "Выполните `zpool destroy tank`."


async def test_a_fault_gets_one_correction_shown_as_such(app, models):
    models.script(Answer("Suppose that", end="length"), "Suppose not; it fails.")

    events = await events_of(app, PROOF)

    assert Correcting((Fault(FaultKind.CUT_OFF),)) in events
    turn = events[-1].turn
    assert (turn.answer, turn.trace.verdict) == ("Suppose not; it fails.", Verdict.CORRECTED)
    assert notes(turn, Texts()) == ["✎ Corrected after a check: the answer was cut off."]
    first, second = (request["messages"] for request in models.requests)
    assert second[: len(first)] == first and "before its end" in second[-1]["content"]


async def test_a_fault_that_persists_is_flagged_with_its_reason(app, models):
    models.script("So 6 × 7 = 54.", "So 6 × 7 = 53.")

    turn = await turn_of(app, PROOF)

    assert (turn.answer, turn.trace.verdict) == ("So 6 × 7 = 53.", Verdict.FLAGGED)
    assert "6 × 7 = 42 ≠ 53" in notes(turn, Texts("ru"))[0]


async def test_a_slip_is_put_right_by_the_calculator_with_no_second_call(app, models):
    models.script("37 × 23 = 841, and 841 + 19 = 860.")

    events = await events_of(app, "Tell me the price of 37 cakes at 23, with 19 for the box")

    right, turn = "37 × 23 = 851, and 851 + 19 = 870.", events[-1].turn
    fault = Fault(FaultKind.ARITHMETIC, "37 × 23 = 851 ≠ 841")
    assert events[-3:-1] == [Correcting((fault,)), Delta(right)]
    assert (turn.answer, turn.trace.verdict) == (right, Verdict.CORRECTED)
    assert len(models.requests) == 1 and not turn.trace.escalated


async def test_a_loop_is_cut_short(app, models):
    models.script(*[Answer("And so it follows that " * 100, end="hang")] * 2)
    turn = await turn_of(app, PROOF)
    assert turn.trace.faults == (Fault(FaultKind.LOOP),) and len(turn.answer) < 300


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (PROOF, "```python\ngrid = [\n" + "    [None, None, None],\n" * 12 + "]\n```"),
        ("Write 'I will prove it' 20 times", "I will prove it.\n" * 19 + "I will prove it."),
    ],
)
async def test_repetition_that_is_meant_arrives_whole(app, models, question, answer):
    models.script(answer)
    assert (await turn_of(app, question)).answer == answer


@pytest.mark.parametrize(
    ("second", "verdict"),
    [("It is at 10.0.0.7.", Verdict.CORRECTED), ("At 10.0.0.8.", Verdict.FLAGGED)],
)
async def test_a_weaker_roles_fault_is_corrected_once_by_smart(app, models, second, verdict):
    await app.memory.remember(NewFact("The NAS is at 10.0.0.7", OWNER))
    models.script("The NAS is at 10.0.0.9.", second)

    events = await events_of(app, "Where is the NAS?")

    assert Escalated(SMART, Signal.FAILED_CHECK) in events
    trace = events[-1].turn.trace
    assert (trace.role, trace.escalated, trace.verdict) == (SMART, True, verdict)
    assert trace.faults == (Fault(FaultKind.CONTRADICTION, "#1"),)


@pytest.mark.parametrize(("question", "role"), [(PROOF, SMART), (EVERYDAY, FAST)])
@pytest.mark.parametrize("end", ["drop", "hang"])
async def test_a_correction_that_fails_or_is_stopped_leaves_the_first_answer_flagged(
    app, models, question, role, end
):
    models.script("So 6 × 7 = 54.", Answer("Su", end=end))
    running = asyncio.create_task(turn_of(app, question))
    if end == "hang":
        await until(lambda: len(models.requests) == 2)
        await asyncio.sleep(0.05)
        app.engine.stop(HOME)

    turn = await running

    assert (turn.answer, turn.trace.role) == ("So 6 × 7 = 54.", role)
    assert (turn.trace.verdict, turn.trace.escalated) == (Verdict.FLAGGED, False)


@pytest.mark.parametrize(
    ("mode", "verdict"), [("review", Verdict.OK), ("checks", Verdict.OK), ("OFF", Verdict.SKIPPED)]
)
async def test_a_destructive_command_gets_a_warning_and_no_call(models, configure, mode, verdict):
    configure(verifier=mode)
    models.script(RISKY)
    async with open_app(load_settings()) as app:
        turn = await turn_of(app, PROXMOX)
    assert (turn.trace.verdict, len(models.requests)) == (verdict, 1)
    warning = turn_object(turn, "s1")["answer"].removeprefix(f"{RISKY}\n\n")
    assert "удалить данные: zpool destroy" in warning and "\n" not in warning


async def test_a_refusal_corrects_nothing(app, models):
    models.script("Well, 2 + 2 = 5.", "Sorry, I can't help with that.")
    turn = await turn_of(app, "Tell me a fun fact")
    assert (turn.answer, turn.trace.verdict) == ("Well, 2 + 2 = 5.", Verdict.FLAGGED)
    assert not turn.trace.escalated
