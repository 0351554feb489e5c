"""Pins Proxmox's self-signed certificate."""

import asyncio
import hashlib
import ssl
from functools import cache

import httpx

from router_core.errors import Rejected
from router_core.settings import Settings

CONNECT_SECONDS = 5


@cache
def pinned_context(pin: str) -> ssl.SSLContext:
    """Another certificate fails each connection's handshake, so nothing is ever sent to it."""

    class Pinned(ssl.SSLObject):
        def do_handshake(self) -> None:
            super().do_handshake()
            if (presented := _fingerprint(self)) != pin:
                raise Rejected("proxmox.changed", fingerprint=presented)

    context = _without_authorities()
    context.sslobject_class = Pinned
    return context


async def presented_fingerprint(settings: Settings) -> str:
    """That of whatever answers at the address, for the owner to compare. No request is sent."""
    url = httpx.URL(settings.proxmox_url or "")
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            transport, _ = await asyncio.get_running_loop().create_connection(
                asyncio.Protocol, url.host, url.port or 443, ssl=_without_authorities()
            )
    except OSError:
        raise Rejected("proxmox.unreachable", address=settings.proxmox_url) from None
    try:
        return _fingerprint(transport.get_extra_info("ssl_object"))
    finally:
        transport.abort()


def _fingerprint(connection: ssl.SSLObject) -> str:
    certificate = connection.getpeercert(binary_form=True) or b""
    return hashlib.sha256(certificate).digest().hex(":").upper()


def _without_authorities() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
