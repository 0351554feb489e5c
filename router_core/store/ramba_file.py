"""Reads the rows of a RAMBA database, from a private copy."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from router_core.errors import InputError

Row = dict[str, bytes | int | float | None]

FACTS, SESSIONS = "memory_facts", "sessions"
NEEDED_COLUMNS = {FACTS: ("fact",), SESSIONS: ("session_id", "messages_json")}
_MAGIC = b"SQLite format 3\0"
_PARTS = ("", "-wal", "-journal")
_COPY_TRIES = 3
_NAME_THE_FILE = "Name the SQLite file in which RAMBA keeps its sessions and facts."


class RambaFile:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.tables = [table for table, needed in NEEDED_COLUMNS.items() if self.has(table, needed)]

    def has(self, table: str, columns: tuple[str, ...]) -> bool:
        rows = self._connection.execute("SELECT lower(name) FROM pragma_table_info(?)", (table,))
        return {name.encode() for name in columns} <= {row[0] for row in rows}

    def rows(self, table: str) -> Iterator[Row]:
        """Streams a table's rows. Texts come as bytes, since they need not be valid UTF-8."""
        if table in self.tables:
            cursor = self._connection.execute(f"SELECT * FROM {table}")
            names = [column[0].lower() for column in cursor.description]
            yield from (dict(zip(names, row, strict=True)) for row in cursor)


@contextmanager
def open_ramba(path: Path) -> Iterator[RambaFile]:
    """Opens a copy, because SQLite cannot read a write-ahead log without writing beside it."""
    _check_header(path)
    with TemporaryDirectory(prefix="strelka-") as folder:
        try:
            with closing(sqlite3.connect(_copy(path.resolve(), Path(folder)))) as connection:
                connection.text_factory = bytes
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                [(verdict,)] = connection.execute("PRAGMA quick_check(1)")
                if verdict != b"ok":
                    raise sqlite3.DatabaseError("it fails SQLite's check")
                # It stays readable while it is open, and a killed import leaves no copy behind.
                shutil.rmtree(folder)
                yield _recognised(RambaFile(connection), path)
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{path} is corrupt: {error}. Copy it again with RAMBA stopped, use a backup,"
                " or save what is left with the `.recover` command of sqlite3."
            ) from error


def _check_header(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. {_NAME_THE_FILE}")
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {_NAME_THE_FILE}") from error
    if start.startswith(_MAGIC):
        return
    if b"CREATE TABLE" in start.replace(b"\0", b"").upper():
        raise InputError(
            f"{path} is an SQL dump, not a database. Load it with `sqlite3 ramba.db < DUMP`,"
            " and import ramba.db."
        )
    raise InputError(
        f"{path} is {'not an SQLite database' if start else 'empty'}. {_NAME_THE_FILE}"
    )


def _copy(path: Path, folder: Path) -> Path:
    copies = {Path(f"{path}{part}"): folder / f"ramba.db{part}" for part in _PARTS}

    def state() -> dict[Path, tuple[int, int]]:
        found = {each: each.stat() for each in copies if each.is_file()}
        return {each: (status.st_size, status.st_mtime_ns) for each, status in found.items()}

    for _ in range(_COPY_TRIES):
        try:
            before = state()
            for source, copy in copies.items():
                copy.unlink(missing_ok=True)
                if source in before:
                    shutil.copyfile(source, copy)
            if path in before and state() == before:
                return copies[path]
        except FileNotFoundError:
            continue
        except OSError as error:
            raise InputError(
                f"Cannot copy {path} to {folder.parent}: {error.strerror}. Check the permissions"
                " of it and of its -wal file, or set TMPDIR to a folder with room."
            ) from error
    raise InputError(f"{path} keeps changing. Stop RAMBA, and import it again.")


def _recognised(file: RambaFile, path: Path) -> RambaFile:
    if file.tables:
        return file
    if file.has("facts", ("fingerprint",)) and file.has("sessions", ("key", "scope")):
        raise InputError(f"{path} is Strelka's own database. Use `strelka restore` for it.")
    raise InputError(
        f"{path} is not a RAMBA database: it has neither memory_facts with a fact column, nor"
        f" sessions with session_id and messages_json. {_NAME_THE_FILE}"
    )
