"""Changes to what a fact says. Each keeps the earlier text, so that it can be undone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import TypeAdapter

from router_core.store.database import Repository, Transaction, insert, marks, stamp
from router_core.store.facts import add_fact, fact_from, fact_key, same_fact, tags_json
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

    async def of(self, fact_id: int, *, scopes: Sequence[Scope]) -> list[Version]:
        """A fact's versions, newest first. Sharing a fact does not share them."""
        return await self._select("fact_id", fact_id, scopes)

    async def all(self, *, scopes: Sequence[Scope]) -> list[Version]:
        return await self._select("1", 1, scopes)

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
            if version.change is not Change.MERGE:
                await _keep(tx, fact, fact, Change.EDIT, now)
                return await _rewrite(tx, fact, version.was, now)
            restored, _ = await add_fact(tx, version.was, now)
            # The person has parted them, so they are not merged again.
            await tx.execute(
                "UPDATE facts SET consolidated = 1 WHERE id IN (?, ?)", (fact.id, restored.id)
            )
            return restored

    async def _select(self, column: str, value: int, scopes: Sequence[Scope]) -> list[Version]:
        rows = await self._db.rows(
            "SELECT id, fact_id, change, created_at, was FROM fact_versions"
            f" WHERE {column} = ? AND scope IN ({marks(scopes)}) ORDER BY id DESC",
            (value, *scopes),
        )
        return [
            Version(
                number,
                fact_id,
                Change(change),
                datetime.fromisoformat(at),
                NEW_FACT_JSON.validate_json(was),
            )
            for number, fact_id, change, at, was in rows
        ]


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


async def _rewrite(tx: Transaction, fact: Fact, new: NewFact, now: datetime) -> Fact:
    key = fact_key(new.text)
    if (row := await same_fact(tx, fact.scope, new.text)) and row["id"] != fact.id:
        twin = fact_from(row)
        await _absorb(tx, fact, twin, Change.MERGE, now)
        # Or anybody in a group could take over another's fact, and then forget it.
        await tx.execute(
            "UPDATE facts SET author = ?, message = ? WHERE id = ?",
            (twin.author, twin.message, fact.id),
        )
        fact = replace(fact, tags=fact.tags + twin.tags)
    [row] = await tx.execute_fetchall(
        "UPDATE facts SET fact = ?, fingerprint = ?, tags = ?, source = ?, confidence = ?,"
        " quote = ?, updated_at = ?, consolidated = 0 WHERE id = ? RETURNING *",
        (
            new.text,
            key,
            tags_json(fact.tags + new.tags),
            new.origin.source,
            new.origin.confidence,
            new.origin.quote,
            stamp(now),
            fact.id,
        ),
    )
    return fact_from(row)
