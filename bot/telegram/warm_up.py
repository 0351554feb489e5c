"""Holds questions back while a model server that starts with the machine is not up yet."""

import asyncio
import logging
import time
from contextlib import suppress

from router_core.errors import ModelError, ServerUnreachable
from router_core.inference.pool import ServerPool
from router_core.types import ChatContext

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 600
_RETRY_SECONDS = 1.0
_SAY_AGAIN_SECONDS = 60


class WarmUp:
    """Once a server has answered, a later outage is told at once, like any other failure."""

    def __init__(self, pool: ServerPool) -> None:
        self._pool = pool
        self._looked, self._is_over = asyncio.Event(), False
        self._held: dict[str, asyncio.Event] = {}
        self._said_at: dict[str, float] = {}

    async def run(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while not await self._any_answers():
                    if not self._looked.is_set():
                        log.warning("No model server answers yet. Questions wait for one.")
                    self._looked.set()
                    await asyncio.sleep(_RETRY_SECONDS)
                if self._looked.is_set():
                    log.info("A model server answers now.")
        self._is_over = True
        for event in (self._looked, *self._held.values()):
            event.set()

    async def is_waiting(self) -> bool:
        await self._looked.wait()
        return not self._is_over

    def holds(self, chat: ChatContext) -> bool:
        return chat.session_key in self._held

    def should_say_so(self, chat: ChatContext) -> bool:
        now, key = time.monotonic(), chat.session_key
        if is_due := key not in self._said_at or now - self._said_at[key] > _SAY_AGAIN_SECONDS:
            self._said_at[key] = now
        return is_due

    async def hold(self, chat: ChatContext) -> None:
        if not self._is_over:
            try:
                await self._held.setdefault(chat.session_key, asyncio.Event()).wait()
            finally:
                del self._held[chat.session_key]

    def release(self, chat: ChatContext) -> None:
        if event := self._held.get(chat.session_key):
            event.set()

    async def _any_answers(self) -> bool:
        for name, queue in self._pool.queues.items():
            if self._pool.roles_on(name):
                try:
                    await queue.server_state.backend.offered()
                except ModelError as error:  # any other reply is a fault that waiting won't mend
                    if isinstance(error, ServerUnreachable) or error.kind in ("timeout", "broken"):
                        continue
                return True
        return False
