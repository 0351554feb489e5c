"""Alerts, and how their messages stand."""

import asyncio
import sqlite3
from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime, timedelta

from router_core.store.database import AMONG, Database, insert, json_list, stamp
from router_core.types import Scope
from router_core.types.watching import Alert, AlertGroup, NewAlert, Urgency

KEPT, MAX_KEPT = timedelta(days=30), 10_000
_COLUMNS = ", ".join(each.name for each in fields(Alert))
_VISIBLE = f"(session_key = '' OR scope {AMONG})"


class AlertStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.changed = asyncio.Event()

    async def latest(self, new: NewAlert) -> Alert | None:
        where = "key = ? AND scope = ? ORDER BY id DESC LIMIT 1"
        return next(iter(await self._select(where, (new.key, new.scope))), None)

    async def add(self, new: NewAlert, now: datetime, *, is_summary: bool = False) -> int:
        about = (new.scope, new.session_key, new.key, new.title, new.text, new.urgency, is_summary)
        async with self._db.transaction() as tx:
            return await insert(
                tx,
                "INSERT INTO alerts (scope, session_key, key, title, text, urgency, is_summary,"
                " first_at, last_at, resolved_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?8, ?8, ?9)",
                (*about, stamp(now), stamp(now) if new.is_resolved else None),
            )

    async def repeat(self, alert: Alert, new: NewAlert, now: datetime) -> None:
        await self._change(
            alert,
            "count = count + 1, last_at = ?, text = ?, resolved_at = NULL",
            (stamp(now), new.text),
        )

    async def resolve(self, alert: Alert, now: datetime) -> None:
        await self._change(alert, "resolved_at = ?", (stamp(now),))

    async def mute(self, alert: Alert, until: datetime | None) -> None:
        """Also the later ones with its key, since the button may be under an old message."""
        for each in await self._select("key = ? AND id >= ?", (alert.key, alert.id)):
            await self._change(each, "muted_until = ?", (until and stamp(until),))
        self.changed.set()

    async def due(self, *, least: Urgency) -> list[Alert]:
        """Those whose message is stale or, if they are urgent enough, has not been sent."""
        where = "revision != shown_revision AND (shown_at NOT NULL OR urgency >= ?) ORDER BY id"
        return await self._select(where, (least,))

    async def shown_since(self, moment: datetime) -> list[Alert]:
        return await self._select("shown_at > ? ORDER BY shown_at", (stamp(moment),))

    async def summarise(
        self, alerts: Sequence[Alert], summary: Alert | None, now: datetime
    ) -> None:
        """Has a summary stand for them in the chat. With none, it makes one."""
        first = alerts[0]
        async with self._db.transaction() as tx:
            new = NewAlert("", "", "", Urgency.URGENT, False, first.scope, first.session_key)
            number = summary.id if summary else await self.add(new, now, is_summary=True)
            await tx.execute(
                f"UPDATE alerts SET summary_id = ?, shown_revision = revision WHERE id {AMONG}",
                (number, json_list(each.id for each in alerts)),
            )
            await tx.execute(
                "UPDATE alerts SET last_at = ?, revision = revision + 1 WHERE id = ?",
                (stamp(now), number),
            )

    async def note_shown(
        self, alert: Alert, session_key: str, message_id: int | None, now: datetime
    ) -> None:
        await self._db.write(
            "UPDATE alerts SET shown_revision = ?, shown_at = ifnull(shown_at, ?), shown_in = ?,"
            " message_id = ifnull(?, message_id) WHERE id = ?",
            (alert.revision, stamp(now), session_key, message_id, alert.id),
        )

    async def to_explain(self, since: datetime) -> Alert | None:
        where = "shown_at > ? AND NOT is_explained AND resolved_at IS NULL ORDER BY id LIMIT 1"
        return next(iter(await self._select(where, (stamp(since),))), None)

    async def note_explained(self, alert: Alert) -> None:
        await self._db.write("UPDATE alerts SET is_explained = 1 WHERE id = ?", (alert.id,))

    async def get(self, number: int) -> Alert | None:
        """Of any scope: whoever is in the chat with its message may ask about it."""
        return next(iter(await self._select("id = ?", (number,))), None)

    async def newest(self, *, scopes: Sequence[Scope], limit: int) -> list[Alert]:
        """Those that were sent in, and those of these scopes' watches."""
        where = f"{_VISIBLE} AND NOT is_summary ORDER BY last_at DESC, id DESC LIMIT ?"
        return await self._select(where, (json_list(scopes), limit))

    async def groups_in(self, summary: Alert) -> list[AlertGroup]:
        return await self._groups("summary_id = ?", (summary.id,))

    async def groups_since(self, moment: datetime, *, scopes: Sequence[Scope]) -> list[AlertGroup]:
        where = f"{_VISIBLE} AND NOT is_summary AND last_at > ?"
        return await self._groups(where, (json_list(scopes), stamp(moment)))

    async def prune(self, now: datetime) -> None:
        await self._db.write(
            "DELETE FROM alerts WHERE last_at < ? OR id <= (SELECT max(id) FROM alerts) - ?",
            (stamp(now - KEPT), MAX_KEPT),
        )

    async def _change(self, alert: Alert, changes: str, values: Sequence[object]) -> None:
        async with self._db.transaction() as tx:
            await tx.execute(f"UPDATE alerts SET {changes} WHERE id = ?", (*values, alert.id))
            shown_by = alert.summary_id or alert.id
            await tx.execute("UPDATE alerts SET revision = revision + 1 WHERE id = ?", (shown_by,))

    async def _groups(self, where: str, values: Sequence[object]) -> list[AlertGroup]:
        """The most urgent first, then those that are still firing."""
        rows = await self._db.rows(
            f"SELECT title, count(*), count(resolved_at) FROM alerts WHERE {where} GROUP BY title"
            " ORDER BY max(urgency) DESC, count(*) - count(resolved_at) DESC, min(id)",
            values,
        )
        return [AlertGroup(*row) for row in rows]

    async def _select(self, where: str, values: Sequence[object]) -> list[Alert]:
        rows = await self._db.rows(f"SELECT {_COLUMNS} FROM alerts WHERE {where}", values)
        return list(map(_alert, rows))


def _alert(row: sqlite3.Row) -> Alert:
    values = dict(row)
    for name in ("first_at", "last_at", "resolved_at", "muted_until", "shown_at"):
        values[name] = values[name] and datetime.fromisoformat(values[name])
    values.update(urgency=Urgency(row["urgency"]), is_summary=bool(row["is_summary"]))
    return Alert(**values)
