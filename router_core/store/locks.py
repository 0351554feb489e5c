"""Locks between processes. Each dies with its holder, so none is ever stale."""

import asyncio
import fcntl
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from pathlib import Path

from router_core.errors import StoreError
from router_core.store.failures import explained

_PATIENCE_SECONDS = 600
_RETRY_SECONDS = 0.02


def using(database: Path) -> AbstractAsyncContextManager[None]:
    """A lock shared by all who have the database open. It is on the folder, so needs no space."""
    return _waiting_for(database.resolve().parent, fcntl.LOCK_SH, database)


def preparing(database: Path) -> AbstractAsyncContextManager[None]:
    """An exclusive lock for creating or migrating the database."""
    lock = database.with_suffix(".preparing.lock")
    return _waiting_for(lock, fcntl.LOCK_EX, database, os.O_CREAT)


@contextmanager
def replacing(database: Path) -> Iterator[None]:
    with alone_in(database.resolve().parent) as is_alone:
        if not is_alone or _is_locked_by_sqlite(database):
            raise StoreError(
                f"{database} is in use, so nothing was restored. Stop the bot and any other "
                "program that has it open, then try again."
            )
        yield


@contextmanager
def alone_in(folder: Path) -> Iterator[bool]:
    """Takes the folder's exclusive lock if it is free, and yields whether it was."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield _take(descriptor, fcntl.LOCK_EX)
    finally:
        os.close(descriptor)


@asynccontextmanager
async def _waiting_for(
    lock: Path, kind: int, database: Path, flags: int = 0
) -> AsyncIterator[None]:
    with explained(database):
        database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(lock, os.O_RDONLY | flags, 0o644)
    try:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not _take(descriptor, kind):
            if time.monotonic() > deadline:
                raise StoreError(
                    f"Another Strelka is still restoring or upgrading {database}. "
                    "Wait for it, or stop it."
                )
            await asyncio.sleep(_RETRY_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _is_locked_by_sqlite(database: Path) -> bool:
    """Whether a program that ignores our locks, such as the sqlite3 shell, has it open."""
    if not database.exists():
        return False
    # Closing this drops the process's own SQLite locks, of which it must have none.
    with database.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False
