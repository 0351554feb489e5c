"""The steps of a turn. Every front end runs these, and only renders the events."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial

from router_core.actions.deeds import Execute
from router_core.engine.answering import Answer
from router_core.engine.background import BackgroundWork
from router_core.engine.browsing import Browsing
from router_core.engine.computing import Computing
from router_core.engine.drafting import Drafter
from router_core.engine.lookups import find_links, find_search, tools_suffice
from router_core.engine.photos import with_photos_prepared
from router_core.engine.precedent import Precedent
from router_core.engine.prompts import PromptBuilder, budget_for
from router_core.engine.running import RunningTurn
from router_core.engine.saving import keep_question, save_turn, save_unanswered
from router_core.engine.understanding import Understanding
from router_core.errors import ModelError
from router_core.events import Acted, Failed, Routed, TurnEvent
from router_core.inference.embedder import Embedder, LazyVector
from router_core.inference.pool import ServerPool
from router_core.prompt.budget import Budget
from router_core.retriever import Retriever
from router_core.routing.alternatives import among_tool_callers, among_vision_roles
from router_core.routing.decision import PastTurn
from router_core.routing.router import Router
from router_core.settings import RoleConfig, Settings
from router_core.store import Store
from router_core.text.words import ends
from router_core.tools.caller import ToolCaller
from router_core.tools.loop import ToolLoop
from router_core.tools.tool import Tool
from router_core.tools.toolbox import Toolbox
from router_core.types import (
    Correction,
    Reason,
    Recalled,
    Role,
    Route,
    Session,
    TurnRequest,
    WebUse,
    Window,
)
from router_core.web.client import WebClient
from router_core.web.links import links_in


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    retriever: Retriever
    pool: ServerPool
    embedder: Embedder
    router: Router
    toolbox: Toolbox
    background_work: BackgroundWork
    execute: Execute
    web: WebClient


@dataclass(frozen=True)
class Choice:
    route: Route
    roles: Mapping[Role, RoleConfig]
    """Those that can answer this message: they see its images, or call its tools."""
    tools: ToolLoop


async def run_steps(
    ask: TurnRequest, core: Services, running: RunningTurn, answers: bool
) -> AsyncGenerator[TurnEvent]:
    session, window = await _load(ask, core)
    understanding = await _understanding(ask, core, running, session, window)
    turn = _Turn(ask, core, running, answers, session, window, understanding)
    steps = (turn.understand, turn.read_links, turn.recall, turn.search, turn.compute, turn.answer)
    try:
        for step in steps:
            async with aclosing(step()) as events:
                async for event in events:
                    yield event
            if turn.is_over:
                return
    except ModelError as error:
        await keep_question(core.store, core.settings, session, turn.ask, error)
        yield Failed(error)


@dataclass
class _Turn:
    """Each step adds to what the earlier ones have found."""

    ask: TurnRequest
    core: Services
    running: RunningTurn
    answers: bool
    session: Session
    window: Window
    understanding: Understanding
    is_over: bool = False
    browsing: Browsing = field(init=False)
    route: Route = field(init=False)
    budget: Budget = field(init=False)
    recalled: Recalled = field(init=False)
    tools: Sequence[Tool] = ()
    web_use: WebUse | None = None

    async def understand(self) -> AsyncGenerator[TurnEvent]:
        ask, understanding = self.ask, self.understanding
        async with self.running.streaming(understanding.read_if_needed, keeps_slot=True) as events:
            async for event in events:
                yield event
        if deeds := await understanding.act():
            question = understanding.reading.question
            text = ask.text.replace(ask.own_words, question)
            # The question may be about a link in the order, which is then only offered.
            passed_on = "\n".join([ask.passed_on, *links_in(ends(ask.own_words))]).strip()
            self.ask = replace(ask, text=text, own_words=question, passed_on=passed_on)
            self.is_over = not question
            yield Acted(deeds, self.is_over)

    async def read_links(self) -> AsyncGenerator[TurnEvent]:
        ask, core = self.ask, self.core
        browsing = self.browsing = Browsing(
            ask, self.session, self.window, core.store, core.web, self.running, self.answers
        )
        find = partial(find_links, ask, self.understanding)
        async with aclosing(browsing.look_up(find)) as events:
            async for event in events:
                yield event
        self.is_over = browsing.is_last

    async def recall(self) -> AsyncGenerator[TurnEvent]:
        """Routes the message first, since the role sets how much can be recalled."""
        core, session, window = self.core, self.session, self.window
        text, subject = self.browsing.question()
        ask, subject = replace(self.ask, text=text), self.ask.subject or subject
        vector = LazyVector(core.embedder, subject)
        route = self.route = await _route(replace(ask, text=subject), core, session, window, vector)
        self.ask = replace(ask, images=await core.retriever.images(ask, session, window, route))
        if self.ask.images and self.answers:
            self.ask = await with_photos_prepared(self.ask, session, core.pool, core.store)
        self.budget = await budget_for(core.pool.roles[route.role], core.settings, core.store.state)
        about = replace(self.ask, text=subject)
        self.recalled = await core.retriever.recall(
            about, vector, session, window, route, self.budget
        )
        if self.answers and ask.subject:
            episodes = await core.retriever.episodes(about, vector)
            precedent = Precedent(subject, episodes, self.understanding)
            async with self.running.streaming(precedent.choose) as events:
                async for event in events:
                    yield event
            self.ask, self.recalled = precedent.added_to(self.ask, self.recalled)

    async def search(self) -> AsyncGenerator[TurnEvent]:
        """Unless the tools that the message wants will do."""
        ask, browsing, reading = self.ask, self.browsing, self.understanding.reading
        if not browsing.has_fetched:  # or a page's text could have a tool called
            toolbox = self.core.toolbox
            self.tools = await toolbox.wanted(ask, self.recalled, self.window, self.route, reading)
        if not tools_suffice(self.tools, ask, reading):
            find = partial(find_search, ask, self.understanding, self.recalled)
            async with aclosing(browsing.look_up(find)) as events:
                async for event in events:
                    yield event
        if browsing.has_fetched:
            self.tools = ()
        material, self.web_use = browsing.material(ask.material, self.budget)
        self.ask, self.is_over = replace(ask, material=material), browsing.is_last
        if not (self.is_over or self.answers):
            self.is_over, store = True, self.core.store
            yield await save_unanswered(store, self.session, self.ask, self.route, self.tools)

    async def compute(self) -> AsyncGenerator[TurnEvent]:
        computing = Computing(
            self.ask,
            self.session,
            self.window,
            self.route,
            self.recalled,
            self.core.retriever,
            self.running,
        )
        if await computing.find_tables():
            async with self.running.streaming(computing.compute) as events:
                async for event in events:
                    yield event
            self.recalled = computing.recalled

    async def answer(self) -> AsyncGenerator[TurnEvent]:
        ask, core, running, understanding = self.ask, self.core, self.running, self.understanding
        wanted = () if self.recalled.result else self.tools
        choice = await _choose(ask, core, running, self.route, wanted)
        yield Routed(choice.route)

        prompts = PromptBuilder(
            ask, self.window, self.recalled, core.settings, core.store.state, choice.tools
        )
        answer = Answer(Drafter(running.slot, prompts, running.emit), choice.route, choice.roles)
        check_claims = partial(_check_claims, answer, understanding, self.browsing.has_fetched)
        async with running.streaming(
            answer.write, answer.escalate, answer.verify, check_claims
        ) as events:
            async for event in events:
                yield event
        if late := await understanding.act():
            goes_on = understanding.reading.question and answer.drop_claims()
            yield Acted(late, is_last=not goes_on)
            if not goes_on:
                return
        answer.replace_claims()
        answer.keep_to_result()
        if self.web_use and self.web_use.sources:
            answer.cite_source()
        yield await save_turn(
            core.store, core.background_work, self.session, answer, running, self.web_use
        )


async def _load(ask: TurnRequest, core: Services) -> tuple[Session, Window]:
    await core.pool.read_assignments()
    sessions = core.store.sessions
    session = await sessions.find(ask.chat) or await sessions.open(ask.chat, ask.at)
    return session, await core.retriever.window(ask.chat, session, ask.again)


async def _understanding(
    ask: TurnRequest, core: Services, running: RunningTurn, session: Session, window: Window
) -> Understanding:
    return Understanding(
        ask,
        window,
        partial(_likely_role, ask, core, session),
        core.settings,
        core.store,
        core.execute,
        running,
        [tool.schema for tool in await core.toolbox.in_doubt(ask, window)],
    )


def _likely_role(ask: TurnRequest, core: Services, session: Session) -> RoleConfig:
    by_words = core.router.route(ask.text, [], timedelta(0), None, []).role
    return core.pool.roles.get(session.pinned_role or by_words) or core.pool.roles[by_words]


async def _check_claims(answer: Answer, understanding: Understanding, has_fetched: bool) -> None:
    """A claim that a page may have dictated is no reason to look for an order."""
    if await answer.find_claims(understanding.backs) and not has_fetched:
        await understanding.read_after_a_claim()


async def _route(
    ask: TurnRequest, core: Services, session: Session, window: Window, vector: LazyVector
) -> Route:
    """A role that the person names wins, and is stored as a correction of the router."""
    corrections, person, model = core.store.corrections, ask.chat.teacher, core.embedder.model
    past = [PastTurn(exchange.question, exchange.role) for exchange in window.exchanges]
    silence = ask.at - window.exchanges[-1].at if past else timedelta(0)
    taught = await corrections.of(person, model)
    if session.pinned_role in core.pool.roles and not ask.role:  # the scores are only shown
        route = core.router.route(ask.text, past, silence, None, taught)
    else:
        route = await core.router.route_lazily(vector, past, silence, taught)
    if ask.role and ask.role != route.role and not ask.continues:
        packed = None if (meaning := await vector.get()) is None else meaning.tobytes()
        await corrections.add(person, Correction(ask.text, ask.role, packed), model)
    for role, reason in ((ask.role, Reason.REQUESTED), (session.pinned_role, Reason.PINNED)):
        if role is not None and role in core.pool.roles:
            return replace(route, role=role, reason=reason, evidence=())
    return route


async def _choose(
    ask: TurnRequest,
    core: Services,
    running: RunningTurn,
    route: Route,
    wanted: Sequence[Tool],
) -> Choice:
    roles = core.pool.roles
    if ask.images:
        roles = await core.pool.vision_roles()
        route = among_vision_roles(route, roles)
    caller = ToolCaller(
        ask,
        core.settings.tools,
        core.toolbox.approvals,
        core.store.audit,
        emit=running.emit,
        free_the_gpu=running.slot.leave,
    )
    tools = ToolLoop(wanted, caller)
    able = {
        name: role for name, role in roles.items() if wanted and await core.pool.calls_tools(role)
    }
    if rerouted := among_tool_callers(route, able):
        return Choice(rerouted, able, tools)
    tools.withdraw()
    return Choice(route, roles, tools)
