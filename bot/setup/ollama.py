"""Decides which Ollama to use, and gives settings that point at it."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.runtime.gpu import find_gpu
from bot.setup.console import Console
from bot.setup.install import install_ollama, private_binary
from bot.setup.process import (
    free_url,
    is_up,
    pointing_at,
    private_variables,
    running_address,
    serving,
)
from bot.setup.upgrade import offer_upgrade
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
    # A second Strelka, such as the terminal chat beside the bot, shares the first one's.
    if not (address := await running_address(home, settings)):
        (home / "address").write_text(address := free_url())
    settings = pointing_at(settings, address)
    async with serving(binary, settings, private_variables(home)):
        yield settings


@asynccontextmanager
async def provided_ollama(
    settings: Settings, console: Console, *, choose_again: bool = False, may_upgrade: bool = False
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
        if installed and not has_private:
            console.say(f"Starting {installed}")
            async with serving(Path(installed), settings, {}):
                yield settings
            return
        if not has_private:
            await install_ollama(_home(settings), await find_gpu(), console)
    if has_private and may_upgrade and not _is_configured(settings):
        await offer_upgrade(_home(settings), settings, console, again=choose_again)
    async with existing_ollama(settings) as pointed:
        yield pointed
