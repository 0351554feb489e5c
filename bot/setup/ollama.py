"""Decides which Ollama to use, and gives settings that point at it."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.runtime.gpu import find_gpu
from bot.setup.console import Console
from bot.setup.install import install_ollama, private_binary
from bot.setup.process import free_url, is_up, pointing_at, serving
from router_core.settings import Settings, save_setup

_MAC_APP = "/Applications/Ollama.app/Contents/Resources"


def _home(settings: Settings) -> Path:
    return settings.data_dir / "ollama"


def _is_configured(settings: Settings) -> bool:
    return "ollama_host" in settings.model_fields_set


@asynccontextmanager
async def existing_ollama(settings: Settings) -> AsyncIterator[Settings]:
    """Starts the private Ollama if set-up installed one. Never asks, never downloads."""
    home = _home(settings)
    binary = private_binary(home)
    if binary is None or _is_configured(settings):
        yield settings
        return
    address = home / "address"
    # A second Strelka, such as the terminal chat beside the bot, shares the first one's.
    if not (address.exists() and await is_up(pointing_at(settings, address.read_text()))):
        address.write_text(free_url())
    settings = pointing_at(settings, address.read_text())
    # Ollama keeps its key and its models under HOME.
    variables = {"HOME": str(home), "OLLAMA_MODELS": str(home / "models")}
    async with serving(binary, settings, variables):
        yield settings


@asynccontextmanager
async def provided_ollama(
    settings: Settings, console: Console, *, choose_again: bool = False
) -> AsyncIterator[Settings]:
    """Uses the configured server, up or down; else a running, an installed or a private one."""
    has_private = private_binary(_home(settings)) is not None
    if not _is_configured(settings) and (choose_again or not has_private):
        installed = shutil.which("ollama") or shutil.which("ollama", path=_MAC_APP)
        if await is_up(settings):
            if has_private or not installed:
                # Say it runs in a container: when it is down one day, it must not be replaced.
                save_setup(settings.data_dir, {"ollama_host": settings.ollama_host})
            yield settings
            return
        if installed:
            console.say(f"Starting {installed}")
            async with serving(Path(installed), settings, {}):
                yield settings
            return
        if not has_private:
            await install_ollama(_home(settings), await find_gpu(), console)
    async with existing_ollama(settings) as pointed:
        yield pointed
