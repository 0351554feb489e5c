"""The definition of a tool: built-in, command or MCP."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from router_core.actions.deeds import Deed
from router_core.types import Recalled, ToolSchema, TurnRequest

Arguments = Mapping[str, Any]
"""A call's arguments, already checked against the tool's schema."""


class MemoryResult(str):
    """A result that quotes memory. Forgetting what it quotes also forgets the answer."""

    quoted: Recalled

    def __new__(cls, text: str, quoted: Recalled) -> "MemoryResult":
        result = super().__new__(cls, text)
        result.quoted = quoted
        return result


class DeedResult(str):
    """The result of a call that the executor carried out. The person gets its receipt."""

    deed: Deed

    def __new__(cls, text: str, deed: Deed) -> "DeedResult":
        result = super().__new__(cls, text)
        result.deed = deed
        return result


@dataclass(frozen=True)
class Tool:
    schema: ToolSchema
    run: Callable[[Arguments, TurnRequest], Awaitable[str]]
    """It is cancelled at its time limit and by a stop, and must leave nothing running."""
    read_only: bool
    """If not, each call waits for the asker's approval."""
    reaches_outside: bool = False
    """It looks at the host or beyond: it is for admins, and its results outrank memory."""
    in_groups: bool = True
    knows_today: bool = False
    """It tells something that changes, so a question that wants it needs no search."""
    describe: Callable[[Arguments, TurnRequest], Awaitable[str]] | None = None
    """Exactly what `run` would do, where the arguments do not say it. May raise `BadArguments`."""
    words: tuple[str, ...] = ()
    """Keywords for choosing it, besides its name and description."""
    seconds: float = 30

    @property
    def name(self) -> str:
        return self.schema.name


def parameters(
    *, optional: tuple[str, ...] = (), **properties: Mapping[str, Any]
) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name in properties if name not in optional],
        "additionalProperties": False,
    }


def text_parameter(description: str, max_chars: int = 300) -> dict[str, Any]:
    return {"type": "string", "description": description, "minLength": 1, "maxLength": max_chars}
