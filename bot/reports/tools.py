"""Calls to tools, in words."""

from collections.abc import Iterable, Sequence

from bot.locales import Texts
from bot.reports.incidents import cause
from router_core.tools.mcp import McpServerState
from router_core.types import CallOutcome, ToolCall, ToolUse

_ARGUMENT_CHARS = 200
_HARMLESS = (CallOutcome.DONE, CallOutcome.REPEATED)
_MISTAKES = (CallOutcome.MALFORMED, CallOutcome.UNKNOWN_TOOL)


def call_text(name: str, arguments: str) -> str:
    short = f"{arguments[:_ARGUMENT_CHARS]}…" if len(arguments) > _ARGUMENT_CHARS else arguments
    return name if arguments == "{}" else f"{name} {short}"


def use_line(use: ToolUse, say: Texts) -> str:
    call, detail = call_text(use.name, use.arguments), cause(use.detail, say, "chat.cause_in_audit")
    return say(f"call.{use.outcome}", call=call, detail=detail, seconds=use.milliseconds / 1000)


def calls_made(uses: Sequence[ToolUse], say: Texts) -> list[str]:
    done = (use for use in uses if use.outcome is CallOutcome.DONE)
    return [say("tools.called", call=call_text(use.name, use.arguments)) for use in done]


def call_problems(uses: Sequence[ToolUse], say: Texts) -> list[str]:
    """A line for each call that went wrong, unless it was malformed and the model corrected it."""
    lines = [
        use_line(use, say)
        for index, use in enumerate(uses)
        if use.outcome not in _HARMLESS
        if not (use.outcome in _MISTAKES and _is_corrected(use, uses[index + 1 :]))
    ]
    return list(dict.fromkeys(lines))


def use_object(use: ToolUse) -> dict[str, object]:
    parsed = ToolCall(use.name, use.arguments).as_object
    return {
        "name": use.name,
        "arguments": use.arguments if parsed is None else parsed,
        "outcome": use.outcome,
        "error": use.detail or None,
        "duration_ms": use.milliseconds,
    }


def server_lines(states: Iterable[McpServerState], say: Texts) -> list[tuple[bool, str]]:
    """For each MCP server, whether all is well with it, and a line that describes it."""
    lines = []
    for state in states:
        key = "tools.server_up" if state.is_up else "tools.server_down"
        problem = cause(state.problem or "", say, "chat.cause_in_doctor")
        line = say(key, name=state.name, problem=problem).strip()
        if state.missing:
            line += " " + say("tools.server_lacks", names=", ".join(state.missing))
        lines.append((state.is_up and not state.missing and not state.problem, line))
    return lines


def _is_corrected(mistake: ToolUse, later: Sequence[ToolUse]) -> bool:
    return any(
        use.outcome is CallOutcome.DONE
        and (use.name == mistake.name or mistake.outcome is CallOutcome.UNKNOWN_TOOL)
        for use in later
    )
