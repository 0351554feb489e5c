"""Facts and their vectors."""

import json
import re
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from router_core.store.database import Database, Query, Repository, Transaction, marks, stamp
from router_core.text.tags import without_outer_tags
from router_core.text.words import STOP_WORDS, fingerprint, normalise
from router_core.types import About, Fact, NewFact, Origin, Scope, SortedBy, Source, Topic

_END_OF_A_SENTENCE = re.compile(r"(?:[^\W\d_]++|\d++(?:[.:]\d++)*+)\.")
_FIRST_PERSON = re.compile(r"(?i)\b(?:i|im|my|me|mine|я|меня|мне|мо[йяеёию]|мо[еи]\w{1,2})\b")
_PROFILE_ORDER = "CASE topic {} ELSE {} END".format(
    " ".join(f"WHEN '{topic}' THEN {at}" for at, topic in enumerate([*Topic][1:])), len(Topic)
)


class FactStore(Repository):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._last_profile: dict[tuple[object, ...], Fact] = {}

    async def add(self, facts: Sequence[NewFact], now: datetime) -> list[tuple[Fact, bool]]:
        """Each fact as stored, and whether it is new. A known one only gains the new tags."""
        async with self._db.transaction() as tx:
            return [await add_fact(tx, fact, now) for fact in facts]

    async def save_details(self, fact: Fact, now: datetime) -> None:
        """Its tags, importance and pin. `VersionStore` changes its text."""
        await self._db.write(
            "UPDATE facts SET tags = ?, importance = ?, pinned = ?, updated_at = ?"
            " WHERE id = ? AND scope = ?",
            (tags_json(fact.tags), fact.importance, fact.pinned, stamp(now), fact.id, fact.scope),
        )

    async def save_about(self, sorted_facts: Mapping[Fact, About]) -> None:
        """Skips a fact whose text has changed, or that somebody else has sorted, meanwhile."""
        async with self._db.transaction() as tx:
            await tx.executemany(
                "UPDATE facts SET (topic, sorted_by, subjects, until) = (?, ?, ?, ?)"
                " WHERE id = ? AND fact = ? AND sorted_by = ?",
                [
                    (*about_values(about), fact.id, fact.text, fact.about.sorted_by)
                    for fact, about in sorted_facts.items()
                ],
            )

    async def delete(self, fact: Fact) -> None:
        """As if it had never been saved. `Erasure.forget` also clears what repeats it."""
        await self._db.write("DELETE FROM facts WHERE id = ? AND scope = ?", (fact.id, fact.scope))

    async def move(self, fact: Fact, scope: Scope, now: datetime) -> bool:
        """False if that scope has the same fact. It is unpinned: pins are each person's own."""
        moved = await self._db.write(
            "UPDATE OR IGNORE facts SET scope = ?, pinned = 0, updated_at = ?"
            " WHERE id = ? AND scope = ? RETURNING id",
            (scope, stamp(now), fact.id, fact.scope),
        )
        return bool(moved)

    async def scopes(self) -> list[Scope]:
        return [row[0] for row in await self._db.rows("SELECT DISTINCT scope FROM facts")]

    async def revision(self, *, scopes: Sequence[Scope]) -> int:
        """It grows by one for a new fact or vector, and by one or more for any other change."""
        rows = await self._db.look_up(
            f"SELECT total(revision) FROM fact_revisions WHERE scope IN ({marks(scopes)})", scopes
        )
        return int(rows[0][0])

    async def count(self, *, scopes: Sequence[Scope]) -> int:
        rows = await self._db.look_up(
            f"SELECT count(*) FROM facts WHERE scope IN ({marks(scopes)})", scopes
        )
        return int(rows[0][0])

    async def newest(
        self, *, scopes: Sequence[Scope], limit: int = -1, offset: int = 0
    ) -> list[Fact]:
        return await self._select(scopes, "ORDER BY id DESC LIMIT ? OFFSET ?", (limit, offset))

    async def by_id(self, ids: Collection[int], *, scopes: Sequence[Scope]) -> list[Fact]:
        """In the order of `ids`."""
        rows = await self._db.look_up(
            "SELECT facts.* FROM json_each(?) wanted CROSS JOIN facts ON facts.id = wanted.value"
            f" WHERE scope IN ({marks(scopes)}) ORDER BY wanted.key",
            (json.dumps(list(ids)), *scopes),
        )
        return [fact_from(row) for row in rows]

    async def get(self, fact_id: int, *, scopes: Sequence[Scope]) -> Fact | None:
        return next(iter(await self.by_id([fact_id], scopes=scopes)), None)

    async def saved_by(self, message: str, *, scopes: Sequence[Scope]) -> Fact | None:
        return next(iter(await self._select(scopes, "AND message = ?", (message,))), None)

    async def pinned(self, *, scopes: Sequence[Scope]) -> list[Fact]:
        rows = await self._db.look_up(*_of_scopes(scopes, "AND pinned ORDER BY id", ()))
        return [fact_from(row) for row in rows]

    async def by_topic(self, *, scopes: Sequence[Scope], limit: int, offset: int = 0) -> list[Fact]:
        """Those about the person first, and then those about things, shared ones among them."""
        order = f"iif(scope = 'global', {len(Topic)}, {_PROFILE_ORDER}), id DESC"
        return await self._select(scopes, f"ORDER BY {order} LIMIT ? OFFSET ?", (limit, offset))

    async def of_topic(self, topic: Topic, *, scope: Scope, limit: int) -> list[Fact]:
        """The newest about a person."""
        tail = "AND topic != 'thing' AND topic = ? ORDER BY id DESC LIMIT ?"
        return await self._select([scope], tail, (topic, limit))

    async def count_personal(self, *, scopes: Sequence[Scope]) -> int:
        rows = await self._db.look_up(
            f"SELECT count(*) FROM facts WHERE scope IN ({marks(scopes)}) AND topic != 'thing'",
            scopes,
        )
        return int(rows[0][0])

    async def personal(self, now: datetime, *, scopes: Sequence[Scope], limit: int) -> list[Fact]:
        """The facts about the person that hold now. After the likes, the topic does not count."""
        tail = (
            "AND topic != 'thing' AND ifnull(until >= ?, TRUE)"
            f" ORDER BY min({_PROFILE_ORDER}, 3), importance DESC, id DESC LIMIT ?"
        )
        rows = await self._db.look_up(*_of_scopes(scopes, tail, (stamp(now), limit)))
        # A turn reads the profile several times, and it seldom changes.
        known = self._last_profile
        self._last_profile = {tuple(row): known.get(tuple(row)) or fact_from(row) for row in rows}
        return list(self._last_profile.values())

    async def to_sort(self, sorted_by: SortedBy, limit: int) -> list[Fact]:
        """Of any scope: those that seem to be about a person, and then the newest."""
        rows = await self._db.rows(
            "SELECT * FROM facts WHERE sorted_by IN ('nobody', 'guess') AND sorted_by = ?"
            " ORDER BY topic = 'thing', id DESC LIMIT ?",
            (sorted_by, limit),
        )
        return [fact_from(row) for row in rows]

    async def next_to_compare(self) -> Fact | None:
        """The newest fact of any scope that has not been compared since it last changed."""
        rows = await self._db.rows(
            "SELECT * FROM facts WHERE NOT consolidated ORDER BY id DESC LIMIT 1"
        )
        return next(map(fact_from, rows), None)

    async def mark_compared(self, facts: Sequence[Fact]) -> None:
        async with self._db.transaction() as tx:
            await tx.executemany(
                "UPDATE facts SET consolidated = 1 WHERE id = ? AND fact = ?",
                [(fact.id, fact.text) for fact in facts],
            )

    async def without_vector(
        self, model: str, *, scopes: Sequence[Scope], limit: int
    ) -> list[Fact]:
        return await self._select(
            scopes,
            "AND NOT EXISTS (SELECT 1 FROM fact_vectors WHERE fact_id = id AND model = ?) LIMIT ?",
            (model, limit),
        )

    async def put_vectors(self, model: str, vectors: dict[Fact, bytes]) -> dict[int, bytes]:
        """Returns those that it stored, by id: not that of a fact which has changed meanwhile."""
        async with self._db.transaction() as tx:
            return {
                fact.id: vector
                for fact, vector in vectors.items()
                if await tx.execute_fetchall(
                    "REPLACE INTO fact_vectors SELECT id, ?, ? FROM facts"
                    " WHERE id = ? AND fact = ? AND subjects = ? RETURNING 1",
                    (model, vector, fact.id, fact.text, fact.about.subjects),
                )
            }

    async def searchable(
        self, model: str, *, scopes: Sequence[Scope], newest: int | None = None
    ) -> list[tuple[int, str, bytes | None]]:
        """Each fact's id, its text with its tags, and its vector from this model.

        `newest` keeps to that many of the last ids given out.
        """
        among, values = "scope", list[object]([model, *scopes])
        if newest is not None:  # "+" keeps SQLite from walking the scopes' index instead
            among = "id > (SELECT max(id) FROM facts) - ? AND +scope"
            values.insert(1, newest)
        rows = await self._db.rows(
            "SELECT id, fact || ' ' || tags || ' ' || speaker, vector FROM facts"
            " LEFT JOIN fact_vectors ON fact_id = id AND model = ?"
            f" WHERE {among} IN ({marks(scopes)})",
            values,
        )
        return [row[:3] for row in rows]

    async def searchable_personal(
        self, model: str, *, scopes: Sequence[Scope]
    ) -> list[tuple[int, str, bytes | None]]:
        """As `searchable`, for the facts that may bear on a request, with their subjects."""
        rows = await self._db.rows(
            "SELECT id, fact || ' ' || subjects, vector FROM facts"
            " LEFT JOIN fact_vectors ON fact_id = id AND model = ?"
            f" WHERE scope IN ({marks(scopes)}) AND (topic != 'thing' OR subjects != '')",
            (model, *scopes),
        )
        return [row[:3] for row in rows]

    async def _select(
        self, scopes: Sequence[Scope], tail: str, values: Sequence[object]
    ) -> list[Fact]:
        return [fact_from(row) for row in await self._db.rows(*_of_scopes(scopes, tail, values))]


def _of_scopes(scopes: Sequence[Scope], tail: str, values: Sequence[object]) -> Query:
    return f"SELECT * FROM facts WHERE scope IN ({marks(scopes)}) {tail}", (*scopes, *values)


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
        origin=Origin(Source(row["source"]), row["confidence"], row["quote"]),
        pinned=bool(row["pinned"]),
        author=row["author"],
        message=row["message"],
        speaker=row["speaker"],
        about=About(
            Topic(row["topic"]),
            SortedBy(row["sorted_by"]),
            row["subjects"],
            row["until"] and datetime.fromisoformat(row["until"]),
        ),
        reworded_at=row["reworded_at"] and datetime.fromisoformat(row["reworded_at"]),
    )


def about_values(about: About) -> tuple[object, ...]:
    return about.topic, about.sorted_by, about.subjects, about.until and stamp(about.until)


def is_about_its_author(fact: NewFact | Fact) -> bool:
    """In a group, "I am vegan" is another fact for each member who says it."""
    return bool(fact.speaker) and (fact.about.is_personal or bool(_FIRST_PERSON.search(fact.text)))


def tags_json(tags: Sequence[str]) -> str:
    return json.dumps(list(dict.fromkeys(tags)), ensure_ascii=False)


def fact_key(text: str) -> str:
    """Equal for two texts that are surely one fact. The column `fingerprint` holds it.

    A first capital and a final full stop count where they may belong to a password or a path.
    """
    tokens = text.split() or [""]
    first = "" if normalise(tokens[0]) in STOP_WORDS else tokens[0][:1]
    capital = "^" if first != first.lower() else ""
    last = tokens[-1]
    stops = "" if _END_OF_A_SENTENCE.fullmatch(last) else last[len(last.rstrip(".")) :]
    return f"{fingerprint(text)}\n{capital}{stops}" if capital or stops else fingerprint(text)


async def same_fact(tx: Transaction, new: NewFact) -> tuple[sqlite3.Row | None, str]:
    """The row that holds this fact already, and the fingerprint to store it under."""
    row, key = await with_text(tx, new.scope, new.text), fact_key(new.text)
    if not is_about_its_author(new) or (row and row["author"] == new.author):
        return row, key
    key += f"\n@{new.author}"
    rows = await tx.execute_fetchall(
        "SELECT * FROM facts WHERE scope = ? AND fingerprint = ?", (new.scope, key)
    )
    return next(iter(rows), None), key


async def with_text(tx: Transaction, scope: Scope, text: str) -> sqlite3.Row | None:
    """Older rows are under their bare fingerprint. One that is met here gets its own key."""
    key, found = fact_key(text), None
    for row in await tx.execute_fetchall(
        "SELECT * FROM facts WHERE scope = ? AND fingerprint IN (?, ?)",
        (scope, key, fingerprint(text)),
    ):
        if (own := fact_key(row["fact"])) != row["fingerprint"]:
            await tx.execute(
                "UPDATE OR IGNORE facts SET fingerprint = ? WHERE id = ?", (own, row["id"])
            )
        if own == key:
            found = row
    return found


async def _stored_apart_from_its_tags(tx: Transaction, new: NewFact) -> sqlite3.Row | None:
    """The fact that is shown exactly as this one, as "text #tag", though its text has no tag."""
    if new.tags and (untagged := without_outer_tags(new.text)) != new.text:
        row, _ = await same_fact(tx, replace(new, text=untagged))
        return row if row and fact_from(row).with_tags == new.text else None
    return None


async def add_fact(tx: Transaction, new: NewFact, now: datetime) -> tuple[Fact, bool]:
    row, key = await same_fact(tx, new)
    if row := row or await _stored_apart_from_its_tags(tx, new):
        known = fact_from(row)
        if set(new.tags) - set(known.tags):
            [row] = await tx.execute_fetchall(
                "UPDATE facts SET tags = ?, updated_at = ? WHERE id = ? RETURNING *",
                (tags_json(known.tags + new.tags), stamp(now), known.id),
            )
        return fact_from(row), False
    [row] = await tx.execute_fetchall(
        "INSERT INTO facts (scope, fingerprint, fact, tags, importance, created_at, updated_at,"
        " last_used_at, use_count, source, confidence, quote, pinned, author, message, speaker,"
        " reworded_at, topic, sorted_by, subjects, until)"
        f" VALUES ({marks(range(21))}) RETURNING *",
        (
            new.scope,
            key,
            new.text,
            tags_json(new.tags),
            new.importance,
            stamp(new.created_at or now),
            stamp(new.updated_at or new.created_at or now),
            new.last_used_at and stamp(new.last_used_at),
            new.use_count,
            new.origin.source,
            new.origin.confidence,
            new.origin.quote,
            new.pinned,
            new.author,
            new.message,
            new.speaker,
            new.reworded_at and stamp(new.reworded_at),
            *about_values(new.about),
        ),
    )
    return fact_from(row), True
