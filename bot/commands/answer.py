"""The buttons under an answer."""

from dataclasses import replace

from bot.commands import conversation
from bot.commands.call import Button, Call, Reply, number_in
from bot.locales import Texts
from router_core.types import FAST, INFRA, SMART, Ending, Turn, TurnRequest

_CAN_GO_ON = (Ending.OUT_OF_TOKENS, Ending.STOPPED, Ending.BROKEN)


def answer_buttons(turn: Turn, call: Call) -> tuple[tuple[Button, ...], ...]:
    trace, smart = turn.trace, call.app.pool.roles[SMART]
    actions = ["again"]
    actions += ["smarter"] * (trace.role in (FAST, INFRA) and trace.model != smart.model)
    actions += ["continue"] * (trace.ending in _CAN_GO_ON)
    others = (call.button(f"answer.{name}", f"/answer {turn.id} {name}") for name in actions)
    return ((Button(trace.role, f"/answer {turn.id} why"), *others),)


async def answer(call: Call) -> Reply | TurnRequest:
    """`/answer TURN why|again|smarter|continue`. No reply takes the answer's place."""
    number, _, action = call.argument.partition(" ")
    turn = await call.app.store.turns.last(call.chat)
    if not turn or turn.id != number_in(number):
        return Reply(call.say("answer.stale"), manner="toast")
    if action == "why":
        return replace(await conversation.why(call), manner="apart")
    if refusal := conversation.unless_the_asker(call, turn.person):
        return refusal
    if action == "continue":
        request = Texts.for_text(turn.answer + turn.question)("answer.go_on")
        return TurnRequest(call.chat, request, role=turn.trace.role, continues=True)
    outcome = await conversation.again(call, SMART if action == "smarter" else None, turn.id)
    return replace(outcome, manner="toast") if isinstance(outcome, Reply) else outcome
