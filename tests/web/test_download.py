import asyncio
import gzip
import ssl

import pytest
import trustme
from aiohttp import web

from router_core.errors import Rejected
from router_core.settings import load_settings
from router_core.web import download as downloads
from router_core.web.download import MAX_PAGE_BYTES, MAX_REDIRECTS, download
from tests.doubles.proxy import Proxy
from tests.doubles.site import Site, redirect, served


async def refusal(link, seconds=10):
    with pytest.raises(Rejected) as rejected:
        await download(link, load_settings(), seconds)
    return rejected.value.reason


@pytest.fixture
async def listener():
    """A private server that the owner has not allowed."""
    async with Site() as server:
        yield server
    assert server.requests == []


async def test_a_private_address_is_never_connected_to(listener, names):
    names["public.example"] = ["127.0.0.1"]
    assert await refusal(listener.url) == "web.private"
    assert await refusal(f"http://public.example:{listener.port}") == "web.private"


async def test_every_redirect_is_checked(site, listener):
    inward = site.add("second", redirect(listener.url))
    assert await refusal(site.add("first", redirect(inward))) == "web.private"
    assert await refusal(site.add("file", redirect("file:///tmp/notes"))) == "web.scheme"


async def test_the_connection_goes_to_the_address_that_was_checked(site, names):
    names["only-we-know.invalid"] = ["127.0.0.1"]
    site.add("a", "<p>Hello</p>")
    got = await download(f"http://only-we-know.invalid:{site.port}/a", load_settings(), 10)
    assert got.body == b"<p>Hello</p>"
    assert site.requests[0].host == f"only-we-know.invalid:{site.port}"


async def test_the_certificate_is_checked_against_the_name(names, configure, monkeypatch):
    authority, ours = trustme.CA(), ssl.create_default_context()
    theirs = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("right.invalid").configure_cert(theirs)
    authority.configure_trust(ours)
    monkeypatch.setattr(downloads, "tls_context", lambda: ours)
    names |= {"right.invalid": ["127.0.0.1"], "wrong.invalid": ["127.0.0.1"]}

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=theirs) as server:
        port = server.sockets[0].getsockname()[1]
        configure(web_allow=f"127.0.0.1:{port}")
        assert (await download(f"right.invalid:{port}", load_settings(), 10)).body == b"hi"
        assert await refusal(f"https://wrong.invalid:{port}") == "web.certificate"


async def test_no_cookie_credential_or_referrer_is_sent(site, listener, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", listener.url)
    site.add("b", "<p>Hello</p>")
    link = site.add("a", redirect("/b", **{"Set-Cookie": "id=1"})).replace("//", "//me:secret@")
    for _ in range(2):
        await download(link, load_settings(), 10)
    sent = {name.lower() for request in site.requests for name in request.headers}
    assert sent == {"host", "user-agent", "accept", "accept-encoding"}


async def test_redirects_are_limited(site):
    assert await refusal(site.add("loop", redirect("/loop"))) == "web.redirects"
    assert len(site.requests) == MAX_REDIRECTS + 1


async def test_the_size_counts_after_decompression(site):
    def packed(size):
        return served(gzip.compress(b"a" * size), Content_Encoding="gzip")

    fitting = await download(site.add("a", packed(MAX_PAGE_BYTES)), load_settings(), 10)
    assert len(fitting.body) == MAX_PAGE_BYTES
    assert await refusal(site.add("b", packed(MAX_PAGE_BYTES + 1))) == "web.too_large"


async def test_half_a_page_is_no_page(site):
    cut = served(gzip.compress(bytes(range(256)) * 99)[:200], Content_Encoding="gzip")
    assert await refusal(site.add("a", cut)) == "web.unreachable"


@pytest.mark.parametrize(("piece", "reason"), [(1, "web.timeout"), (2**20, "web.too_large")])
async def test_an_endless_page_is_given_up(site, piece, reason):
    async def endless(request):
        response = web.StreamResponse(headers={"Content-Type": "text/html"})
        await response.prepare(request)
        while True:
            await response.write(b"a" * piece)
            await asyncio.sleep(0.01)

    assert await refusal(site.add("a", endless), 0.2 if piece == 1 else 10) == reason


async def test_with_a_proxy_the_target_is_checked_first(site, listener, names, configure):
    names["far.invalid"] = ["127.0.0.1"]
    site.add("a", "<p>Hello</p>")
    async with Proxy(site.port) as proxy:
        configure(web_proxy=f"socks5://127.0.0.1:{proxy.port}")
        assert await refusal(f"http://far.invalid:{listener.port}") == "web.private"
        assert await refusal("http://unknown.invalid") == "web.unreachable"
        await download(f"http://far.invalid:{site.port}/a", load_settings(), 10)
    assert proxy.asked_for == [site.port]
