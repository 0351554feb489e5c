"""Wires the core together, once, for every front end."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field

from bot.clock import Clock
from bot.troubles import Troubles
from router_core.documents.library import Library
from router_core.engine import Engine
from router_core.engine.idle import Idle
from router_core.engine.recollection import Recollection
from router_core.engine.upkeep import Upkeep
from router_core.inference.embedder import Embedder
from router_core.inference.fleet import Fleet
from router_core.inference.server import ModelServer
from router_core.memory.closeness import Calibration
from router_core.memory.curator import Curator
from router_core.memory.extraction.extractor import Extractor
from router_core.memory.facts import FactMemory
from router_core.memory.forgetting import Forgetting
from router_core.memory.history.search import History
from router_core.routing.classifier import shipped_classifier
from router_core.routing.router import Router
from router_core.settings import Settings
from router_core.speech import Transcriber
from router_core.store import Store, open_store
from router_core.tools.builtin import built_in_tools
from router_core.tools.toolbox import Toolbox
from router_core.types import GLOBAL, OWNER, FrontEnd, Place, user_scope


@dataclass(frozen=True)
class App:
    settings: Settings
    store: Store
    server: ModelServer
    """The Ollama at OLLAMA_HOST, for its library. Calls to chat models go through the fleet."""
    fleet: Fleet
    embedder: Embedder
    router: Router
    memory: FactMemory
    history: History
    library: Library
    forgetting: Forgetting
    curator: Curator
    recollection: Recollection
    idle: Idle
    upkeep: Upkeep
    engine: Engine
    transcriber: Transcriber
    toolbox: Toolbox
    clock: Clock = field(default_factory=Clock)
    troubles: Troubles = field(default_factory=dict)
    """Those that only the part that met them knows of."""

    async def owner_id(self) -> int | None:
        return await self.store.ownership.owner_id(configured_owner(self.settings))

    async def terminal_place(self, session_id: str = "default") -> Place:
        return owner_place("terminal", session_id, await self.owner_id())


def configured_owner(settings: Settings) -> int | None:
    return next(iter(settings.admin_ids), None)


def owner_place(front_end: FrontEnd, session_id: str, owner_id: int | None) -> Place:
    # The owner also keeps what they saved under their own id before they became the owner.
    own = (OWNER, user_scope(owner_id)) if owner_id else (OWNER,)
    return Place(front_end, session_id, OWNER, OWNER, (*own, GLOBAL))


@asynccontextmanager
async def open_app(settings: Settings) -> AsyncIterator[App]:
    async with (
        open_store(settings.database_path) as store,
        aclosing(ModelServer(settings)) as server,
        aclosing(Fleet(settings, store.state)) as fleet,
    ):
        # Before anything is written as the owner's, in case the settings name a new one.
        await store.ownership.owner_id(configured_owner(settings))
        await fleet.open()
        embedder = Embedder(server, settings.model_embed)
        router = Router(shipped_classifier(), settings.role_configs)
        calibration, idle = Calibration(embedder), Idle()
        memory = FactMemory(store.facts, embedder, calibration)
        history = History(store, embedder, calibration)
        forgetting = Forgetting(store, memory, history, embedder)
        curator = Curator(store, memory, forgetting)
        library = Library(store, embedder, calibration)
        recollection = Recollection(settings, store, memory, history, library)
        extractor = Extractor(store, curator, settings.auto_memory)
        upkeep = Upkeep(recollection, fleet, extractor, idle)
        async with aclosing(Toolbox(settings, built_in_tools(recollection, embedder))) as toolbox:
            engine = Engine(recollection, fleet, embedder, router, upkeep, idle, toolbox)
            yield App(
                *(settings, store, server, fleet, embedder, router),
                *(memory, history, library, forgetting, curator, recollection),
                *(idle, upkeep, engine, Transcriber(settings), toolbox),
            )
