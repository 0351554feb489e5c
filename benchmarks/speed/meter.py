"""Watches the calls that an app makes to its model server."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from benchmarks.common import scratch_app
from benchmarks.speed.simulator import MODELS, Engine, SimulatedGpu
from bot.app import App
from router_core.events import Delta, Escalated, Failed, Finished
from router_core.inference.backend import Done, Stream, TextChunk
from router_core.settings import RoleConfig
from router_core.settings.servers import MAIN_SERVER
from router_core.types import ChatMessage, Turn, TurnRequest


@dataclass
class Call:
    model: str
    messages: Sequence[ChatMessage]
    done: Done | None = None


@dataclass
class Meter:
    app: App
    gpu: SimulatedGpu | None
    calls: list[Call] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.backend = self.app.pool.queues[MAIN_SERVER].server_state.backend
        chat = self.backend.chat

        async def watched(
            role: RoleConfig, sent: Sequence[ChatMessage], *a: Any, **k: Any
        ) -> Stream:
            self.calls.append(call := Call(role.model, sent))
            async with aclosing(chat(role, sent, *a, **k)) as stream:
                async for part in stream:
                    call.done = part if isinstance(part, Done) else None
                    yield part

        self.backend.chat = watched  # type: ignore[method-assign,assignment]

    async def turn(self, ask: TurnRequest) -> tuple[float, Turn]:
        """Strelka's seconds to the first token, and the turn."""
        started, first, before = time.perf_counter(), None, len(self.calls)
        async for event in self.app.engine.run_turn(ask):
            if isinstance(event, Delta):
                first = first or time.perf_counter() - started
            elif isinstance(event, Escalated):  # what counts is the answer that stays
                first = None
            elif isinstance(event, Finished):
                finished = event.turn
            elif isinstance(event, Failed):
                raise SystemExit(str(event.error))
        return self._seconds(first or 0, self.calls[before:]), finished

    async def request(
        self, role: RoleConfig, messages: Sequence[ChatMessage], tokens: int
    ) -> float:
        """The usual bot's seconds to the first token."""
        started, first, before = time.perf_counter(), None, len(self.calls)
        async for part in self.backend.chat(role, messages, tokens):
            if isinstance(part, TextChunk):
                first = first or time.perf_counter() - started
        return self._seconds(first or time.perf_counter() - started, self.calls[before:])

    def _seconds(self, measured: float, calls: Sequence[Call]) -> float:
        if self.gpu is None:
            return measured
        if self.gpu.time_scale:
            return measured / self.gpu.time_scale
        done = next(call.done for call in calls if call.done)  # one that was cut short has none
        return measured + (done.load_seconds or 0) + (done.read_seconds or 0)


def simulated_settings(gpu: SimulatedGpu) -> dict[str, Any]:
    names = dict(zip(("model_fast", "model_infra", "model_smart"), MODELS, strict=True))
    return {"ollama_host": gpu.url, "model_embed": "", "roles": {}, "servers": {}, **names}


@asynccontextmanager
async def metered(
    time_scale: float | None, engine: Engine = "current", **changes: object
) -> AsyncIterator[Meter]:
    """On the configured Ollama, or with a `time_scale` on a simulated GPU."""
    if time_scale is None:
        async with scratch_app(**changes) as app:
            yield Meter(app, None)
        return
    async with (
        SimulatedGpu(time_scale, engine) as gpu,
        scratch_app(**simulated_settings(gpu), **changes) as app,
    ):
        yield Meter(app, gpu)
