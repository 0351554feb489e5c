"""Fits a turn into its budget.

Rereading a prompt takes seconds, and a model skips only the start that it has already read. So
the prompt grows at its end, and when it reaches the ceiling it is folded to half in one step.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property, partial

from router_core.prompt.budget import Budget
from router_core.prompt.documents import documents_block, excerpts
from router_core.prompt.escaping import escape_message
from router_core.prompt.folding import RecentTurns, fold
from router_core.prompt.logs import condense
from router_core.prompt.material import fit_material
from router_core.prompt.profile import fit_profile, profile_block
from router_core.prompt.sections import (
    PERSONA,
    clock,
    history_block,
    memory_block,
    own_instructions,
    question_message,
    summary_block,
    within,
)
from router_core.prompt.tokens import IMAGE_TOKENS, TokenScale, shorten
from router_core.types import (
    ChatMessage,
    ClientOptions,
    DocumentPassage,
    Excerpt,
    Exchange,
    Fact,
    Material,
    Omission,
    Recalled,
    Summary,
    TurnRequest,
    Window,
    WindowChange,
)

_MAX_ANSWER_TOKENS = 4096
_MIN_ANSWER_TOKENS = 512  # with images, whose tokens are only a guess
_MIN_CALL_TOKENS = 100


@dataclass(frozen=True)
class SystemPrompt:
    """It stays the same from one fold to the next."""

    persona: str
    anchors: tuple[Fact, ...]
    profile: tuple[Fact, ...]
    summaries: tuple[Summary, ...]
    zone: tzinfo

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.anchors + self.profile

    @cached_property
    def message(self) -> ChatMessage:
        facts = memory_block(self.anchors, self.zone) + profile_block(self.profile, self.zone)
        blocks = facts + summary_block(self.summaries)
        return ChatMessage("system", f"{self.persona}\n\n{blocks}".strip())


@dataclass(frozen=True)
class Prompt:
    messages: tuple[ChatMessage, ...]
    tokens: int
    scale: TokenScale
    answer_tokens: int
    """The longest answer that the context has room for."""
    system: SystemPrompt
    recent: RecentTurns
    change: WindowChange
    question_shortened: bool
    system_shortened: bool
    omission: Omission | None
    excerpts: tuple[Excerpt, ...]
    parts_seen: tuple[int, int] | None
    """Of a client's material that did not fit."""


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
    system = _fit_system(
        window, f"{instructions}\n{own_instructions(ask.preferences)}".strip(), budget, zone
    )
    if from_client := shorten(ask.client_options.system, budget.system_tokens, scale):
        system = replace(system, persona=f"{system.persona}\n\n{from_client}")
        budget = replace(budget, prompt_tokens=budget.prompt_tokens + scale.count(from_client))
    fixed = scale.count_messages([system.message, question_message(time, Recalled(), "", zone)])
    offered = _fit_recalled(recalled, system, budget.ceiling - fixed, budget, zone)
    blocks = question_message("", offered, "", zone).content
    closing = format_request(ask.client_options, budget)
    fixed += scale.count(blocks + closing) + reserve

    free = budget.context_tokens - budget.answer_reserve - fixed
    free -= min(IMAGE_TOKENS * len(ask.images), free * 9 // 10)
    free -= min(schema_tokens + budget.result_tokens, free * 3 // 4) if schema_tokens else 0
    # The start of the next prompt, which has no question yet, has nothing that came with one.
    material, begun = (ask.material, ask.begun) if ask.text else (Material(), "")
    if begun := "" if then else shorten(escape_message(begun), free // 2, scale):
        free -= scale.count_messages([ChatMessage("assistant", begun)])
    # However long the question, there is room to say that its documents did not fit.
    _, unseen = _fit_documents(Recalled(in_focus=recalled.in_focus), (), ask.text, 0, scale)
    question, omission = condense(ask.text, free - (scale.count(unseen) if unseen else 0), scale)
    free -= scale.count(question)
    attached = fit_material(material, question, free * 3 // 4, scale)
    free -= scale.count(attached.text) if attached.text else 0
    documents, cited = _fit_documents(recalled, (), question, free * 3 // 4, scale)
    free -= scale.count(cited) if cited else 0
    room = min(budget.ceiling - fixed, free)
    recent = fold(window.exchanges, room, free - room, budget, zone)

    # The hot set: what this conversation has recalled and still has in its window.
    hot = {fact.id for each in recent.exchanges for fact in each.quoted.facts if not recent.is_cut}
    warm = tuple(fact for fact in offered.facts if fact.id not in hot)
    quoted = replace(offered, facts=warm, documents=documents, in_focus=recalled.in_focus)
    asked = question_message(time, quoted, question + closing, zone, attached.text)
    messages = (system.message, *recent.messages, replace(asked, images=ask.images))
    if begun:
        messages += (ChatMessage("assistant", begun),)
    in_focus = recalled.in_focus
    for message in then:
        share = (budget.context_tokens - schema_tokens - scale.count_messages(messages)) // 3
        if message.role == "tool":  # an answer about a result is short
            share *= 2
        if message.documents:
            its_own = tuple(dict.fromkeys(each.document for each in message.documents))
            found = Recalled(documents=message.documents, in_focus=its_own)
            fitting, content = _fit_documents(found, documents, question, share, scale)
            documents, in_focus = (*dict.fromkeys(documents + fitting),), in_focus + its_own
        else:
            content = shorten(message.content, share, scale)
        messages += (replace(message, content=content),)
    tokens = scale.count_messages(messages) + schema_tokens
    shown = {fact.id for fact in (*offered.facts, *system.facts)}
    return Prompt(
        messages,
        tokens,
        scale,
        max(
            min(_MAX_ANSWER_TOKENS, budget.context_tokens - tokens),
            _MIN_ANSWER_TOKENS if ask.images else 0,
            _MIN_CALL_TOKENS if schema_tokens else 0,
        ),
        system,
        recent,
        WindowChange(
            facts=tuple(fact for fact in recalled.facts if fact.id in shown),
            quoted=replace(quoted, documents=documents),
            dropped=tuple(window.exchanges[: len(window.exchanges) - len(recent.exchanges)]),
        ),
        question_shortened=question != ask.text,
        system_shortened=from_client != ask.client_options.system,
        omission=omission,
        excerpts=tuple(excerpts(documents, in_focus)),
        parts_seen=attached.parts_seen,
    )


def format_request(options: ClientOptions, budget: Budget) -> str:
    """A server only constrains a model to a schema, and some do not. Neither shows it."""
    if options.schema is None:
        return ""
    schema = json.dumps(options.schema, ensure_ascii=False)
    shown = shorten(schema, budget.ceiling // 4, budget.scale)
    return f"\n\nReply with JSON only, by this JSON Schema: {shown}"


def due_to_fold(
    ask: TurnRequest,
    window: Window,
    budget: Budget,
    zone: tzinfo,
    instructions: str,
    with_history: bool,
) -> Sequence[Exchange]:
    """The turns that the next message would push out, with the usual amount recalled for it."""
    reserve = budget.ceiling // 20 + (budget.passage_tokens // 2 if with_history else 0)
    prompt = fit_prompt(
        replace(ask, text=""), window, Recalled(), budget, zone, instructions, reserve=reserve
    )
    return prompt.change.dropped


def standing_facts(
    window: Window, budget: Budget, zone: tzinfo
) -> tuple[tuple[Fact, ...], tuple[Fact, ...]]:
    """The pinned facts and the profile, as far as each fits."""
    block = partial(memory_block, zone=zone)
    anchors = within(window.anchors, block, budget.anchor_tokens, budget.scale)
    pinned = {fact.id for fact in anchors}
    others = [fact for fact in window.profile if fact.id not in pinned]
    return anchors, fit_profile(others, budget, zone)


def _fit_system(window: Window, instructions: str, budget: Budget, zone: tzinfo) -> SystemPrompt:
    scale = budget.scale
    persona = shorten(f"{PERSONA}\n\n{instructions}".strip(), budget.persona_tokens, scale)
    anchors, profile = standing_facts(window, budget, zone)
    # The meta-coordinate, then the coordinates from the latest back.
    wanted = sorted(window.summaries, key=lambda each: each.is_meta)[::-1]
    shown = within(wanted, summary_block, budget.summaries_tokens, scale)
    summaries = tuple(each for each in window.summaries if each in shown)
    return SystemPrompt(persona, anchors, profile, summaries, zone)


def _fit_documents(
    found: Recalled,
    earlier: Sequence[DocumentPassage],
    question: str,
    tokens: int,
    scale: TokenScale,
) -> tuple[tuple[DocumentPassage, ...], str]:
    """The passages that fit, and their block, whose counts include the `earlier` ones."""

    def block(passages: Sequence[DocumentPassage]) -> str:
        seen = [*(each for each in earlier if each.document in found.in_focus), *passages]
        return documents_block(passages, question, excerpts(seen, found.in_focus))

    # A whole document needs no notice, so it may fit where all but its last passage would not.
    if scale.count(whole := block(found.documents)) <= tokens:
        return found.documents, whole
    fitting = within(found.documents, block, tokens, scale)
    return fitting, block(fitting)


def _fit_recalled(
    recalled: Recalled, system: SystemPrompt, room: int, budget: Budget, zone: tzinfo
) -> Recalled:
    """The facts and the history that fit in half of the room, which recent turns share."""
    anchored, scale = {fact.id for fact in system.anchors}, budget.scale
    warm = (fact for fact in recalled.facts if fact.id not in anchored)
    facts = within(warm, partial(memory_block, zone=zone), room // 2, scale)
    versions = within(recalled.versions, partial(memory_block, facts, zone), room // 2, scale)
    left = room // 2 - scale.count(memory_block(facts, zone, versions))
    block = partial(history_block, zone=zone)
    passages = within(recalled.passages, block, min(budget.passage_tokens, left), scale)
    return Recalled(facts, passages, versions=versions)
