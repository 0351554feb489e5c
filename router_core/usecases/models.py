"""Checks the model servers, lists and pulls models, and gives them to roles."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

from router_core.errors import ModelError, Rejected
from router_core.inference.models import LoadedModel, is_in_the_cloud, short_name
from router_core.inference.ollama import OllamaServer
from router_core.inference.pool import ServerPool
from router_core.inference.stats import ServerStats
from router_core.inference.versions import Version
from router_core.settings import RoleConfig, Settings
from router_core.settings.servers import MAIN_SERVER
from router_core.types import Caller


@dataclass(frozen=True)
class ServerCheck:
    url: str
    is_ollama: bool
    roles: list[RoleConfig]
    fallbacks: list[RoleConfig]
    """Those of `roles` that answer only when the role's own model fails."""
    embedder: str | None
    """None on any server but the main one."""
    stats: ServerStats
    offered: set[str] = field(default_factory=set)
    loaded: list[LoadedModel] = field(default_factory=list)
    version: Version | None = None
    error: ModelError | None = None


@dataclass(frozen=True)
class Models:
    _settings: Settings
    _ollama: OllamaServer
    _pool: ServerPool

    async def check_servers(self) -> list[ServerCheck]:
        """Asks each server that is in use for its models."""
        checks = []
        for name, queue in self._pool.queues.items():
            server, roles = queue.server_state.backend, self._pool.roles_on(name)
            embedder = self._settings.model_embed if name == MAIN_SERVER else None
            if not (roles or embedder):
                continue
            fallbacks = [role for role in roles if role != self._pool.roles[role.name]]
            is_ollama, stats = isinstance(server, OllamaServer), queue.server_state.stats
            check = ServerCheck(server.url, is_ollama, roles, fallbacks, embedder, stats)
            try:
                check = replace(check, offered=await server.offered())
                if isinstance(server, OllamaServer):
                    loaded, version = await server.models.loaded(), await server.models.version()
                    check = replace(check, loaded=loaded, version=version)
                checks.append(check)
            except ModelError as error:
                checks.append(replace(check, error=error))
        return checks

    async def installed(self, caller: Caller) -> tuple[dict[str, int], set[str]]:
        """The size in bytes of each of Ollama's models, and the names of the loaded ones."""
        caller.require_admin()
        models = self._ollama.models
        return await models.installed(), {model.name for model in await models.loaded()}

    async def choices(self, caller: Caller, role: RoleConfig) -> dict[str, bool]:
        """The models that the role could be given, each with whether it has it now."""
        caller.require_admin()
        offered = await self._pool.queues[role.server].server_state.backend.offered()
        return {
            name: short_name(name) == short_name(role.model)
            for name in sorted(offered)
            if name != short_name(self._settings.model_embed) and not is_in_the_cloud(name)
        }

    async def assign(self, caller: Caller, role: RoleConfig, model: str) -> str:
        """Returns the model's name as its server spells it."""
        _check(caller, model)
        server = self._pool.queues[role.server].server_state.backend
        spellings = {short_name(name): name for name in await server.offered()}
        if not (name := spellings.get(short_name(model))):
            raise Rejected("models.absent", model=model)
        if isinstance(server, OllamaServer) and not await server.models.can_chat(name):
            raise Rejected("models.cannot_chat", model=name)
        await self._pool.assign(role.name, name)
        return name

    def pull(self, caller: Caller, model: str) -> AsyncIterator[tuple[int, int]]:
        """Yields the bytes done and the total."""
        _check(caller, model)
        return self._ollama.models.pull(model)


def _check(caller: Caller, model: str) -> None:
    caller.require_admin()
    if is_in_the_cloud(model):
        raise Rejected("models.cloud", model=model)
