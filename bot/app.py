"""Wires the core together, once, for every front end."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Literal

from router_core.engine import Engine
from router_core.inference.embedder import Embedder
from router_core.inference.server import ModelServer
from router_core.memory.facts import FactMemory
from router_core.routing.classifier import shipped_classifier
from router_core.routing.router import Router
from router_core.settings import Settings
from router_core.store import Store, open_store
from router_core.types import GLOBAL, OWNER, Place, user_scope

PAIRED_OWNER = "paired_owner"


@dataclass(frozen=True)
class App:
    settings: Settings
    store: Store
    server: ModelServer
    embedder: Embedder
    router: Router
    memory: FactMemory
    engine: Engine

    async def owner_id(self) -> int | None:
        paired: int | None = await self.store.state.get(PAIRED_OWNER)
        return paired or next(iter(self.settings.admin_ids), None)

    async def terminal_place(self, session_id: str = "default") -> Place:
        return owner_place("terminal", session_id, await self.owner_id())


def owner_place(
    front_end: Literal["telegram", "terminal"], session_id: str, owner_id: int | None
) -> Place:
    # The owner also keeps what they saved under their own id before they became the owner.
    own = (OWNER, user_scope(owner_id)) if owner_id else (OWNER,)
    return Place(front_end, session_id, OWNER, OWNER, (*own, GLOBAL))


@asynccontextmanager
async def open_app(settings: Settings) -> AsyncIterator[App]:
    async with (
        open_store(settings.database_path) as store,
        aclosing(ModelServer(settings)) as server,
    ):
        embedder = Embedder(server, settings.model_embed)
        router = Router(shipped_classifier(), settings.role_configs)
        memory = FactMemory(store.facts, embedder)
        engine = Engine(settings, store, server, embedder, router, memory)
        yield App(settings, store, server, embedder, router, memory, engine)
