"""Holds all the tools, and selects those that a message is offered."""

import time
from collections.abc import Sequence
from datetime import timedelta

from router_core.actions.gate import POSSIBLE, Topic, chances
from router_core.actions.reader.reading import Reading
from router_core.prompt.tokens import TokenScale
from router_core.settings import Settings
from router_core.tools.approvals import Approvals
from router_core.tools.choice import MAX_TOOLS, choose_tools, may_want_external_tool, possible_tools
from router_core.tools.commands import command_tools
from router_core.tools.host import host_tools
from router_core.tools.mcp import McpServers
from router_core.tools.proxmox import proxmox_tools
from router_core.tools.tool import Tool
from router_core.types import Reason, Recalled, Route, TurnRequest, Window

_FOLLOW_UP_WITHIN = timedelta(minutes=15)
_STARTING_SECONDS = 8  # from the start, a message that may want a server waits for it


class Toolbox:
    def __init__(self, settings: Settings, built_in: Sequence[Tool]) -> None:
        self.approvals = Approvals()
        self.servers = McpServers(settings.tools)
        self._settings = settings
        self._started_by = 0.0
        outside = (*host_tools(settings.tools), *command_tools(settings.tools))
        of_proxmox = (t for t in proxmox_tools(settings) if t.name not in settings.tools.commands)
        self._local = (*built_in, *outside, *of_proxmox)

    def start(self) -> None:
        if self._settings.tools.enable:
            self.servers.start()
            self._started_by = self._started_by or time.monotonic() + _STARTING_SECONDS

    async def aclose(self) -> None:
        await self.servers.aclose()

    @property
    def tools(self) -> list[Tool]:
        return [*self._local, *self.servers.tools] if self._settings.tools.enable else []

    def allowed(self, request: TurnRequest) -> list[Tool]:
        chat, rag_mode = request.chat, request.preferences.rag_mode or self._settings.rag_mode
        # Whoever writes as the group itself presses buttons as somebody else.
        can_approve = not (chat.is_group and chat.person == chat.scope)
        return [
            tool
            for tool in self.tools
            if request.is_admin or not tool.reaches_outside
            if tool.in_groups or not chat.is_group
            if tool.read_only or (can_approve and not request.only_reads)
            if tool.name != "search_history" or rag_mode != "off"
        ]

    async def in_doubt(self, request: TurnRequest, window: Window) -> tuple[Tool, ...]:
        """Those that the reader should be asked about. None if the rules are sure of some."""
        if not request.own_words or await self._sure(request, ()):
            return ()
        earlier = _earlier(request, window)
        may_follow = earlier and chances(request.own_words)[Topic.FOLLOW] >= POSSIBLE
        return possible_tools(request.text, self.allowed(request), earlier if may_follow else ())

    async def wanted(
        self,
        request: TurnRequest,
        recalled: Recalled,
        window: Window,
        route: Route,
        reading: Reading,
    ) -> tuple[Tool, ...]:
        # A model that is held to a schema, or is halfway through an answer, cannot write a call.
        if request.client_options.schema is not None or request.begun:
            return ()
        earlier = _earlier(request, window)
        follows = route.follows and route.reason is not Reason.ACKNOWLEDGEMENT
        chosen = await self._sure(request, earlier if follows else ())
        if reading.wants_tool and not chosen:
            chosen = possible_tools(request.text, self.allowed(request), earlier)
        if request.subject:
            outside = [tool for tool in self.allowed(request) if tool.reaches_outside]
            about_it = possible_tools(request.subject, outside, ())
            chosen = tuple({tool.name: tool for tool in (*chosen, *about_it)}.values())[:MAX_TOOLS]
        if recalled != Recalled():  # a search is needless if its results are already in the prompt
            found = {
                "search_facts": recalled.facts,
                "search_history": recalled.passages,
                "search_documents": recalled.documents,
            }
            chosen = tuple(tool for tool in chosen if not found.get(tool.name))
        room = self._settings.context_tokens // 3
        while TokenScale().count_schemas(tool.schema for tool in chosen) > room:
            chosen = chosen[:-1]
        return chosen

    async def _sure(self, request: TurnRequest, earlier: Sequence[str]) -> tuple[Tool, ...]:
        chosen = choose_tools(request.text, self.allowed(request), earlier)
        if request.is_admin and self._settings.tools.mcp:
            self.start()
            left = self._started_by - time.monotonic()
            is_mcp = any(tool not in self._local for tool in chosen)
            may_be_mcp = is_mcp or (not chosen and may_want_external_tool(request.text))
            if left > 0 and self.servers.is_starting and may_be_mcp:
                await self.servers.started(left)
                chosen = choose_tools(request.text, self.allowed(request), earlier)
        return chosen


def _earlier(request: TurnRequest, window: Window) -> tuple[str, ...]:
    """The last turn's tools, if it was a short while ago."""
    last = window.exchanges[-1] if window.exchanges else None
    return last.tools_offered if last and request.at - last.at < _FOLLOW_UP_WITHIN else ()
