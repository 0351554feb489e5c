"""Deletes what was said or attached before a given time, with all that was derived from it."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from router_core.store.database import AMONG, Database, Transaction, json_list, stamp
from router_core.store.staging import DROP, Staging
from router_core.types import utc_now

_BATCH = 200  # short transactions, so that turns go on in between
_UNSCRUBBED = "retention_unscrubbed"
_RETOLD_UNTIL = "retention_retold_until"


class Retelling(NamedTuple):
    id: int
    at: str
    is_coordinate: bool
    """It covers the turns since the coordinate before it, and has the time of the last of them."""


def retelling_expired(
    summaries: Sequence[Retelling], last_expired: str, retold_until: str
) -> tuple[list[int], str]:
    """Which of a session's summaries must go, and where the deleted coordinates end.

    `retold_until` is that end from before: the rest of their turns is in no later coordinate.
    """
    if retold_until < last_expired:
        ends = (each.at for each in summaries if each.is_coordinate and each.at >= last_expired)
        retold_until = min(ends, default=last_expired)
    return [s.id for s in summaries if not s.is_coordinate or s.at <= retold_until], retold_until


class Retention:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def delete_before(self, moment: datetime) -> int:
        """How many messages went. Their turns go with them, so usage must be counted first."""
        cutoff = stamp(moment)
        await self._delete_attachments(cutoff)
        # Those that the last run emptied: an import may still be filling one that this run does.
        await self._delete_rows(
            "sessions",
            "closed_at NOT NULL AND last_active_at < ?"
            " AND NOT EXISTS (SELECT 1 FROM messages WHERE session_id = sessions.id)"
            " AND NOT EXISTS (SELECT 1 FROM documents WHERE session_id = sessions.id)",
            cutoff,
        )
        await self._delete_rows("tool_calls", "NOT reaches_outside AND created_at < ?", cutoff)
        deleted, after = await self._delete_summaries(cutoff), 0
        while rows := await self._db.rows(
            "SELECT id FROM messages WHERE id > ? AND created_at < ? ORDER BY id LIMIT ?",
            (after, cutoff, _BATCH),
        ):
            async with self._db.transaction() as tx:
                deleted += await _delete_messages(tx, [row[0] for row in rows])
            after = rows[-1][0]
        return deleted

    async def scrub(self) -> None:
        """Takes the deleted words out of the files. If it is prevented, the next call does it."""
        if await self._db.rows("SELECT 1 FROM state WHERE key = ?", (_UNSCRUBBED,)):
            await self._db.write("INSERT INTO message_words (message_words) VALUES ('optimize')")
            if await self._db.empty_log():
                await self._db.write("DELETE FROM state WHERE key = ?", (_UNSCRUBBED,))

    async def _delete_attachments(self, cutoff: str) -> None:
        """What was kept in the knowledge base stays, as facts do."""
        await self._db.write(
            f"{DROP} WHERE state = 'ready' AND NOT kept AND added_at < ?", [cutoff]
        )
        await Staging(self._db).sweep(utc_now())

    async def _delete_rows(self, table: str, where: str, cutoff: str) -> None:
        rows = await self._db.rows(f"SELECT id FROM {table} WHERE {where}", (cutoff,))
        for start in range(0, len(rows), _BATCH):
            ids = json_list(row[0] for row in rows[start : start + _BATCH])
            async with self._db.transaction() as tx:
                await tx.execute(f"DELETE FROM {table} WHERE {where} AND id {AMONG}", (cutoff, ids))
                await _put(tx, _UNSCRUBBED, True)

    async def _delete_summaries(self, cutoff: str) -> int:
        sessions = await self._db.rows(
            "SELECT session_id, max(created_at) FROM messages WHERE author != 'summary'"
            " AND created_at < ? GROUP BY session_id HAVING EXISTS (SELECT 1 FROM messages other"
            " WHERE other.session_id = messages.session_id AND other.author = 'summary')",
            (cutoff,),
        )
        stored = await self._db.rows("SELECT value FROM state WHERE key = ?", (_RETOLD_UNTIL,))
        ends: dict[str, str] = json.loads(stored[0][0]) if stored else {}
        deleted, waiting = 0, {str(session_id) for session_id, _ in sessions}
        ends = {key: end for key, end in ends.items() if end >= cutoff or key in waiting}
        for session_id, last_expired in sessions:
            async with self._db.transaction() as tx:
                ids, ends[str(session_id)] = retelling_expired(
                    await _summaries_of(tx, session_id), last_expired, ends.get(str(session_id), "")
                )
                deleted += await _delete_messages(tx, ids)
                await _put(tx, _RETOLD_UNTIL, ends)
        return deleted


async def _summaries_of(tx: Transaction, session_id: int) -> list[Retelling]:
    rows = await tx.execute_fetchall(
        "SELECT id, created_at, is_meta IS NOT 1 AND created_at IN"
        " (SELECT created_at FROM messages WHERE session_id = ?1 AND author = 'assistant')"
        " FROM messages LEFT JOIN summaries ON message_id = id"
        " WHERE messages.session_id = ?1 AND author = 'summary'",
        (session_id,),
    )
    return [Retelling(*row) for row in rows]


async def _delete_messages(tx: Transaction, ids: Sequence[int]) -> int:
    among = (json_list(ids),)
    await tx.execute(
        "DELETE FROM corrections WHERE text IN"
        f" (SELECT substr(text, 1, 1000) FROM messages WHERE id {AMONG})",
        among,
    )
    # With a longer period, their file can be imported again. What was forgotten stays out.
    await tx.execute(
        f"UPDATE messages SET import_key = NULL WHERE id {AMONG}"
        " AND import_key NOT NULL AND forgotten_fact IS NULL",
        among,
    )
    await _put(tx, _UNSCRUBBED, True)
    return (await tx.execute(f"DELETE FROM messages WHERE id {AMONG}", among)).rowcount


async def _put(tx: Transaction, key: str, value: object) -> None:
    await tx.execute("REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))
