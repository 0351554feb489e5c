"""Reads all that is stored about one person, a row at a time."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from router_core.store.archive import message_from
from router_core.store.database import BUSY_SECONDS, Database
from router_core.store.failures import explained
from router_core.store.user_data import TABLES
from router_core.types import ArchivedMessage, Scope

Rows = Iterator[dict[str, Any]]

_JSON_COLUMNS = ("tags", "was", "new", "chosen")
_ADDED_TO_A_GROUP = "scope GLOB 'chat:*' AND author IN (SELECT value FROM json_each(?1))"
_AUTHORED = {
    "facts": _ADDED_TO_A_GROUP,
    "documents": _ADDED_TO_A_GROUP,
    "passages": f"document_id IN (SELECT id FROM documents WHERE {_ADDED_TO_A_GROUP})",
}


class Snapshot:
    """The database as of the first read. It blocks, so it is for a thread."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def tables(self, *, scopes: Sequence[Scope]) -> Iterator[tuple[str, Rows]]:
        """Each table's name and the person's rows in it, without vectors and images."""
        for table, where in TABLES.items():
            rows = self._connection.execute(
                f"SELECT * FROM {table} WHERE ({where}) OR ({_AUTHORED.get(table, 'FALSE')})",
                (json.dumps(scopes),),
            )
            yield table, map(_fields, rows)

    def conversation(self, session_id: int, *, scope: Scope) -> Iterator[ArchivedMessage]:
        rows = self._connection.execute(
            "SELECT * FROM messages WHERE session_id = ? AND author != 'summary' AND scope = ?"
            " ORDER BY id",
            (session_id, scope),
        )
        return map(message_from, rows)


class Export:
    def __init__(self, db: Database) -> None:
        self._path = db.path

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """On a connection of its own, so that turns go on reading and writing meanwhile."""
        address = f"{self._path.resolve().as_uri()}?mode=ro"
        with (
            explained(self._path),
            closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as connection,
        ):
            connection.row_factory = sqlite3.Row
            connection.execute("BEGIN")
            yield Snapshot(connection)


def _fields(row: sqlite3.Row) -> dict[str, Any]:
    return {
        name: json.loads(value) if name in _JSON_COLUMNS else value
        for name, value in zip(row.keys(), row, strict=True)
        if not isinstance(value, bytes)
    }
