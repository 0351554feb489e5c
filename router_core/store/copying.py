"""Copies a database so that a crash leaves a whole file or none. All of it runs in a thread."""

import asyncio
import errno
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import TypeVar

from router_core.errors import StoreError
from router_core.store.failures import UnusableDatabase
from router_core.store.locks import alone_in
from router_core.store.schema import beside, check_whole, format_of, is_blank, reading

T = TypeVar("T")

JOURNALS = ("-wal", "-journal")
SIDE_FILES = (*JOURNALS, "-shm")
_PARTIAL = ".strelka-partial-"
_MEGABYTE = 2**20
_SPARE_BYTES = 16 * _MEGABYTE  # so that a copy never takes the running bot's last room
_PAGES_A_STEP = 1024


async def in_thread(work: Callable[[Event], T]) -> T:
    """Runs the work in a thread. Cancelling sets its event, and waits for it to clean up."""
    stop = Event()
    running = asyncio.get_running_loop().run_in_executor(None, work, stop)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop.set()
        await asyncio.gather(running, return_exceptions=True)
        raise


def halt_if(stop: Event) -> None:
    if stop.is_set():
        raise InterruptedError(errno.EINTR, "it was stopped")


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A private temporary file, deleted afterwards unless it was published."""
    remove_leftovers(folder)
    with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=folder) as name, alone_in(Path(name)):
        draft = Path(name, "draft")
        draft.touch(mode=0o600)
        yield draft


def remove_leftovers(folder: Path) -> None:
    """Deletes the drafts that killed processes left behind."""
    for each in folder.glob(f"{_PARTIAL}*"):
        with suppress(OSError):
            if any(each.iterdir()):  # an empty one may be about to be locked
                with alone_in(each) as is_abandoned:
                    if is_abandoned:
                        shutil.rmtree(each)


def editing(draft: Path, stop: Event) -> sqlite3.Connection:
    db = sqlite3.connect(draft, isolation_level=None)
    db.set_progress_handler(stop.is_set, 10_000)
    return db


def copy_pages(database: Path, draft: Path, stop: Event) -> None:
    """Copies a consistent snapshot into the draft and checks it, while others keep writing."""
    if is_blank(database):
        raise UnusableDatabase(database, "it is empty")
    with closing(editing(draft, stop)) as copy:
        copy.execute("PRAGMA synchronous = OFF")
        # Without the open transaction, each write by another would start the copying again.
        with reading(database) as source:
            if not format_of(source, database):
                raise UnusableDatabase(database, "it is empty")
            size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            _require_room(draft, source.execute(size).fetchone()[0])
            source.backup(copy, pages=_PAGES_A_STEP, progress=lambda *_: halt_if(stop))
        copy.execute("PRAGMA journal_mode = DELETE")
        check_whole(copy, database)


def copy_bytes(database: Path, draft: Path, stop: Event) -> None:
    """Copies the file and its journals. This process must not have it open, or loses its locks."""
    suffixes = [each for each in ("", *JOURNALS) if beside(database, each).exists()]
    _require_room(draft, sum(beside(database, each).stat().st_size for each in suffixes))
    for suffix in suffixes:
        beside(draft, suffix).touch(mode=0o600)
        with beside(database, suffix).open("rb") as old, beside(draft, suffix).open("wb") as new:
            while chunk := old.read(_MEGABYTE):
                halt_if(stop)
                new.write(chunk)


def publish(draft: Path, target: Path) -> None:
    """Gives the draft its final name, which must not exist yet."""
    make_durable(draft, target.parent)
    try:
        os.link(draft, target)
    except OSError:  # some file systems have no links
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, f"{target.name} exists already") from None
        draft.rename(target)
    sync(target.parent)


def make_durable(draft: Path, folder: Path) -> None:
    hand_over(draft, folder)
    sync(draft)


def hand_over(path: Path, folder: Path) -> None:
    """When run as root, gives the file to the folder's owner, so that the service can use it."""
    if os.geteuid() == 0:
        owner = folder.stat()
        with suppress(OSError):  # a file system without owners
            os.chown(path, owner.st_uid, owner.st_gid)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # a network share may be unable to do it for a folder
            raise
    finally:
        os.close(descriptor)


def _require_room(draft: Path, size: int) -> None:
    needed, free = size + _SPARE_BYTES, shutil.disk_usage(draft).free
    if free < needed:
        raise StoreError(
            f"A copy of the database needs {needed // _MEGABYTE} MB in {draft.parent.parent}, "
            f"where {free // _MEGABYTE} MB are free. Free some disk space."
        )
