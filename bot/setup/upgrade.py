"""Offers to replace the private Ollama with a better release. Its models are left alone."""

import asyncio
import shutil
from pathlib import Path

from bot.runtime.gpu import find_gpu
from bot.setup.console import Console
from bot.setup.install import (
    download_size,
    from_release,
    new_program,
    private_release,
    remove_replaced,
)
from bot.setup.process import free_url, private_variables, running_address, serving
from bot.setup.releases import Release, release_for
from router_core.errors import StrelkaError
from router_core.settings import Settings


async def offer_upgrade(home: Path, settings: Settings, console: Console, *, again: bool) -> None:
    """Asks once for each release, and each time with `again`."""
    installed, wanted = private_release(home), release_for(gpu := await find_gpu())
    # With a driver that is too old, the new release would work, but on the CPU.
    if installed is None or wanted <= installed or (gpu and gpu.has_unknown_driver):
        return
    offered = home / "offered"
    if not again and offered.exists() and offered.read_text() == str(wanted):
        return
    news = f"The private Ollama is {installed}, and {wanted} suits this machine better."
    is_running = await running_address(home, settings) is not None
    if is_running or not console.interactive:
        if again:
            first = "stop Strelka and " if is_running else ""
            console.say(f"{news} To upgrade, {first}run `strelka setup` in a terminal.")
        return
    console.say(f"{news} Your models are kept, but it may store a converted copy of each.")
    agrees = console.confirm(f"Upgrade it ({download_size(wanted)})?")
    offered.write_text(str(wanted))
    if agrees and await _upgrade(home, wanted, settings, console):
        hint = "" if again else " `strelka setup` offers the models that suit it."
        console.say(f"Ollama is now {wanted}.{hint}")
    else:
        console.say(f"Ollama stays at {installed}. `strelka setup` offers the upgrade again.")


async def _upgrade(home: Path, release: Release, settings: Settings, console: Console) -> bool:
    try:
        async with new_program(home, release) as program:
            await _try_out(await from_release(program, release, console), home / "trial", settings)
    except (StrelkaError, OSError) as error:
        console.say(f"The upgrade failed: {error}")
        return False
    # A service may have started the old one during the download.
    if await running_address(home, settings) is None:
        await asyncio.to_thread(remove_replaced, home)
    return True


async def _try_out(binary: Path, scratch: Path, settings: Settings) -> None:
    """Starts it away from the real models. After a failure, its log stays in `scratch`."""
    trial = settings.model_copy(update={"ollama_host": free_url(), "data_dir": scratch})
    async with serving(binary, trial, private_variables(scratch)):
        pass
    shutil.rmtree(scratch, ignore_errors=True)
