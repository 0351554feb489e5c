"""A completion on the wire: whole, or as server-sent events."""

import asyncio
import time
import uuid
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from bot.http.bodies import json_reply
from bot.http.openai.unwinding import Unwinder
from bot.http.refusals import refusal_for
from bot.locales import Texts
from bot.reports.turns import announce
from bot.runtime.json_lines import json_line
from router_core.events import Calling, Correcting, Delta, Escalated, TurnEvent, Withdrawn
from router_core.waiting import until_set

_TICK_SECONDS = 0.25
_KEEP_ALIVE_SECONDS = 15
_HEADERS = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-cache",
    "X-Accel-Buffering": "no",
}


@dataclass(frozen=True)
class Ended:
    content: str
    finish_reason: str = "stop"
    prompt_tokens: int = 0
    answer_tokens: int = 0
    turn: dict[str, object] | None = None

    @property
    def usage(self) -> dict[str, int]:
        return {
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.answer_tokens,
            "total_tokens": self.prompt_tokens + self.answer_tokens,
        }


@dataclass
class Whole:
    model: str
    id: str = field(default_factory=lambda: f"chatcmpl-{uuid.uuid4().hex}")
    created: int = field(default_factory=lambda: int(time.time()))

    def watch(self, event: TurnEvent) -> None:
        """Nothing is sent before the end."""

    def conclude(self, answer: str) -> str:
        """All that the client will hold as the answer."""
        return answer

    async def send(
        self, request: web.Request, work: Coroutine[Any, Any, Ended]
    ) -> web.StreamResponse:
        ended = await work
        message = {"role": "assistant", "content": ended.content}
        choice = {"index": 0, "message": message, "finish_reason": ended.finish_reason}
        rest = {"choices": [choice], "usage": ended.usage, "strelka": ended.turn}
        return json_reply(self._head("chat.completion") | rest)

    def _head(self, kind: str) -> dict[str, object]:
        return {"id": self.id, "object": kind, "created": self.created, "model": self.model}


@dataclass
class Streamed(Whole):
    """The status is sent with the first text, so that an early failure gets its own."""

    say: Texts = field(default_factory=Texts)
    with_usage: bool = False
    with_drafts: bool = True
    _unwinder: Unwinder = field(default_factory=Unwinder)
    _pieces: list[str] = field(default_factory=list)
    _news: asyncio.Event = field(default_factory=asyncio.Event)
    _response: web.StreamResponse = field(
        default_factory=lambda: web.StreamResponse(headers=_HEADERS)
    )
    _written_at: float = field(default_factory=time.monotonic)

    def watch(self, event: TurnEvent) -> None:
        match event:
            case Delta(text) if self.with_drafts:
                self._pieces += self._unwinder.add(text, time.monotonic())
            case Escalated() | Correcting():
                self._pieces += self._unwinder.withdraw(announce(event, self.say))
            case Withdrawn() | Calling():
                self._pieces += self._unwinder.withdraw()
        self._news.set()

    def conclude(self, answer: str) -> str:
        self._pieces += self._unwinder.finish(answer)
        return self._unwinder.sent

    async def send(
        self, request: web.Request, work: Coroutine[Any, Any, Ended]
    ) -> web.StreamResponse:
        # In a task of its own, the turn does not wait for a slow reader.
        working = asyncio.create_task(work)
        working.add_done_callback(lambda _: self._news.set())
        try:
            with suppress(ConnectionError):
                while not working.done():
                    await self._keep_up(request)
                await self._end(request, working)
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)
        return self._response

    async def _keep_up(self, request: web.Request) -> None:
        await until_set(self._news, _TICK_SECONDS)
        self._news.clear()
        self._pieces += self._unwinder.due(time.monotonic())
        await self._flush(request)
        if time.monotonic() - self._written_at > _KEEP_ALIVE_SECONDS:
            await self._write(request, ": waiting")  # or a proxy gives up while a model loads

    async def _end(self, request: web.Request, working: "asyncio.Task[Ended]") -> None:
        try:
            ended = working.result()
        except Exception as error:
            if not self._response.prepared:
                raise
            await self._flush(request)
            await self._write(request, f"data: {json_line(refusal_for(error).body)}")
            return
        await self._flush(request)
        await self._write(request, self._chunk({}, ended.finish_reason, strelka=ended.turn))
        if self.with_usage:
            await self._write(request, self._chunk({}, choices=[], usage=ended.usage))
        await self._write(request, "data: [DONE]")

    async def _flush(self, request: web.Request) -> None:
        while self._pieces:
            await self._write(request, self._chunk({"content": self._pieces.pop(0)}))

    async def _write(self, request: web.Request, event: str) -> None:
        if not self._response.prepared:
            await self._response.prepare(request)
            event = f"{self._chunk({'role': 'assistant', 'content': ''})}\n\n{event}"
        await self._response.write(f"{event}\n\n".encode())
        self._written_at = time.monotonic()

    def _chunk(self, delta: dict[str, str], finish: str | None = None, **more: object) -> str:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        chunk = {**self._head("chat.completion.chunk"), "choices": choices, **more}
        return f"data: {json_line(chunk)}"
