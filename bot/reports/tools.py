"""Calls to tools, in words."""

from collections.abc import Iterable, Sequence

from bot.locales import Texts
from router_core.tools.mcp import McpServerState
from router_core.types import CallOutcome, ToolCall, ToolUse

_ARGUMENT_CHARS = 200
_HARMLESS = (CallOutcome.DONE, CallOutcome.REPEATED)
_SLIPS = (CallOutcome.MALFORMED, CallOutcome.UNKNOWN_TOOL)


def call_text(name: str, arguments: str) -> str:
    short = arguments[:_ARGUMENT_CHARS] + "…" * (len(arguments) > _ARGUMENT_CHARS)
    return name if arguments == "{}" else f"{name} {short}"


def use_line(use: ToolUse, say: Texts) -> str:
    call = call_text(use.name, use.arguments)
    return say(f"call.{use.outcome}", call=call, detail=use.detail, seconds=use.milliseconds / 1000)


def calls_made(uses: Sequence[ToolUse], say: Texts) -> list[str]:
    done = (use for use in uses if use.outcome is CallOutcome.DONE)
    return [say("tools.called", call=call_text(use.name, use.arguments)) for use in done]


def call_problems(uses: Sequence[ToolUse], say: Texts) -> list[str]:
    """All but the slips that the model went on to mend."""
    lines = [
        use_line(use, say)
        for index, use in enumerate(uses)
        if use.outcome not in _HARMLESS
        if not (use.outcome in _SLIPS and _is_mended(use, uses[index + 1 :]))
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
    """Each with whether all is well."""
    lines = []
    for state in states:
        key = "tools.server_up" if state.is_up else "tools.server_down"
        line = say(key, name=state.name, problem=state.problem or "").strip()
        if state.missing:
            line += " " + say("tools.server_lacks", names=", ".join(state.missing))
        lines.append((state.is_up and not state.missing and not state.problem, line))
    return lines


def _is_mended(slip: ToolUse, later: Sequence[ToolUse]) -> bool:
    return any(
        use.outcome is CallOutcome.DONE
        and (use.name == slip.name or slip.outcome is CallOutcome.UNKNOWN_TOOL)
        for use in later
    )
