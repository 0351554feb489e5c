"""An httpx transport that leaks no connection when a request is cancelled."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

import httpx

_IDLE_KEPT = 8


class CancelSafeTransport(httpx.AsyncBaseTransport):
    """Gives each request its own pool, and reuses the pool only if the response was read whole.

    httpcore shields its clean-up from anyio's cancellation, but not from asyncio's. A shared pool
    would keep the connection of a cancelled request busy for ever.
    """

    def __init__(self, tls: ssl.SSLContext) -> None:
        self._tls = tls
        self._open: set[httpx.AsyncHTTPTransport] = set()
        self._idle: list[httpx.AsyncHTTPTransport] = []
        self._closing: set[asyncio.Task[None]] = set()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        # A server may close a kept connection just as it is used again, before it reads anything.
        if self._idle and isinstance(request.stream, httpx.ByteStream):
            with suppress(httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
                return await self._send(request, self._idle.pop())
        return await self._send(request, httpx.AsyncHTTPTransport(verify=self._tls))

    async def _send(self, request: httpx.Request, pool: httpx.AsyncHTTPTransport) -> httpx.Response:
        self._open.add(pool)
        try:
            response = await pool.handle_async_request(request)
        except BaseException:
            self._close(pool)
            raise
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.stream = _Body(response.stream, partial(self._take_back, pool))
        return response

    async def aclose(self) -> None:
        self._idle.clear()
        for pool in list(self._open):
            self._close(pool)
        await asyncio.gather(*self._closing)

    def _take_back(self, pool: httpx.AsyncHTTPTransport, is_reusable: bool) -> None:
        if is_reusable and len(self._idle) < _IDLE_KEPT:
            self._idle.append(pool)
        else:
            self._close(pool)

    def _close(self, pool: httpx.AsyncHTTPTransport) -> None:
        """Closes the pool in a separate task, which a second cancellation cannot interrupt."""
        self._open.discard(pool)
        self._closing.add(task := asyncio.create_task(pool.aclose()))
        task.add_done_callback(self._closing.discard)


class _Body(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream, on_close: Callable[[bool], None]) -> None:
        self._stream = stream
        self._on_close = on_close
        self._is_read = False

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            yield chunk
        self._is_read = True

    async def aclose(self) -> None:
        is_reusable = False
        try:
            await self._stream.aclose()
            is_reusable = self._is_read
        finally:
            self._on_close(is_reusable)
