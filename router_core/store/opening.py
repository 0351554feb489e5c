"""Opens the database: creates it unless one was lost, and backs up and migrates an older one."""

import asyncio
import logging
import shlex
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from router_core.errors import InputError, StoreError
from router_core.store import copying
from router_core.store.backups import Backups, Kind
from router_core.store.database import Database, connect
from router_core.store.failures import explained
from router_core.store.identity import identity_statement, new_identity, stored_identity
from router_core.store.locks import preparing, using
from router_core.store.schema import beside, format_of, is_blank, migrate, migration_files, reading
from router_core.types import utc_now

log = logging.getLogger(__name__)

_MARKER = ".created"
_FORMER_MARKER = ".lock"  # left by the versions that wrote no marker, when they made the database


class LostDatabase(InputError):
    """It is missing or empty, in a folder that had one. Only the owner can say what to do."""


@asynccontextmanager
async def open_database(path: Path) -> AsyncIterator[Database]:
    async with using(path), AsyncExitStack() as stack:
        if await asyncio.to_thread(_is_ready, path):
            db = await stack.enter_async_context(connect(path))
        else:
            async with preparing(path):
                # Another process may have done the work while this one waited.
                if version := await asyncio.to_thread(_format, path):
                    db = await _upgrade(path, version, stack)
                else:
                    _refuse_if_lost(path)
                    db = await _create(path, stack)
        _leave_marker(path)
        yield db


async def start_afresh(path: Path) -> Path | None:
    """Makes a new database where there is none. Returns where the old one's log is kept."""
    async with using(path), preparing(path), AsyncExitStack() as stack:
        if await asyncio.to_thread(_format, path):
            raise InputError(
                f"There is a database at {path}, so nothing was changed. To begin with an empty "
                "one, stop Strelka, move that file elsewhere, and run this again."
            )
        kept = None
        if any(beside(path, each).exists() for each in copying.JOURNALS):
            kept = await copying.in_thread(partial(Backups(path).make, Kind.UNUSABLE, utc_now()))
        for suffix in copying.SIDE_FILES:
            beside(path, suffix).unlink(missing_ok=True)
        await _create(path, stack)
        _leave_marker(path)
        return kept


def _is_ready(path: Path) -> bool:
    return _format(path) == len(migration_files()) and stored_identity(path) is not None


def _format(path: Path) -> int:
    with explained(path):
        if not path.exists() or is_blank(path):
            return 0
        with reading(path) as db:
            return format_of(db, path)


async def _create(path: Path, stack: AsyncExitStack) -> Database:
    db = await stack.enter_async_context(connect(path))
    await migrate(db)
    await db.write(*identity_statement(new_identity()))
    return db


async def _upgrade(path: Path, version: int, stack: AsyncExitStack) -> Database:
    backups, now, file = Backups(path), utc_now(), None
    if version < len(migration_files()):
        try:
            file = await backups.before_migration(now)
        except StoreError as error:
            raise StoreError(
                f"The database was not upgraded, because it could not be backed up first. {error}"
            ) from error
        log.warning("Upgrading the database. Its former state is kept in %s.", file)
    db = await stack.enter_async_context(connect(path))
    await db.write(*identity_statement(await asyncio.to_thread(backups.identify, path)))
    if file:
        await asyncio.to_thread(backups.thin_out_migrations, file, now)
    await migrate(db)
    return db


def _leave_marker(path: Path) -> None:
    with suppress(OSError):  # a full disk must not stop the opening; the next one tries again
        path.with_suffix(_MARKER).touch(exist_ok=False)


def _refuse_if_lost(path: Path) -> None:
    latest = Backups(path).latest()
    signs = [path.with_suffix(_MARKER), path.with_suffix(_FORMER_MARKER)]
    if not path.exists() or is_blank(path):  # else the log is that of a first start that failed
        signs.append(beside(path, "-wal"))
    if not (latest or any(each.exists() for each in signs)):
        return
    restore = (
        f"To go back to the newest backup, run `strelka restore {shlex.quote(str(latest))}`."
        if latest
        else "There is no backup beside it; if you have one elsewhere, run `strelka restore FILE`."
    )
    raise LostDatabase(
        f"The database {path} is {'empty' if path.exists() else 'missing'}, though this folder "
        f"had one. {restore} To begin with an empty one and keep every backup, run "
        "`strelka start-afresh`."
    )
