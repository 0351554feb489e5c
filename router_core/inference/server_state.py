"""Calls a model server, and tracks its loaded models, their prompt caches and their speeds."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any

from router_core.errors import ModelError, ModelMissing, ModelTimeout, ServerUnreachable
from router_core.inference.backend import Backend, Capabilities, Done, Stream, TextChunk, Thought
from router_core.inference.models import short_name
from router_core.inference.prefixes import next_prefix
from router_core.inference.stats import ServerStats
from router_core.settings import RoleConfig, Settings
from router_core.types import ChatMessage
from router_core.waiting import wait_for

_REFRESH_SECONDS = 1.0
_DOWN_SECONDS = 30
_STEP_SECONDS = 0.4
_LONGEST_STEP = 4
_SHORTEST_STEP_CHARS = 60
_CHARS_PER_TOKEN = 3


@dataclass(frozen=True)
class _Cached:
    """The messages in a model's prompt cache, as hashes so that no text is kept."""

    messages: tuple[int, ...]
    is_open: bool = True
    """Nothing follows them in the cache, so a longer prompt only appends."""
    was_prefilled: bool = False


class ServerState:
    def __init__(self, backend: Backend, settings: Settings, stats: ServerStats) -> None:
        self.backend = backend
        self.stats = stats
        self._settings = settings
        self._loaded: set[str] | None = set()
        self._cached: dict[str, _Cached] = {}
        self._before_load: tuple[set[str] | None, dict[str, _Cached]] = (set(), {})
        self._changes = 0
        self._counts_cached = False
        self._down_at = -float("inf")

    @property
    def seems_down(self) -> bool:
        return time.monotonic() - self._down_at < _DOWN_SECONDS

    @property
    def keeps_other_prompts(self) -> bool:
        """Whether a prompt stays cached while another is read.

        No server says so, but those that count their cached tokens do it: today's Ollama,
        llama-server and vLLM.
        """
        return self._counts_cached and self._settings.llama_arg_cache_ram != 0

    def has_loaded(self, model: str) -> bool:
        return self._loaded is None or short_name(model) in self._loaded

    @property
    def is_empty(self) -> bool:
        return not self._loaded

    async def refresh(self) -> None:
        """Asks what is loaded, since another program may have changed it."""
        changes = self._changes
        with suppress(ModelError, TimeoutError):
            loaded = await wait_for(self.backend.loaded(), _REFRESH_SECONDS)
            if changes != self._changes:
                return  # one of our own requests has started since
            if loaded is not None:
                loaded.discard(short_name(self._settings.model_embed))
                before = self._loaded or set()
                if before - loaded and loaded - before:
                    self.stats.displaced += 1
                self._cached = {name: each for name, each in self._cached.items() if name in loaded}
            self._loaded = loaded

    def will_load(self, model: str) -> bool:
        """Notes that a request for the model starts, and returns whether it must be loaded."""
        if self.has_loaded(model):
            return False
        self._before_load = (self._loaded, self._cached)
        self._loaded, self._cached = {short_name(model)}, {}
        self._changes += 1
        return True

    def cached_chars(self, model: str, messages: Sequence[ChatMessage]) -> int:
        """The length of the leading messages that are in the model's cache."""
        cached, chars = self._cached.get(short_name(model), _Cached(())), 0
        for known, message in zip(cached.messages, messages, strict=False):
            if known != hash(message):
                break
            chars += len(message.content)
        return chars

    async def capabilities(self, model: str) -> Capabilities:
        try:
            return await self.backend.capabilities(model)
        except ModelError as error:
            self._note_failure(short_name(model), error, started=False)
            raise

    async def has_cached(self, model: str, messages: Sequence[ChatMessage]) -> bool:
        """Whether a prompt that starts with these would have them in the cache."""
        cached = self._cached.get(short_name(model))
        if not (cached and cached.is_open and cached.messages == _hashes(messages)):
            return False
        if cached.was_prefilled or not self._loaded:
            return True
        # As history, an answer may not be the tokens that were written: a thinking model's
        # template changes it, and any model may have split a word otherwise than its tokenizer.
        capabilities = await self.capabilities(model)
        return not (capabilities.thinks or capabilities.rewinds)

    def ends_with(self, model: str, message: ChatMessage) -> bool:
        return hash(message) in self._cached.get(short_name(model), _Cached(())).messages[-1:]

    async def load(self, role: RoleConfig) -> None:
        started = time.monotonic()
        try:
            await self.backend.load(role)
        except BaseException:
            self._loaded = self._loaded and set()
            raise
        self.stats.note_load(short_name(role.model), time.monotonic() - started)

    async def chat(
        self,
        role: RoleConfig,
        messages: Sequence[ChatMessage],
        max_tokens: int,
        *,
        loads: bool = False,
        **more: Any,
    ) -> Stream:
        """The backend's stream, with time limits. It updates the cache's state and the stats."""
        name, sent, started = short_name(role.model), _hashes(messages), time.monotonic()
        unread = self._unread_share(name, messages)
        if tools := more.get("tools"):  # a template puts them before the conversation
            sent, unread = (hash(tuple(tools)), *sent), None
        self._cached[name] = _Cached(sent, is_open=False)
        text, thought, waited = "", False, None
        try:
            async with aclosing(self.backend.chat(role, messages, max_tokens, **more)) as stream:
                while part := await self._next(stream, role.model, first=waited is None):
                    waited = waited or time.monotonic() - started
                    text += part.text if isinstance(part, TextChunk) else ""
                    thought |= isinstance(part, Thought)
                    if isinstance(part, Done):
                        if loads or (part.load_seconds or 0) > 1:
                            self.stats.note_load(name, part.load_seconds or waited)
                        self.stats.note_reply(name, part, unread)
                        self._counts_cached |= part.cached_tokens is not None
                        answer = (hash(ChatMessage("assistant", text)),) if max_tokens > 1 else ()
                        self._cached[name] = _Cached(sent + answer, is_open=not thought)
                    yield part
        except ModelError as error:
            self._note_failure(name, error, started=waited is not None)
            raise

    async def reply(
        self,
        role: RoleConfig,
        messages: Sequence[ChatMessage],
        max_tokens: int,
        schema: dict[str, Any] | None = None,
    ) -> str:
        """A whole reply for code to read: at temperature 0, and without thinking."""
        return (await self._whole(role, messages, max_tokens, schema=schema)).text

    async def reply_with_odds(
        self, role: RoleConfig, messages: Sequence[ChatMessage], max_tokens: int
    ) -> TextChunk:
        return await self._whole(role, messages, max_tokens, odds=True)

    async def _whole(
        self, role: RoleConfig, messages: Sequence[ChatMessage], max_tokens: int, **more: Any
    ) -> TextChunk:
        options = {**role.options, "temperature": 0, "num_predict": max_tokens}
        plain = replace(role, options=options, think=False)
        async with aclosing(self.chat(plain, messages, max_tokens, **more)) as stream:
            chunks = [each async for each in stream if isinstance(each, TextChunk)]
        odds = tuple(token for each in chunks for token in each.odds)
        return TextChunk("".join(each.text for each in chunks), odds)

    async def prefill_in_steps(self, role: RoleConfig, messages: Sequence[ChatMessage]) -> bool:
        """Has the model read most of the prompt, in steps short enough for a person to cut in.

        Returns False if a long part is left, because it cannot be read in steps.
        """
        rate = self.stats.speed(short_name(role.model)).read_per_second
        # Today's engine stops reading when the caller goes, and steps would waste its checkpoints.
        if rate is None or self._loaded is None or self._counts_cached:
            return True
        step = usual = max(_SHORTEST_STEP_CHARS, int(rate * _STEP_SECONDS * _CHARS_PER_TOKEN))
        longest, rewinds = _LONGEST_STEP * usual, (await self.capabilities(role.model)).rewinds
        read, slow = self._surely_cached_chars(role.model, messages, rewinds), 0
        while prefix := next_prefix(messages, read + step, rewinds=rewinds):
            if (added := _chars(prefix) - read) > longest or slow == 2:
                return False
            started, read = time.monotonic(), read + added
            await self._read(role, prefix)
            seconds = time.monotonic() - started
            # Reading slows as a prompt grows, and some text has more tokens than other.
            step = max(_SHORTEST_STEP_CHARS, min(usual, int(added * _STEP_SECONDS / seconds)))
            # Two slow steps in a row mean that the model rereads the whole prompt at each.
            slow = slow + 1 if seconds > _LONGEST_STEP * _STEP_SECONDS else 0
        return _chars(messages) - read <= longest

    def _surely_cached_chars(
        self, model: str, messages: Sequence[ChatMessage], rewinds: bool
    ) -> int:
        cached = self._cached.get(short_name(model))
        if rewinds and cached and not cached.was_prefilled:
            messages = messages[: len(cached.messages) - 1]  # see `has_cached`
        return self.cached_chars(model, messages)

    async def prefill(self, role: RoleConfig, messages: Sequence[ChatMessage]) -> None:
        if await self.prefill_in_steps(role, messages):
            await self._read(role, messages)

    async def _read(self, role: RoleConfig, messages: Sequence[ChatMessage]) -> None:
        marks = (await self.capabilities(role.model)).marks_last_question
        await self.reply(role, [*messages, ChatMessage("user", "…")] if marks else messages, 1)
        self._cached[short_name(role.model)] = _Cached(_hashes(messages), was_prefilled=True)

    def _note_failure(self, name: str, error: ModelError, *, started: bool) -> None:
        if isinstance(error, ServerUnreachable):
            self._down_at = time.monotonic()
        self._cached.pop(name, None)
        if not started and self._loaded and name in self._loaded:
            self._loaded.discard(name)
            if isinstance(error, ModelMissing):  # so it pushed nothing out
                self._loaded, self._cached = self._before_load

    def _unread_share(self, name: str, messages: Sequence[ChatMessage]) -> float | None:
        """The share of the prompt that is not cached. None if that depends on rewinding."""
        share = self.cached_chars(name, messages) / max(1, _chars(messages))
        cached = self._cached.get(name)
        if cached is None:
            return 1.0
        appends = cached.is_open and cached.messages == _hashes(messages[: len(cached.messages)])
        return 1 - share if appends and share < 0.7 else None

    async def _next(
        self, stream: Stream, model: str, first: bool
    ) -> TextChunk | Thought | Done | None:
        settings = self._settings
        stall = min(settings.stall_seconds, settings.model_timeout_seconds)
        try:
            async with asyncio.timeout(settings.model_timeout_seconds if first else stall):
                return await anext(stream, None)
        except TimeoutError:
            raise ModelTimeout(model) from None


def _hashes(messages: Sequence[ChatMessage]) -> tuple[int, ...]:
    return tuple(map(hash, messages))


def _chars(messages: Sequence[ChatMessage]) -> int:
    return sum(len(message.content) for message in messages)
