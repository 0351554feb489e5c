"""Facts, their word index and their vectors."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from datetime import datetime

from router_core.memory.words import fingerprint, index_text
from router_core.store.database import Database, Transaction, marks, match_any, stamp
from router_core.types import Fact, NewFact, Scope


class FactStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, facts: Sequence[NewFact], now: datetime) -> list[tuple[Fact, bool]]:
        """Each fact as stored, and whether it is new. A known one only gains the new tags."""
        async with self._db.transaction() as tx:
            return [await _add(tx, fact, now) for fact in facts]

    async def delete(self, fact_id: int, *, scopes: Sequence[Scope]) -> bool:
        async with self._db.transaction() as tx:
            if not await tx.execute_fetchall(
                f"SELECT 1 FROM facts WHERE id = ? AND scope IN ({marks(scopes)})",
                (fact_id, *scopes),
            ):
                return False
            # Any answer from its first use on may repeat the fact, so all those turns go.
            await tx.execute(
                "UPDATE turns SET in_window = 0 WHERE in_window AND EXISTS ("
                " SELECT 1 FROM turn_facts JOIN turns used ON used.id = turn_id"
                " WHERE fact_id = ? AND used.session_id = turns.session_id"
                " AND used.id <= turns.id)",
                (fact_id,),
            )
            await tx.execute("DELETE FROM facts WHERE id = ?", (fact_id,))
            # Deleted words otherwise stay readable in the index, and in the write-ahead log.
            await tx.execute("INSERT INTO fact_words (fact_words) VALUES ('optimize')")
        await self._db.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        return True

    async def scopes(self) -> list[Scope]:
        return [row[0] for row in await self._db.rows("SELECT DISTINCT scope FROM facts")]

    async def count(self, *, scopes: Sequence[Scope]) -> int:
        rows = await self._db.rows(
            f"SELECT count(*) FROM facts WHERE scope IN ({marks(scopes)})", scopes
        )
        return int(rows[0][0])

    async def newest(
        self, *, scopes: Sequence[Scope], limit: int = -1, offset: int = 0
    ) -> list[Fact]:
        return await self._select(scopes, "ORDER BY id DESC LIMIT ? OFFSET ?", (limit, offset))

    async def by_id(self, ids: Collection[int], *, scopes: Sequence[Scope]) -> list[Fact]:
        return await self._select(scopes, f"AND id IN ({marks(list(ids))})", list(ids))

    async def with_words(
        self, terms: Collection[str], *, scopes: Sequence[Scope], limit: int
    ) -> list[Fact]:
        if not terms:
            return []
        rows = await self._db.rows(
            "SELECT facts.* FROM fact_words JOIN facts ON facts.id = fact_words.rowid"
            f" WHERE fact_words MATCH ? AND scope IN ({marks(scopes)}) ORDER BY rank LIMIT ?",
            (match_any(terms), *scopes, limit),
        )
        return [fact_from(row) for row in rows]

    async def without_vector(
        self, model: str, *, scopes: Sequence[Scope], limit: int
    ) -> list[Fact]:
        return await self._select(
            scopes,
            "AND id NOT IN (SELECT fact_id FROM fact_vectors WHERE model = ?) LIMIT ?",
            (model, limit),
        )

    async def put_vectors(self, model: str, vectors: dict[int, bytes]) -> None:
        async with self._db.transaction() as tx:
            await tx.executemany(
                "REPLACE INTO fact_vectors SELECT id, ?, ? FROM facts WHERE id = ?",
                [(model, vector, fact_id) for fact_id, vector in vectors.items()],
            )

    async def vectors(self, model: str, *, scopes: Sequence[Scope]) -> dict[int, bytes]:
        rows = await self._db.rows(
            "SELECT id, vector FROM facts JOIN fact_vectors ON fact_id = id"
            f" WHERE model = ? AND scope IN ({marks(scopes)})",
            (model, *scopes),
        )
        return {row["id"]: row["vector"] for row in rows}

    async def _select(
        self, scopes: Sequence[Scope], tail: str, values: Sequence[object]
    ) -> list[Fact]:
        rows = await self._db.rows(
            f"SELECT * FROM facts WHERE scope IN ({marks(scopes)}) {tail}", (*scopes, *values)
        )
        return [fact_from(row) for row in rows]


def fact_from(row: sqlite3.Row) -> Fact:
    return Fact(
        id=row["id"],
        scope=row["scope"],
        text=row["fact"],
        tags=tuple(json.loads(row["tags"])),
        importance=row["importance"],
        created_at=datetime.fromisoformat(row["created_at"]),
        updated_at=datetime.fromisoformat(row["updated_at"]),
        last_used_at=row["last_used_at"] and datetime.fromisoformat(row["last_used_at"]),
        use_count=row["use_count"],
    )


async def _add(tx: Transaction, new: NewFact, now: datetime) -> tuple[Fact, bool]:
    key = (new.scope, fingerprint(new.text))
    for row in await tx.execute_fetchall(
        "SELECT * FROM facts WHERE scope = ? AND fingerprint = ?", key
    ):
        known = fact_from(row)
        tags = tuple(dict.fromkeys(known.tags + new.tags))
        if tags != known.tags:
            [row] = await tx.execute_fetchall(
                "UPDATE facts SET tags = ?, updated_at = ? WHERE id = ? RETURNING *",
                (json.dumps(tags, ensure_ascii=False), stamp(now), known.id),
            )
            known = await _indexed(tx, fact_from(row))
        return known, False
    [row] = await tx.execute_fetchall(
        "INSERT INTO facts (scope, fingerprint, fact, tags, importance,"
        " created_at, updated_at, last_used_at, use_count)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
        (
            *key,
            new.text,
            json.dumps(new.tags, ensure_ascii=False),
            new.importance,
            stamp(new.created_at or now),
            stamp(new.updated_at or new.created_at or now),
            new.last_used_at and stamp(new.last_used_at),
            new.use_count,
        ),
    )
    return await _indexed(tx, fact_from(row)), True


async def _indexed(tx: Transaction, fact: Fact) -> Fact:
    words = index_text(" ".join((fact.text, *fact.tags)))
    await tx.execute("REPLACE INTO fact_words (rowid, words) VALUES (?, ?)", (fact.id, words))
    return fact
