"""Writes a command's file into the current folder."""

import asyncio
import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO

from bot.commands.call import File


async def save(file: File) -> Path:
    """A file that could not be finished is removed, so that it does not pass for whole."""
    path, stream = _create(file.name)
    try:
        with stream:
            await asyncio.to_thread(file.write_to, stream)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return path


def _create(name: str) -> tuple[Path, IO[bytes]]:
    """For the owner's eyes only, and under a numbered name if its own is taken."""
    path = wanted = Path.cwd() / (Path(name).name or "file")
    numbers = count(2)
    while True:
        with suppress(FileExistsError):
            return path, open(path, "xb", opener=_privately)
        path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
