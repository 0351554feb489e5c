"""The buttons under an answer."""

from dataclasses import replace

from bot.commands import conversation
from bot.commands.call import Button, Call, Reply, Rows, number_in
from bot.locales import Texts
from router_core.types import FAST, INFRA, SMART, Ending, Turn, TurnRequest
from router_core.usecases import Rejected

_CAN_GO_ON = (Ending.OUT_OF_TOKENS, Ending.STOPPED, Ending.BROKEN)


def answer_buttons(turn: Turn, call: Call) -> Rows:
    trace, actions = turn.trace, ["again"]
    if (
        trace.role in (FAST, INFRA)
        and trace.model != call.use_cases.conversations.roles[SMART].model
    ):
        actions.append("smarter")
    if trace.ending in _CAN_GO_ON:
        actions.append("continue")
    others = (call.button(f"answer.{name}", f"/answer {turn.id} {name}") for name in actions)
    return ((Button(trace.role, f"/answer {turn.id} why"), *others),)


async def answer(call: Call) -> Reply | TurnRequest:
    """`/answer TURN why|again|smarter|continue`. No reply takes the answer's place."""
    number, _, action = call.argument.partition(" ")
    conversations = call.use_cases.conversations
    turn = await conversations.last_turn(call)
    if not turn or turn.id != number_in(number):
        raise Rejected("answer.stale")
    if action == "why":
        return replace(await conversation.why(call), manner="apart")
    if action == "continue":
        request = Texts.for_text(turn.answer + turn.question)("answer.go_on")
        return conversations.continuation(call, turn, request)
    try:
        return await conversations.retry(call, SMART if action == "smarter" else None, turn.id)
    except Rejected as rejected:
        return replace(call.explain(rejected), manner="toast")
