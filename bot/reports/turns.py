"""A turn in words: the notes under an answer, `/why`, and the turn object."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import assert_never

from bot.locales import Texts
from bot.reports.alerts import precedent_notes
from bot.reports.deeds import action_objects
from bot.reports.tables import computed
from bot.reports.tools import call_problems, call_text, calls_made, use_line, use_object
from bot.reports.web import source_objects, web_notes
from router_core.actions.deeds import Deed
from router_core.events import Calling, Correcting, Escalated, Failed, Waiting
from router_core.text.file_names import is_picture
from router_core.types import (
    Ending,
    Excerpt,
    Fault,
    FaultKind,
    Omission,
    Route,
    Trace,
    Turn,
    Verdict,
)

_PLACES_CITED = 4
_RANGES_SHOWN = 6
_NAMES_SHOWN = 5


def announce(event: Waiting | Escalated | Correcting | Calling | Failed, say: Texts) -> str:
    match event:
        case Waiting(reason, subject, position):
            return say(f"wait.{reason}", subject=subject, place=position)
        case Escalated(role, signal):
            return say("note.escalating", role=role, signal=say(f"signal.{signal}"))
        case Correcting(faults):
            return say("note.correcting", faults=_faults(faults, say))
        case Calling(name, arguments):
            return say("tools.calling", call=call_text(name, arguments))
        case Failed(error, uses):
            problem = say("chat.stopped")
            if error is not None:
                problem = say(f"error.{error.kind}", model=error.model, detail=error.detail)
            return "\n".join([problem, *calls_made(uses, say), *call_problems(uses, say)])
        case _:
            assert_never(event)


def notes(turn: Turn, say: Texts) -> list[str]:
    """What a person must know before they rely on the answer."""
    trace = turn.trace
    found = _remarks(trace, say) + precedent_notes(turn, say)
    return found + calls_made(trace.tools, say) + _warning(trace, say)


def _remarks(trace: Trace, say: Texts) -> list[str]:
    found = _unseen(trace, say)
    if (detour := trace.detour) and detour.failure:
        failure = say(f"failure.{detour.failure}")
        found.append(
            say(
                "note.detour",
                role=detour.role,
                model=trace.model,
                wanted=detour.wanted,
                failure=failure,
            )
        )
    if escalation := trace.escalation:
        signal = say(f"signal.{escalation.signal}")
        if escalation.failure:
            failure = say(f"failure.{escalation.failure}")
            found.append(say("note.escalation_failed", signal=signal, failure=failure))
        else:
            found.append(say("note.escalated", role=trace.role, signal=signal))
    if trace.verdict in (Verdict.CORRECTED, Verdict.FLAGGED):
        found.append(say(f"note.{trace.verdict}", faults=_faults(trace.faults, say)))
    if trace.verdict is Verdict.UNAVAILABLE:
        found.append(say("note.unreviewed"))
    cut_off_said = any(fault.kind is FaultKind.CUT_OFF for fault in trace.faults)
    if trace.ending is not Ending.COMPLETE and not (
        cut_off_said and trace.ending is Ending.OUT_OF_TOKENS
    ):
        found.append(say(f"note.{trace.ending}"))
    found += [say("note.outdated", id=update.fact_id) for update in trace.updates]
    return found + _sources(trace, say) + _coverage(trace, say)


def cautions(trace: Trace, say: Texts) -> list[str]:
    """The notes that cast doubt on an answer, for a client that shows nothing but its text."""
    found = _unseen(trace, say)
    if trace.verdict is Verdict.FLAGGED:
        found.append(say("note.flagged", faults=_faults(trace.faults, say)))
    return found + _coverage(trace, say) + _warning(trace, say)


def _unseen(trace: Trace, say: Texts) -> list[str]:
    found = [say("note.system_shortened")] if trace.system_shortened else []
    if cut := trace.earlier_omission:
        found.append(say("note.earlier_lines_left_out", lines=cut.lines, total=cut.of_lines))
    elif trace.earlier_shortened:
        found.append(say("note.earlier_shortened"))
    if trace.omission:
        found.append(_left_out(trace.omission, say))
    elif trace.question_shortened:
        found.append(say("note.shortened"))
    return found


def _left_out(omitted: Omission, say: Texts) -> str:
    note = say("note.lines_left_out", lines=omitted.lines, total=omitted.of_lines)
    if not omitted.of_errors:
        return note
    key = "note.some_errors" if omitted.errors else "note.all_errors"
    return f"{note} {say(key, kept=omitted.of_errors - omitted.errors, total=omitted.of_errors)}"


def _sources(trace: Trace, say: Texts) -> list[str]:
    """The code cites the documents, since a small model may cite nothing, or wrongly."""
    # A query's result has neither a page nor a line.
    found, quoted = [], (each for each in trace.citations if each.page or each.line or each.heading)
    for name, group in groupby(quoted, lambda cited: cited.name):
        cited = list(group)
        if pages := sorted({each.page for each in cited if each.page}):
            where = say("note.pages", pages=ranges(pages))
        elif headings := list(dict.fromkeys(each.heading for each in cited if each.heading)):
            where = _listed([f"«{each}»" for each in headings], _PLACES_CITED)
        else:
            where = say("note.from_line", line=cited[0].line or 1)
        found.append(say("note.source", name=name, where=where))
    return found


def _coverage(trace: Trace, say: Texts) -> list[str]:
    """Which pages, and how much of each file, the answer rests on."""
    found = web_notes(trace.web, say) + computed(trace, say)
    if any(is_picture(cited.name) for cited in trace.citations):
        found.append(say("docs.photo_text"))
    found += [_excerpt(each, say) for each in trace.excerpts if each.ranges]
    if unseen := [each.name for each in trace.excerpts if not each.ranges]:
        found.append(say("note.nothing_seen", names=_listed(unseen, _NAMES_SHOWN)))
    if trace.parts_seen:
        found.append(say("note.parts_seen", seen=trace.parts_seen[0], total=trace.parts_seen[1]))
    return found


def _excerpt(excerpt: Excerpt, say: Texts) -> str:
    key = "note.parts_of_units"
    if excerpt.whole:
        key = "note.units_and_parts" if excerpt.partly else "note.units"
    return say(
        key,
        name=excerpt.name,
        whole=excerpt.whole,
        partly=excerpt.partly,
        total=say(f"out_of.{excerpt.unit}", count=excerpt.total),
        ranges=_listed([_range(first, last) for first, last in excerpt.ranges], _RANGES_SHOWN),
    )


def ranges(numbers: Sequence[int], most: int | None = None) -> str:
    """Writes "2, 5–7", with an ellipsis after `most` ranges."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    return _listed([_range(run[0], run[-1]) for run in runs], most)


def _range(first: int, last: int) -> str:
    return f"{first}–{last}" if first < last else str(first)


def _listed(items: Sequence[str], most: int | None) -> str:
    shown = items[:most]
    return ", ".join([*shown, "…"] if len(shown) < len(items) else shown)


def _warning(trace: Trace, say: Texts) -> list[str]:
    found = call_problems(trace.tools, say)
    if trace.destructive:
        found.append(say("note.destructive", commands=", ".join(trace.destructive)))
    if trace.lacked_tools:
        found.append(say("note.lacked_tools"))
    if trace.false_promise:
        found.append(say("note.false_promise"))
    return found


def explain(turn: Turn, say: Texts) -> str:
    trace, route = turn.trace, turn.trace.route
    ranked = sorted(route.scores.items(), key=lambda pair: pair[1], reverse=True)
    lines = [
        say("why.answered", role=trace.role, model=trace.model, seconds=trace.latency_ms / 1000),
        say("why.route", role=route.role, reason=_reason(route, say)),
        say("why.scores", scores=", ".join(f"{role} {score:.0%}" for role, score in ranked)),
        *_speed(trace, say),
        say("why.verifier", verdict=say(f"verdict.{trace.verdict}")),
        *_remarks(trace, say),
        say("why.claim_replaced") if trace.claim_replaced else "",
        *_warning(replace(trace, tools=()), say),
        say("why.tools", names=", ".join(trace.tools_offered)) if trace.tools_offered else "",
        *(use_line(use, say) for use in trace.tools),
        say("why.prompt", tokens=trace.prompt_tokens, history=trace.history_messages),
        say("why.passages", count=trace.passages) if trace.passages else "",
        say("why.facts" if turn.memory_used else "why.no_facts"),
        *(f"#{fact.id} {fact.text}" for fact in turn.memory_used),
    ]
    return "\n".join(filter(None, lines))


def _speed(trace: Trace, say: Texts) -> Iterator[str]:
    yield from _stand_in(trace, say)
    if trace.reader_ms is not None:
        yield say("why.reader", seconds=trace.reader_ms / 1000)
    if trace.first_text_ms is not None:
        yield say("why.first_text", seconds=trace.first_text_ms / 1000)
    if trace.thinking_tokens:
        yield say("why.thinking", tokens=trace.thinking_tokens)


def _stand_in(trace: Trace, say: Texts) -> Iterator[str]:
    if (detour := trace.detour) and not detour.failure:
        yield say("why.stand_in", model=trace.model, role=detour.role, wanted=detour.wanted)


def turn_object(
    turn: Turn, session_id: str, receipt: str = "", deeds: Sequence[Deed] = ()
) -> dict[str, object]:
    """A script may show only `answer`, so the warnings that must not be missed are in it."""
    trace, english = turn.trace, Texts()
    route = english("why.route", role=trace.route.role, reason=_reason(trace.route, english))
    in_its_language = Texts.for_text(turn.answer)
    warnings = _coverage(trace, in_its_language) + _warning(trace, in_its_language)
    return {
        "session_id": session_id,
        "answer": "\n\n".join(filter(None, [receipt, turn.answer, *warnings])),
        "actions": action_objects(deeds),
        "role": trace.role,
        "model": trace.model,
        "scores": {role: round(score, 4) for role, score in trace.route.scores.items()},
        "reason": " ".join([route, *_stand_in(trace, english)]),
        "escalated": trace.escalated,
        "instead_of": trace.detour and trace.detour.wanted,
        "verifier": trace.verdict,
        "history_messages": trace.history_messages,
        "memory_used": [{"id": fact.id, "fact": fact.text} for fact in turn.memory_used],
        "history_passages": trace.passages,
        "sources": [*map(asdict, dict.fromkeys(trace.citations)), *source_objects(trace.web)],
        "query": _query_object(trace),
        "prompt_tokens": trace.prompt_tokens,
        "answer_tokens": trace.answer_tokens,
        "latency_ms": trace.latency_ms,
        "reader_ms": trace.reader_ms,
        "first_text_ms": trace.first_text_ms,
        "thinking_tokens": trace.thinking_tokens,
        "routed_role": trace.route.role,
        "partial": trace.ending is not Ending.COMPLETE,
        "escalation_signal": trace.escalation and trace.escalation.signal,
        "faults": [fault.kind for fault in trace.faults],
        "tools_offered": trace.tools_offered,
        "tool_calls": [use_object(use) for use in trace.tools],
        "outdated_facts": [
            {"id": each.fact_id, "suggestion": each.proposal_id} for each in trace.updates
        ],
        "notes": notes(turn, english),
    }


def _query_object(trace: Trace) -> dict[str, object] | None:
    found = trace.computation
    return {"sql": found.sql, "rows": found.rows, "total": found.total} if found else None


def reply_object(text: str, session_id: str, deeds: Sequence[Deed]) -> dict[str, object]:
    """For a message such as "remember that…", which gets a receipt and no answer."""
    return {
        "session_id": session_id,
        "answer": text,
        "actions": action_objects(deeds),
        "role": None,
        "model": None,
        "scores": {},
        "reason": "The message is a command in words.",
        "escalated": False,
        "verifier": Verdict.SKIPPED,
        "history_messages": 0,
        "memory_used": [],
        "prompt_tokens": 0,
    }


def _reason(route: Route, say: Texts) -> str:
    reason = say(f"reason.{route.reason}")
    if route.evidence:
        words = ", ".join(f"«{word}»" for word in route.evidence)
        return say("why.evidence", reason=reason, words=words)
    return reason


def _faults(faults: Iterable[Fault], say: Texts) -> str:
    return "; ".join(say(f"fault.{fault.kind}", detail=fault.detail) for fault in faults)
