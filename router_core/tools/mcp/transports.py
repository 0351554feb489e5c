"""The SDK's stdio and HTTP transports, without the bot's proxies, secrets or terminal."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import SecretStr

MAX_GARBAGE_LINES = 200
NOT_MCP = "It does not answer as an MCP server does; check its command or url."


@asynccontextmanager
async def over_stdio(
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
                    on_end(NOT_MCP)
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
async def over_http(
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
