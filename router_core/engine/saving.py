"""Stores a turn, with the trace of how its answer came about."""

from collections.abc import Sequence
from dataclasses import replace

from router_core.engine.answering import Answer
from router_core.engine.background import BackgroundWork
from router_core.engine.checking import discrepancies_in
from router_core.engine.drafting import Draft
from router_core.engine.running import RunningTurn
from router_core.errors import ModelError
from router_core.events import Failed, Finished
from router_core.memory.extraction.gate import candidates
from router_core.prompt.documents import in_reading_order
from router_core.settings import Settings
from router_core.store import Store
from router_core.store.versions import as_new
from router_core.threads import off_loop_if_long
from router_core.tools.discrepancies import Discrepancy
from router_core.tools.tool import Tool
from router_core.types import (
    Change,
    FactUpdate,
    Recalled,
    Route,
    Session,
    Trace,
    TurnRequest,
    WebUse,
    WindowChange,
)
from router_core.verify.risks import destructive_commands


async def save_turn(
    store: Store,
    background_work: BackgroundWork,
    session: Session,
    answer: Answer,
    running: RunningTurn,
    web: WebUse | None,
) -> Finished | Failed:
    prompts, draft = answer.prompts, answer.best
    ask = prompts.ask
    if running.is_discarded:
        return Failed(None)
    if draft is None:
        await keep_question(store, prompts.settings, session, ask, answer.error)
        return Failed(answer.error, tuple(prompts.tools.uses))
    trace = await off_loop_if_long(len(draft.text), _trace, answer, draft, running)
    updates = [
        await _propose_update(store, each)
        for each in await discrepancies_in(draft, prompts)
        if await store.facts.get(each.fact.id, scopes=ask.chat.readable)
    ]
    if running.is_discarded:  # an erasure may have come during the waits above
        return Failed(None)
    turn = await store.turns.add(
        session,
        ask,
        draft.text,
        replace(trace, updates=tuple(updates), web=web),
        draft.prompt.change,
        shown=prompts.window,
        examine=_may_state_a_fact(ask, prompts.settings),
    )
    background_work.note_turn(ask, draft.role)
    return Finished(turn)


async def keep_question(
    store: Store, settings: Settings, session: Session, ask: TurnRequest, error: ModelError | None
) -> None:
    """After an error it stays in the conversation. One that the person stopped does not."""
    examine = error is not None and _may_state_a_fact(ask, settings)
    await store.archive.keep_question(session, ask, is_owed=error is not None, examine=examine)


def _may_state_a_fact(ask: TurnRequest, settings: Settings) -> bool:
    extracts = (ask.preferences.auto_memory or settings.auto_memory) != "off"
    # All who write as the group have its name, so "I" would not say who.
    is_anonymous = ask.chat.is_group and ask.chat.person == ask.chat.scope
    return extracts and not (ask.forwarded or is_anonymous) and bool(candidates(ask.text))


async def save_unanswered(
    store: Store, session: Session, ask: TurnRequest, route: Route, tools: Sequence[Tool]
) -> Finished:
    """With a blank answer, so that the next message can refer to this one."""
    offered = tuple(tool.name for tool in tools)
    trace = Trace(route, route.role, "", 0, 0, 0, 0, tools_offered=offered)
    return Finished(
        await store.turns.add(session, ask, "", trace, WindowChange((), Recalled(), ()))
    )


async def _propose_update(store: Store, found: Discrepancy) -> FactUpdate:
    """A tool has contradicted a fact. Only a person's button changes it."""
    fact = found.fact
    for waiting in await store.proposals.waiting(scopes=[fact.scope]):
        if (waiting.target_id, waiting.new.text) == (fact.id, found.text):
            return FactUpdate(fact.id, waiting.id)
    new = replace(as_new(fact), text=found.text, created_at=None, reworded_at=None)
    return FactUpdate(fact.id, (await store.proposals.add(new, Change.REPLACE, fact.id)).id)


def _trace(answer: Answer, draft: Draft, running: RunningTurn) -> Trace:
    ask, tools, route = answer.prompts.ask, answer.prompts.tools, answer.route
    prompt, done, recalled = draft.prompt, draft.done, answer.prompts.recalled
    documents = in_reading_order(prompt.change.quoted.documents)
    past = [
        each.message for each in recalled.passages if ask.subject and not each.message.unanswered
    ]
    zone = ask.preferences.zone or answer.prompts.settings.timezone
    # A substitute only lends its model: the conversation keeps its role.
    was_substituted = draft.detour is not None and draft.detour.failure is None
    return Trace(
        route=route,
        role=route.role if was_substituted else draft.role.name,
        model=draft.role.model,
        history_messages=len(prompt.recent.messages),
        prompt_tokens=(done and done.prompt_tokens) or prompt.tokens,
        answer_tokens=(done and done.answer_tokens) or prompt.scale.count(draft.text),
        latency_ms=running.elapsed_ms,
        first_text_ms=running.first_text_ms,
        detour=draft.detour,
        thinking_tokens=draft.earlier_thoughts + len(draft.thoughts),
        ending=draft.ending,
        escalation=answer.escalation,
        verdict=answer.verdict,
        faults=answer.faults,
        destructive=destructive_commands(draft.text),
        question_shortened=prompt.question_shortened,
        system_shortened=prompt.system_shortened,
        passages=len(prompt.change.quoted.passages),
        false_promise=bool(answer.claims),
        claim_replaced=answer.had_claims,
        reader_ms=running.reader_ms,
        subject=ask.subject,
        precedent_ids=tuple(sorted(each.id for each in past)),
        precedent_day=f"{past[0].at.astimezone(zone):%Y-%m-%d}" if past else "",
        is_task=ask.is_unattended and not ask.subject,
        omission=prompt.omission,
        earlier_shortened=prompt.recent.question_shortened,
        earlier_omission=prompt.recent.omission,
        images=len(ask.images),
        citations=tuple(passage.citation for passage in documents),
        excerpts=prompt.excerpts,
        parts_seen=prompt.parts_seen,
        computation=recalled.result.computation if recalled.result else None,
        is_uncomputed=recalled.is_uncomputed,
        tools_offered=() if tools.was_refused else tuple(tools.offered),
        tools=tuple(tools.uses),
        lacked_tools=tools.was_refused and any(map(_cannot_be_guessed, tools.offered.values())),
    )


def _cannot_be_guessed(tool: Tool) -> bool:
    return tool.reaches_outside or not tool.read_only or tool.name == "list_reminders"
