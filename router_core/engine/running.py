"""What a running turn holds: its events, its stop signal and its slot on a model server."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from router_core.errors import ServerUnreachable
from router_core.events import ApprovalNeeded, Calling, Delta, TurnEvent, Wait, Waiting
from router_core.inference.pool import ServerPool
from router_core.inference.queue import Lease, Request, Substitutes, next_number
from router_core.inference.server_state import ServerState
from router_core.settings import RoleConfig
from router_core.settings.servers import MAIN_SERVER
from router_core.types import ChatContext

_WAITS_BEFORE_A_SWAP, _WAIT_SECONDS = 10, 0.03


class RunningTurn:
    def __init__(self, chat: ChatContext, pool: ServerPool, yields: bool = False) -> None:
        self.chat = chat
        self.yields, self.has_yielded = yields, False
        self.is_discarded = False
        self.is_committed = False
        """It has begun something that a second run would repeat."""
        self.first_text_ms: int | None = None
        self.reader_ms: int | None = None
        self._started = time.monotonic()
        self._stopped = asyncio.Event()
        self._events = asyncio.Queue[TurnEvent | None]()
        self.slot = ModelSlot(pool, chat.person, self.emit)

    @property
    def elapsed_ms(self) -> int:
        return round(1000 * (time.monotonic() - self._started))

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def emit(self, event: TurnEvent) -> None:
        if isinstance(event, ApprovalNeeded | Calling):
            if self.is_discarded:  # the stop takes a moment, in which the tool would start
                raise asyncio.CancelledError
            self.is_committed = True
        if self.first_text_ms is None and isinstance(event, Delta):
            self.first_text_ms = self.elapsed_ms
        self._events.put_nowait(event)

    def give_way(self) -> None:
        self.is_discarded = self.has_yielded = True
        self.stop()

    def stop(self) -> None:
        self._stopped.set()

    @asynccontextmanager
    async def streaming(
        self, *steps: Callable[[], Awaitable[None]], keeps_slot: bool = False
    ) -> AsyncIterator[AsyncIterator[TurnEvent]]:
        """Runs the steps in order, until a stop, and gives the events that they emit.

        They have a task of their own, so that the model never waits for a slow reader.
        """

        async def work() -> None:
            try:
                for step in steps:
                    await step()
            finally:
                if not keeps_slot:
                    self.slot.leave()
                self.is_committed |= self.first_text_ms is not None  # it is stored next

        async def events() -> AsyncIterator[TurnEvent]:
            while event := await self._events.get():
                yield event

        working, stopping = asyncio.create_task(work()), asyncio.create_task(self._stopped.wait())
        working.add_done_callback(lambda _: self._events.put_nowait(None))
        stopping.add_done_callback(lambda _: working.cancel())
        try:
            yield events()
        finally:
            stopping.cancel()
            await asyncio.wait([working])
        if not working.cancelled():
            working.result()


class ModelSlot:
    """A turn's lease on a model server, which it keeps through the check and the correction."""

    def __init__(self, pool: ServerPool, person: str, emit: Callable[[TurnEvent], None]) -> None:
        self.pool = pool
        self._person = person
        self._emit = emit
        self._number = next_number()  # an escalation does not go to the back of the queue
        self._lease: Lease | None = None
        self._was_admitted = False
        self._has_swapped = False
        pool.arriving_turns.add(self)
        # Asking early which model is loaded overlaps that call with building the prompt.
        self._refreshing = {MAIN_SERVER: pool.queues[MAIN_SERVER].refresh()}

    @property
    def server_state(self) -> ServerState:
        assert self._lease is not None
        return self._lease.queue.server_state

    def must_load(self) -> bool:
        """True once, for the request that loads the model."""
        assert self._lease is not None
        loads, self._lease.loads = self._lease.loads, False
        return loads

    def take_swap(self) -> bool:
        """True once after a model was loaded for this turn, be it for the reader."""
        has_swapped, self._has_swapped = self._has_swapped, False
        return has_swapped

    async def take(self, role: RoleConfig, substitutes: Substitutes | None = None) -> RoleConfig:
        """Waits for the model. Returns the role that answers, which may be a substitute."""
        if self._lease and self._lease.role.server_and_model == role.server_and_model:
            return role
        self.leave()
        queue = self.pool.queues[role.server]
        if queue.server_state.seems_down and role.fallback_server not in (None, role.server):
            raise ServerUnreachable(role.model, queue.server_state.backend.url)
        if refreshing := self._refreshing.pop(role.server, None) or queue.refresh():
            await asyncio.shield(refreshing)
        if not queue.server_state.has_loaded(role.model):
            await self._let_others_arrive()
        request = Request(
            self._number,
            self._person,
            role=role,
            substitutes=substitutes or Substitutes(),
            on_position=lambda position: self._emit(Waiting(Wait.QUEUE, role.model, position)),
        )
        self._lease = await queue.acquire(request, was_admitted=self._was_admitted)
        self._was_admitted = True
        if self._lease.loads:
            self._has_swapped = True
            self._emit(Waiting(Wait.LOADING, role.model))
        elif request.position:
            self._emit(Waiting(Wait.READING, self._lease.role.model))
        return self._lease.role

    async def _let_others_arrive(self) -> None:
        """A short wait before a swap, since a turn just behind may want the loaded model."""
        for _ in range(_WAITS_BEFORE_A_SWAP):
            if self.pool.arriving_turns:
                await asyncio.sleep(_WAIT_SECONDS)

    def leave(self) -> None:
        self.pool.arriving_turns.discard(self)
        if lease := self._lease:
            self._lease = None
            lease.release()
