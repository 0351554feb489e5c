"""Deletes what was said or attached before a given time, with all that was derived from it."""

from collections.abc import Sequence
from datetime import datetime

from router_core.store.database import AMONG, Repository, Transaction, json_list, stamp
from router_core.store.document_writer import DROP, DocumentWriter
from router_core.store.erasure import delete_corrections, scrub
from router_core.store.state import put_state
from router_core.store.windows import withdraw_summaries
from router_core.types import utc_now

_BATCH = 200  # short transactions, so that turns go on in between
_UNSCRUBBED = "retention_unscrubbed"


class Retention(Repository):
    async def delete_before(self, moment: datetime) -> int:
        """Returns how many messages were deleted. Their turns go too, so count usage first."""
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
        await self._delete_rows("alerts", "last_at < ?", cutoff)
        deleted = after = 0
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
        is_due = await self._db.rows("SELECT 1 FROM state WHERE key = ?", (_UNSCRUBBED,))
        if is_due and await scrub(self._db, "message_words"):
            await self._db.write("DELETE FROM state WHERE key = ?", (_UNSCRUBBED,))

    async def _delete_attachments(self, cutoff: str) -> None:
        """Deletes old attachments, except those kept in the knowledge base."""
        await self._db.write(
            f"{DROP} WHERE state = 'ready' AND NOT kept AND added_at < ?", [cutoff]
        )
        await DocumentWriter(self._db).sweep(utc_now())

    async def _delete_rows(self, table: str, where: str, cutoff: str) -> None:
        rows = await self._db.rows(f"SELECT id FROM {table} WHERE {where}", (cutoff,))
        for start in range(0, len(rows), _BATCH):
            ids = json_list(row[0] for row in rows[start : start + _BATCH])
            async with self._db.transaction() as tx:
                await tx.execute(f"DELETE FROM {table} WHERE {where} AND id {AMONG}", (cutoff, ids))
                await put_state(tx, _UNSCRUBBED, True)


async def _delete_messages(tx: Transaction, ids: Sequence[int]) -> int:
    among = (json_list(ids),)
    await delete_corrections(tx, json_list(ids))
    await withdraw_summaries(tx, json_list(ids))
    # With a longer period, their file can be imported again. What was forgotten stays out.
    await tx.execute(
        f"UPDATE messages SET import_key = NULL WHERE id {AMONG}"
        " AND import_key NOT NULL AND forgotten_fact IS NULL",
        among,
    )
    await put_state(tx, _UNSCRUBBED, True)
    return (await tx.execute(f"DELETE FROM messages WHERE id {AMONG}", among)).rowcount
