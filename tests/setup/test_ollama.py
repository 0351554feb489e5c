import asyncio
import hashlib
import io
import sys
import tarfile
from contextlib import AsyncExitStack

import pytest
import zstandard

from bot.runtime.gpu import Gpu
from bot.setup import install
from bot.setup.install import install_ollama, private_binary
from bot.setup.ollama import existing_ollama, provided_ollama
from bot.setup.process import free_url, is_up, pointing_at, serving
from router_core.errors import SetupError
from router_core.settings import Settings, load_settings
from tests.doubles.server import FileServer
from tests.helpers import strelka_process

ASSET = "ollama-linux-amd64.tar.zst"
SERVE = f"""exec {sys.executable} -c '
import http.server, os
class Tags(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers(); self.wfile.write(b"{{\\"models\\": []}}")
assert "TELEGRAM_BOT_TOKEN" not in os.environ and os.environ["OLLAMA_NO_CLOUD"] == "1"
host, port = os.environ["OLLAMA_HOST"].removeprefix("http://").split(":")
http.server.HTTPServer((host, int(port)), Tags).serve_forever()'"""


def release(tamper=False):
    script, packed = f"#!/bin/sh\n{SERVE}".encode(), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        entry = tarfile.TarInfo("bin/ollama")
        entry.size, entry.mode = len(script), 0o755
        tar.addfile(entry, io.BytesIO(script))
    archive = zstandard.compress(packed.getvalue())
    sums = f"{hashlib.sha256(archive).hexdigest()}  ./{ASSET}\n"
    return FileServer({ASSET: archive + (b"!" if tamper else b""), "sha256sum.txt": sums.encode()})


@pytest.fixture(autouse=True)
def linux_with_no_ollama(monkeypatch, program):
    monkeypatch.setattr(install.platform, "system", lambda: "Linux")
    monkeypatch.setattr(install.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr("bot.setup.ollama._MAC_APP", "")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "data/ollama"


@pytest.fixture
async def private(home, console):
    async with release() as site:
        await install_ollama(home, None, console(), site.url)


def unconfigured(url):
    """Settings whose default address is `url`, so that no test touches the real default."""
    return Settings.model_construct(set(), **dict(load_settings()) | {"ollama_host": url})


async def test_a_private_ollama_runs_on_loopback_is_shared_and_stops(private, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "1:secret")
    async with existing_ollama(load_settings()) as first:
        async with existing_ollama(load_settings()) as second:
            assert second.ollama_host == first.ollama_host
        assert first.ollama_host.startswith("http://127.0.0.1:") and await is_up(first)
    assert not await is_up(first)


async def test_a_shared_ollama_is_replaced_when_its_starter_leaves(private, monkeypatch):
    monkeypatch.setattr("bot.setup.process._WATCH_SECONDS", 0.02)
    async with AsyncExitStack() as first:
        await first.enter_async_context(existing_ollama(load_settings()))
        async with existing_ollama(load_settings()) as second:
            await first.aclose()
            async with asyncio.timeout(10):
                while not await is_up(second):
                    await asyncio.sleep(0.02)
    assert not await is_up(second)


async def test_it_does_not_outlive_a_killed_strelka(private, home, configure):
    configure(model_fast="a", model_infra="a", model_smart="a", model_embed="")
    async with strelka_process("chat") as process:
        process.stdin.write(b"/help\n")
        await process.stdout.readline()
        child = pointing_at(load_settings(), (home / "address").read_text())
        assert await is_up(child)
        process.kill()
        async with asyncio.timeout(10):
            while await is_up(child):
                await asyncio.sleep(0.05)


async def test_an_installed_ollama_is_started_and_stopped(program, console, home):
    program("ollama", SERVE)
    async with provided_ollama(unconfigured(free_url()), console()) as settings:
        assert await is_up(settings)
    assert not await is_up(settings) and not home.exists()


async def test_a_running_ollama_is_used_and_remembered(models, console, monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST")
    async with provided_ollama(unconfigured(models.url), console()) as settings:
        assert settings.ollama_host == models.url
    assert load_settings().ollama_host == models.url


async def test_an_ollama_that_dies_points_at_its_log(program):
    settings = pointing_at(load_settings(), free_url())
    with pytest.raises(SetupError, match=r"ollama\.log"):
        async with serving(program("broken", "exit 1"), settings, {}):
            pass


async def test_a_download_that_fails_its_checksum_is_not_installed(home, console):
    async with release(tamper=True) as site:
        with pytest.raises(SetupError, match="checksum"):
            await install_ollama(home, None, console(), site.url)
    assert private_binary(home) is None


async def test_conda_forge_is_the_fallback_and_tries_cuda_first(home, console, program, tmp_path):
    async with FileServer({}) as site:
        with pytest.raises(SetupError, match="or set OLLAMA_HOST"):
            await install_ollama(home, None, console(), site.url)
        program(
            "micromamba",
            f'echo "$9" >> {tmp_path}/asked; case "$9" in *cuda*) exit 1;; esac\n'
            '/bin/mkdir -p "$5/bin"; : > "$5/bin/ollama"',
        )
        binary = await install_ollama(home, Gpu("GTX 1080", 8, True), console(), site.url)

    assert binary == private_binary(home)
    assert (tmp_path / "asked").read_text().split() == ["ollama=0.24.0=cuda*", "ollama=0.24.0=cpu*"]


async def test_on_a_terminal_it_asks_before_installing(home, console):
    async with release() as site:
        with pytest.raises(SetupError, match="needs Ollama"):
            await install_ollama(home, None, console(False), site.url)
    assert not home.exists()
