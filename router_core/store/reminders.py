"""Reminders, and how their delivery stands."""

import asyncio
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from router_core.store.database import AMONG, Database, insert, json_list, marks, stamp
from router_core.types import ChatContext, Scope
from router_core.types.recurrence import Repeat

MAX_PER_PERSON = 100
MAX_TASKS_PER_PERSON = 10
"""Each takes a model's time, and no rate limit counts it."""
DIGEST_NAMES = "digest, сводка, дайджест"
_KEPT_TO_SNOOZE = timedelta(days=7)
_IS_TASK = "(kind != 'reminder') = ?"
_REPEAT_JSON = TypeAdapter(Repeat)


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
    answer_source: str | None = None
    """The message that gave its time, if that was an answer to "when?"."""
    request: str = ""
    """The words that this answer completed."""
    kind: Literal["reminder", "task", "digest"] = "reminder"
    """A task's text is run as a turn."""

    @property
    def name(self) -> str:
        """The words by which a person may refer to it."""
        return f"{self.text} ({DIGEST_NAMES})" if self.kind == "digest" else self.text


@dataclass(frozen=True)
class Delivery:
    """How the delivery of a reminder stands."""

    reminder: Reminder
    send_at: datetime | None
    sent_at: datetime | None
    """What the clock showed when it was last sent."""
    sent_due: datetime | None
    """For when it was due then."""


class ReminderStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.watchers: set[asyncio.Event] = set()
        """Each is set when a reminder is added or removed."""

    async def add(self, new: Reminder, replacing: Sequence[Reminder] = ()) -> Reminder | None:
        """Returns the reminder, or an equal one that exists. None if the person has too many."""
        repeat = _REPEAT_JSON.dump_json(new.repeat).decode() if new.repeat else None
        same = (new.person, new.session_key, new.text, stamp(new.due), repeat)
        async with self._db.transaction() as tx:
            if new.kind != "reminder":
                [(tasks,)] = await tx.execute_fetchall(
                    f"SELECT count(*) FROM reminders WHERE {_IS_TASK} AND NOT id {AMONG}"
                    " AND person = ? AND (session_key, text, due, repeat) IS NOT (?, ?, ?, ?)"
                    " AND send_at NOT NULL",
                    (True, json_list(each.id for each in replacing), *same),
                )
                if tasks >= MAX_TASKS_PER_PERSON:
                    return None
            await tx.execute(
                f"DELETE FROM reminders WHERE id {AMONG}"
                " AND (text, due, repeat, kind) IS NOT (?, ?, ?, ?)",
                (json_list(each.id for each in replacing), *same[2:], new.kind),
            )
            [(count, number)] = await tx.execute_fetchall(
                "SELECT count(*), max(id) FILTER (WHERE (session_key, text, due, repeat, kind)"
                " IS (?, ?, ?, ?, ?)) FROM reminders WHERE person = ? AND send_at NOT NULL",
                (*same[1:], new.kind, new.person),
            )
            if number is None and count < MAX_PER_PERSON:
                number = await insert(
                    tx,
                    "INSERT INTO reminders (person, session_key, text, due, repeat, scope, speaker,"
                    " language, zone, kind, send_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?4)",
                    (*same, new.scope, new.speaker, new.language, new.zone.key, new.kind),
                )
            if new.source:  # Also for one that was there: the newest message is the one to edit.
                await tx.execute(
                    "UPDATE reminders SET source = ?, answer_source = ?, request = ? WHERE id = ?",
                    (new.source, new.answer_source, new.request, number),
                )
        self._wake_watchers()
        return None if number is None else replace(new, id=number, is_done=False)

    async def waiting(self, *, scopes: Sequence[Scope]) -> list[Reminder]:
        """The reminders that have not arrived yet, soonest first."""
        where = f"scope IN ({marks(scopes)}) AND send_at NOT NULL ORDER BY due, id"
        rows = await self._db.look_up(f"SELECT * FROM reminders WHERE {where}", scopes)
        return [_reminder(row) for row in rows]

    async def get(self, number: int, *, scopes: Sequence[Scope]) -> Reminder | None:
        found = await self._select(f"id = ? AND scope IN ({marks(scopes)})", (number, *scopes))
        return next(iter(found), None)

    async def asked_in(self, chat: ChatContext, source: str | None) -> list[Reminder]:
        """The reminders that this message set or gave the time for, delivered ones too."""
        if not source:
            return []
        # Earlier releases stored only the last part of a source, the message's number.
        where = "scope = ?1 AND person = ?2 AND session_key = ?3"
        where += " AND (source IN (?4, ?5) OR answer_source = ?4) ORDER BY id"
        values = (chat.scope, chat.person, chat.session_key, source, source.rpartition(":")[2])
        return await self._select(where, values)

    async def remove(self, reminder: Reminder) -> None:
        await self._db.write("DELETE FROM reminders WHERE id = ?", (reminder.id,))
        self._wake_watchers()

    async def next_times(self, front_end: str, *, of_tasks: bool = False) -> dict[str, datetime]:
        """For each session that has reminders, when to send its first."""
        rows = await self._db.rows(
            "SELECT session_key, min(send_at) FROM reminders"
            f" WHERE session_key GLOB ? AND {_IS_TASK} AND send_at NOT NULL GROUP BY session_key",
            (f"{front_end}:*", of_tasks),
        )
        return {key: datetime.fromisoformat(moment) for key, moment in rows}

    async def first_due(
        self, session_key: str, now: datetime, *, of_tasks: bool = False
    ) -> Reminder | None:
        where = f"session_key = ? AND {_IS_TASK} AND send_at <= ? ORDER BY due, id LIMIT 1"
        return next(iter(await self._select(where, (session_key, of_tasks, stamp(now)))), None)

    async def delivered(self, reminder: Reminder, now: datetime) -> None:
        """Marks it as sent. A repeating one moves to its next time after `now`."""
        repeat, since = reminder.repeat, max(now, reminder.due)
        following = stamp(repeat.after(since, reminder.zone)) if repeat else None
        await self._db.write(
            "UPDATE reminders SET due = ?, send_at = ?, sent_at = ?, sent_due = ?, failures = 0,"
            " refused_since = NULL WHERE id = ?",
            (following or stamp(since), following, stamp(now), stamp(reminder.due), reminder.id),
        )

    async def in_doubt(self, front_end: str, now: datetime) -> list[Delivery]:
        """The reminders whose times a jump of the clock may have made wrong."""
        rows = await self._db.rows(
            "SELECT * FROM reminders WHERE session_key GLOB ? AND (sent_at > ? OR failures"
            " OR (send_at NOT NULL AND due <= sent_at) OR (repeat NOT NULL AND sent_at IS NULL))",
            (f"{front_end}:*", stamp(now)),
        )
        return [
            Delivery(
                _reminder(row),
                send_at=_moment(row["send_at"]),
                sent_at=_moment(row["sent_at"]),
                sent_due=_moment(row["sent_due"]),
            )
            for row in rows
        ]

    async def reschedule(self, delivery: Delivery, due: datetime | None) -> None:
        """Moves it to `due`, or marks it as arrived, unless it was sent since it was read."""
        await self._db.write(
            "UPDATE reminders SET due = ifnull(?1, due), send_at = ?1, failures = 0"
            " WHERE id = ?2 AND sent_at IS ?3",
            (
                due and stamp(due),
                delivery.reminder.id,
                delivery.sent_at and stamp(delivery.sent_at),
            ),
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
            "DELETE FROM reminders WHERE send_at IS NULL AND ifnull(sent_at, due) < ?",
            (stamp(now - _KEPT_TO_SNOOZE),),
        )

    def _wake_watchers(self) -> None:
        for watcher in self.watchers:
            watcher.set()

    async def _select(self, where: str, values: Sequence[object]) -> list[Reminder]:
        rows = await self._db.rows(f"SELECT * FROM reminders WHERE {where}", values)
        return [_reminder(row) for row in rows]


def _reminder(row: sqlite3.Row) -> Reminder:
    # Delivery moves `due` on even for a one-off, which is how a restore sees that it has arrived.
    due = row["due"] if row["send_at"] else row["sent_due"] or row["due"]
    return Reminder(
        scope=row["scope"],
        person=row["person"],
        session_key=row["session_key"],
        speaker=row["speaker"],
        language=row["language"],
        zone=ZoneInfo(row["zone"]),
        text=row["text"],
        due=datetime.fromisoformat(due),
        repeat=row["repeat"] and _REPEAT_JSON.validate_json(row["repeat"]),
        source=row["source"],
        id=row["id"],
        is_done=row["send_at"] is None,
        failures=row["failures"],
        refused_since=_moment(row["refused_since"]),
        answer_source=row["answer_source"],
        request=row["request"],
        kind=row["kind"],
    )


def _moment(stamped: str | None) -> datetime | None:
    return datetime.fromisoformat(stamped) if stamped else None
