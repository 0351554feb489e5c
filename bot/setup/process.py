"""Runs Ollama as a child on loopback, for no longer than Strelka itself lives."""

import asyncio
import logging
import os
import signal
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from router_core.errors import SetupError
from router_core.inference.ollama import OllamaServer
from router_core.settings import Settings
from router_core.settings.environment import without_settings
from router_core.waiting import wait_for

log = logging.getLogger(__name__)

_WATCH_SECONDS = 1.0
_START_SECONDS = 60
_STOP_SECONDS = 4
_CHECKPOINTS = "LLAMA_ARG_CTX_CHECKPOINTS"
# Our end of the pipe closes however we die, even by SIGKILL; the watcher then ends the group.
_SUPERVISED = 'exec 3<&0; (read _ <&3; kill 0) & exec "$0" serve'


def pointing_at(settings: Settings, url: str) -> Settings:
    return settings.model_copy(update={"ollama_host": url})


def free_url() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


async def is_up(settings: Settings) -> bool:
    async with aclosing(OllamaServer(settings)) as server:
        return await server.models.is_up()


async def running_address(home: Path, settings: Settings) -> str | None:
    """Returns the private Ollama's address, if some Strelka runs it now."""
    saved = home / "address"
    url = saved.read_text() if saved.exists() else None
    return url if url and await is_up(pointing_at(settings, url)) else None


def private_variables(home: Path) -> dict[str, str]:
    """Ollama keeps its key and its models under HOME."""
    return {"HOME": str(home), "OLLAMA_MODELS": str(home / "models")}


@asynccontextmanager
async def serving(
    binary: Path, settings: Settings, variables: Mapping[str, str]
) -> AsyncIterator[None]:
    """Keeps an Ollama at `settings.ollama_host`, starting one whenever none is there.

    So one that crashes comes back, and one shared with another Strelka is replaced when that exits.
    """
    child = AsyncExitStack()

    async def ensure() -> None:
        if not await _is_listening(settings.ollama_host):
            await child.aclose()
            await child.enter_async_context(_child(binary, settings, variables))

    async def watch() -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            try:
                await ensure()
            except SetupError as error:
                log.error("%s", error)
                await asyncio.sleep(_START_SECONDS)

    async with child:
        await ensure()
        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            watching.cancel()
            await asyncio.wait([watching])


async def _is_listening(url: str) -> bool:
    """Only connects, since Ollama would log a request every second."""
    address = urlsplit(url)
    try:
        _, writer = await asyncio.open_connection(address.hostname, address.port)
    except OSError:
        return False
    writer.close()
    return True


@asynccontextmanager
async def _child(
    binary: Path, settings: Settings, variables: Mapping[str, str]
) -> AsyncIterator[None]:
    inherited = without_settings()
    own = {
        "OLLAMA_HOST": settings.ollama_host,
        "OLLAMA_NO_CLOUD": "1",
        "LLAMA_ARG_CACHE_RAM": str(settings.llama_arg_cache_ram),
        # That limit leaves out a chat's checkpoints, of which gemma3 and qwen3.5 would keep 32.
        _CHECKPOINTS: inherited.get(_CHECKPOINTS, "6"),
    }
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    log_path = settings.data_dir / "ollama.log"
    # Not `stdin=PIPE`, which asyncio would tie to the child's transport.
    watched, our_end = os.pipe()
    try:
        with log_path.open("wb") as output, os.fdopen(watched, "rb") as stdin:
            process = await asyncio.create_subprocess_exec(
                "/bin/sh",
                "-c",
                _SUPERVISED,
                binary,
                stdin=stdin,
                stdout=output,
                stderr=output,
                env={**inherited, **own, **variables},
                start_new_session=True,
            )
        try:
            await _wait_until_up(process, settings, log_path)
            yield
        finally:
            await _stop(process)
    finally:
        os.close(our_end)


async def _wait_until_up(
    process: asyncio.subprocess.Process, settings: Settings, log_path: Path
) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            while process.returncode is None:
                if await is_up(settings):
                    return
                await asyncio.sleep(0.1)
    raise SetupError(f"Ollama did not start. Its log says why: {log_path}")


async def _stop(process: asyncio.subprocess.Process) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.returncode is None:
            with suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.pid, number)
                await wait_for(process.wait(), _STOP_SECONDS)
