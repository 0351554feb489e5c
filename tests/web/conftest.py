import asyncio
from ipaddress import ip_address

import pytest

from router_core.isolation.worker import Worker
from router_core.web import download
from tests.doubles.site import Site
from tests.telegram.conftest import bot, people  # noqa: F401


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands for DNS, so that no test can reach past loopback."""
    known = {"127.0.0.1": ["127.0.0.1"]}

    async def resolve(host, _port):
        if host not in known:
            raise OSError("no such host")
        return [ip_address(each) for each in known[host]]

    monkeypatch.setattr(download, "resolve", resolve)
    return known


@pytest.fixture(autouse=True)
async def site(configure):
    async with Site() as server:
        configure(web_allow=f"127.0.0.1:{server.port}", search_url=server.url)
        yield server


@pytest.fixture(autouse=True)
def parser_in_this_process(request, monkeypatch):
    """Its own process takes most of a second to start. Tests with `own_process` keep it."""
    if "own_process" not in request.fixturenames:
        monkeypatch.setattr(Worker, "start", lambda _: None)
        monkeypatch.setattr(Worker, "call", lambda _, call: asyncio.to_thread(call))


@pytest.fixture
def own_process():
    pass


@pytest.fixture
def on(configure):
    configure(web="on")
