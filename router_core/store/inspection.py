"""Tells whether a file is a sound database of ours, before anything is written to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from router_core.store.database import BUSY_SECONDS
from router_core.store.failures import RESTORE, UnusableDatabase
from router_core.store.migrate import migration_files

_IN_EVERY_FORMAT = {"state", "inbox", "sessions", "messages", "turns", "facts"}
_WORD_INDEXES = {"message_words", "passage_words"}


class NewerDatabase(UnusableDatabase):
    pass


class ForeignDatabase(UnusableDatabase):
    pass


def beside(path: Path, suffix: str) -> Path:
    """SQLite keeps its side files beside the file itself, and not beside a link to it."""
    return Path(f"{path.resolve()}{suffix}")


def is_blank(path: Path) -> bool:
    """SQLite takes such a file for a new database, and deletes the log beside it."""
    return path.stat().st_size <= 1


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """The database as of one moment, through a connection that changes nothing."""
    # On closing, a writer would fold a log into the file, and a reader would leave a new log.
    mode = "ro" if beside(path, "-wal").exists() else "rw"
    address = f"{path.absolute().as_uri()}?mode={mode}"
    db = sqlite3.connect(address, timeout=BUSY_SECONDS, isolation_level=None, uri=True)
    with closing(db):
        db.execute("BEGIN")
        yield db


def tables_of(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def format_of(db: sqlite3.Connection, path: Path) -> int:
    """The number of its last migration, or 0 if it holds nothing yet."""
    tables, latest = tables_of(db), len(migration_files())
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    is_ours = version > 0 and tables >= _IN_EVERY_FORMAT
    if version > latest and (is_ours or not tables):
        raise NewerDatabase(
            path,
            f"it was written by a newer Strelka (format {version}; this one reads up to {latest})",
            "Upgrade Strelka, or go back to a backup from before the upgrade with "
            "`strelka restore FILE`.",
        )
    if (version or tables) and not is_ours:
        raise ForeignDatabase(
            path,
            "it is another program's database, not Strelka's",
            f"{RESTORE}, or correct STRELKA_DATA_DIR.",
        )
    return version


def check_whole(copy: sqlite3.Connection, original: Path) -> None:
    """Reads every page and index of a copy. The damage that it finds is the original's."""
    verdict: str = copy.execute("PRAGMA integrity_check(1)").fetchone()[0]
    if verdict != "ok":
        raise UnusableDatabase(original, f"it is damaged ({verdict.splitlines()[-1]})")
    # Before SQLite 3.44, the check above does not look inside these.
    for index in tables_of(copy) & _WORD_INDEXES:
        copy.execute(f"INSERT INTO {index} ({index}) VALUES ('integrity-check')")
