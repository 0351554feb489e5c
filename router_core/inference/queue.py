"""A model server's queue. Every call to a chat model goes through it."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from router_core.errors import QueueFull
from router_core.inference.models import short_name
from router_core.inference.scheduling import MAX_PASSES, Ticket, choose_next, note_passing
from router_core.inference.server_state import ServerState
from router_core.settings import RoleConfig
from router_core.types import ChatMessage

_POSITIONS_TOLD = 10
"""Further back, a person is told their position once, not at every move."""
_numbers = itertools.count()


@dataclass(frozen=True)
class Substitutes:
    """Stronger roles that may answer instead if that is quicker, and the prompt for them."""

    roles: Sequence[RoleConfig] = ()
    prompt_tokens: int = 0
    last_message: ChatMessage | None = None
    never_swap: bool = False
    """Any of them that is loaded will do."""


@dataclass(eq=False, kw_only=True)
class Request(Ticket):
    role: RoleConfig
    substitutes: Substitutes = Substitutes()
    on_position: Callable[[int], None] | None = None
    position: int = 0
    granted: asyncio.Future["Lease"] = field(default_factory=asyncio.Future)


def next_number() -> int:
    return next(_numbers)


@dataclass(eq=False)
class Lease:
    """One of the server's slots."""

    queue: "ServerQueue"
    role: RoleConfig
    loads: bool
    cancel: Callable[[], object] | None = None
    """Set for background work, which a waiting person cancels."""

    def release(self) -> None:
        self.queue.release(self)


class ServerQueue:
    def __init__(self, server_state: ServerState, slots: int, limit: int) -> None:
        self.server_state = server_state
        self._slots = slots
        self._limit = limit
        self._waiting: list[Request] = []
        self._running: list[Lease] = []
        self._served: dict[str, int] = {}
        self._demand = Counter[str]()
        self._refreshing: asyncio.Task[None] | None = None
        self._emptied = asyncio.Event()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def refresh(self) -> asyncio.Task[None] | None:
        """Starts asking the server what is loaded, unless a running request decides that."""
        if self._running:
            return None
        if not self._refreshing or self._refreshing.done():
            self._refreshing = asyncio.create_task(self.server_state.refresh())
        return self._refreshing

    async def acquire(self, request: Request, *, was_admitted: bool = False) -> Lease:
        if len(self._waiting) >= self._limit and not was_admitted:
            raise QueueFull(request.role.model)
        self._waiting.append(request)
        for lease in self._running:
            # Background work that is loading the wanted model may finish.
            if lease.cancel and not (lease.loads and self._ready_role(request)):
                lease.cancel()
        self._dispatch()
        try:
            return await request.granted
        except asyncio.CancelledError:
            if not request.granted.cancelled():
                request.granted.result().release()
            self._dispatch()
            raise

    async def acquire_when_idle(self, roles: Sequence[RoleConfig]) -> Lease | None:
        """A lease for the first role that needs no swap. A new request cancels the caller."""
        while True:
            while self._running or self._waiting:
                self._emptied.clear()
                await self._emptied.wait()
            if refreshing := self.refresh():
                await asyncio.shield(refreshing)
            if not (self._running or self._waiting):
                break
        role = next((each for each in roles if self.server_state.has_loaded(each.model)), None)
        if role is None and not self.server_state.is_empty:
            return None
        task, role = asyncio.current_task(), role or roles[0]
        assert task is not None
        return self._lease(role, task.cancel)

    def release(self, lease: Lease) -> None:
        if lease in self._running:
            self._running.remove(lease)
            self._dispatch()

    async def aclose(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
            await asyncio.wait([self._refreshing])
        await self.server_state.backend.aclose()

    def _lease(self, role: RoleConfig, cancel: Callable[[], object] | None = None) -> Lease:
        self._running.append(Lease(self, role, self.server_state.will_load(role.model), cancel))
        return self._running[-1]

    def _dispatch(self) -> None:
        self._waiting = [request for request in self._waiting if not request.granted.cancelled()]
        while self._waiting and len(self._running) < self._slots:
            self._demand = Counter(short_name(each.role.model) for each in self._waiting)
            chosen = choose_next(self._waiting, self._is_ready, self._served)
            role = self._ready_role(chosen)
            if role is None and self._running:
                break  # a swap waits for the slots to drain
            self._waiting.remove(chosen)
            note_passing(chosen, self._waiting)
            self._served[chosen.person] = next_number()
            chosen.granted.set_result(self._lease(role or chosen.role))
        if not self._waiting:
            self._served.clear()
            self._emptied.set()
        if not any(lease.cancel for lease in self._running):
            self._report_positions()

    def _report_positions(self) -> None:
        def order(request: Request) -> tuple[bool, bool, int]:
            return request.passes < MAX_PASSES, not self._is_ready(request), request.number

        is_long = len(self._waiting) > 5 * _POSITIONS_TOLD
        ordered = self._waiting if is_long else sorted(self._waiting, key=order)
        for position, request in enumerate(ordered, 1):
            is_due = position <= _POSITIONS_TOLD or not request.position
            if request.on_position and position != request.position and is_due:
                request.position = position
                request.on_position(position)

    def _is_ready(self, request: Request) -> bool:
        return self._ready_role(request) is not None

    def _ready_role(self, request: Request) -> RoleConfig | None:
        """The role that can answer with no swap: the wanted one, or a quicker substitute."""
        server_state, substitutes = self.server_state, request.substitutes
        if server_state.has_loaded(request.role.model):
            return request.role
        for role in substitutes.roles:
            if server_state.has_loaded(role.model) and substitutes.never_swap:
                return role
            if server_state.has_loaded(role.model) and server_state.stats.is_faster_than_swap(
                short_name(role.model),
                short_name(request.role.model),
                substitutes.prompt_tokens,
                bool(
                    substitutes.last_message
                    and server_state.ends_with(role.model, substitutes.last_message)
                ),
                self._demand,
            ):
                return role
        return None
