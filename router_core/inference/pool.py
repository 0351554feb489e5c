"""The model servers' queues, and the roles that they serve."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from router_core.errors import ModelError, NoVision
from router_core.inference.backend import Backend
from router_core.inference.ollama import OllamaServer
from router_core.inference.openai import OpenAIServer
from router_core.inference.queue import Lease, ServerQueue
from router_core.inference.server_state import ServerState
from router_core.inference.stats import ServerStats
from router_core.inference.structured import Json, Question, parsed
from router_core.settings import RoleConfig, Settings
from router_core.settings.roles import with_fallback
from router_core.store.state import StateStore
from router_core.types import ChatMessage, Role

_ASSIGNED = "assigned_models"
_STATS_JSON = TypeAdapter(ServerStats)


@dataclass(frozen=True)
class BackgroundModel:
    """A loaded model that background work may use until a person needs it."""

    server_state: ServerState
    role: RoleConfig
    behind: Sequence[ChatMessage] = ()
    """A cached conversation. A question that extends it keeps it so."""
    is_last_try: bool = False
    """A failure that may be the question's own counts as no reply, so that those after it go on."""

    async def ask(self, question: Question) -> Json | None:
        """None if the reply does not parse."""
        request = [*self.behind, *question.examples, ChatMessage("user", question.text)]
        try:
            reply = await self.reply(request, question.max_tokens, question.schema)
        except ModelError as error:
            if self.is_last_try and error.may_be_the_prompts_fault:
                return None
            raise
        return parsed(reply, question.schema)

    async def reply(
        self, messages: Sequence[ChatMessage], max_tokens: int, schema: dict[str, Any] | None = None
    ) -> str:
        await self.server_state.prefill_in_steps(self.role, messages)
        return await self.server_state.reply(self.role, messages, max_tokens, schema)


class ServerPool:
    def __init__(self, settings: Settings, state: StateStore) -> None:
        self.roles = dict(settings.role_configs)
        """The configured roles, with any models that an admin has assigned since."""
        self.queues: dict[str, ServerQueue] = {}
        self.arriving_turns: set[object] = set()
        """The turns that have begun, and have yet to join a queue."""
        self._settings = settings
        self._state = state
        self._saved: dict[str, object] = {}

    async def open(self) -> None:
        for name, config in self._settings.server_configs.items():
            backend: Backend = (
                OpenAIServer(config)
                if config.api == "openai"
                else OllamaServer(self._settings, config)
            )
            self._saved[name] = stored = await self._state.get(f"server:{name}") or {}
            state = ServerState(backend, self._settings, _STATS_JSON.validate_python(stored))
            self.queues[name] = ServerQueue(state, config.parallel, self._settings.queue_limit)
        await self.read_assignments()

    async def read_assignments(self) -> None:
        """Rereads the assigned models, which the terminal chat may change while the bot runs."""
        configs = self._settings.role_configs
        for role, (configured, model) in (await self._state.get(_ASSIGNED) or {}).items():
            # A setting that was changed after the assignment overrides it.
            if role in configs and configs[role].model == configured:
                self.roles[role] = replace(configs[role], model=model)

    def roles_on(self, server: str) -> list[RoleConfig]:
        """The roles and fallbacks that use this server."""
        every = (each for role in self.roles.values() for each in with_fallback(role))
        return [role for role in every if role.server == server]

    async def aclose(self) -> None:
        await asyncio.gather(*(queue.aclose() for queue in self.queues.values()))

    async def save_stats(self) -> None:
        for name, queue in self.queues.items():
            if (stats := _STATS_JSON.dump_python(queue.server_state.stats)) != self._saved[name]:
                await self._state.put(f"server:{name}", stats)
                self._saved[name] = stats

    async def assign(self, role: Role, model: str) -> None:
        assigned = await self._state.get(_ASSIGNED) or {}
        assigned[role] = (self._settings.role_configs[role].model, model)
        await self._state.put(_ASSIGNED, assigned)
        self.roles[role] = replace(self.roles[role], model=model)

    async def vision_roles(self) -> dict[Role, RoleConfig]:
        """The roles whose models take images, without their fallbacks, which may not."""
        able, failure = {}, None
        for name, role in self.roles.items():
            try:
                server_state = self.queues[role.server].server_state
                if role.vision or (
                    role.vision is None and (await server_state.capabilities(role.model)).sees
                ):
                    able[name] = replace(role, fallback_server=None, fallback_model=None)
            except ModelError as error:
                failure = failure or error
        if not able:
            raise failure or NoVision()
        return able

    async def calls_tools(self, role: RoleConfig) -> bool:
        """False also if the server fails; the answer will report that failure."""
        server_state = self.queues[role.server].server_state
        if not role.tools or (server_state.seems_down and role.fallback_server):
            return False
        try:
            return (await server_state.capabilities(role.model)).calls_tools
        except ModelError:
            return False

    @asynccontextmanager
    async def background(self, preferred: RoleConfig) -> AsyncIterator[BackgroundModel | None]:
        """Waits until that role's server is idle. None if another program's model is loaded."""
        lease = await self._idle_lease(preferred)
        try:
            yield BackgroundModel(lease.queue.server_state, lease.role) if lease else None
        finally:
            if lease:
                lease.release()

    async def preload(self, role: RoleConfig) -> None:
        if lease := await self._idle_lease(role):
            try:
                if lease.loads:
                    await lease.queue.server_state.load(lease.role)
            finally:
                lease.release()

    async def _idle_lease(self, preferred: RoleConfig) -> Lease | None:
        others = (role for role in self.roles.values() if role.server == preferred.server)
        return await self.queues[preferred.server].acquire_when_idle([preferred, *others])
