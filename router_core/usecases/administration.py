"""What an admin may see of the bot: counts and calls to tools, never what anybody said."""

from dataclasses import dataclass
from datetime import date

from router_core.errors import Rejected
from router_core.memory.extraction.extractor import EXAMINED, UNREADABLE
from router_core.settings import Settings
from router_core.store import Store
from router_core.store.audit import AuditEntry
from router_core.store.usage import Usage
from router_core.tools.mcp import McpServerState
from router_core.tools.tool import Tool
from router_core.tools.toolbox import Toolbox
from router_core.types import Caller

_CALLS_SHOWN = 10


@dataclass(frozen=True)
class Counts:
    open_sessions: int
    facts: int
    extractions: int
    unreadable_extractions: int


@dataclass(frozen=True)
class ToolsReport:
    tools: list[Tool]
    servers: list[McpServerState]
    latest_calls: list[AuditEntry]


@dataclass(frozen=True)
class Administration:
    _settings: Settings
    _store: Store
    _toolbox: Toolbox

    async def counts(self, caller: Caller) -> Counts:
        caller.require_admin()
        store = self._store
        return Counts(
            open_sessions=await store.sessions.count_open(),
            facts=await store.facts.count(scopes=await store.facts.scopes()),
            extractions=await store.state.get(EXAMINED) or 0,
            unreadable_extractions=await store.state.get(UNREADABLE) or 0,
        )

    async def usage_since(self, caller: Caller, day: date) -> list[Usage]:
        caller.require_admin()
        await self._store.usage.refresh(self._settings.timezone)
        return await self._store.usage.since(day)

    async def tools(self, caller: Caller) -> ToolsReport:
        caller.require_admin()
        if not self._toolbox.tools:
            raise Rejected("tools.off")
        # The arguments of the everyday tools are as private as messages.
        calls = await self._store.audit.latest(_CALLS_SHOWN, only_outside=True)
        return ToolsReport(list(self._toolbox.tools), list(self._toolbox.servers.states()), calls)
