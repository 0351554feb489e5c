"""A turn's place on a model server. It is kept through the review and the correction."""

from collections.abc import Callable

from router_core.errors import ServerUnreachable
from router_core.events import TurnEvent, Wait, Waiting
from router_core.inference.fleet import Fleet
from router_core.inference.queue import Lease, Request, StandIns, next_number
from router_core.inference.station import Station
from router_core.settings import RoleConfig


class Seat:
    def __init__(self, fleet: Fleet, person: str, emit: Callable[[TurnEvent], None]) -> None:
        self.fleet = fleet
        self._person = person
        self._emit = emit
        self._number = next_number()  # an escalation does not go to the back of the queue
        self._lease: Lease | None = None
        self._was_admitted = False

    @property
    def station(self) -> Station:
        assert self._lease is not None
        return self._lease.queue.station

    def must_load(self) -> bool:
        """True once, for the request that loads the model."""
        assert self._lease is not None
        loads, self._lease.loads = self._lease.loads, False
        return loads

    async def take(self, role: RoleConfig, stand_ins: StandIns | None = None) -> RoleConfig:
        """The role that is to answer, once its model is free."""
        if self._lease and self._lease.role.site == role.site:
            return role
        self.leave()
        queue = self.fleet.queues[role.server]
        if queue.station.seems_down and role.fallback_server not in (None, role.server):
            raise ServerUnreachable(role.model, queue.station.backend.url)
        await queue.look()
        request = Request(
            self._number,
            self._person,
            role=role,
            stand_ins=stand_ins or StandIns(),
            on_place=lambda place: self._emit(Waiting(Wait.QUEUE, role.model, place)),
        )
        self._lease = await queue.acquire(request, was_admitted=self._was_admitted)
        self._was_admitted = True
        if self._lease.loads:
            self._emit(Waiting(Wait.LOADING, role.model))
        elif request.place:
            self._emit(Waiting(Wait.READING, self._lease.role.model))
        return self._lease.role

    def leave(self) -> None:
        if lease := self._lease:
            self._lease = None
            lease.release()
