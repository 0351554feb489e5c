"""All the configured MCP servers, as one source of tools."""

import asyncio
import importlib
import logging
from contextlib import suppress

from router_core.settings.tools import ToolSettings
from router_core.tools.mcp.schemas import public_names
from router_core.tools.mcp.server import NO_SDK, McpServerState, Server
from router_core.tools.tool import Tool

log = logging.getLogger(__name__)

# The SDK gives a stuck child 2 s to exit, then 2 s after SIGTERM, and only then kills it.
CLOSE_SECONDS = 5.0


class McpServers:
    def __init__(self, settings: ToolSettings) -> None:
        names = public_names(settings)
        self._servers = [
            Server(name, table, names[name], in_groups=settings.in_groups)
            for name, table in settings.mcp.items()
        ]
        self._tasks: list[asyncio.Task[object]] = []
        self._is_closed = False

    def start(self) -> None:
        if self._tasks or self._is_closed or not self._servers:
            return
        has_sdk = asyncio.create_task(_import_sdk())
        connecting = (asyncio.create_task(each.keep_connected(has_sdk)) for each in self._servers)
        self._tasks = [has_sdk, *connecting]

    async def aclose(self) -> None:
        self._is_closed = True
        tasks, self._tasks = self._tasks, []
        for task in tasks:
            task.cancel()
        tasks += [asyncio.create_task(server.aclose()) for server in self._servers]
        if tasks:
            await asyncio.wait(tasks, timeout=CLOSE_SECONDS)

    @property
    def tools(self) -> list[Tool]:
        return [tool for server in self._servers for tool in server.tools]

    @property
    def is_starting(self) -> bool:
        return not all(server.tried.is_set() for server in self._servers)

    async def started(self, seconds: float) -> None:
        """Starts the servers, and waits up to `seconds` until each is up or has failed once."""
        self.start()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for server in self._servers:
                    await server.tried.wait()

    def states(self) -> list[McpServerState]:
        return [server.state for server in self._servers]


async def _import_sdk() -> bool:
    try:
        await asyncio.to_thread(importlib.import_module, "router_core.tools.mcp.connection")
    except ImportError:
        log.warning("No MCP server can be used. %s", NO_SDK)
        return False
    return True
