"""Writes down how an answer came about. Pure."""

from router_core.engine.answering import Answering
from router_core.engine.drafting import Draft
from router_core.memory.phrases import promises_memory
from router_core.prompt.documents import in_reading_order
from router_core.tools.loop import ToolLoop
from router_core.tools.tool import Tool
from router_core.types import CallOutcome, Route, Trace, TurnRequest
from router_core.verify.risks import destructive_commands


def trace_of(
    ask: TurnRequest,
    route: Route,
    draft: Draft,
    answering: Answering,
    tools: ToolLoop,
    seconds: tuple[float | None, float],
) -> Trace:
    """`seconds` are those to the first text, and in all."""
    prompt, done, (first_text, in_all) = draft.prompt, draft.done, seconds
    documents = in_reading_order(prompt.change.quoted.documents)
    # A stand-in lends its model; the conversation stays with its role.
    stood_in = draft.detour is not None and draft.detour.failure is None
    acted = any(use.changes_things and use.outcome is CallOutcome.DONE for use in tools.uses)
    return Trace(
        route=route,
        role=route.role if stood_in else draft.role.name,
        model=draft.role.model,
        history_messages=len(prompt.kept.messages),
        prompt_tokens=(done and done.prompt_tokens) or prompt.tokens,
        answer_tokens=(done and done.answer_tokens) or prompt.scale.count(draft.text),
        latency_ms=round(1000 * in_all),
        first_text_ms=None if first_text is None else round(1000 * first_text),
        detour=draft.detour,
        thinking_tokens=draft.earlier_thoughts + len(draft.thoughts),
        ending=draft.ending,
        escalation=answering.escalation,
        verdict=answering.verdict,
        faults=answering.faults,
        destructive=destructive_commands(draft.text),
        question_shortened=prompt.question_shortened,
        system_shortened=prompt.system_shortened,
        passages=len(prompt.change.quoted.passages),
        false_promise=not acted and promises_memory(draft.text, ask.text),
        omission=prompt.omission,
        images=len(ask.images),
        citations=tuple(passage.citation for passage in documents),
        excerpts=prompt.excerpts,
        tools_offered=() if tools.was_refused else tuple(tools.offered),
        tools=tuple(tools.uses),
        lacked_tools=tools.was_refused and any(map(_cannot_be_guessed, tools.offered.values())),
    )


def _cannot_be_guessed(tool: Tool) -> bool:
    return tool.reaches_outside or not tool.read_only or tool.name == "list_reminders"
