"""The steps of a turn. Every front end runs these, and only renders the events."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Collection, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import timedelta

from router_core.engine.answering import Answering
from router_core.engine.background import BackgroundWork
from router_core.engine.drafting import Drafter
from router_core.engine.idle import Idle
from router_core.engine.prompter import Prompter
from router_core.engine.slot import ModelSlot
from router_core.engine.tracing import trace_of
from router_core.errors import ModelError, SessionGone
from router_core.events import Delta, Failed, Finished, Routed, TurnEvent
from router_core.inference.embedder import Embedder, Vectors
from router_core.inference.pool import ServerPool
from router_core.locks import KeyedLocks
from router_core.memory.extraction.statements import statements
from router_core.retriever import Retriever
from router_core.routing.alternatives import among_tool_callers, among_vision_roles
from router_core.routing.decision import PastTurn
from router_core.routing.router import Router
from router_core.store.versions import as_new
from router_core.tools.caller import ToolCaller
from router_core.tools.discrepancies import Discrepancy
from router_core.tools.loop import ToolLoop
from router_core.tools.toolbox import Toolbox
from router_core.types import (
    Change,
    ChatContext,
    Correction,
    Exchange,
    FactUpdate,
    Reason,
    Route,
    Session,
    TurnRequest,
    Window,
)


@dataclass
class _RunningTurn:
    chat: ChatContext
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    is_discarded: bool = False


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
    ) -> None:
        self._retriever = retriever
        self._settings, self._store = retriever.settings, retriever.store
        self._pool = pool
        self._embedder = embedder
        self._router = router
        self._background_work = background_work
        self._idle = idle
        self._toolbox = toolbox
        self._locks = KeyedLocks()
        self._running: dict[str, _RunningTurn] = {}
        self.observers: list[Callable[[Finished | Failed], None]] = []

    @property
    def busy_sessions(self) -> int:
        """Those with a turn running, which any turn that waits is behind."""
        return len(self._running)

    async def run_turn(self, ask: TurnRequest) -> AsyncGenerator[TurnEvent]:
        """Turns of one session run in order. Consume this under `aclosing`, to free the next."""
        key = ask.chat.session_key
        async with self._locks[key]:
            running = self._running[key] = _RunningTurn(ask.chat)
            events: asyncio.Queue[TurnEvent | None] = asyncio.Queue()
            slot = ModelSlot(self._pool, ask.chat.person, events.put_nowait)
            try:
                with self._idle.interrupted():
                    async with aclosing(self._steps(ask, running.stop, slot, events)) as steps:
                        async for event in steps:
                            if isinstance(event, Finished | Failed):
                                for observe in self.observers:
                                    observe(event)
                            yield event
            except SessionGone:
                yield Failed(None)
            finally:
                slot.leave()
                del self._running[key]

    def stop(self, chat: ChatContext) -> bool:
        """End the session's running turn, keeping what it has written. False if there is none."""
        if running := self._running.get(chat.session_key):
            running.stop.set()
        return running is not None

    def asker(self, chat: ChatContext) -> str | None:
        """Whose question the session is answering, if any."""
        running = self._running.get(chat.session_key)
        return running.chat.person if running else None

    def discard_turns(self, names: Collection[str]) -> None:
        """End the person's running turns in every chat, and store nothing of them."""
        for running in self._running.values():
            if running.chat.person in names:
                running.is_discarded = True
                running.stop.set()

    async def _steps(
        self,
        ask: TurnRequest,
        stop: asyncio.Event,
        slot: ModelSlot,
        events: "asyncio.Queue[TurnEvent | None]",
    ) -> AsyncGenerator[TurnEvent]:
        started = time.monotonic()
        await self._pool.read_assignments()
        sessions = self._store.sessions
        session = await sessions.find(ask.chat) or await sessions.open(ask.chat, ask.at)
        window = await self._retriever.window(ask.chat, session, ask.again)
        vector = await self._embedder.query(ask.text)
        route = await self._route(ask, session, window.exchanges, vector)
        roles = self._pool.roles
        if images := await self._retriever.images(ask, session, window, route):
            ask = replace(ask, images=images)
            try:
                roles = await self._pool.vision_roles()
            except ModelError as error:
                await self._store.archive.keep_question(session, ask)
                yield Failed(error)
                return
            route = among_vision_roles(route, roles)
        recalled = await self._retriever.recall(ask, vector, session, window, route)
        # Held to a schema, a model cannot write a call.
        is_free = ask.client_options.schema is None
        wanted = await self._toolbox.wanted(ask, recalled, window.exchanges) if is_free else ()
        able = {
            name: role
            for name, role in roles.items()
            if wanted and await self._pool.calls_tools(role)
        }
        rerouted = among_tool_callers(route, able)
        route, roles = (rerouted, able) if rerouted else (route, roles)
        yield Routed(route)

        caller = ToolCaller(
            *(ask, self._settings.tools, self._toolbox.approvals, self._store.audit),
            emit=events.put_nowait,
            free_the_gpu=slot.leave,
        )
        tools = ToolLoop(wanted, caller)
        if not rerouted:
            tools.withdraw()
        prompter = Prompter(ask, window, recalled, self._settings, self._store.state, tools)
        first_text = None
        answering = Answering(Drafter(slot, prompter, events.put_nowait), route, roles)
        # In a task of its own, the model neither waits for a slow reader nor outlives a stop.
        writing = asyncio.create_task(answering.run())
        stopping = asyncio.create_task(stop.wait())
        writing.add_done_callback(lambda _: events.put_nowait(None))
        stopping.add_done_callback(lambda _: writing.cancel())
        try:
            while event := await events.get():
                if first_text is None and isinstance(event, Delta):
                    first_text = time.monotonic() - started
                yield event
        finally:
            stopping.cancel()
            await asyncio.wait([writing])
        if not writing.cancelled():
            writing.result()
        seconds = (first_text, time.monotonic() - started)
        yield await self._save(ask, session, window, route, answering, tools, seconds)

    async def _route(
        self, ask: TurnRequest, session: Session, window: Sequence[Exchange], vector: Vectors | None
    ) -> Route:
        corrections, person = self._store.corrections, ask.chat.teacher
        past = [PastTurn(exchange.question, exchange.role) for exchange in window]
        silence = ask.at - window[-1].at if window else timedelta(0)
        taught = await corrections.of(person, self._embedder.model)
        route = self._router.route(ask.text, past, silence, vector, taught)
        if ask.role and ask.role != route.role and not ask.continues:
            correction = Correction(
                ask.text, ask.role, None if vector is None else vector.tobytes()
            )
            await corrections.add(person, correction, self._embedder.model)
        for role, reason in ((ask.role, Reason.REQUESTED), (session.pinned_role, Reason.PINNED)):
            if role is not None and role in self._pool.roles:
                return replace(route, role=role, reason=reason, evidence=())
        return route

    async def _save(
        self,
        ask: TurnRequest,
        session: Session,
        window: Window,
        route: Route,
        answering: Answering,
        tools: ToolLoop,
        seconds: tuple[float | None, float],
    ) -> Finished | Failed:
        if self._running[ask.chat.session_key].is_discarded:
            return Failed(None)
        draft = answering.best
        if draft is None:
            await self._store.archive.keep_question(session, ask)
            return Failed(answering.error, tuple(tools.uses))
        updates = [
            await self._propose(each)
            for each in await answering.discrepancies(draft)
            if await self._store.facts.get(each.fact.id, scopes=ask.chat.readable)
        ]
        trace = replace(trace_of(ask, route, draft, answering, tools, seconds), updates=(*updates,))
        turn = await self._store.turns.add(
            session,
            ask,
            draft.text,
            trace,
            draft.prompt.change,
            shown=window,
            examine=self._may_state_facts(ask),
        )
        self._background_work.note_turn(ask, draft.role)
        return Finished(turn)

    async def _propose(self, found: Discrepancy) -> FactUpdate:
        """Only a person's button changes the fact."""
        fact, proposals = found.fact, self._store.proposals
        for waiting in await proposals.waiting(scopes=[fact.scope]):
            if (waiting.target_id, waiting.new.text) == (fact.id, found.text):
                return FactUpdate(fact.id, waiting.id)
        new = replace(as_new(fact), text=found.text)
        return FactUpdate(fact.id, (await proposals.add(new, Change.REPLACE, fact.id)).id)

    def _may_state_facts(self, ask: TurnRequest) -> bool:
        # In a group's memory, "my" would not say whose.
        is_own = not (ask.forwarded or ask.chat.is_group)
        mode = ask.preferences.auto_memory or self._settings.auto_memory
        return is_own and mode != "off" and bool(statements(ask.text))
