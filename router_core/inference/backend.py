"""The interface of a model server, and the parts of a streamed reply."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from router_core.settings import RoleConfig
from router_core.types import ChatMessage, TokenOdds, ToolCall, ToolSchema


@dataclass(frozen=True)
class TextChunk:
    text: str
    odds: tuple[TokenOdds, ...] = ()


@dataclass(frozen=True)
class Thought:
    """About one token of a model's reasoning, which no person is shown."""

    text: str


@dataclass(frozen=True)
class Done:
    out_of_tokens: bool
    prompt_tokens: int | None
    answer_tokens: int | None
    load_seconds: float | None = None
    read_seconds: float | None = None
    write_seconds: float | None = None
    calls: tuple[ToolCall, ...] = ()
    cached_tokens: int | None = None
    """How many of `prompt_tokens` came from the cache. None if the server does not say."""


@dataclass(frozen=True)
class Capabilities:
    thinks: bool
    marks_last_question: bool = False
    """Its template adds "/no_think" to the last question only, as qwen3's does."""
    rewinds: bool = False
    """It can reuse any prefix of its cached prompt; gemma3 and qwen3.5 can reuse only some."""
    sees: bool = False
    calls_tools: bool = False
    writes_on: bool = False
    """It continues a last message of the assistant's, which its template leaves open."""


Stream = AsyncGenerator[TextChunk | Thought | Done]
"""It ends with `Done` or a `ModelError`. Closing it stops the model."""


class Backend(Protocol):
    url: str

    def chat(
        self,
        role: RoleConfig,
        messages: Sequence[ChatMessage],
        max_tokens: int,
        *,
        odds: bool = False,
        schema: dict[str, Any] | None = None,
        tools: Sequence[ToolSchema] = (),
    ) -> Stream: ...

    async def load(self, role: RoleConfig) -> None: ...

    async def loaded(self) -> set[str] | None:
        """The short names of the loaded models. None if the server keeps all of them loaded."""

    async def offered(self) -> set[str]:
        """The names of its models, in its own spelling."""

    async def capabilities(self, model: str) -> Capabilities: ...

    async def aclose(self) -> None: ...
