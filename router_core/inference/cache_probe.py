"""Measures how much of a conversation a model reads again at its next turn."""

import secrets
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from router_core.inference.backend import Backend, Done, TextChunk
from router_core.settings import RoleConfig
from router_core.types import ChatMessage

FULL_TOKENS = 1500
"""Past gemma3's sliding window, and far from the checkpoints that Ollama 0.24 keeps of qwen3.5."""
SHORTEST_TOKENS = 400
_TRIAL_TOKENS = 100
_READ_SECONDS = 45
_ANSWER_TOKENS = 16
_LINE = "Box {} stands on the top shelf by the door of the room."
_LINE_TOKENS = 15
_FRAME_TOKENS = 50


@dataclass(frozen=True)
class Reading:
    tokens: int
    """The length of the prompt."""
    seconds: float
    cached_tokens: int | None
    answer: str
    is_timed_here: bool
    """The server gave no time, so `seconds` includes the way there and back."""


@dataclass(frozen=True)
class TwoTurns:
    first: Reading
    second: Reading

    @property
    def is_counted(self) -> bool:
        return self.second.cached_tokens is not None

    @property
    def read_again(self) -> int:
        """The tokens that the second turn read: the server's count, or an estimate from time."""
        first, second = self.first, self.second
        if second.cached_tokens is not None:
            return second.tokens - second.cached_tokens
        return min(second.tokens, round(first.tokens * second.seconds / first.seconds))

    @property
    def holds(self) -> bool:
        """A template may rewrite the last exchange, and a short read is slower for each token."""
        return self.read_again <= self.second.tokens / 3


async def affordable_tokens(backend: Backend, role: RoleConfig) -> int:
    """How much it reads in the time allowed. Ollama 0.24 cannot be stopped once it has begun."""
    await _read(backend, role, _conversation(0), 1)  # a first request is slower
    trial = await _read(backend, role, _conversation(_TRIAL_TOKENS), 1)
    return int(_TRIAL_TOKENS / trial.seconds * _READ_SECONDS)


async def two_turns(backend: Backend, role: RoleConfig, tokens: int) -> TwoTurns:
    chat = _conversation(tokens)
    first = await _read(backend, role, chat, _ANSWER_TOKENS)
    answer = first.answer.strip() or "Boxes."  # a thinking model has not begun its answer yet
    chat += [ChatMessage("assistant", answer), ChatMessage("user", "Where is the first box?")]
    readings = [first, await _read(backend, role, chat, 1)]
    if first.is_timed_here and readings[1].cached_tokens is None:
        delay = (await _read(backend, role, _conversation(0), 1)).seconds
        readings = [replace(each, seconds=max(0, each.seconds - delay)) for each in readings]
    return TwoTurns(*readings)


def _conversation(tokens: int) -> list[ChatMessage]:
    lines = (_LINE.format(n + 1) for n in range((tokens - _FRAME_TOKENS) // _LINE_TOKENS))
    return [
        # The random start keeps an earlier prompt in the cache from being reused.
        ChatMessage("system", f"{secrets.token_hex(4)}. You keep a store room."),
        ChatMessage("user", " ".join(lines)),
        ChatMessage("assistant", "Noted."),
        ChatMessage("user", "Describe the room in a few words."),
    ]


async def _read(
    backend: Backend, role: RoleConfig, messages: Sequence[ChatMessage], max_tokens: int
) -> Reading:
    started, waited, answer = time.perf_counter(), 0.0, ""
    async with aclosing(backend.chat(role, messages, max_tokens)) as stream:
        async for part in stream:
            waited = waited or time.perf_counter() - started
            if isinstance(part, TextChunk):
                answer += part.text
            elif isinstance(part, Done):
                done = part
    tokens = done.prompt_tokens or sum(len(each.content) for each in messages) // 4
    seconds = done.read_seconds or waited
    return Reading(tokens, seconds, done.cached_tokens, answer, not done.read_seconds)
