"""Incoming updates, kept from before they are acknowledged until they are handled."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from router_core.store.database import (
    ALONG_WITH_WRITES,
    AMONG,
    Repository,
    Transaction,
    json_list,
    stamp,
)
from router_core.types import TurnRequest, utc_now

_COLUMNS = (
    "id, payload, attempts, preview_id, turn_id, parts_sent, done_so_far, received_at,"
    " iif(json_valid(payload), json_extract(payload, '$.joined_to'), NULL) AS joined_to"
)


@dataclass(frozen=True)
class Seen:
    """What is kept of a handled message, to understand its edits."""

    source: str
    checksum: int | None
    is_part: bool


@dataclass
class Pending:
    id: int
    payload: str
    attempts: int
    """How many times its handling began, and may have ended in a crash."""
    preview_id: int | None
    turn_id: int | None
    parts_sent: int
    """The messages of its answer or, while it has no turn, those that came before one."""
    done_so_far: Literal["changes", "question"] | None
    """Its command has changed something, or its question is archived with no answer."""
    joined_to: int | None = None
    """The update whose question it had joined before a restart."""
    is_replay: bool = False
    is_late: bool = False
    """It may have waited for us, here or at Telegram."""
    received_at: datetime = field(default_factory=utc_now, compare=False)
    person: str = ""
    seen: Sequence[Seen] = ()
    """That person's messages, which are recorded when it is done. Until then a replay is news."""


class Inbox(Repository):
    async def add(self, updates: Sequence[tuple[int, str]]) -> list[Pending | None]:
        """Stores updates, given as ids and payloads. None stands for one that is known already."""
        # Ids start afresh at times. The checksum is too short to say anything about the text.
        marked = [
            (text, f"{number}:{zlib.crc32(text.encode()) & 0xFFFF}") for number, text in updates
        ]
        # One statement is its own transaction, and visits the database's thread only once.
        rows = await self._db.rows(
            "INSERT OR IGNORE INTO inbox (received_at, payload, mark)"
            " SELECT ?, json_extract(value, '$[0]'), json_extract(value, '$[1]') AS wanted"
            " FROM json_each(?)"
            " WHERE NOT EXISTS (SELECT 1 FROM handled_updates WHERE mark = wanted)"
            f" RETURNING {_COLUMNS}",
            (stamp(utc_now()), json.dumps(marked)),
        )
        added = {row["payload"]: _pending(row) for row in rows}
        return [added.pop(text, None) for _, text in updates]

    async def reopen(self) -> list[Pending]:
        """The updates that the last run left unfinished, oldest first."""
        rows = await self._db.rows(f"SELECT {_COLUMNS} FROM inbox ORDER BY id")
        return [_pending(row, is_replay=True) for row in rows]

    async def resume(self, pending: Pending) -> None:
        """Prepares an update whose handling failed for a replay, from what was committed."""
        pending.is_replay = True
        for row in await self._db.rows("SELECT * FROM inbox WHERE id = ?", (pending.id,)):
            pending.turn_id, pending.done_so_far = row["turn_id"], row["done_so_far"]

    async def save_progress(self, pending: Pending) -> None:
        await self._db.write(
            "UPDATE inbox SET attempts = ?, preview_id = ?, parts_sent = ? WHERE id = ?",
            (pending.attempts, pending.preview_id, pending.parts_sent, pending.id),
        )

    async def note_joined(self, first: Pending, *later: Pending) -> None:
        await self._db.write(
            f"UPDATE inbox SET payload = json_set(payload, '$.joined_to', ?) WHERE id {AMONG}",
            (first.id, json_list(each.id for each in later)),
        )

    @contextmanager
    def noting_changes(self, inbox_id: int | None) -> Iterator[None]:
        """Within the block, each commit of this task also marks the update as acted on."""
        note = ("UPDATE inbox SET done_so_far = 'changes' WHERE id = ?", (inbox_id,))
        token = ALONG_WITH_WRITES.set(note if inbox_id else None)
        try:
            yield
        finally:
            ALONG_WITH_WRITES.reset(token)

    async def leave_question(self, inbox_id: int | None, question: str) -> None:
        """Keeps what an update asks besides its actions, for a replay."""
        await self._db.write("UPDATE inbox SET question = ? WHERE id = ?", (question, inbox_id))

    async def question_left(self, inbox_id: int | None) -> str:
        rows = await self._db.rows("SELECT question FROM inbox WHERE id = ?", (inbox_id,))
        return next((question or "" for (question,) in rows), "")

    async def done(self, *handled: Pending) -> None:
        ids = json_list(pending.id for pending in handled)
        records = [
            (seen.source, pending.person, seen.checksum, pending.id, seen.is_part)
            for pending in handled
            for seen in pending.seen
        ]
        async with self._db.transaction() as tx:
            await tx.execute(f"DELETE FROM inbox WHERE id {AMONG}", (ids,))
            await tx.executemany(
                "INSERT INTO chat_messages (source, person, checksum, inbox_id, is_part)"
                " VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE"
                " SET checksum = ?3, inbox_id = ?4, is_part = is_part OR ?5 WHERE inbox_id < ?4",
                records,
            )

    async def seen(self, source: str) -> Seen | None:
        rows = await self._db.look_up(
            "SELECT checksum, is_part FROM chat_messages WHERE source = ?", (source,)
        )
        return next((Seen(source, checksum, bool(is_part)) for checksum, is_part in rows), None)

    async def note_fact(self, source: str | None, person: str, fact_id: int | None) -> None:
        """Record which fact a message stands for, whether it saved or only repeated it."""
        if source:
            await self._db.write(
                "INSERT INTO chat_messages (source, person, fact_id) VALUES (?1, ?2, ?3)"
                " ON CONFLICT DO UPDATE SET fact_id = ?3",
                (source, person, fact_id),
            )

    async def fact_of(self, source: str | None) -> int | None:
        rows = await self._db.look_up(
            "SELECT fact_id FROM chat_messages WHERE source = ?", (source,)
        )
        return rows[0][0] if rows else None


def _pending(row: sqlite3.Row, *, is_replay: bool = False) -> Pending:
    columns = dict(row)
    columns["received_at"] = datetime.fromisoformat(row["received_at"] or stamp(utc_now()))
    return Pending(**columns, is_replay=is_replay, is_late=is_replay)


async def note_question(tx: Transaction, ask: TurnRequest) -> None:
    for first in ask.inbox_ids[:1]:
        await tx.execute("UPDATE inbox SET done_so_far = 'question' WHERE id = ?", (first,))


async def note_turn(tx: Transaction, ask: TurnRequest, turn_id: int) -> None:
    """Links the turn to its first update, which stays until delivery, and deletes the others."""
    for first in ask.inbox_ids[:1]:
        await tx.execute(
            "UPDATE inbox SET turn_id = ?, parts_sent = 0 WHERE id = ?", (turn_id, first)
        )
    if later := ask.inbox_ids[1:]:
        await tx.execute(f"DELETE FROM inbox WHERE id {AMONG}", (json_list(later),))
