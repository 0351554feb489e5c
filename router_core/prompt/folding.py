"""Which recent turns stay in a prompt. They all do, until they no longer fit; then half go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

from router_core.prompt.blocks import clock, question_message
from router_core.prompt.budget import Budget
from router_core.prompt.escaping import escape_message
from router_core.prompt.logs import condense
from router_core.prompt.tokens import MESSAGE_OVERHEAD, shorten
from router_core.types import ChatMessage, Exchange, Recalled

_TURNS_KEPT = 3


@dataclass(frozen=True)
class Kept:
    exchanges: Sequence[Exchange]
    messages: list[ChatMessage]
    paste_tokens: int = 0
    """Of a recent paste, which do not count against the ceiling."""
    is_cut: bool = False
    """The one turn that is kept has lost its middle, and what was quoted with it."""


def fold(turns: Sequence[Exchange], room: int, spare: int, budget: Budget, zone: tzinfo) -> Kept:
    """`room` is what the ceiling leaves for turns, and `spare` what the context has beyond that."""
    paste_at, paste_tokens = _recent_paste(turns, spare, budget)

    def written(turns: Sequence[Exchange]) -> tuple[list[list[ChatMessage]], list[int]]:
        pairs = [_pair(turn, turn.question, turn.answer, turn.quoted, zone) for turn in turns]
        costs = (budget.scale.count_messages(pair) for pair in pairs)
        return pairs, [cost - paste_tokens * (at == paste_at) for at, cost in enumerate(costs)]

    (pairs, costs), keep = written(turns), len(turns)
    if sum(costs) > room:
        # The cache is lost anyway, so the turns that stay shed their excerpts of history.
        turns = [replace(turn, quoted=Recalled(turn.quoted.facts)) for turn in turns]
        (pairs, costs), keep = written(turns), 0
        while keep < len(turns) - 1 and sum(costs[-keep - 1 :]) <= _limit(keep, room, budget):
            keep += 1
    start = len(turns) - keep
    if turns and not keep:
        paste_tokens *= paste_at == len(turns) - 1
        last = _shortened_pair(turns[-1], room, paste_tokens, budget, zone)
        return Kept(turns[-1:], last, paste_tokens, is_cut=True) if last else Kept([], [])
    messages = [message for pair in pairs[start:] for message in pair]
    return Kept(turns[start:], messages, paste_tokens * (paste_at >= start))


def _limit(kept: int, room: int, budget: Budget) -> int:
    if kept < _TURNS_KEPT:
        return room * 3 // 4 if kept else room
    return room - budget.ceiling // 2


def _recent_paste(turns: Sequence[Exchange], spare: int, budget: Budget) -> tuple[int, int]:
    for at in reversed(range(len(turns))[-_TURNS_KEPT:]):
        if (tokens := budget.scale.count(turns[at].question)) > budget.paste_tokens:
            return at, min(tokens, spare)
    return 0, 0


def _shortened_pair(
    last: Exchange, room: int, paste_tokens: int, budget: Budget, zone: tzinfo
) -> list[ChatMessage]:
    """A follow-up needs the last turn, even one too long for the window."""
    scale = budget.scale
    for_text = room - scale.count_messages(_pair(last, "", "", Recalled(), zone))
    if for_text < 10 * MESSAGE_OVERHEAD:
        return []
    for_question = max(for_text // 2, for_text - scale.count(last.answer))
    question, _ = condense(last.question, for_question + paste_tokens, scale)
    answer = shorten(last.answer, for_text - max(0, scale.count(question) - paste_tokens), scale)
    return _pair(last, question, answer, Recalled(), zone)


def _pair(
    turn: Exchange, question: str, answer: str, quoted: Recalled, zone: tzinfo
) -> list[ChatMessage]:
    asked = question_message(
        clock(turn.question, turn.at, zone, turn.speaker), quoted, question, zone
    )
    return [asked, ChatMessage("assistant", escape_message(answer))]
