"""A real Ollama with the demo model, installed once into `.cache` by the product's own set-up."""

import fcntl
import os
import shutil
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

import pytest

from bot.reports.health import DEMO_MODEL
from bot.setup.console import Console
from bot.setup.demo import import_demo
from bot.setup.install import install_ollama, private_binary
from bot.setup.process import free_url, pointing_at, private_variables, serving
from router_core.errors import StrelkaError
from router_core.inference.ollama import OllamaServer
from router_core.settings import load_settings

CACHE = Path(__file__).parents[2] / ".cache" / "ollama"


@pytest.fixture
async def real_ollama(monkeypatch, configure):
    settings, console = pointing_at(load_settings(), free_url()), Console()
    console.interactive = False
    async with AsyncExitStack() as stack:
        # Test processes share the cache, and two Ollamas would undo each other's imports.
        CACHE.mkdir(parents=True, exist_ok=True)
        fcntl.flock(stack.enter_context((CACHE / "lock").open("w")), fcntl.LOCK_EX)
        try:
            binary = private_binary(CACHE) or shutil.which("ollama")
            binary = binary or await install_ollama(CACHE, None, console)
            variables = private_variables(CACHE)
            await stack.enter_async_context(serving(Path(binary), settings, variables))
            server = await stack.enter_async_context(aclosing(OllamaServer(settings)))
            if DEMO_MODEL not in await server.models.installed():
                await import_demo(server.models, CACHE, console)
        except StrelkaError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"no real Ollama: {error}")
        monkeypatch.setenv("OLLAMA_HOST", settings.ollama_host)
        configure(model_fast=DEMO_MODEL, model_infra=DEMO_MODEL, model_smart=DEMO_MODEL)
        configure(model_embed="")
        yield server
