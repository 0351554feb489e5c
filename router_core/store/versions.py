"""Changes to what a fact says. Each keeps the earlier text, so that it can be undone."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import TypeAdapter

from router_core.store.database import (
    AMONG,
    Repository,
    Transaction,
    insert,
    json_list,
    marks,
    stamp,
)
from router_core.store.facts import about_values, add_fact, fact_from, same_fact, tags_json
from router_core.store.ledger import RowKey
from router_core.types import Change, Fact, NewFact, Scope, Version

NEW_FACT_JSON = TypeAdapter(NewFact)


class VersionStore(Repository):
    async def rewrite(
        self, fact: Fact, new: NewFact, change: Change, now: datetime
    ) -> tuple[Fact, int]:
        """Returns the fact with its new text, and the id of the version that holds the old one."""
        async with self._db.transaction() as tx:
            version_id = await _keep(tx, fact, fact, change, now)
            return await _rewrite(tx, fact, new, now), version_id

    async def absorb(self, kept: Fact, gone: Fact, change: Change, now: datetime) -> int:
        """Merges `gone` into `kept` as a version, and returns the id of that version."""
        async with self._db.transaction() as tx:
            return await _absorb(tx, kept, gone, change, now)

    async def twin_of(self, fact: Fact, new: NewFact) -> Fact | None:
        """The other fact that rewriting this one would merge into it."""
        async with self._db.transaction() as tx:
            return (await _twin(tx, fact, new))[0]

    async def of(self, fact_id: int, *, scopes: Sequence[Scope]) -> list[Version]:
        """A fact's versions, newest first. Sharing a fact does not share them."""
        return await self._select("fact_id", fact_id, scopes)

    async def all(self, *, scopes: Sequence[Scope]) -> list[Version]:
        return await self._select("1", 1, scopes)

    async def replaced(self, *, scopes: Sequence[Scope], limit: int) -> list[Version]:
        """The latest texts that were replaced, of facts that the scopes still hold."""
        rows = await self._db.rows(
            f"SELECT * FROM fact_versions WHERE change = 'replace' AND scope {AMONG}"
            f" AND (SELECT scope FROM facts WHERE id = fact_id) {AMONG} ORDER BY id DESC LIMIT ?",
            (json_list(scopes), json_list(scopes), limit),
        )
        return [version_from(row) for row in rows]

    async def former_keys(self, fact: Fact) -> list[RowKey]:
        """The keys of the facts that were merged into this one."""
        rows = await self._db.rows(
            "SELECT former_id, json_extract(was, '$.created_at') FROM fact_versions"
            " WHERE fact_id = ?1 AND former_id != ?1",
            (fact.id,),
        )
        return [(number, stamp(datetime.fromisoformat(at))) for number, at in rows]

    async def get(self, version_id: int, *, scopes: Sequence[Scope]) -> Version | None:
        return next(iter(await self._select("id", version_id, scopes)), None)

    async def restore(self, fact: Fact, version: Version, now: datetime) -> Fact:
        """Undoes a merge, or swaps the fact's text with the version's."""
        async with self._db.transaction() as tx:
            await tx.execute("DELETE FROM fact_versions WHERE id = ?", (version.id,))
            if version.change is Change.MERGE:
                restored, _ = await add_fact(tx, version.was, now)
            else:
                await _keep(tx, fact, fact, Change.EDIT, now)
                restored = await _rewrite(tx, fact, version.was, now)
            # The person has decided, so they are not asked about these again.
            await tx.execute(
                "UPDATE facts SET consolidated = 1 WHERE id IN (?, ?)", (fact.id, restored.id)
            )
            return restored

    async def _select(self, column: str, value: int, scopes: Sequence[Scope]) -> list[Version]:
        rows = await self._db.rows(
            f"SELECT * FROM fact_versions WHERE {column} = ? AND scope IN ({marks(scopes)})"
            " ORDER BY id DESC",
            (value, *scopes),
        )
        return [version_from(row) for row in rows]


def version_from(row: sqlite3.Row) -> Version:
    return Version(
        row["id"],
        row["fact_id"],
        Change(row["change"]),
        datetime.fromisoformat(row["created_at"]),
        NEW_FACT_JSON.validate_json(row["was"]),
    )


def as_new(fact: Fact) -> NewFact:
    return NewFact(**{name: value for name, value in vars(fact).items() if name != "id"})


async def _keep(tx: Transaction, under: Fact, old: Fact, change: Change, now: datetime) -> int:
    was = NEW_FACT_JSON.dump_json(as_new(old)).decode()
    return await insert(
        tx,
        "INSERT INTO fact_versions (fact_id, scope, change, created_at, was, former_id)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (under.id, old.scope, change, stamp(now), was, old.id),
    )


async def _absorb(tx: Transaction, kept: Fact, gone: Fact, change: Change, now: datetime) -> int:
    await tx.execute("UPDATE fact_versions SET fact_id = ? WHERE fact_id = ?", (kept.id, gone.id))
    # The turns that used it must still be found when the fact that it joined is forgotten.
    for table in ("turn_facts", "answer_facts"):
        await tx.execute(
            f"UPDATE OR IGNORE {table} SET fact_id = ? WHERE fact_id = ?", (kept.id, gone.id)
        )
    await tx.execute("DELETE FROM facts WHERE id = ?", (gone.id,))
    await tx.execute(
        "UPDATE facts SET tags = ?, importance = max(importance, ?), pinned = max(pinned, ?),"
        " use_count = use_count + ?, updated_at = ? WHERE id = ?",
        (
            tags_json(kept.tags + gone.tags),
            gone.importance,
            gone.pinned,
            gone.use_count,
            stamp(now),
            kept.id,
        ),
    )
    return await _keep(tx, kept, gone, change, now)


async def _twin(tx: Transaction, fact: Fact, new: NewFact) -> tuple[Fact | None, str]:
    row, key = await same_fact(tx, replace(as_new(fact), text=new.text, about=new.about))
    return fact_from(row) if row and row["id"] != fact.id else None, key


async def _rewrite(tx: Transaction, fact: Fact, new: NewFact, now: datetime) -> Fact:
    twin, key = await _twin(tx, fact, new)
    if twin:
        await _absorb(tx, fact, twin, Change.MERGE, now)
        # Or anybody in a group could take over another's fact, and then forget it.
        await tx.execute(
            "UPDATE facts SET author = ?, message = ? WHERE id = ?",
            (twin.author, twin.message, fact.id),
        )
        fact = replace(fact, tags=fact.tags + twin.tags)
    [row] = await tx.execute_fetchall(
        "UPDATE facts SET fact = ?, fingerprint = ?, tags = ?, source = ?, confidence = ?,"
        " quote = ?, updated_at = ?, reworded_at = ?, speaker = ?, consolidated = 0,"
        " (topic, sorted_by, subjects, until) = (?, ?, ?, ?) WHERE id = ? RETURNING *",
        (
            new.text,
            key,
            tags_json(fact.tags + new.tags),
            new.origin.source,
            new.origin.confidence,
            new.origin.quote,
            stamp(now),
            stamp(new.reworded_at or new.created_at or now),
            twin.speaker if twin else new.speaker or fact.speaker,
            *about_values(new.about),
            fact.id,
        ),
    )
    return fact_from(row)
