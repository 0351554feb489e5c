"""Whether an address, a port or a host answers, and when a certificate ends."""

import asyncio
import ssl
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from functools import cache

import httpx

from router_core.errors import Rejected
from router_core.web.download import tls_context
from router_core.web.guard import checked_url, host_of, is_plainly_private, port_of

SECONDS = 10
_USUAL_PORTS = (22, 80, 443, 445)
_STILL_ANSWERS = (401, 403, 405, 429)


async def require_an_answer(target: str) -> None:
    """Raises `Rejected`, `OSError` or httpx's errors. No redirect is followed."""
    url = checked_url(target)
    if "://" in target:
        await _request(url)
    elif url.port or target.endswith(":443"):
        await _connect(host_of(url), port_of(url))
    else:
        await _any_port(host_of(url))


async def certificate_end(target: str) -> datetime:
    url = checked_url(target)
    host, port, context = host_of(url), port_of(url), tls_context()
    if is_plainly_private(url, ()):  # it is self-signed, so it vouches for its own date
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        presented = await _connect(host, port, _unverified())
        assert presented
        context.load_verify_locations(cadata=presented.getpeercert(binary_form=True))
    verified = await _connect(host, port, context)
    fields = verified.getpeercert() if verified else None
    assert fields
    return datetime.fromtimestamp(ssl.cert_time_to_seconds(str(fields["notAfter"])), UTC)


async def _request(url: httpx.URL) -> None:
    """Nothing secret is sent or read, so a home server's own certificate will do."""
    context = _unverified() if is_plainly_private(url, ()) else tls_context()
    request = httpx.Request("GET", url, headers={"User-Agent": "Strelka"})
    async with (
        httpx.AsyncHTTPTransport(verify=context) as transport,
        aclosing(await transport.handle_async_request(request)) as response,
    ):
        if response.is_error and response.status_code not in _STILL_ANSWERS:
            raise Rejected("watch.status", status=response.status_code)


async def _any_port(host: str) -> None:
    """Ping needs privileges. A host that refuses a connection has answered too."""
    attempts = [asyncio.create_task(_is_there(host, port)) for port in _USUAL_PORTS]
    try:
        for attempt in asyncio.as_completed(attempts):
            if await attempt:
                return
    finally:
        for each in attempts:
            each.cancel()
    raise Rejected("watch.unreachable")


async def _is_there(host: str, port: int) -> bool:
    with suppress(OSError):
        with suppress(ConnectionRefusedError):
            await _connect(host, port)
        return True
    return False


async def _connect(
    host: str, port: int, context: ssl.SSLContext | None = None
) -> ssl.SSLObject | None:
    _, writer = await asyncio.open_connection(host, port, ssl=context)
    session: ssl.SSLObject | None = writer.get_extra_info("ssl_object")
    writer.transport.abort()
    return session


@cache
def _unverified() -> ssl.SSLContext:
    return httpx.create_ssl_context(verify=False)
