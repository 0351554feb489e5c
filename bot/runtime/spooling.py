"""Temporary files for what is too large to hold in memory on its way out."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO

_CHUNK_BYTES = 3 * 2**18  # a multiple of three, so that chunks can be put into base64 one by one


@asynccontextmanager
async def spooled(write: Callable[[IO[bytes]], None], folder: Path) -> AsyncIterator[IO[bytes]]:
    """What `write` wrote in a thread. The file has no name, so not even a crash leaves it behind.

    `folder` should be on a disk, which /tmp often is not.
    """
    file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    try:
        await asyncio.to_thread(write, file)
        yield file
    finally:
        # Freeing a large file takes time. After a cancellation, this also ends the writing thread.
        await asyncio.to_thread(file.close)


async def chunks_of(file: IO[bytes], start: int, end: int) -> AsyncIterator[bytes]:
    for position in range(start, end, _CHUNK_BYTES):
        yield await asyncio.to_thread(_read, file, position, min(_CHUNK_BYTES, end - position))


def _read(file: IO[bytes], position: int, size: int) -> bytes:
    file.seek(position)
    return file.read(size)
