"""Writes a completion: whole, or as server-sent events."""

import asyncio
import time
import uuid
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from aiohttp import web

from bot.http.bodies import as_json
from bot.http.errors import as_api_error
from bot.http.openai.drafts import DraftBuffer
from bot.http.openai.schemas import Answer, Completion, CompletionChoice, Usage
from bot.http.schemas import TurnObject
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
_NO_USAGE = Usage(prompt_tokens=0, completion_tokens=0, total_tokens=0)


@dataclass
class Writer:
    model: str
    id: str = field(default_factory=lambda: f"chatcmpl-{uuid.uuid4().hex}")
    created: int = field(default_factory=lambda: int(time.time()))

    def watch(self, event: TurnEvent) -> None:
        """Nothing is sent before the end."""

    def conclude(self, answer: str) -> str:
        """Returns the whole text that the client will have, with any draft that it was sent."""
        return answer

    def completion(
        self,
        content: str,
        turn: TurnObject | None = None,
        usage: Usage = _NO_USAGE,
        *,
        is_finished: bool = True,
    ) -> Completion:
        finish_reason: Literal["stop", "length"] = "stop" if is_finished else "length"
        message = Answer(role="assistant", content=content)
        return Completion(
            id=self.id,
            object="chat.completion",
            created=self.created,
            model=self.model,
            choices=[CompletionChoice(index=0, message=message, finish_reason=finish_reason)],
            usage=usage,
            strelka=turn,
        )


@dataclass
class StreamWriter(Writer):
    """The status is sent with the first text, so that an early failure gets its own."""

    say: Texts = field(default_factory=Texts)
    with_usage: bool = False
    with_drafts: bool = True
    """Without them nothing is sent before the end, so that any failure gets its status."""
    _drafts: DraftBuffer = field(default_factory=DraftBuffer)
    _pieces: list[str] = field(default_factory=list)
    _changed: asyncio.Event = field(default_factory=asyncio.Event)
    _response: web.StreamResponse = field(
        default_factory=lambda: web.StreamResponse(headers=_HEADERS)
    )
    _written_at: float = field(default_factory=time.monotonic)

    def watch(self, event: TurnEvent) -> None:
        match event:
            case Delta(text) if self.with_drafts:
                self._pieces += self._drafts.add(text, time.monotonic())
            case Escalated() | Correcting():
                self._pieces += self._drafts.withdraw(announce(event, self.say))
            case Withdrawn() | Calling():
                self._pieces += self._drafts.withdraw()
        self._changed.set()

    def conclude(self, answer: str) -> str:
        self._pieces += self._drafts.finish(answer)
        return self._drafts.sent

    async def send(
        self, request: web.Request, work: Coroutine[Any, Any, Completion]
    ) -> web.StreamResponse:
        # In a task of its own, the turn does not wait for a slow reader.
        working = asyncio.create_task(work)
        working.add_done_callback(lambda _: self._changed.set())
        try:
            with suppress(ConnectionError):
                while not working.done():
                    await self._send_pending(request)
                await self._end(request, working)
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)
        return self._response

    async def _send_pending(self, request: web.Request) -> None:
        await until_set(self._changed, _TICK_SECONDS)
        self._changed.clear()
        self._pieces += self._drafts.due(time.monotonic())
        await self._flush(request)
        if self.with_drafts and time.monotonic() - self._written_at > _KEEP_ALIVE_SECONDS:
            await self._write(request, ": waiting")  # or a proxy gives up while a model loads

    async def _end(self, request: web.Request, working: "asyncio.Task[Completion]") -> None:
        try:
            completion = working.result()
        except Exception as error:
            if not self._response.prepared:
                raise
            await self._flush(request)
            await self._write(request, f"data: {json_line(as_json(as_api_error(error).body))}")
            return
        await self._flush(request)
        fields, reason = as_json(completion), completion.choices[0].finish_reason
        await self._write(request, self._chunk({}, reason, strelka=fields["strelka"]))
        if self.with_usage:
            await self._write(request, self._chunk({}, choices=[], usage=fields["usage"]))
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
        chunk = {"id": self.id, "object": "chat.completion.chunk", "created": self.created}
        return f"data: {json_line(chunk | {'model': self.model, 'choices': choices} | more)}"
