"""One connection to an MCP server, through the SDK. Importing this takes over a second."""

import asyncio
import json
import logging
import os
import re
import ssl
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Coroutine,
    Mapping,
    Sequence,
)
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, types
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import SecretStr

from router_core import __version__
from router_core.settings.mcp import McpTable
from router_core.tools.mcp.schemas import ListedTool
from router_core.tools.tool import Arguments

MAX_PAGES = 100
_T = TypeVar("_T")
_SECRET_NAME = re.compile("TOKEN|KEY|SECRET|PASS|AUTH|CREDENTIAL", re.IGNORECASE)
_SHORTEST_SECRET = 6

# These loggers quote, even in errors, arguments, results and addresses.
for _logger in ("mcp", "client", "httpx2", "httpcore2"):
    logging.getLogger(_logger).setLevel(logging.CRITICAL + 1)
MAX_GARBAGE_LINES = 200
_NOT_MCP = "It does not answer as an MCP server does; check its command or url."


class NoAnswer(Exception):
    """The server gave no usable answer. The text names the remedy and quotes nothing."""


class CallRefused(Exception):
    """The server answered a call with an error. The text is the server's."""


class Connection:
    """The SDK's contexts live in a task of their own, where no caller's cancellation reaches."""

    def __init__(self, table: McpTable) -> None:
        self._table = table
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._http_status = 200
        self._requests: set[asyncio.Task[Any]] = set()
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._run())

    async def aclose(self) -> None:
        self._end("It was disconnected.")
        await asyncio.wait([self._task, *self._requests])

    async def list_tools(self, wanted: Collection[str]) -> dict[str, ListedTool]:
        return await self._request(self._list_tools(wanted))

    async def call(self, name: str, arguments: Arguments) -> str:
        return await self._request(self._call(name, arguments))

    async def _list_tools(self, wanted: Collection[str]) -> dict[str, ListedTool]:
        client = await asyncio.shield(self._client)
        listed, cursor = {}, None
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                if tool.name in wanted:
                    listed[tool.name] = ListedTool(tool.description or "", tool.input_schema)
            if not (cursor := page.next_cursor):
                return listed
        raise NoAnswer(f"Its list of tools goes on past {MAX_PAGES} pages; update the server.")

    async def _call(self, name: str, arguments: Arguments) -> str:
        session = self._client.result().session
        try:
            # `Client.call_tool` would send the call again after some answers.
            result = await session.call_tool(name, dict(arguments), allow_input_required=True)
        except MCPError as error:
            if error.code in (types.CONNECTION_CLOSED, types.PARSE_ERROR) or self._http_problem():
                raise
            raise CallRefused(_without_secrets(error.message, self._table)) from None
        if not isinstance(result, types.CallToolResult):
            raise CallRefused("it asks for further input, which Strelka does not give")
        text = _without_secrets(_result_text(result), self._table)
        if result.is_error:
            raise CallRefused(text or "it gives no reason")
        return text

    async def _request(self, work: Coroutine[None, None, _T]) -> _T:
        if self.ended.done():
            work.close()
            raise NoAnswer(self.ended.result())
        # A cancelled request may spend seconds telling a stuck server so; its caller must not wait.
        task = asyncio.create_task(work)
        self._requests.add(task)
        task.add_done_callback(self._forget)
        try:
            either: list[asyncio.Future[Any]] = [task, self.ended]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise NoAnswer(self.ended.result())
            return task.result()
        except (NoAnswer, CallRefused):
            raise
        except Exception as error:
            raise NoAnswer(self._explain(error)) from None
        finally:
            task.cancel()

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._requests.discard(task)
        if not task.cancelled():
            task.exception()  # Or asyncio would log it, with the server's words.

    def _end(self, problem: str) -> None:
        if not self.ended.done():
            self.ended.set_result(problem)
        self._scope.cancel()

    async def _run(self) -> None:
        try:
            with self._scope:
                # With no callbacks, the server is offered no sampling, roots or elicitation.
                async with Client(
                    self._transport(),
                    client_info=types.Implementation(name="strelka", version=__version__),
                    validate_tool_results=False,
                    cache=None,
                ) as client:
                    self._client.set_result(client)
                    await anyio.sleep_forever()
        except Exception as error:
            self._end(self._explain(error))

    def _transport(self) -> AbstractAsyncContextManager[Any]:
        if self._table.url:
            return _over_http(self._table.url, self._table.token, self._note_status)
        return _over_stdio(self._table.command or (), self._table.env, self._end)

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._http_status = response.status_code

    def _http_problem(self) -> str | None:
        status = self._http_status
        if status in (401, 403):
            return f"It refuses access (HTTP {status}); check its token."
        if 300 <= status < 400:
            return "It redirects elsewhere, which is not followed; set url to the final address."
        if status > 400:
            return f"It answers HTTP {status}; check its url and its own log."
        return None

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._table.command and isinstance(error, OSError):
            return f"Its program cannot be started ({error.strerror}); check its command."
        if _is_about_certificate(error):
            return "Its certificate is not trusted; add its authority to this system's store."
        if isinstance(error, ConnectionClosedError):
            return "It cannot be reached; check that it is running, and its command or url."
        return self._http_problem() or _NOT_MCP


def _is_about_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _result_text(result: types.CallToolResult) -> str:
    texts = [text for part in result.content if (text := _text(part)).strip()]
    if not texts and result.structured_content is not None:
        texts = [json.dumps(result.structured_content, ensure_ascii=False)]
    left_out = [f"[{name} left out]" for part in result.content if (name := _non_text(part))]
    return "\n".join(texts + left_out)


def _without_secrets(text: str, table: McpTable) -> str:
    """Hides the server's token and secret variables. Others, such as a path, stay."""
    secrets = [value for name, value in table.env.items() if _SECRET_NAME.search(name)]
    for secret in filter(None, [table.token, *secrets]):
        if len(value := secret.get_secret_value()) >= _SHORTEST_SECRET:
            text = text.replace(value, "<hidden>")
    return text


def _text(part: types.ContentBlock) -> str:
    inner = part.resource if isinstance(part, types.EmbeddedResource) else part
    return inner.text if isinstance(inner, types.TextContent | types.TextResourceContents) else ""


def _non_text(part: types.ContentBlock) -> str | None:
    match part:
        case types.ImageContent() | types.AudioContent():
            return f"{part.type} ({part.mime_type})"
        case types.ResourceLink():
            return f"resource {part.uri}"
        case types.EmbeddedResource(resource=types.BlobResourceContents()):
            return f"resource {part.resource.uri}"
    return None


# Neither transport passes on the bot's proxies, secrets or terminal.
@asynccontextmanager
async def _over_stdio(
    command: Sequence[str], env: Mapping[str, SecretStr], on_end: Callable[[str], None]
) -> AsyncIterator[Any]:
    child = StdioServerParameters(
        command=command[0],
        args=list(command[1:]),
        env={name: value.get_secret_value() for name, value in env.items()},
    )
    relayed, incoming = anyio.create_memory_object_stream[Any]()

    async def relay(output: Any) -> None:
        """Reports an exit or endless garbage, which the SDK does not while the child is idle."""
        garbage = 0
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            async for message in output:
                garbage = garbage + 1 if isinstance(message, Exception) else 0
                if garbage > MAX_GARBAGE_LINES:
                    on_end(_NOT_MCP)
                elif not garbage:
                    await relayed.send(message)
            on_end("Its program has exited; run its command by hand to see why.")

    with Path(os.devnull).open("w") as nowhere, relayed, incoming:  # noqa: ASYNC230
        async with (
            stdio_client(child, errlog=nowhere) as (output, outgoing),
            anyio.create_task_group() as group,
        ):
            group.start_soon(relay, output)
            yield incoming, outgoing
            group.cancel_scope.cancel()


@asynccontextmanager
async def _over_http(
    url: str, token: SecretStr | None, on_response: Callable[[httpx2.Response], Awaitable[None]]
) -> AsyncIterator[Any]:
    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token.get_secret_value()}"} if token else {},
            timeout=httpx2.Timeout(None, connect=10),
            trust_env=False,
            event_hooks={"response": [on_response]},
        ) as http,
        # It follows no redirect to another host or port.
        streamable_http_client(url, http_client=http, keep_open_on_network_error=True) as streams,
    ):
        try:
            yield streams
        finally:
            http.timeout = httpx2.Timeout(0.5)  # For the request that ends the session.
