"""What a search reads of the archive: its messages, its word index and its vectors."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from router_core.store.archive import message_from
from router_core.store.database import Database, Repository, json_list, marks, match_any
from router_core.types import ArchivedMessage, Scope

_ENTRIES = (
    "SELECT id, session_id, author, speaker, CAST(strftime('%s', created_at) AS INTEGER), words"
    " FROM messages CROSS JOIN message_words ON message_words.rowid = id"
)


class Entry(NamedTuple):
    id: int
    session_id: int
    author: str
    speaker: str
    seconds: int
    words: str


class ArchiveIndex(Repository):
    async def entries(self, after: int, *, scopes: Sequence[Scope], limit: int) -> list[Entry]:
        rows = await self._db.rows(
            f"{_ENTRIES} WHERE id > ? AND scope IN ({marks(scopes)}) ORDER BY id LIMIT ?",
            (after, *scopes, limit),
        )
        return [Entry(*row) for row in rows]

    async def reworded_entries(self, after: int, *, scopes: Sequence[Scope]) -> list[Entry]:
        """The entries of the messages whose text changed after the rewording with this id."""
        rows = await self._db.rows(
            f"{_ENTRIES} WHERE id IN (SELECT message_id FROM rewordings WHERE rewordings.id > ?)"
            f" AND +scope IN ({marks(scopes)})",
            (after, *scopes),
        )
        return [Entry(*row) for row in rows]

    async def rewordings(self, after: int) -> list[tuple[int, int]]:
        """The id of each later rewording, with its message's, in any scope."""
        rows = await self._db.look_up(
            "SELECT id, message_id FROM rewordings WHERE id > ? ORDER BY id", (after,)
        )
        return [(row[0], row[1]) for row in rows]

    async def last_ids(self) -> tuple[int, int, int]:
        """The ids of the last message, the last vector and the last rewording, in any scope."""
        [(message, vector, rewording)] = await self._db.rows(
            "SELECT (SELECT max(id) FROM messages), (SELECT max(id) FROM message_vectors),"
            " (SELECT max(id) FROM rewordings)"
        )
        return message or 0, vector or 0, rewording or 0

    async def postings(self, groups: Sequence[Collection[str]]) -> list[str]:
        """For each group of stems, the ids of the messages that have one, with spaces between.

        They are of every scope, and mean nothing until they are looked up among `entries`.
        """
        return await postings(self._db, "message_words", groups)

    async def new_vectors(
        self, model: str, after: int, *, scopes: Sequence[Scope], limit: int
    ) -> list[tuple[int, int, bytes]]:
        """The vector's id, its message's id and the vector."""
        rows = await self._db.rows(
            "SELECT id, message_id, vector FROM message_vectors"
            f" WHERE id > ? AND model = ? AND scope IN ({marks(scopes)}) ORDER BY id LIMIT ?",
            (after, model, *scopes, limit),
        )
        return [(row[0], row[1], row[2]) for row in rows]

    async def vectors(
        self, model: str, ids: Collection[int], *, scopes: Sequence[Scope]
    ) -> dict[int, bytes]:
        rows = await self._db.rows(
            "SELECT message_id, vector FROM json_each(?) wanted"
            " CROSS JOIN message_vectors ON message_id = wanted.value"
            f" WHERE model = ? AND scope IN ({marks(scopes)})",
            (json_list(ids), model, *scopes),
        )
        return {row[0]: row[1] for row in rows}

    async def without_vector(self, model: str, after: int, limit: int) -> list[ArchivedMessage]:
        rows = await self._db.rows(
            "SELECT * FROM messages WHERE id > ? AND forgotten_fact IS NULL AND NOT EXISTS"
            " (SELECT 1 FROM message_vectors WHERE message_id = messages.id AND model = ?)"
            " ORDER BY id LIMIT ?",
            (after, model, limit),
        )
        return [message_from(row) for row in rows]

    async def put_vectors(self, model: str, vectors: dict[ArchivedMessage, bytes]) -> None:
        async with self._db.transaction() as tx:
            await tx.executemany(
                "REPLACE INTO message_vectors (message_id, scope, model, vector)"
                " SELECT id, scope, ?, ?"
                " FROM messages WHERE id = ? AND text = ? AND forgotten_fact IS NULL",
                [(model, vector, each.id, each.text) for each, vector in vectors.items()],
            )


async def postings(db: Database, index: str, groups: Sequence[Collection[str]]) -> list[str]:
    rows = await db.rows(
        f"SELECT (SELECT group_concat(rowid, ' ') FROM {index} WHERE {index} MATCH wanted.value)"
        " FROM json_each(?) wanted ORDER BY key",
        (json_list(map(match_any, groups)),),
    )
    return [row[0] or "" for row in rows]
