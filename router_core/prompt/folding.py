"""Which recent turns stay in a prompt. They all do, until they no longer fit; then half go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

from router_core.prompt.budget import Budget
from router_core.prompt.escaping import escape_message
from router_core.prompt.logs import condense
from router_core.prompt.sections import clock, question_message
from router_core.prompt.tokens import MESSAGE_OVERHEAD, shorten
from router_core.types import ChatMessage, Exchange, Omission, Recalled

_TURNS_KEPT = 3


@dataclass(frozen=True)
class RecentTurns:
    exchanges: Sequence[Exchange]
    messages: list[ChatMessage]
    paste_tokens: int = 0
    """A recent paste's tokens that do not count against the ceiling."""
    is_cut: bool = False
    """The one turn that is kept has lost its middle, and what was quoted with it."""
    question_shortened: bool = False
    omission: Omission | None = None


def fold(
    turns: Sequence[Exchange], room: int, spare: int, budget: Budget, zone: tzinfo
) -> RecentTurns:
    """`room` is what the ceiling leaves for turns, and `spare` what the context has beyond that."""
    scale, shown, omission = budget.scale, list(turns), None
    paste_at, paste_tokens = _recent_paste(turns, spare, budget)
    messages = _messages(shown, zone)  # two for each turn

    def tokens_from(start: int) -> int:
        tokens = scale.count_messages(messages[2 * start :])
        return tokens - paste_tokens if paste_at >= start else tokens

    if paste_tokens and tokens_from(0) > room:
        # A paste that no longer fits beside the turns after it is shortened, and not dropped.
        paste = turns[paste_at].question
        excess = min(tokens_from(paste_at) - room * 2 // 3, scale.count(paste) - paste_tokens)
        question, omission = condense(paste, scale.count(paste) - excess, scale)
        shown[paste_at] = replace(turns[paste_at], question=question)
        messages = _messages(shown, zone)
        paste_tokens = min(paste_tokens, scale.count(question))
    start = 0
    if tokens_from(0) > room:
        # The cache is lost anyway, so the turns that stay shed their excerpts of history.
        shown = [replace(turn, quoted=Recalled(turn.quoted.facts)) for turn in shown]
        messages = _messages(shown, zone)
        start = len(turns)
        while start > 1 and tokens_from(start - 1) <= _limit(len(turns) - start, room, budget):
            start -= 1
    if turns and start == len(turns):
        return _last_shortened(
            turns[-1], room, paste_tokens if paste_at == start - 1 else 0, budget, zone
        )
    kept = [replace(each, question=turn.question) for each, turn in zip(shown, turns, strict=True)]
    if paste_at < start:
        return RecentTurns(kept[start:], messages[2 * start :])
    is_shortened = shown != kept
    return RecentTurns(
        kept[start:], messages[2 * start :], paste_tokens, False, is_shortened, omission
    )


def _limit(kept: int, room: int, budget: Budget) -> int:
    """The tokens that the turns may take if one more joins the `kept` latest."""
    if kept < _TURNS_KEPT:
        return room * 3 // 4 if kept else room
    return room - budget.ceiling // 2


def _recent_paste(turns: Sequence[Exchange], spare: int, budget: Budget) -> tuple[int, int]:
    """The index of the latest paste among the last turns, and its tokens beyond the ceiling."""
    for at in reversed(range(len(turns))[-_TURNS_KEPT:]):
        if (tokens := budget.scale.count(turns[at].question)) > budget.paste_tokens:
            return at, min(tokens, spare)
    return 0, 0


def _last_shortened(
    last: Exchange, room: int, paste_tokens: int, budget: Budget, zone: tzinfo
) -> RecentTurns:
    """The last turn alone, cut to fit, since a follow-up needs it."""
    scale = budget.scale
    time = clock(last.question, last.at, zone, last.speaker)
    for_text = room - scale.count(time) - 3 * MESSAGE_OVERHEAD
    if for_text < 10 * MESSAGE_OVERHEAD:
        return RecentTurns([], [])
    for_question = max(for_text // 2, for_text - scale.count(last.answer))
    question, omission = condense(last.question, for_question + paste_tokens, scale)
    answer = shorten(last.answer, for_text - max(0, scale.count(question) - paste_tokens), scale)
    shown = replace(last, question=question, answer=answer, quoted=Recalled())
    kept = replace(last, quoted=Recalled(last.quoted.facts))
    return RecentTurns(
        [kept], _messages([shown], zone), paste_tokens, True, question != last.question, omission
    )


def _messages(turns: Sequence[Exchange], zone: tzinfo) -> list[ChatMessage]:
    messages = []
    for turn in turns:
        time = clock(turn.question, turn.at, zone, turn.speaker)
        messages.append(question_message(time, turn.quoted, turn.question, zone))
        messages.append(ChatMessage("assistant", escape_message(turn.answer)))
    return messages
