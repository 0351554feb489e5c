import asyncio
from contextlib import AsyncExitStack

import pytest

from bot.setup.install import install_ollama
from bot.setup.ollama import existing_ollama, provided_ollama
from bot.setup.process import free_url, is_up, pointing_at, serving
from router_core.errors import SetupError
from router_core.settings import load_settings
from tests.helpers import strelka_process
from tests.setup.releases import SERVE, unconfigured

pytestmark = pytest.mark.usefixtures("linux_with_no_ollama")


@pytest.fixture
async def private(home, site, console):
    await install_ollama(home, None, console())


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


@pytest.mark.parametrize(
    ("in_file", "in_environment", "limit"), [("", "", "2048"), ("0", "", "0"), ("0", "-1", "-1")]
)
async def test_the_prompt_cache_is_bounded_unless_the_owner_says_otherwise(
    program, monkeypatch, tmp_path, in_file, in_environment, limit
):
    (tmp_path / ".env").write_text(f"LLAMA_ARG_CACHE_RAM={in_file}")
    monkeypatch.setenv("LLAMA_ARG_CACHE_RAM", in_environment)
    binary = program(
        "ollama",
        f'echo "$LLAMA_ARG_CACHE_RAM $LLAMA_ARG_CTX_CHECKPOINTS" > {tmp_path}/limit\n{SERVE}',
    )
    async with serving(binary, pointing_at(load_settings(), free_url()), {}):
        assert (tmp_path / "limit").read_text().split() == [limit, "6"]
