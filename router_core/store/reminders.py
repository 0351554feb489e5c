"""Reminders, and how their delivery stands."""

import asyncio
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from router_core.reminders.recurrence import Repeat
from router_core.store.database import Database, insert, marks, stamp
from router_core.types import Place, Scope

MAX_PER_PERSON = 100
_KEPT_TO_SNOOZE = timedelta(days=7)
_REPEAT_JSON = TypeAdapter(Repeat)
_FROM_MESSAGE = "person = ? AND session_key = ? AND source = ? AND send_at NOT NULL"


@dataclass(frozen=True)
class Reminder:
    scope: Scope
    person: str
    session_key: str
    speaker: str
    language: str
    zone: ZoneInfo
    text: str
    due: datetime
    repeat: Repeat | None = None
    source: str | None = None
    """The message that asked for it."""
    id: int = 0
    is_done: bool = False
    failures: int = 0
    refused_since: datetime | None = None


class ReminderStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.watchers: set[asyncio.Event] = set()
        """Each is set when a reminder is added."""

    async def add(self, new: Reminder) -> Reminder | None:
        """None when the person has too many. One that is there already is not added again.

        It replaces one from the same message.
        """
        repeat = _REPEAT_JSON.dump_json(new.repeat).decode() if new.repeat else None
        same = (new.person, new.session_key, new.text, stamp(new.due), repeat)
        async with self._db.transaction() as tx:
            await tx.execute(
                f"DELETE FROM reminders WHERE {_FROM_MESSAGE}"
                " AND (text, due, repeat) IS NOT (?, ?, ?)",
                (new.person, new.session_key, new.source, *same[2:]),
            )
            [(count, number)] = await tx.execute_fetchall(
                "SELECT count(*), max(id) FILTER (WHERE (session_key, text, due, repeat)"
                " IS (?, ?, ?, ?)) FROM reminders WHERE person = ? AND send_at NOT NULL",
                (*same[1:], new.person),
            )
            if number is None and count < MAX_PER_PERSON:
                number = await insert(
                    tx,
                    "INSERT INTO reminders (person, session_key, text, due, repeat, scope, speaker,"
                    " language, zone, send_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (*same, new.scope, new.speaker, new.language, new.zone.key, stamp(new.due)),
                )
            if new.source:  # Also for one that was there: the newest message is the one to edit.
                await tx.execute(
                    "UPDATE reminders SET source = ? WHERE id = ?", (new.source, number)
                )
        for watcher in self.watchers:
            watcher.set()
        return None if number is None else replace(new, id=number, is_done=False)

    async def waiting(self, *, scopes: Sequence[Scope]) -> list[Reminder]:
        """The soonest first."""
        where = f"scope IN ({marks(scopes)}) AND send_at NOT NULL ORDER BY due, id"
        return await self._select(where, scopes)

    async def get(self, number: int, *, scopes: Sequence[Scope]) -> Reminder | None:
        found = await self._select(f"id = ? AND scope IN ({marks(scopes)})", (number, *scopes))
        return next(iter(found), None)

    async def asked_in(self, place: Place, source: str | None) -> Reminder | None:
        """The waiting one that this message set."""
        found = await self._select(_FROM_MESSAGE, (place.person, place.session_key, source))
        return next(iter(found), None)

    async def remove(self, reminder: Reminder) -> None:
        await self._db.write("DELETE FROM reminders WHERE id = ?", (reminder.id,))

    async def next_times(self, front_end: str) -> dict[str, datetime]:
        """For each session that has reminders, when to send its first."""
        rows = await self._db.rows(
            "SELECT session_key, min(send_at) FROM reminders"
            " WHERE session_key GLOB ? AND send_at NOT NULL GROUP BY session_key",
            (f"{front_end}:*",),
        )
        return {key: datetime.fromisoformat(moment) for key, moment in rows}

    async def first_due(self, session_key: str, now: datetime) -> Reminder | None:
        where = "session_key = ? AND send_at <= ? ORDER BY due, id LIMIT 1"
        return next(iter(await self._select(where, (session_key, stamp(now)))), None)

    async def delivered(self, reminder: Reminder, now: datetime) -> None:
        """A repeating one moves to its next time after `now`, however many it has missed."""
        repeat, now = reminder.repeat, max(now, reminder.due)
        following = stamp(repeat.after(now, reminder.zone)) if repeat else None
        await self._db.write(
            "UPDATE reminders SET due = ?, send_at = ?, failures = 0, refused_since = NULL"
            " WHERE id = ?",
            (following or stamp(now), following, reminder.id),
        )

    async def failed(
        self, reminder: Reminder, retry_at: datetime, refused_since: datetime | None
    ) -> None:
        await self._db.write(
            "UPDATE reminders SET send_at = ?, failures = failures + 1, refused_since = ?"
            " WHERE id = ?",
            (stamp(retry_at), refused_since and stamp(refused_since), reminder.id),
        )

    async def prune(self, now: datetime) -> None:
        await self._db.write(
            "DELETE FROM reminders WHERE send_at IS NULL AND due < ?",
            (stamp(now - _KEPT_TO_SNOOZE),),
        )

    async def _select(self, where: str, values: Sequence[object]) -> list[Reminder]:
        rows = await self._db.rows(f"SELECT * FROM reminders WHERE {where}", values)
        return [_reminder(row) for row in rows]


def _reminder(row: sqlite3.Row) -> Reminder:
    return Reminder(
        *(row["scope"], row["person"], row["session_key"], row["speaker"], row["language"]),
        zone=ZoneInfo(row["zone"]),
        text=row["text"],
        due=datetime.fromisoformat(row["due"]),
        repeat=row["repeat"] and _REPEAT_JSON.validate_json(row["repeat"]),
        source=row["source"],
        id=row["id"],
        is_done=row["send_at"] is None,
        failures=row["failures"],
        refused_since=row["refused_since"] and datetime.fromisoformat(row["refused_since"]),
    )
