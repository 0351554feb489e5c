"""Keeps one MCP server connected, and turns what it lists into tools."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from router_core.errors import BadArguments, ToolFailed
from router_core.settings.mcp import McpTable
from router_core.tools.arguments import one_line
from router_core.tools.mcp.schemas import ListedTool, fits, slim_all
from router_core.tools.tool import Arguments, Tool
from router_core.types import ToolSchema, TurnRequest

if TYPE_CHECKING:
    from router_core.tools.mcp.connection import Connection

log = logging.getLogger(__name__)

START_SECONDS = 60.0
CHECK_SECONDS = 5.0
CHECK_EVERY_SECONDS = 60.0
RECONNECT_SECONDS = 5.0
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 300.0
NO_SDK = "The MCP library is not installed; run pip install '.[mcp]' and restart Strelka."
_UNLISTED = ListedTool("", {"type": "object", "properties": {}})


@dataclass(frozen=True)
class McpServerState:
    name: str
    is_up: bool
    problem: str | None
    """Why it is down or, if it is up, why a tool was refused; with the remedy."""
    missing: tuple[str, ...]
    """The allowed tools that its last listing lacked."""


def _log_change(before: McpServerState, now: McpServerState, *, is_first: bool) -> None:
    if not now.is_up:
        if before.is_up or is_first:
            log.warning("The MCP server %s is down. %s", now.name, now.problem)
        return
    if not before.is_up:
        log.info("The MCP server %s is %s.", now.name, "up" if is_first else "back")
    if now.problem and now.problem != before.problem:
        log.warning("The MCP server %s: %s", now.name, now.problem)
    if now.missing and now.missing != before.missing:
        log.warning("The MCP server %s has no %s; check allow.", now.name, ", ".join(now.missing))


class Server:
    def __init__(
        self, name: str, table: McpTable, public_names: Mapping[str, str], *, in_groups: bool
    ) -> None:
        self._name, self._table, self._public_names = name, table, public_names
        self._in_groups = in_groups if table.in_groups is None else table.in_groups
        self._listed = dict.fromkeys(table.allow, _UNLISTED)
        self._refused: dict[str, str] = {}
        self._problem: str | None = "It is still starting; try again in a moment."
        self._connection: Connection | None = None
        self._reconnects = False
        self._needs_check = False
        self._running_calls = 0
        self._wake = asyncio.Event()
        self._next_status = asyncio.Event()
        self.tried = asyncio.Event()

    @property
    def tools(self) -> list[Tool]:
        return [self._tool(name, tool) for name, tool in self._listed.items()]

    @property
    def state(self) -> McpServerState:
        refusals = " ".join(
            f"The schema of {name} {reason}; remove it from allow."
            for name, reason in self._refused.items()
        )
        offered = self._listed.keys() | self._refused.keys()
        missing = tuple(name for name in self._table.allow if name not in offered)
        return McpServerState(
            self._name, not self._problem, self._problem or refusals or None, missing
        )

    async def keep_connected(self, has_sdk: Awaitable[bool]) -> None:
        self._reconnects = True
        if not await has_sdk:
            self._reconnects = False
            self._set_status(NO_SDK)
            return
        from router_core.tools.mcp.connection import Connection

        pause = FIRST_PAUSE_SECONDS
        while True:
            self._connection = connection = Connection(self._table)
            await self._check(connection, START_SECONDS)
            came_up = time.monotonic()
            while not self._problem:
                await self._sleep(CHECK_EVERY_SECONDS, connection.ended)
                if connection.ended.done() or not self._running_calls:
                    await self._check(connection, CHECK_SECONDS)
            # The pause keeps growing for a server that dies soon after each start.
            if time.monotonic() - came_up > CHECK_EVERY_SECONDS:
                pause = FIRST_PAUSE_SECONDS
            await connection.aclose()
            await self._sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)

    async def aclose(self) -> None:
        """Call it after cancelling `keep_connected`."""
        self._reconnects = False
        self._set_status("Strelka is shutting down.")
        if self._connection:
            await self._connection.aclose()

    async def _sleep(self, seconds: float, *or_until: asyncio.Future[Any]) -> None:
        woken = asyncio.create_task(self._wake.wait())
        try:
            await asyncio.wait(
                [woken, *or_until], timeout=seconds, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            woken.cancel()
            self._wake.clear()

    async def _check(self, connection: "Connection", seconds: float) -> None:
        """A listing shows that the server is alive, and keeps its tools current."""
        from router_core.tools.mcp.connection import NoAnswer

        self._needs_check = True
        before, problem = self.state, None
        try:
            async with asyncio.timeout(seconds):
                offered = await connection.list_tools(self._table.allow)
            self._listed, self._refused = await asyncio.to_thread(slim_all, offered)
        except TimeoutError:
            problem = f"It did not answer in {seconds:g} s; check its command or url, and its log."
        except NoAnswer as error:
            problem = str(error)
        is_first = not self.tried.is_set()
        self._set_status(problem)
        _log_change(before, self.state, is_first=is_first)

    def _set_status(self, problem: str | None) -> None:
        self._problem, self._needs_check = problem, False
        self._wake.clear()
        self.tried.set()
        self._next_status.set()
        self._next_status = asyncio.Event()

    def _tool(self, name: str, tool: ListedTool) -> Tool:
        description = tool.description or f"The tool {name} of the server {self._name}."
        return Tool(
            ToolSchema(self._public_names[name], description, tool.parameters),
            partial(self._run, name, tool),
            read_only=name in self._table.read_only,
            reaches_outside=True,
            in_groups=self._in_groups,
            words=(*self._table.words, self._name),
            seconds=self._table.seconds,
        )

    async def _run(self, name: str, shown: ListedTool, arguments: Arguments, _: TurnRequest) -> str:
        connection = await self._live_connection()
        from router_core.tools.mcp.connection import CallRefused, NoAnswer

        if (tool := self._listed.get(name)) is None:
            raise ToolFailed(f"The MCP server {self._name} has no usable tool {name}.")
        # The caller checked them against a schema from before the server came back.
        if tool != shown and not fits(arguments, tool.parameters):
            schema = json.dumps(tool.parameters, ensure_ascii=False)
            raise BadArguments(f"The arguments must follow this schema: {schema}")
        self._running_calls += 1
        is_answered = False
        try:
            text = await connection.call(name, arguments)
            is_answered = True
        except CallRefused as error:
            reason = one_line(str(error), 500)
            raise ToolFailed(f"The MCP server {self._name} reports an error: {reason}") from None
        except NoAnswer as error:
            raise ToolFailed(
                f"The MCP server {self._name} gave no result, so the call may or may not have "
                f"been carried out. {error}"
            ) from None
        finally:
            self._running_calls -= 1
            self._needs_check |= not is_answered
            if self._needs_check and not self._running_calls:
                self._wake.set()
        return text or "The tool returned nothing."

    async def _live_connection(self) -> "Connection":
        has_ended = self._connection is not None and self._connection.ended.done()
        if not self._problem and (has_ended or (self._needs_check and not self._running_calls)):
            await self._next_status.wait()
        if self._problem and self._reconnects:
            self._wake.set()
            with suppress(TimeoutError):
                # Short of the call's limit, so that the person hears "down" and not "too slow".
                async with asyncio.timeout(min(RECONNECT_SECONDS, self._table.seconds / 2)):
                    await self._next_status.wait()
        if self._problem or self._connection is None:
            raise ToolFailed(f"The MCP server {self._name} is down. {self._problem}")
        return self._connection
