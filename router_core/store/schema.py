"""The database's format: applying the numbered SQL files, and checking a file before use.

`PRAGMA user_version` is the number of the last file applied.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from router_core.store.database import BUSY_SECONDS, Database
from router_core.store.failures import RESTORE, UnusableDatabase

_PACKAGE = Path(__file__).parent.parent


def migration_files() -> list[Path]:
    # A wheel carries the folder inside the package; a checkout has it at the top level.
    shipped = _PACKAGE / "migrations"
    return sorted((shipped if shipped.is_dir() else _PACKAGE.parent / "migrations").glob("*.sql"))


async def migrate(db: Database) -> None:
    """Applies all missing migrations in one transaction, so a failure leaves the old format."""
    async with db.transaction() as tx:
        [(version,)] = await tx.execute_fetchall("PRAGMA user_version")
        for number, file in enumerate(migration_files()[version:], start=version + 1):
            for statement in _statements(file.read_text(encoding="utf-8")):
                await tx.execute(statement)
            await tx.execute(f"PRAGMA user_version = {number}")


def _statements(script: str) -> Iterator[str]:
    """Splits a script, because `executescript` would commit the open transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


_IN_EVERY_FORMAT = {"state", "inbox", "sessions", "messages", "turns", "facts"}
_WORD_INDEXES = {"message_words", "passage_words"}


class NewerDatabase(UnusableDatabase):
    pass


class ForeignDatabase(UnusableDatabase):
    pass


def beside(path: Path, suffix: str) -> Path:
    """The path of a side file, which SQLite keeps beside the real file and not beside a link."""
    return Path(f"{path.resolve()}{suffix}")


def is_blank(path: Path) -> bool:
    """Whether SQLite would take the file for a new database, and delete the log beside it."""
    return path.stat().st_size <= 1


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only snapshot of the database, which leaves its files unchanged."""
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
    """The number of the database's last migration, or 0 if it is empty."""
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
    """Checks every page and index of a copy, and reports damage as the original's."""
    verdict: str = copy.execute("PRAGMA integrity_check(1)").fetchone()[0]
    if verdict != "ok":
        raise UnusableDatabase(original, f"it is damaged ({verdict.splitlines()[-1]})")
    # Before SQLite 3.44, the check above does not look inside these.
    for index in tables_of(copy) & _WORD_INDEXES:
        copy.execute(f"INSERT INTO {index} ({index}) VALUES ('integrity-check')")
