"""Tells one database from another. Its identity is a random name that its backups carry too."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from router_core.store.schema import is_blank, reading

IDENTITY = "database_id"
"""Its key in the `state` table."""
_DATED_TABLES = ("sessions", "messages", "facts")


def new_identity() -> str:
    return uuid4().hex


def stored_identity(file: Path) -> str | None:
    """None if the file was written before databases had identities, or cannot be read."""
    with suppress(sqlite3.DatabaseError, OSError):
        if not is_blank(file):
            with reading(file) as db:
                for (value,) in db.execute("SELECT value FROM state WHERE key = ?", (IDENTITY,)):
                    return str(json.loads(value))
    return None


def identity_statement(identity: str) -> tuple[str, tuple[str, str]]:
    """Gives a database the identity, unless it has one."""
    return "INSERT OR IGNORE INTO state VALUES (?, ?)", (IDENTITY, json.dumps(identity))


def share_a_record(one: Path, other: Path) -> bool:
    """Whether both hold a row with the same number and the same time of creation."""
    return _compare(one, other, "EXISTS ({same_number} WHERE a.created_at = b.created_at)")


def could_precede(earlier: Path, later: Path) -> bool:
    """Whether `later` may be `earlier` with rows added and deleted. Numbers are never reused."""
    contradicts = (
        "EXISTS ({same_number} WHERE a.created_at != b.created_at)"
        " OR (SELECT total(seq) FROM main.sqlite_sequence WHERE name = '{table}')"
        " > (SELECT total(seq) FROM other.sqlite_sequence WHERE name = '{table}')"
    )
    return not _compare(earlier, later, contradicts, if_unreadable=True)


def _compare(one: Path, other: Path, condition: str, *, if_unreadable: bool = False) -> bool:
    """Whether the condition holds for any of the dated tables."""
    with suppress(sqlite3.DatabaseError, OSError):
        if not (is_blank(one) or is_blank(other)):
            with reading(one) as db:
                db.execute("ATTACH ? AS other", (f"{other.absolute().as_uri()}?mode=ro",))
                for table in _DATED_TABLES:
                    same_number = f"SELECT 1 FROM main.{table} a JOIN other.{table} b USING (id)"
                    query = "SELECT " + condition.format(table=table, same_number=same_number)
                    if db.execute(query).fetchone()[0]:
                        return True
                return False
    return if_unreadable
