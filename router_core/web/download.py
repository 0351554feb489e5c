"""Downloads one address within limits, and checks each host before it connects."""

import asyncio
import socket
import ssl
import zlib
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from functools import cache
from ipaddress import ip_address

import httpx
from socksio import SOCKSError

from router_core.documents.reading import MAX_DOCUMENT_BYTES
from router_core.errors import Rejected
from router_core.settings import Settings
from router_core.web.guard import Address, checked_url, host_of, may_connect, port_of

MAX_PAGE_BYTES = 5 * 2**20
MAX_REDIRECTS = 5
_CONNECT_SECONDS = 5
_ADDRESSES_TRIED = 4
_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_STATUS_REASONS = {401: "web.login", 403: "web.bot_check", 429: "web.bot_check"}
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Strelka)",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Encoding": "gzip",
}


@dataclass(frozen=True)
class Download:
    url: httpx.URL
    """After redirects."""
    media_type: str
    charset: str | None
    file_name: str | None
    body: bytes

    @property
    def is_page(self) -> bool:
        starts_as_one = self.body[:100].lstrip().lower().startswith((b"<!doctype html", b"<html"))
        is_a_pdf = self.body.startswith(b"%PDF-")
        return not is_a_pdf and (self.media_type in _PAGE_TYPES or starts_as_one)


async def download(
    link: str, settings: Settings, seconds: float, *, only_text: bool = False
) -> Download:
    """Raises `Rejected`. `seconds` is for all of it, redirects included."""
    url = checked_url(link)
    try:
        async with asyncio.timeout(seconds):
            for _ in range(MAX_REDIRECTS + 1):
                async with _response(url, settings) as response:
                    if not response.has_redirect_location:
                        return await _read(url, response, only_text)
                    url = checked_url(str(url.join(response.headers["location"])))
    except (TimeoutError, httpx.TimeoutException):
        raise Rejected("web.timeout") from None
    except (httpx.InvalidURL, ValueError):
        raise Rejected("web.malformed") from None
    except (httpx.HTTPError, OSError, SOCKSError, zlib.error) as error:
        raise Rejected("web.certificate" if is_untrusted(error) else "web.unreachable") from None
    raise Rejected("web.redirects")


def is_untrusted(error: Exception) -> bool:
    """By its text, since httpx wraps the error of a certificate in its own."""
    return "CERTIFICATE_VERIFY_FAILED" in str(error)


@cache
def tls_context() -> ssl.SSLContext:
    """Reading the root certificates takes longer than many a download."""
    return httpx.create_ssl_context()


async def resolve(host: str, port: int) -> list[Address]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(each[4][0]) for each in found))


@asynccontextmanager
async def _response(url: httpx.URL, settings: Settings) -> AsyncIterator[httpx.Response]:
    """A bare transport keeps no cookies, follows no redirect, and reads no proxy variable."""
    addresses = await resolve(host_of(url), port_of(url))
    if not all(may_connect(url, each, settings.web_allow) for each in addresses):
        raise Rejected("web.private")
    proxy = settings.web_proxy.get_secret_value() if settings.web_proxy else None
    # Connecting to the checked address leaves no second lookup, which could give another.
    hosts = [host_of(url)] if proxy else [str(each) for each in addresses[:_ADDRESSES_TRIED]]
    async with (
        httpx.AsyncHTTPTransport(verify=tls_context(), proxy=proxy) as transport,
        aclosing(await _from_any(transport, url, hosts)) as response,
    ):
        yield response


async def _from_any(
    transport: httpx.AsyncHTTPTransport, url: httpx.URL, hosts: Sequence[str]
) -> httpx.Response:
    *others, last = (
        httpx.Request(
            "GET",
            url.copy_with(host=host),
            headers={"Host": url.netloc.decode(), **_HEADERS},
            extensions={"sni_hostname": host_of(url), "timeout": {"connect": _CONNECT_SECONDS}},
        )
        for host in hosts
    )
    for request in others:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await transport.handle_async_request(request)
    return await transport.handle_async_request(last)


async def _read(url: httpx.URL, response: httpx.Response, only_text: bool) -> Download:
    headers, status = response.headers, response.status_code
    if "cf-mitigated" in headers or "x-amzn-waf-action" in headers:
        raise Rejected("web.bot_check")
    if not response.is_success:
        raise Rejected(_STATUS_REASONS.get(status, "web.status"), status=status)
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    is_text = media_type in (*_PAGE_TYPES, "text/plain", "")
    if media_type.startswith(("audio/", "video/")) or (only_text and not is_text):
        raise Rejected("web.not_text")
    limit = MAX_PAGE_BYTES if only_text or media_type in _PAGE_TYPES else MAX_DOCUMENT_BYTES
    fields, charset, name = Message(), None, None
    for field in ("content-type", "content-disposition"):
        fields[field] = headers.get(field, "")
    with suppress(TypeError, ValueError):  # older Pythons fail on a name given in two forms
        charset = fields.get_content_charset()
        name = fields.get_filename()
    return Download(url, media_type, charset, name, await bounded_body(response, limit))


async def bounded_body(response: httpx.Response, limit: int) -> bytes:
    """httpx would unpack each piece whole, however large it becomes."""
    too_large = Rejected("web.too_large", limit=limit >> 20)
    length = response.headers.get("content-length", "")
    if length.isdecimal() and int(length) > limit:
        raise too_large
    encoding = response.headers.get("content-encoding", "").lower()
    if encoding in ("br", "zstd"):  # which were not asked for
        raise Rejected("web.not_text")
    unpacker = zlib.decompressobj(32 + zlib.MAX_WBITS)
    is_packed, body, received = encoding.endswith(("gzip", "deflate")), bytearray(), 0
    async for piece in response.aiter_raw():
        received += len(piece)
        body += unpacker.decompress(piece, limit + 1 - len(body)) if is_packed else piece
        if max(len(body), received) > limit:
            raise too_large
    if is_packed and body and not unpacker.eof:
        raise Rejected("web.unreachable")
    return bytes(body)
