"""Fits a turn into its budget.

Rereading a prompt takes seconds, and a model skips only the start that it has already read. So
the prompt grows at its end, and when it reaches the ceiling it is folded to half in one step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import partial

from router_core.prompt.budget import Budget
from router_core.prompt.documents import documents_block, excerpts
from router_core.prompt.folding import RecentTurns, fold
from router_core.prompt.head import SystemPrompt, fit_head
from router_core.prompt.logs import condense
from router_core.prompt.sections import (
    clock,
    history_block,
    memory_block,
    own_instructions,
    question_message,
    within,
)
from router_core.prompt.tokens import IMAGE_TOKENS, TokenScale, shorten
from router_core.types import (
    ChatMessage,
    DocumentPassage,
    Excerpt,
    Exchange,
    Omission,
    Recalled,
    TurnRequest,
    Window,
    WindowChange,
)

_MAX_ANSWER_TOKENS = 4096
_MIN_ANSWER_TOKENS = 512  # with images, whose tokens are only a guess
_MIN_CALL_TOKENS = 100


@dataclass(frozen=True)
class Prompt:
    messages: tuple[ChatMessage, ...]
    tokens: int
    scale: TokenScale
    answer_tokens: int
    """As many as may be written without the context overflowing."""
    system: SystemPrompt
    recent: RecentTurns
    change: WindowChange
    question_shortened: bool
    system_shortened: bool
    omission: Omission | None
    excerpts: tuple[Excerpt, ...]


def fit_prompt(
    ask: TurnRequest,
    window: Window,
    recalled: Recalled,
    budget: Budget,
    zone: tzinfo,
    instructions: str = "",
    then: Sequence[ChatMessage] = (),
    reserve: int = 0,
    schema_tokens: int = 0,
) -> Prompt:
    """`then` follows the question, and is shortened to leave room for an answer."""
    scale, zone = budget.scale, ask.preferences.zone or zone
    time = clock(ask.text, ask.at, zone, ask.speaker)
    head = fit_head(window, f"{instructions}\n{own_instructions(ask.preferences)}".strip(), budget)
    if system := shorten(ask.client_options.system, budget.system_tokens, scale):
        head = replace(head, persona=f"{head.persona}\n\n{system}")
        budget = replace(budget, prompt_tokens=budget.prompt_tokens + scale.count(system))
    fixed = scale.count_messages([head.message, question_message(time, Recalled(), "", zone)])
    offered = _within_budget(recalled, head, budget.ceiling - fixed, budget, zone)
    blocks = question_message("", offered, "", zone).content
    fixed += scale.count(blocks) + reserve

    free = budget.context_tokens - budget.answer_reserve - fixed
    free -= min(IMAGE_TOKENS * len(ask.images), free * 9 // 10)
    free -= min(schema_tokens + budget.result_tokens, free * 3 // 4) if schema_tokens else 0
    # However long the question, there is room to say that its documents did not fit.
    _, unseen = _fit_documents(Recalled(in_focus=recalled.in_focus), (), ask.text, 0, scale)
    question, omission = condense(ask.text, free - (scale.count(unseen) if unseen else 0), scale)
    free -= scale.count(question)
    documents, cited = _fit_documents(recalled, (), question, free * 3 // 4, scale)
    free -= scale.count(cited) if cited else 0
    room = min(budget.ceiling - fixed, free)
    kept = fold(window.exchanges, room, free - room, budget, zone)

    # The hot set: what this conversation has recalled and still has in its window.
    hot = {fact.id for each in kept.exchanges for fact in each.quoted.facts if not kept.is_cut}
    warm = tuple(fact for fact in offered.facts if fact.id not in hot)
    quoted = Recalled(warm, offered.passages, documents, recalled.in_focus)
    asked = replace(question_message(time, quoted, question, zone), images=ask.images)
    messages = (head.message, *kept.messages, asked)
    in_focus = recalled.in_focus
    for message in then:
        share = (budget.context_tokens - schema_tokens - scale.count_messages(messages)) // 3
        share += share * (message.role == "tool")  # an answer about a result is short
        if message.documents:
            its_own = tuple(dict.fromkeys(each.extent for each in message.documents))
            found = Recalled(documents=message.documents, in_focus=its_own)
            fitting, content = _fit_documents(found, documents, question, share, scale)
            documents, in_focus = (*dict.fromkeys(documents + fitting),), in_focus + its_own
        else:
            content = shorten(message.content, share, scale)
        messages += (replace(message, content=content),)
    tokens = scale.count_messages(messages) + schema_tokens
    shown = {fact.id for fact in (*offered.facts, *head.anchors)}
    return Prompt(
        messages,
        tokens,
        scale,
        max(
            min(_MAX_ANSWER_TOKENS, budget.context_tokens - tokens),
            _MIN_ANSWER_TOKENS * bool(ask.images),
            _MIN_CALL_TOKENS * bool(schema_tokens),
        ),
        head,
        kept,
        WindowChange(
            facts=tuple(fact for fact in recalled.facts if fact.id in shown),
            quoted=replace(quoted, documents=documents),
            dropped=tuple(window.exchanges[: len(window.exchanges) - len(kept.exchanges)]),
        ),
        question_shortened=question != ask.text,
        system_shortened=system != ask.client_options.system,
        omission=omission,
        excerpts=tuple(excerpts(documents, in_focus)),
    )


def due_to_fold(
    ask: TurnRequest,
    window: Window,
    budget: Budget,
    zone: tzinfo,
    instructions: str,
    with_history: bool,
) -> Sequence[Exchange]:
    """The turns that the next message would push out, with the usual amount recalled for it."""
    reserve = budget.ceiling // 20 + with_history * budget.passage_tokens // 2
    prompt = fit_prompt(
        replace(ask, text=""), window, Recalled(), budget, zone, instructions, reserve=reserve
    )
    return prompt.change.dropped


def _fit_documents(
    found: Recalled,
    earlier: Sequence[DocumentPassage],
    question: str,
    tokens: int,
    scale: TokenScale,
) -> tuple[tuple[DocumentPassage, ...], str]:
    """The passages that fit, and their block, whose counts include the `earlier` ones."""

    def block(passages: Sequence[DocumentPassage]) -> str:
        seen = [*(each for each in earlier if each.extent in found.in_focus), *passages]
        return documents_block(passages, question, excerpts(seen, found.in_focus))

    # A whole document needs no notice, so it may fit where all but its last passage would not.
    if scale.count(whole := block(found.documents)) <= tokens:
        return found.documents, whole
    fitting = within(found.documents, block, tokens, scale)
    return fitting, block(fitting)


def _within_budget(
    recalled: Recalled, head: SystemPrompt, room: int, budget: Budget, zone: tzinfo
) -> Recalled:
    """At least half of the room is left for recent turns."""
    anchored, scale = {fact.id for fact in head.anchors}, budget.scale
    warm = (fact for fact in recalled.facts if fact.id not in anchored)
    facts = within(warm, memory_block, room // 2, scale)
    for_passages = min(budget.passage_tokens, room // 2 - scale.count(memory_block(facts)))
    block = partial(history_block, zone=zone)
    return Recalled(facts, within(recalled.passages, block, for_passages, scale))
