"""Runs turns, one at a time in each session. `turn.py` has a turn's steps."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from router_core.actions.deeds import Execute
from router_core.engine.background import BackgroundWork
from router_core.engine.idle import Idle
from router_core.engine.running import RunningTurn
from router_core.engine.turn import Services, run_steps
from router_core.errors import SessionGone
from router_core.events import Acted, Failed, Finished, TurnEvent
from router_core.inference.embedder import Embedder
from router_core.inference.pool import ServerPool
from router_core.locks import KeyedLocks
from router_core.retriever import Retriever
from router_core.routing.router import Router
from router_core.tools.toolbox import Toolbox
from router_core.types import ChatContext, TurnRequest
from router_core.waiting import wait_for
from router_core.web.client import WebClient


class Engine:
    def __init__(
        self,
        retriever: Retriever,
        pool: ServerPool,
        embedder: Embedder,
        router: Router,
        background_work: BackgroundWork,
        idle: Idle,
        toolbox: Toolbox,
        execute: Execute,
        web: WebClient,
    ) -> None:
        self._services = Services(
            retriever.settings,
            retriever.store,
            retriever,
            pool,
            embedder,
            router,
            toolbox,
            background_work,
            execute,
            web,
        )
        self._idle = idle
        self._locks = KeyedLocks()
        self._running: dict[str, RunningTurn] = {}
        self.unattended: dict[asyncio.Task[Any], str] = {}
        """Work that may start a turn, and the person whose erasure cancels it."""
        self.observers: list[Callable[[Finished | Failed], None]] = []

    @property
    def busy_sessions(self) -> int:
        """Number of sessions with a running turn."""
        return len(self._running)

    async def run_turn(
        self, ask: TurnRequest, *, answers: bool = True, yields: bool = False
    ) -> AsyncGenerator[TurnEvent]:
        """Consume this under `aclosing`, or the session's next turn keeps waiting.

        Without `answers` the message is understood and acted on, and its answer is left blank.
        With `yields`, a person's turn ends it with a `Failed` that `has_yielded`.
        """
        key = ask.chat.session_key
        for other in self._running.values():
            if other.yields and not ask.is_unattended:
                other.give_way()
        async with self._locks[key]:
            running = self._running[key] = RunningTurn(ask.chat, self._services.pool, yields)
            steps = run_steps(ask, self._services, running, answers)
            try:
                with self._idle.interrupted():
                    async with aclosing(steps):
                        async for event in steps:
                            if isinstance(event, Failed) and running.has_yielded:
                                event = replace(event, has_yielded=True)
                            running.is_committed |= isinstance(event, Acted | Failed)
                            if isinstance(event, Finished | Failed):
                                self._observe(event)
                            yield event
            except SessionGone:
                self._observe(event := Failed(None))
                yield event
            finally:
                running.slot.leave()
                del self._running[key]

    async def run_when_idle(self, ask: TurnRequest, patience: float) -> Finished | Acted | Failed:
        """Returns its last event. It yields to people, for `patience` seconds."""
        deadline, pause = time.monotonic() + patience, self._services.settings.pause_seconds
        while True:
            with suppress(TimeoutError):
                await wait_for(self._idle.wait(pause), deadline - time.monotonic())
            async with aclosing(self.run_turn(ask, yields=time.monotonic() < deadline)) as events:
                *_, last = [event async for event in events]
            assert isinstance(last, Finished | Acted | Failed)
            if not (isinstance(last, Failed) and last.has_yielded):
                return last

    def _observe(self, event: Finished | Failed) -> None:
        for observe in self.observers:
            observe(event)

    def stop(self, chat: ChatContext) -> bool:
        """Ends the session's running turn, and keeps its text. False if there is none."""
        if running := self._running.get(chat.session_key):
            running.stop()
        return running is not None

    def abandon(self, chat: ChatContext) -> bool:
        """Ends the session's turn, so that it can be run again. Cancel its consumer at once.

        Returns False, and does nothing, if the turn has acted, called a tool, or is ending.
        """
        running = self._running.get(chat.session_key)
        if not running or running.is_committed or running.is_stopped:
            return False
        running.is_discarded = True
        running.stop()
        return True

    def asker(self, chat: ChatContext) -> str | None:
        """The person whose question the session is answering, if any."""
        running = self._running.get(chat.session_key)
        return running.chat.person if running else None

    def discard_turns(self, names: Collection[str]) -> None:
        """Ends the person's running turns in every chat, and stores nothing of them."""
        for work, person in self.unattended.items():
            if person in names:
                work.cancel()
        for running in self._running.values():
            if running.chat.person in names:
                running.is_discarded = True
                running.stop()
