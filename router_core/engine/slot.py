"""A turn's place on a model server. It is kept through the review and the correction."""

import asyncio
from collections.abc import Callable

from router_core.errors import ServerUnreachable
from router_core.events import TurnEvent, Wait, Waiting
from router_core.inference.pool import ServerPool
from router_core.inference.queue import Lease, Request, Substitutes, next_number
from router_core.inference.server_state import ServerState
from router_core.settings import RoleConfig
from router_core.settings.servers import MAIN_SERVER

_GATHERING_STEPS, _GATHERING_STEP_SECONDS = 10, 0.03


class ModelSlot:
    def __init__(self, pool: ServerPool, person: str, emit: Callable[[TurnEvent], None]) -> None:
        self.pool = pool
        self._person = person
        self._emit = emit
        self._number = next_number()  # an escalation does not go to the back of the queue
        self._lease: Lease | None = None
        self._was_admitted = False
        pool.arriving_turns.add(self)
        # Asked now, the answer is there by the time that the prompt is.
        self._looking = {MAIN_SERVER: pool.queues[MAIN_SERVER].refresh()}

    @property
    def server_state(self) -> ServerState:
        assert self._lease is not None
        return self._lease.queue.server_state

    def must_load(self) -> bool:
        """True once, for the request that loads the model."""
        assert self._lease is not None
        loads, self._lease.loads = self._lease.loads, False
        return loads

    async def take(self, role: RoleConfig, substitutes: Substitutes | None = None) -> RoleConfig:
        """The role that is to answer, once its model is free."""
        if self._lease and self._lease.role.server_and_model == role.server_and_model:
            return role
        self.leave()
        queue = self.pool.queues[role.server]
        if queue.server_state.seems_down and role.fallback_server not in (None, role.server):
            raise ServerUnreachable(role.model, queue.server_state.backend.url)
        if looking := self._looking.pop(role.server, None) or queue.refresh():
            await asyncio.shield(looking)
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
            self._emit(Waiting(Wait.LOADING, role.model))
        elif request.position:
            self._emit(Waiting(Wait.READING, self._lease.role.model))
        return self._lease.role

    async def _let_others_arrive(self) -> None:
        """Before a swap: somebody a moment behind may want the model that is loaded."""
        for _ in range(_GATHERING_STEPS):
            if self.pool.arriving_turns:
                await asyncio.sleep(_GATHERING_STEP_SECONDS)

    def leave(self) -> None:
        self.pool.arriving_turns.discard(self)
        if lease := self._lease:
            self._lease = None
            lease.release()
