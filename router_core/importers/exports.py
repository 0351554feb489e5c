"""Finds the conversations in an export as it was downloaded: a ZIP archive, or its folder."""

import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from router_core.errors import InputError
from router_core.text.decoding import unreadable

MAX_EXPORT_BYTES = 8 * 2**30
_ENCRYPTED = 1
_WITH_CHATS = re.compile(r"(?:conversations(?:-\d+)?|result|chat-export-\d+)\.json")


def is_archive(path: Path) -> bool:
    """Also one that is cut short, which `zipfile` would not recognise."""
    with suppress(OSError), path.open("rb") as file:  # a folder cannot be opened
        return file.read(4) == b"PK\3\4"
    return False


@contextmanager
def reading_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unreadable(path, error) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{path} is a damaged archive. Download it again.") from error


def export_files(path: Path) -> Generator[tuple[Path, IO[bytes]]]:
    """Each file is open until the next is asked for. A plain file gives itself."""
    if is_archive(path):
        yield from _archived(path)
        return
    files = [path]
    if path.is_dir():
        files = sorted(each for each in path.iterdir() if _WITH_CHATS.fullmatch(each.name))
    _check(path, [each.stat().st_size for each in files])
    for each in files:
        with each.open("rb") as file:
            yield each, file


def _archived(path: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    with zipfile.ZipFile(path) as archive:
        members = sorted(archive.infolist(), key=lambda each: each.filename)
        members = [m for m in members if _WITH_CHATS.fullmatch(PurePosixPath(m.filename).name)]
        _check(path, [each.file_size for each in members])
        for member in members:
            if member.flag_bits & _ENCRYPTED:
                raise InputError(f"{path} has a password. Unpack it, and import the folder.")
            with archive.open(member) as file:
                yield path / PurePosixPath(member.filename).name, file


def _check(path: Path, sizes: list[int]) -> None:
    if not sizes:
        raise InputError(
            f"{path} holds no conversations.json or result.json. Name the file itself."
        )
    if sum(sizes) > MAX_EXPORT_BYTES:
        raise InputError(
            f"{path} is larger than {MAX_EXPORT_BYTES >> 30} GB. Export fewer chats at a time."
        )
