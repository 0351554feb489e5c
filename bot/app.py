"""Wires the core together, once, for every front end."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field

from bot.reports.incidents import Incidents
from bot.runtime.clock import Clock
from router_core.actions.journal import Journal
from router_core.documents.library import DocumentLibrary
from router_core.engine import Engine
from router_core.engine.background import BackgroundWork
from router_core.engine.idle import Idle
from router_core.engine.learning import Learning
from router_core.inference.embedder import Embedder
from router_core.inference.ollama import OllamaServer
from router_core.inference.pool import ServerPool
from router_core.memory.editor import FactEditor
from router_core.memory.extraction.extractor import Extractor
from router_core.memory.facts import FactMemory
from router_core.memory.forgetting import Forgetting
from router_core.memory.history.search import History
from router_core.memory.sorting.sorter import Sorter
from router_core.retrieval.calibration import Calibration
from router_core.retriever import Retriever
from router_core.routing.classifier import shipped_classifier
from router_core.routing.router import Router
from router_core.settings import Settings
from router_core.speech import Transcriber
from router_core.store import Store, open_store
from router_core.tables.catalogue import Tables
from router_core.tools.builtin import built_in_tools
from router_core.tools.toolbox import Toolbox
from router_core.types import GLOBAL, OWNER, ChatContext, FrontEnd, user_scope
from router_core.usecases import Caller, UseCases
from router_core.usecases.administration import Administration
from router_core.usecases.alerts import Alerts
from router_core.usecases.conversations import Conversations
from router_core.usecases.dialogs import Dialogs
from router_core.usecases.documents import Documents
from router_core.usecases.edits import Edits
from router_core.usecases.executor import Executor
from router_core.usecases.facts import Facts
from router_core.usecases.forgetting import ForgetRequests
from router_core.usecases.imports import Imports
from router_core.usecases.inspection import Inspection
from router_core.usecases.lists import Lists
from router_core.usecases.members import Members, configured_owner
from router_core.usecases.models import Models
from router_core.usecases.preferences import ChatPreferences
from router_core.usecases.reminders import Reminders
from router_core.usecases.searches import Searches
from router_core.usecases.user_data import PersonalData
from router_core.usecases.watches import Watches
from router_core.usecases.web import WebRequests
from router_core.web.client import WebClient


@dataclass(frozen=True)
class App:
    settings: Settings
    store: Store
    server: OllamaServer
    """The Ollama at OLLAMA_HOST, for its library. Calls to chat models go through the pool."""
    pool: ServerPool
    embedder: Embedder
    router: Router
    memory: FactMemory
    history: History
    library: DocumentLibrary
    forgetting: Forgetting
    fact_editor: FactEditor
    retriever: Retriever
    idle: Idle
    background_work: BackgroundWork
    engine: Engine
    transcriber: Transcriber
    toolbox: Toolbox
    web: WebClient
    use_cases: UseCases
    """All that a command may reach."""
    clock: Clock = field(default_factory=Clock)
    incidents: Incidents = field(default_factory=dict)
    """Those that no check can find, reported by the code that met them."""

    async def owner_id(self) -> int | None:
        return await self.store.ownership.owner_id(configured_owner(self.settings))

    async def terminal_chat(self, session_id: str = "default") -> ChatContext:
        return owner_chat("terminal", session_id, await self.owner_id())

    async def terminal_caller(self) -> Caller:
        return Caller(chat=await self.terminal_chat(), is_admin=True, zone=self.settings.timezone)


def owner_chat(front_end: FrontEnd, session_id: str, owner_id: int | None) -> ChatContext:
    # The owner also keeps what they saved under their own id before they became the owner.
    own = (OWNER, user_scope(owner_id)) if owner_id else (OWNER,)
    return ChatContext(front_end, session_id, OWNER, OWNER, (*own, GLOBAL))


@asynccontextmanager
async def open_app(settings: Settings) -> AsyncIterator[App]:
    async with (
        open_store(settings.database_path) as store,
        aclosing(OllamaServer(settings)) as server,
        aclosing(ServerPool(settings, store.state)) as pool,
        aclosing(WebClient(settings)) as web,
    ):
        # Before anything is written as the owner's, in case the settings name a new one.
        await store.ownership.owner_id(configured_owner(settings))
        await pool.open()
        embedder = Embedder(server, settings.model_embed)
        router = Router(shipped_classifier(), settings.role_configs)
        calibration, idle = Calibration(embedder), Idle()
        memory = FactMemory(store.facts, embedder, calibration)
        history = History(store, embedder, calibration)
        forgetting = Forgetting(store, memory, history, embedder)
        sorter = Sorter(store, memory, settings.timezone)
        fact_editor = FactEditor(store, memory, forgetting, sorter)
        library = DocumentLibrary(store, embedder, calibration)
        retriever = Retriever(settings, store, memory, history, library, Tables(store.documents))
        learning = Learning(store, Extractor(store, settings.auto_memory), fact_editor, sorter)
        background_work = BackgroundWork(retriever, pool, learning, idle)
        journal, dialogs = Journal(store.deeds), Dialogs(store)
        facts = Facts(settings, store, pool, sorter, fact_editor, forgetting, background_work)
        forget_requests = ForgetRequests(store, forgetting, background_work)
        reminders, lists = Reminders(store.reminders, dialogs, journal), Lists(store.lists, journal)
        preferences = ChatPreferences(store.preferences)
        watches = Watches(settings, store.watches, memory)
        execute = Executor(
            store, journal, reminders, lists, facts, forget_requests, preferences, watches
        )
        tools = built_in_tools(retriever, embedder, execute)
        async with aclosing(Toolbox(settings, tools)) as toolbox:
            engine = Engine(
                retriever, pool, embedder, router, background_work, idle, toolbox, execute, web
            )
            conversations = Conversations(
                settings, store, pool, embedder, retriever, engine, toolbox.approvals
            )
            use_cases = UseCases(
                settings,
                Administration(settings, store, toolbox),
                Alerts(store),
                conversations,
                dialogs,
                Documents(store),
                Edits(store, facts, forgetting, journal, execute),
                execute,
                facts,
                forget_requests,
                Imports(store, pool, memory, history, library, sorter, background_work),
                Inspection(settings, store, embedder, router, pool, retriever, sorter),
                journal,
                lists,
                Members(settings, store),
                Models(settings, server, pool),
                preferences,
                reminders,
                Searches(settings, store, embedder, memory, history),
                PersonalData(store, forgetting, engine, background_work),
                watches,
                WebRequests(journal, conversations),
            )
            yield App(
                settings,
                store,
                server,
                pool,
                embedder,
                router,
                memory,
                history,
                library,
                forgetting,
                fact_editor,
                retriever,
                idle,
                background_work,
                engine,
                Transcriber(settings),
                toolbox,
                web,
                use_cases,
            )
