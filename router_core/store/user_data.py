"""All that is stored about one person: exporting it and erasing it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from router_core.store.archive import message_from
from router_core.store.client_copies import record_shapes
from router_core.store.database import Repository, Transaction, json_list
from router_core.store.erasure import hide, scrub
from router_core.store.failures import explained
from router_core.store.ledger import Copies, PersonErased, recorded
from router_core.store.schema import reading
from router_core.store.state import drop_awaited
from router_core.store.windows import withdraw_summaries
from router_core.types import ArchivedMessage, Scope

_OWN = "(SELECT value FROM json_each(?1))"
_BY_SCOPE, _BY_PERSON = f"scope IN {_OWN}", f"person IN {_OWN}"
# In an order in which they can be deleted. What is derived from these rows goes with them.
TABLES = {
    "messages": f"{_BY_SCOPE} OR {_BY_PERSON}",
    "passages": f"document_id IN (SELECT id FROM documents WHERE {_BY_SCOPE})",
    "documents": _BY_SCOPE,
    "folders": _BY_SCOPE,
    "sessions": _BY_SCOPE,
    "deeds": f"{_BY_SCOPE} OR {_BY_PERSON}",
    "list_items": _BY_SCOPE,
    "fact_versions": _BY_SCOPE,
    "proposals": f"{_BY_SCOPE} OR json_extract(new, '$.author') IN {_OWN}",
    "facts": _BY_SCOPE,
    "reminders": f"{_BY_SCOPE} OR {_BY_PERSON}",
    "watches": _BY_SCOPE,
    "alerts": _BY_SCOPE,
    "preferences": _BY_SCOPE,
    "searches": _BY_SCOPE,
    "corrections": f"substr(person, 1, instr(person || '@', '@') - 1) IN {_OWN}",
    "usage": _BY_PERSON,
    "chat_messages": _BY_PERSON,
    # What an admin had done to the host stays in the audit log.
    "tool_calls": f"{_BY_PERSON} AND NOT reaches_outside",
}
_GROUP_THINGS = dict.fromkeys(
    ("facts", "documents", "list_items"), f"scope GLOB 'chat:*' AND author IN {_OWN}"
) | {"fact_versions": f"scope GLOB 'chat:*' AND json_extract(was, '$.author') IN {_OWN}"}
_NONE = Copies()


class UserData(Repository):
    """`scopes` are the person's own, which are also their names as a person."""

    async def exist(self, *, scopes: Sequence[Scope]) -> bool:
        return await self._any(TABLES, scopes) or await self._any(_GROUP_THINGS, scopes)

    async def has_group_things(self, *, scopes: Sequence[Scope]) -> bool:
        return await self._any(_GROUP_THINGS, scopes)

    async def erase(
        self, *, scopes: Sequence[Scope], with_group_things: bool = False, copies: Copies = _NONE
    ) -> bool:
        """Returns whether the bytes are gone from the files yet."""
        act = PersonErased(tuple(scopes), with_group_things, copies)
        async with recorded(self._db, act) as tx:
            [(ids,)] = await tx.execute_fetchall(
                f"SELECT json_group_array(id) FROM messages WHERE {_BY_SCOPE}"
                " AND id IN (SELECT message_id FROM copies)",
                (json_list(scopes),),
            )
            await record_shapes(tx, ids)
            await erase_person(tx, act)
        return await scrub(self._db, "message_words", "passage_words")

    async def _any(self, tables: dict[str, str], scopes: Sequence[Scope]) -> bool:
        tests = (f"EXISTS (SELECT 1 FROM {table} WHERE {where})" for table, where in tables.items())
        sql = f"SELECT 1 WHERE {' OR '.join(tests)}"
        return bool(await self._db.rows(sql, (json_list(scopes),)))


async def erase_person(tx: Transaction, act: PersonErased) -> None:
    own = (json_list(act.scopes),)
    [(in_groups,)] = await tx.execute_fetchall(
        f"SELECT json_group_array(id) FROM messages WHERE {_BY_PERSON} AND NOT {_BY_SCOPE}", own
    )
    await withdraw_summaries(tx, in_groups)
    await hide(tx, 0, act.copies)
    for table, where in _GROUP_THINGS.items() if act.with_group_things else ():
        await tx.execute(f"DELETE FROM {table} WHERE {where}", own)
    # Or a trace of each would stay, and keep them from importing their files again.
    await tx.execute(f"UPDATE messages SET import_key = NULL WHERE {_BY_SCOPE}", own)
    for table, where in TABLES.items():
        await tx.execute(f"DELETE FROM {table} WHERE {where}", own)
    await drop_awaited(tx, act.scopes)


Rows = Iterator[dict[str, Any]]

_JSON_COLUMNS = ("tags", "was", "new", "chosen", "deed")
_AUTHORED = _GROUP_THINGS | {
    "passages": f"document_id IN (SELECT id FROM documents WHERE {_GROUP_THINGS['documents']})"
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
            yield table, map(partial(_fields, table), rows)

    def conversation(self, session_id: int, *, scope: Scope) -> Iterator[ArchivedMessage]:
        rows = self._connection.execute(
            "SELECT * FROM messages WHERE session_id = ? AND author != 'summary' AND scope = ?"
            " ORDER BY id",
            (session_id, scope),
        )
        return map(message_from, rows)


class Export(Repository):
    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """Opens a connection of its own, so that turns go on during an export."""
        with explained(self._db.path), reading(self._db.path) as connection:
            connection.row_factory = sqlite3.Row
            yield Snapshot(connection)


def _fields(table: str, row: sqlite3.Row) -> dict[str, Any]:
    json_columns = ("spec", "state") if table == "watches" else _JSON_COLUMNS
    return {
        name: json.loads(value) if name in json_columns else value
        for name, value in zip(row.keys(), row, strict=True)
        if not isinstance(value, bytes)
    }
