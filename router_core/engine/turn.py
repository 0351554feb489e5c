"""The steps of a turn. Every front end runs these, and only renders the events."""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from router_core.engine.answering import Answer
from router_core.engine.background import BackgroundWork
from router_core.engine.drafting import Drafter
from router_core.engine.prompts import PromptBuilder
from router_core.engine.running import RunningTurn
from router_core.engine.saving import save_turn
from router_core.errors import ModelError
from router_core.events import Failed, Routed, TurnEvent
from router_core.inference.embedder import Embedder, Vectors
from router_core.inference.pool import ServerPool
from router_core.retriever import Retriever
from router_core.routing.alternatives import among_tool_callers, among_vision_roles
from router_core.routing.decision import PastTurn
from router_core.routing.router import Router
from router_core.settings import RoleConfig, Settings
from router_core.store import Store
from router_core.tools.caller import ToolCaller
from router_core.tools.loop import ToolLoop
from router_core.tools.toolbox import Toolbox
from router_core.types import (
    Correction,
    Reason,
    Recalled,
    Role,
    Route,
    Session,
    TurnRequest,
    Window,
)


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


@dataclass(frozen=True)
class Choice:
    route: Route
    roles: Mapping[Role, RoleConfig]
    """Those that can answer this message: they see its images, or call its tools."""
    tools: ToolLoop


async def run_steps(
    ask: TurnRequest, core: Services, running: RunningTurn
) -> AsyncGenerator[TurnEvent]:
    session, window = await _load(ask, core)
    vector = await core.embedder.query(ask.text)
    route = await _route(ask, core, session, window, vector)
    ask = replace(ask, images=await core.retriever.images(ask, session, window, route))
    recalled = await core.retriever.recall(ask, vector, session, window, route)
    try:
        choice = await _choose(ask, core, running, route, window, recalled)
    except ModelError as error:
        await core.store.archive.keep_question(session, ask)
        yield Failed(error)
        return
    yield Routed(choice.route)

    prompts = PromptBuilder(ask, window, recalled, core.settings, core.store.state, choice.tools)
    answer = Answer(Drafter(running.slot, prompts, running.emit), choice.route, choice.roles)
    async with running.streaming(answer.write, answer.escalate, answer.verify) as events:
        async for event in events:
            yield event

    yield await save_turn(core.store, core.background_work, session, answer, running)


async def _load(ask: TurnRequest, core: Services) -> tuple[Session, Window]:
    await core.pool.read_assignments()
    sessions = core.store.sessions
    session = await sessions.find(ask.chat) or await sessions.open(ask.chat, ask.at)
    return session, await core.retriever.window(ask.chat, session, ask.again)


async def _route(
    ask: TurnRequest, core: Services, session: Session, window: Window, vector: Vectors | None
) -> Route:
    """A role that the person names wins, and is stored as a correction of the router."""
    corrections, person, model = core.store.corrections, ask.chat.teacher, core.embedder.model
    past = [PastTurn(exchange.question, exchange.role) for exchange in window.exchanges]
    silence = ask.at - window.exchanges[-1].at if past else timedelta(0)
    route = core.router.route(ask.text, past, silence, vector, await corrections.of(person, model))
    if ask.role and ask.role != route.role and not ask.continues:
        packed = None if vector is None else vector.tobytes()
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
    window: Window,
    recalled: Recalled,
) -> Choice:
    roles = core.pool.roles
    if ask.images:
        roles = await core.pool.vision_roles()
        route = among_vision_roles(route, roles)
    # A model that is held to a schema cannot write a call.
    may_call = ask.client_options.schema is None
    wanted = await core.toolbox.wanted(ask, recalled, window.exchanges) if may_call else ()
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
