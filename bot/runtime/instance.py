"""One running Strelka for a data folder, and its heartbeat."""

import asyncio
import fcntl
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from router_core.errors import StrelkaError
from router_core.waiting import in_background

_FILE = "running.lock"
_BEAT_SECONDS = 10
_FRESH_SECONDS = 60


@asynccontextmanager
async def sole_instance(data_dir: Path) -> AsyncIterator[None]:
    """Locks the data folder, since a second instance would answer the stored messages again."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(data_dir / _FILE, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StrelkaError(
                f"Another instance of Strelka is already running on {data_dir}. Stop it first."
            ) from None
        try:
            async with in_background(_beat(descriptor)):
                yield
        finally:
            with suppress(OSError):
                os.utime(descriptor, (0, 0))
    finally:
        os.close(descriptor)


def is_alive(data_dir: Path) -> bool:
    """Whether the running instance has touched its lock file in the last minute."""
    try:
        return time.time() - (data_dir / _FILE).stat().st_mtime < _FRESH_SECONDS
    except OSError:
        return False


async def _beat(descriptor: int) -> None:
    while True:
        with suppress(OSError):
            os.utime(descriptor)
        await asyncio.sleep(_BEAT_SECONDS)
