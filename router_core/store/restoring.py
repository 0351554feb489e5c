"""Puts a backup in the database's place. A kill at any point leaves the old one or the new."""

import asyncio
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from threading import Event

from router_core.errors import InputError
from router_core.store import copying
from router_core.store.backups import Backups, Kind
from router_core.store.database import stamp
from router_core.store.failures import UnusableDatabase, explained
from router_core.store.identity import identity_statement
from router_core.store.ledger import ledger_file, read_entries
from router_core.store.locks import replacing
from router_core.store.replay import replay
from router_core.store.schema import (
    ForeignDatabase,
    NewerDatabase,
    beside,
    check_whole,
    format_of,
    is_blank,
    reading,
    tables_of,
)

_HEADER = b"SQLite format 3\0"


@dataclass(frozen=True)
class Restored:
    replaced: Path | None
    """Where the former database is kept, if there was one."""
    replaced_problem: str | None
    """Why that is a raw copy, and no backup."""
    overdue_reminders: int
    replayed: int | None
    """How many of the ledger's acts were carried out again. None if no ledger was read."""


async def restore(file: Path, backups: Backups, now: datetime, *, exact: bool = False) -> Restored:
    return await copying.in_thread(partial(_restore, file, backups, now, exact))


def _restore(file: Path, backups: Backups, now: datetime, exact: bool, stop: Event) -> Restored:
    database = backups.database.resolve()
    _check_name(file, database)
    with explained(file, writing_to=database.parent):
        database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with copying.draft_in(database.parent) as draft:
            copying.copy_bytes(file, draft, stop)
            _check_content(draft, file, stop)
            with replacing(database):
                replaced, problem = _keep_current(backups, now, stop)
                identity = backups.identify(draft)
                ledger, replayed = ledger_file(backups.database, identity), None
                if ledger.exists() and not exact:
                    replayed = asyncio.run(replay(draft, read_entries(ledger)))
                later = None if problem else replaced
                overdue = _bring_up_to_date(draft, identity, later, now, stop)
                copying.make_durable(draft, database.parent)
                copying.halt_if(stop)
                _swap(draft, database)
    return Restored(replaced, problem, overdue, replayed)


def _refusal(file: Path, problem: str, remedy: str = "Choose another backup.") -> InputError:
    return InputError(f"Cannot restore {file}: {problem}. Nothing was changed. {remedy}")


def _check_name(file: Path, database: Path) -> None:
    if not file.is_file():
        raise _refusal(file, "there is no such file", "Give the path of a backup.")
    if database.exists() and file.samefile(database):
        raise _refusal(file, "it is the database itself", "Give the path of a backup.")
    try:
        with file.open("rb") as opened:
            header = opened.read(len(_HEADER))
    except OSError as error:
        raise _refusal(file, str(error.strerror), "Check its permissions.") from error
    if not header:
        raise _refusal(file, "it is empty")
    if header != _HEADER:
        raise _refusal(file, "it is not an SQLite database", "Unpack it, or choose another backup.")


def _check_content(draft: Path, file: Path, stop: Event) -> None:
    try:
        with explained(file, writing_to=draft.parent), closing(copying.editing(draft, stop)) as db:
            if not format_of(db, file):
                raise _refusal(file, "it is empty")
            # SQLite reads zeros in place of the end of a last page.
            if draft.stat().st_size % db.execute("PRAGMA page_size").fetchone()[0]:
                raise _refusal(file, "it is cut short")
            db.execute("PRAGMA journal_mode = DELETE")  # takes in the log that came with it
            check_whole(db, file)
    except NewerDatabase as error:
        raise _refusal(file, error.problem, "Upgrade Strelka, or choose an older one.") from error
    except ForeignDatabase as error:
        remedy = "Choose a backup; `strelka import-ramba` reads a database of RAMBA's."
        raise _refusal(file, error.problem, remedy) from error
    except UnusableDatabase as error:
        raise _refusal(file, error.problem) from error


def _keep_current(backups: Backups, now: datetime, stop: Event) -> tuple[Path | None, str | None]:
    if not any(beside(backups.database, each).exists() for each in ("", *copying.JOURNALS)):
        return None, None
    problem = "only its journal was left"
    if backups.database.exists():
        try:
            return backups.make(Kind.BEFORE_RESTORE, now, stop), None
        except UnusableDatabase as error:
            problem = error.problem
    return backups.make(Kind.UNUSABLE, now, stop), problem


def _bring_up_to_date(
    draft: Path, identity: str, replaced: Path | None, now: datetime, stop: Event
) -> int:
    """Drops the backup's unfinished work, and takes over the replaced database's.

    Returns the number of overdue reminders.
    """
    with closing(copying.editing(draft, stop)) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN")
        tables, overdue = tables_of(db), 0
        db.execute(*identity_statement(identity))
        db.execute("DELETE FROM inbox")
        db.execute("DELETE FROM state WHERE key GLOB 'awaiting:*'")
        if "invitations" in tables:  # a link that has been used since would work again
            db.execute("DELETE FROM invitations")
        if "alerts" in tables:  # they have been sent since, or are long over
            db.execute("UPDATE alerts SET shown_revision = revision")
        if replaced:
            with reading(replaced) as later:
                _carry_numbers(later, db)
                _carry_inbox(later, db)
                if "reminders" in tables & tables_of(later):
                    _carry_deliveries(later, db)
        if "reminders" in tables:
            query = "SELECT count(*) FROM reminders WHERE send_at <= ?"
            [(overdue,)] = db.execute(query, (stamp(now),))
        db.execute("COMMIT")
        db.execute("PRAGMA journal_mode = WAL")
    return overdue


def _carry_numbers(later: sqlite3.Connection, db: sqlite3.Connection) -> None:
    """Keeps ids from being reused, or an old button would reach a new fact or reminder."""
    tables = tables_of(db)
    for name, last in later.execute("SELECT name, seq FROM sqlite_sequence"):
        raise_it = "UPDATE sqlite_sequence SET seq = max(seq, ?2) WHERE name = ?1"
        if name in tables and not db.execute(raise_it, (name, last)).rowcount:
            db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))


def _carry_inbox(later: sqlite3.Connection, db: sqlite3.Connection) -> None:
    """Keeps the unanswered messages, except those whose turn has already called a tool."""
    query = "SELECT payload FROM inbox"
    if "handled_updates" in tables_of(later):  # older formats do not link calls to messages
        query += " WHERE NOT EXISTS (SELECT 1 FROM tool_calls WHERE inbox_id = inbox.id)"
    db.executemany("INSERT INTO inbox (payload) VALUES (?)", later.execute(f"{query} ORDER BY id"))


def _carry_deliveries(later: sqlite3.Connection, db: sqlite3.Connection) -> None:
    """Keeps reminders that arrived since the backup from being sent again."""
    db.executemany(
        "UPDATE reminders SET due = ?1, send_at = ?2, failures = 0, refused_since = NULL"
        " WHERE (id, person, text) = (?3, ?4, ?5) AND send_at NOT NULL AND due < ?1",
        later.execute("SELECT due, send_at, id, person, text FROM reminders"),
    )


def _swap(draft: Path, database: Path) -> None:
    # The old log must never meet the new file, and until the swap the old file must not miss it.
    if database.exists() and not is_blank(database):
        with (
            suppress(UnusableDatabase),
            explained(database),
            closing(sqlite3.connect(database)) as old,
        ):
            old.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for suffix in copying.SIDE_FILES:
        beside(database, suffix).unlink(missing_ok=True)
    copying.sync(database.parent)
    draft.replace(database)
    copying.sync(database.parent)
