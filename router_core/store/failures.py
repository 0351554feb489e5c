"""SQLite's and the disk's errors, as a cause and a remedy."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from router_core.errors import StoreError

RESTORE = "Put a backup in its place with `strelka restore FILE`"
_FREE_SPACE = "Free some disk space."
_CHECK_FOLDER = "Check STRELKA_DATA_DIR and its permissions."
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Close the other program that is writing to it.",
    sqlite3.SQLITE_FULL: _FREE_SPACE,
    sqlite3.SQLITE_IOERR: "The disk is full or failing: free some space, or check the disk.",
    sqlite3.SQLITE_READONLY: "Let Strelka's user write to the file and its folder, and check that "
    "the disk is not mounted read-only.",
}
_DAMAGE_REMEDIES = {
    sqlite3.SQLITE_CORRUPT: f"{RESTORE}.",
    sqlite3.SQLITE_NOTADB: f"{RESTORE}, or correct STRELKA_DATA_DIR.",
}


class UnusableDatabase(StoreError):
    """Damaged, foreign or too new: the fault is in the file, so trying again is no use."""

    def __init__(self, path: Path, problem: str, remedy: str = f"{RESTORE}.") -> None:
        super().__init__(f"Cannot use {path}: {problem}. {remedy}")
        self.problem = problem


@contextmanager
def explained(path: Path, *, writing_to: Path | None = None) -> Iterator[None]:
    """Turns SQLite and disk errors into a `StoreError`. `writing_to` is a copy's folder."""
    failed, check = f"Cannot use {path}", _CHECK_FOLDER
    if writing_to:
        failed, check = f"Cannot copy {path} into {writing_to}", "Check both, and the permissions."
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = _FREE_SPACE if is_full else check
        raise StoreError(f"{failed}: {error.strerror}. {remedy}") from error
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE_REMEDIES:
            raise UnusableDatabase(path, str(error), _DAMAGE_REMEDIES[code]) from error
        raise StoreError(f"{failed}: {error}. {_REMEDIES.get(code, check)}") from error
