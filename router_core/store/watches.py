"""Watches, and what each has last told."""

import asyncio
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import TypeAdapter

from router_core.store.database import AMONG, Database, insert, json_list, stamp
from router_core.types import Scope
from router_core.types.watching import Check, Watch, WatchSpec, WatchState

_SPEC, _STATE = TypeAdapter(WatchSpec), TypeAdapter(WatchState)


class WatchStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.changed = asyncio.Event()

    async def add(self, new: Watch) -> Watch:
        who = (new.scope, new.person, new.session_key, new.language)
        spec, state = _SPEC.dump_json(new.spec).decode(), _STATE.dump_json(new.state).decode()
        async with self._db.transaction() as tx:
            number = await insert(
                tx,
                "INSERT INTO watches (scope, person, session_key, language, spec, state,"
                " reported_at, is_paused) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*who, spec, state, stamp(new.reported_at), new.is_paused),
            )
        self.changed.set()
        return replace(new, id=number)

    async def listed(self, *, scopes: Sequence[Scope]) -> list[Watch]:
        return await self._select(f"scope {AMONG}", (json_list(scopes),))

    async def active_ids(self, *, people: Iterable[str]) -> set[int]:
        sql = f"SELECT id FROM watches WHERE NOT is_paused AND person {AMONG}"
        return {number for (number,) in await self._db.rows(sql, (json_list(people),))}

    async def get(self, number: int) -> Watch | None:
        return next(iter(await self._select("id = ?", (number,))), None)

    async def pause(self, watch: Watch, is_paused: bool, now: datetime) -> Watch:
        now = watch.reported_at if watch.state.down_since else now  # an overdue job stays so
        await self._db.write(
            "UPDATE watches SET is_paused = ?, reported_at = ? WHERE id = ?",
            (is_paused, stamp(now), watch.id),
        )
        self.changed.set()
        return replace(watch, is_paused=is_paused, reported_at=now)

    async def remove(self, watch: Watch) -> None:
        await self._db.write("DELETE FROM watches WHERE id = ?", (watch.id,))
        self.changed.set()

    async def save_state(self, watch: Watch, state: WatchState) -> None:
        json = _STATE.dump_json(state).decode()
        await self._db.write("UPDATE watches SET state = ? WHERE id = ?", (json, watch.id))

    async def report(self, job: str, now: datetime) -> bool:
        """Returns whether any watch waits for that job."""
        rows = await self._db.write(
            "UPDATE watches SET reported_at = ? WHERE json_extract(spec, '$.check') = ?"
            " AND json_extract(spec, '$.target') = ? RETURNING id",
            (stamp(now), Check.JOB, job.casefold()),
        )
        return bool(rows)

    async def _select(self, where: str, values: Sequence[object]) -> list[Watch]:
        rows = await self._db.rows(f"SELECT * FROM watches WHERE {where} ORDER BY id", values)
        return list(map(_watch, rows))


def _watch(row: sqlite3.Row) -> Watch:
    return Watch(
        _SPEC.validate_json(row["spec"]),
        scope=row["scope"],
        person=row["person"],
        session_key=row["session_key"],
        language=row["language"],
        reported_at=datetime.fromisoformat(row["reported_at"]),
        id=row["id"],
        is_paused=bool(row["is_paused"]),
        state=_STATE.validate_json(row["state"]),
    )
