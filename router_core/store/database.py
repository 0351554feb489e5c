"""One SQLite connection, shared safely between coroutines, and a second for tiny reads."""

import asyncio
import json
import sqlite3
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

import aiosqlite

from router_core.errors import StoreError
from router_core.store.failures import UnusableDatabase, explained

Transaction = aiosqlite.Connection
Query = tuple[str, Sequence[object]]

AMONG = "IN (SELECT value FROM json_each(?))"
ALONG_WITH_WRITES = ContextVar[Query | None]("along_with_writes", default=None)
"""A statement that commits with each transaction of the current task, or not at all."""
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "cache_size = -8000",  # kB. More makes no search quicker: the system caches the file too
)
BUSY_SECONDS = 10
_CHECKPOINT_PAUSE_SECONDS = 0.1
_PROBE_SECONDS = 0.5
_PROBE_BYTES = (
    128 * 1024
)  # more than a turn writes, so that a last free page does not pass for room


class Database:
    def __init__(
        self, connection: aiosqlite.Connection, reader: sqlite3.Connection, path: Path
    ) -> None:
        self.path = path
        self._reader = reader
        self._connection = connection
        # A connection has one transaction, so nobody may read or commit inside another's.
        self._lock = asyncio.Lock()
        self._failure: StoreError | None = None
        self._writer: asyncio.Task[object] | None = None

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        """Inside one of the same task, it is a part of that one."""
        if self._is_writing:
            yield self._connection
            return
        async with self._lock, self._guarded(writes=True):
            await self._connection.execute("BEGIN IMMEDIATE")
            self._writer = asyncio.current_task()
            try:
                yield self._connection
            finally:
                self._writer = None
            if along := ALONG_WITH_WRITES.get():
                await self._connection.execute(*along)
            await self._connection.commit()

    @property
    def _is_writing(self) -> bool:
        return self._writer is asyncio.current_task()

    async def rows(self, sql: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        if self._is_writing:
            return list(await self._connection.execute_fetchall(sql, values))
        async with self._lock, self._guarded():
            return list(await self._connection.execute_fetchall(sql, values))

    async def look_up(self, sql: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        """Reads a count, or rows that an index and a limit bound, on the event loop.

        It waits for no writer, and spares a trip to the thread, which costs more than such a read.
        """
        if self._is_writing:  # the other connection would not see what this task has written
            return await self.rows(sql, values)
        try:
            return self._reader.execute(sql, values).fetchall()
        except sqlite3.DatabaseError:  # it never waits for a lock, and explains nothing
            return await self.rows(sql, values)

    async def look_up_each(self, *queries: Query) -> list[list[sqlite3.Row]]:
        """As `look_up`, for several queries on one snapshot."""
        if not self._is_writing:
            with suppress(sqlite3.DatabaseError), self._reader:
                self._reader.execute("BEGIN")
                return [self._reader.execute(*query).fetchall() for query in queries]
        return await self.rows_of_each(*queries)

    async def rows_of_each(self, *queries: Query) -> list[list[sqlite3.Row]]:
        """Runs several queries on one snapshot, with a single trip to the database's thread."""
        async with self._lock, self._guarded():
            reads = (self._connection.execute_fetchall(*query) for query in queries)
            return [list(rows) for rows in await asyncio.gather(*reads)]

    async def write(self, sql: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        """Runs one statement as a transaction, and returns its rows."""
        if not (self._is_writing or ALONG_WITH_WRITES.get()):  # it commits by itself, in one trip
            async with self._lock, self._guarded(writes=True):
                return list(await self._connection.execute_fetchall(sql, values))
        async with self.transaction() as tx:
            return list(await tx.execute_fetchall(sql, values))

    async def empty_log(self) -> bool:
        """Truncates the write-ahead log, which holds deleted bytes. False if it is being read."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            # A checkpoint that waited for a long export would keep every writer waiting too.
            async with self._lock, self._guarded():
                run = self._connection.execute_fetchall
                await run("PRAGMA busy_timeout = 0")
                try:
                    [(blocked, _, _)] = await run("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    await run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
            if not blocked or time.monotonic() > deadline:
                return not blocked
            await asyncio.sleep(_CHECKPOINT_PAUSE_SECONDS)

    async def damage(self) -> str | None:
        verdict: str = (await self.rows("PRAGMA quick_check(1)"))[0][0]
        return None if verdict == "ok" else verdict

    async def is_unused(self) -> bool:
        """Whether no message, fact, document or reminder was ever stored."""
        return not await self.rows(
            "SELECT 1 FROM sqlite_sequence"
            " WHERE name IN ('messages', 'facts', 'documents', 'reminders') AND seq"
        )

    async def probe(self) -> None:
        """Raises while writing is impossible. It touches the disk only after a failure."""
        if not (failure := self._failure):
            return
        if isinstance(failure, UnusableDatabase):  # a write to a sound page would prove nothing
            raise failure.with_traceback(None)
        try:
            async with asyncio.timeout(2 * _PROBE_SECONDS), self._lock, self._guarded(writes=True):
                await self._write_a_sample()
                self._failure = None
        except TimeoutError:
            raise failure.with_traceback(None) from None

    async def until_writable(self, pause_seconds: float) -> None:
        """Waits until a write succeeds. Raises if the file is damaged."""
        while True:
            try:
                return await self.probe()
            except UnusableDatabase:
                raise
            except StoreError:
                await asyncio.sleep(pause_seconds)

    async def _write_a_sample(self) -> None:
        run = self._connection.execute_fetchall
        try:
            await run(f"PRAGMA busy_timeout = {_PROBE_SECONDS * 1000:.0f}")
            await run("BEGIN IMMEDIATE")
            await run("REPLACE INTO state VALUES ('probe', zeroblob(?))", (_PROBE_BYTES,))
            await run("DELETE FROM state WHERE key = 'probe'")
            await self._connection.commit()
        finally:
            await run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    @asynccontextmanager
    async def _guarded(self, *, writes: bool = False) -> AsyncIterator[None]:
        """Translates a failure into a `StoreError`, remembers it, and rolls back."""
        try:
            with explained(self.path):
                if self._connection.in_transaction:  # the last rollback failed
                    await self._connection.rollback()
                yield
        except BaseException as error:
            if isinstance(error, StoreError) and not isinstance(self._failure, UnusableDatabase):
                self._failure = error
            if writes:
                with suppress(sqlite3.Error):  # it would hide the cause
                    await self._connection.rollback()
            raise


class Repository:
    """The queries about one kind of record."""

    def __init__(self, db: Database) -> None:
        self._db = db


@asynccontextmanager
async def connect(path: Path) -> AsyncIterator[Database]:
    with explained(path):
        _create_private(path)
        connection = await aiosqlite.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
    try:
        connection.row_factory = sqlite3.Row
        with explained(path):
            for pragma in _PRAGMAS:
                await connection.execute_fetchall(f"PRAGMA {pragma}")
            reader = sqlite3.connect(path, timeout=0, isolation_level=None)
        with closing(reader):
            reader.row_factory = sqlite3.Row
            yield Database(connection, reader, path)
    finally:
        await connection.close()


async def insert(tx: Transaction, sql: str, values: Sequence[object]) -> int:
    """The new row's id. Not `lastrowid`, which is an earlier row's when nothing was inserted."""
    [(row_id,)] = await tx.execute_fetchall(f"{sql} RETURNING id", values)
    return int(row_id)


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


def marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def json_list(values: Iterable[object]) -> str:
    """The values as the one parameter that `AMONG` takes."""
    return json.dumps(list(values))


def match_any(terms: Iterable[str]) -> str:
    """An FTS5 query in which every term is literal text."""
    return " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)


def _create_private(path: Path) -> None:
    if not path.exists():
        path.touch(mode=0o600)
