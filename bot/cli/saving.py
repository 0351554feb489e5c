"""Writes a command's file into the current folder."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from bot.commands.call import File


def save(file: File) -> Path:
    """For the owner's eyes only, and under a numbered name if its own is taken."""
    path = wanted = Path.cwd() / (Path(file.name).name or "file")
    numbers = count(2)
    while True:
        with suppress(FileExistsError), open(path, "xb", opener=_privately) as opened:
            opened.write(file.data)
            return path
        path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
