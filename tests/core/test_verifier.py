import pytest

from router_core.events import Correcting
from router_core.types import Fault, FaultKind, Verdict
from router_core.verify.loops import looping_unit
from tests.doubles.ollama import Answer
from tests.helpers import PROOF, events_of, turn_of


@pytest.mark.parametrize(
    ("text", "loops"),
    [
        ("Well. " + "It is so because it is so. " * 6, True),
        ("да " * 60, True),
        ("=" * 80, False),
        ("| --- " * 20, False),
        ("".join(f"{n}. Check disk {n} for errors.\n" for n in range(40)), False),
    ],
)
def test_a_loop_is_told_from_a_pattern(text, loops):
    assert (looping_unit(text) is not None) is loops


async def test_a_fault_gets_one_correction(app, models):
    models.script(Answer("Suppose that", end="length"), "Suppose not; a contradiction follows.")

    events = await events_of(app, PROOF)

    assert Correcting((Fault(FaultKind.CUT_OFF),)) in events
    turn = events[-1].turn
    assert (turn.answer, turn.trace.verdict) == (
        "Suppose not; a contradiction follows.",
        Verdict.CORRECTED,
    )
    first, second = (request["messages"] for request in models.requests)
    assert second[: len(first)] == first and "cut off" in second[-1]["content"]


async def test_a_fault_that_persists_is_flagged_and_a_loop_is_cut_short(app, models):
    endless = Answer("And so it follows that " * 100, end="hang")
    models.script(endless, endless)

    turn = await turn_of(app, PROOF)

    assert (turn.trace.verdict, turn.trace.faults[0].kind) == (Verdict.FLAGGED, FaultKind.LOOP)
    assert len(turn.answer) < 300


async def test_a_failed_correction_leaves_the_first_answer_flagged(app, models):
    models.script(Answer("Suppose that", end="length"), Answer("Sup", end="drop"))
    turn = await turn_of(app, PROOF)
    assert (turn.answer, turn.trace.verdict) == ("Suppose that", Verdict.FLAGGED)
