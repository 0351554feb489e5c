"""Holds questions back while a model server that starts with the machine is not up yet."""

import asyncio
import logging
from contextlib import suppress

from bot.telegram.cooldown import Cooldown
from router_core.errors import ModelError, ServerUnreachable
from router_core.inference.pool import ServerPool
from router_core.types import ChatContext

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 600
_RETRY_SECONDS = 1.0


class ServerWait:
    """Once a server has answered, a later outage is told at once, like any other failure."""

    def __init__(self, pool: ServerPool) -> None:
        self._pool = pool
        self._probed, self._is_over = asyncio.Event(), False
        self._held: dict[str, asyncio.Event] = {}
        self._notes = Cooldown(60)

    async def run(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                while not await self._any_answers():
                    if not self._probed.is_set():
                        log.warning("No model server answers yet. Questions wait for one.")
                    self._probed.set()
                    await asyncio.sleep(_RETRY_SECONDS)
                if self._probed.is_set():
                    log.info("A model server answers now.")
        self._is_over = True
        for event in (self._probed, *self._held.values()):
            event.set()

    async def is_waiting(self) -> bool:
        await self._probed.wait()
        return not self._is_over

    def holds(self, chat: ChatContext) -> bool:
        return chat.session_key in self._held

    def should_notify(self, chat: ChatContext) -> bool:
        return self._notes.is_due(chat.session_key)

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
