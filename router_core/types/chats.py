"""Who is speaking, and where."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NewType
from urllib.parse import quote
from zoneinfo import ZoneInfo

Role = NewType("Role", str)
FAST = Role("FAST")
INFRA = Role("INFRA")
SMART = Role("SMART")
BUILT_IN_ROLES = (FAST, INFRA, SMART)

FrontEnd = Literal["telegram", "terminal", "http", "guest"]

Scope = NewType("Scope", str)
OWNER = Scope("owner")
GLOBAL = Scope("global")
_SCOPE = re.compile(r"owner|global|user:\d+|chat:-?\d+|guest:[\w.~%-]+", re.ASCII)


def user_scope(user_id: int) -> Scope:
    return Scope(f"user:{user_id}")


def chat_scope(chat_id: int) -> Scope:
    return Scope(f"chat:{chat_id}")


def guest_scope(name: str) -> Scope:
    """Percent-encoded, so that no name holds a separator of other keys, or a wildcard."""
    return Scope(f"guest:{quote(name, safe='')}")


def is_scope(name: str) -> bool:
    return bool(_SCOPE.fullmatch(name))


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class ChatContext:
    """Who is speaking and where, which decides the session and what may be recalled."""

    front_end: FrontEnd
    session_id: str
    person: str
    scope: Scope
    """Where facts and messages that arise here are kept."""
    readable: tuple[Scope, ...]

    @property
    def is_group(self) -> bool:
        return self.scope.startswith("chat:")

    @property
    def own_scopes(self) -> tuple[Scope, ...]:
        """Those that it reads, without what is shared with everybody."""
        return tuple(scope for scope in self.readable if scope != GLOBAL)

    @property
    def teacher(self) -> str:
        """The key of the routing corrections that apply here. Private ones stay out of groups."""
        return f"{self.person}@{self.scope}" if self.is_group else self.person

    @property
    def session_key(self) -> str:
        return f"{self.front_end}:{self.session_id}"


@dataclass(frozen=True)
class Preferences:
    """A person's or a group's own settings. None leaves one to the owner's configuration."""

    language: Literal["en", "ru"] | None = None
    """Of menus and notes."""
    zone: ZoneInfo | None = None
    instructions: str = ""
    length: Literal["short", "long"] | None = None
    auto_memory: Literal["off", "suggest", "auto"] | None = None
    rag_mode: Literal["off", "command", "llm"] | None = None
    answer_language: Literal["en", "ru"] | None = None
    address: str = ""
    """How to address the person: a name, «на ты»."""
    web: Literal["off", "ask"] | None = None
    """It can only be stricter than the owner's."""


@dataclass(frozen=True)
class ClientOptions:
    """What a program that asks may set for its own request."""

    system: str = ""
    """Its system prompt, which comes after ours and is not counted against the ceiling."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """For sampling, by Ollama's names. They outrank the role's."""
    schema: dict[str, Any] | None = None
    """The answer is JSON of this shape."""


@dataclass(frozen=True)
class Session:
    id: int
    pinned_role: Role | None
