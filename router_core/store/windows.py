"""What a session's prompt holds: its recent turns, and the summaries of those before."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from router_core.store.archive import add_message, message_from
from router_core.store.database import AMONG, Repository, Transaction, json_list
from router_core.store.facts import fact_from
from router_core.store.versions import version_from
from router_core.types import Author, Ending, Exchange, Passage, Recalled, Session, Summary

COORDINATES_PER_FOLD = 4
_COORDINATES_REFOLDED = 16
WITH_MESSAGES = (
    "turns JOIN messages question ON question.id = question_id"
    " JOIN messages answer ON answer.id = answer_id"
)
_EXCHANGES = (
    "SELECT turns.id, turns.created_at, role, question.text, answer.text, question.speaker,"
    " json_extract(trace, '$.ending', '$.images', '$.citations', '$.tools_offered',"
    " '$.computation.sql'), question_id, answer_id"
    f" FROM {WITH_MESSAGES} WHERE turns.session_id = ?1 AND {{}} ORDER BY turns.id"
)
_QUOTED_FACTS = (
    "SELECT turn_id, facts.* FROM turns"
    " JOIN turn_facts ON turn_id = turns.id JOIN facts ON facts.id = fact_id"
    " WHERE session_id = ? AND in_window AND quoted ORDER BY rank"
)
_QUOTED_PASSAGES = (
    "SELECT turn_id, first_char, end_char, messages.* FROM turns"
    " JOIN turn_passages ON turn_id = turns.id JOIN messages ON messages.id = message_id"
    " WHERE turns.session_id = ? AND in_window"
)
_QUOTED_VERSIONS = (
    "SELECT turn_id, fact_versions.* FROM turns JOIN turn_versions ON turn_id = turns.id"
    " JOIN fact_versions ON fact_versions.id = version_id WHERE session_id = ? AND in_window"
)


class WindowStore(Repository):
    async def exchanges(
        self, session: Session, *, before_last_question: bool = False
    ) -> list[Exchange]:
        where = (
            "in_window AND NOT (?2 AND question_id ="
            " (SELECT max(id) FROM messages WHERE session_id = ?1 AND author = 'person'))"
        )
        fact_rows, passage_rows, version_rows, rows = await self._db.look_up_each(
            (_QUOTED_FACTS, (session.id,)),
            (_QUOTED_PASSAGES, (session.id,)),
            (_QUOTED_VERSIONS, (session.id,)),
            (_EXCHANGES.format(where), (session.id, before_last_question)),
        )
        quoted = defaultdict[int, Recalled](Recalled)
        for row in fact_rows:
            its = quoted[row["turn_id"]]
            quoted[row["turn_id"]] = replace(its, facts=(*its.facts, fact_from(row)))
        for row in passage_rows:
            its = quoted[row["turn_id"]]
            quoted[row["turn_id"]] = replace(its, passages=(*its.passages, passage_from(row)))
        for row in version_rows:
            its = quoted[row["turn_id"]]
            quoted[row["turn_id"]] = replace(its, versions=(*its.versions, version_from(row)))
        return [_exchange(row, quoted[row[0]]) for row in rows]

    async def summaries(self, session: Session) -> list[Summary]:
        """The meta-coordinate first, then the coordinates in the order of their turns."""
        rows = await self._db.look_up(
            "SELECT id, text, is_meta, is_folded FROM summaries JOIN messages ON id = message_id"
            " WHERE summaries.session_id = ? ORDER BY is_meta DESC, created_at, id",
            (session.id,),
        )
        return [Summary(number, text, bool(meta), bool(old)) for number, text, meta, old in rows]

    async def drop(self, exchanges: Sequence[Exchange]) -> None:
        async with self._db.transaction() as tx:
            await drop_exchanges(tx, exchanges)

    async def sessions_to_summarise(self) -> list[Session]:
        rows = await self._db.rows(
            "SELECT id, pinned_role FROM sessions WHERE closed_at IS NULL"
            " AND id IN (SELECT session_id FROM turns WHERE to_summarise UNION SELECT session_id"
            " FROM summaries WHERE NOT (is_meta OR is_folded) GROUP BY 1 HAVING count(*) >= ?)",
            (COORDINATES_PER_FOLD,),
        )
        return [Session(**row) for row in rows]

    async def to_summarise(self, session: Session) -> list[Exchange]:
        rows = await self._db.rows(_EXCHANGES.format("to_summarise"), (session.id,))
        return [_exchange(row, Recalled()) for row in rows]

    async def add_coordinate(self, session: Session, block: Sequence[Exchange], text: str) -> None:
        """Stores a block's summary, unless part of the block was forgotten meanwhile."""
        ids = (json.dumps([exchange.turn_id for exchange in block]),)
        among = "to_summarise AND id IN (SELECT value FROM json_each(?))"
        async with self._db.transaction() as tx:
            [(left,)] = await tx.execute_fetchall(f"SELECT count(*) FROM turns WHERE {among}", ids)
            if left == len(block):
                await tx.execute(f"UPDATE turns SET to_summarise = 0 WHERE {among}", ids)
                await tx.execute(
                    "DELETE FROM summaries WHERE session_id = ? AND is_folded", (session.id,)
                )
                summary_id = await add_summary(tx, session, text, block[-1].at, is_meta=False)
                await tx.executemany(
                    "REPLACE INTO summary_sources VALUES (?, ?)",
                    [(number, summary_id) for each in block for number in each.message_ids],
                )

    async def fold_summaries(
        self, session: Session, parts: Sequence[Summary], text: str, now: datetime
    ) -> None:
        """Replaces the parts with a new meta-coordinate, unless one of them changed meanwhile."""
        async with self._db.transaction() as tx:
            for part in parts:
                if not await tx.execute_fetchall(
                    "SELECT 1 FROM summaries JOIN messages ON id = message_id"
                    " WHERE id = ? AND text = ? AND NOT is_folded",
                    (part.id, part.text),
                ):
                    return
            await tx.execute(
                "DELETE FROM summaries WHERE session_id = ? AND is_folded", (session.id,)
            )
            for part in parts[:-1]:
                # Coordinates stay in the archive, where an old meta-coordinate would repeat them.
                table = "messages WHERE id" if part.is_meta else "summaries WHERE message_id"
                await tx.execute(f"DELETE FROM {table} = ?", (part.id,))
            last = (parts[-1].id,)
            await tx.execute("UPDATE summaries SET is_folded = 1 WHERE message_id = ?", last)
            await add_summary(tx, session, text, now, is_meta=True)


def _exchange(row: sqlite3.Row, quoted: Recalled) -> Exchange:
    turn, at, role, question, answer, speaker, traced, *message_ids = row
    ending, images, citations, tools, query = json.loads(traced)
    return Exchange(
        turn,
        datetime.fromisoformat(at),
        role,
        question,
        answer,
        quoted,
        is_whole=ending == Ending.COMPLETE,
        message_ids=tuple(message_ids),
        speaker=speaker,
        had_images=bool(images),
        document_ids=tuple({each["document_id"] for each in citations or ()}),
        tools_offered=tuple(tools or ()),
        query=query or "",
    )


def passage_from(row: sqlite3.Row) -> Passage:
    return Passage(message_from(row), row["first_char"], row["end_char"])


async def drop_exchanges(tx: Transaction, exchanges: Sequence[Exchange]) -> None:
    await tx.executemany(
        "UPDATE turns SET in_window = 0, to_summarise = 1 WHERE id = ? AND in_window",
        [(exchange.turn_id,) for exchange in exchanges],
    )
    for exchange in exchanges[:1]:  # the turns that stay have had their use of their excerpts
        for table in ("turn_passages", "turn_versions"):
            await tx.execute(
                f"DELETE FROM {table} WHERE turn_id IN (SELECT id FROM turns WHERE in_window"
                " AND session_id = (SELECT session_id FROM turns WHERE id = ?))",
                (exchange.turn_id,),
            )


async def add_summary(
    tx: Transaction, session: Session, text: str, at: datetime, *, is_meta: bool
) -> int:
    message_id = await add_message(tx, session.id, Author.SUMMARY, text, at)
    await tx.execute(
        "INSERT INTO summaries (message_id, session_id, is_meta) VALUES (?, ?, ?)",
        (message_id, session.id, is_meta),
    )
    return message_id


async def withdraw_summaries(tx: Transaction, message_ids: str, summary_ids: str = "[]") -> bool:
    """Deletes these summaries, and all that may retell these messages. The ids are JSON lists.

    What else they covered becomes due for a summary again. Returns whether there were any.
    """
    rows = await tx.execute_fetchall(
        # A meta-coordinate or a recap has no sources, and may retell anything before it.
        f"SELECT summary_id FROM summary_sources WHERE message_id {AMONG}"
        f" UNION SELECT id FROM messages WHERE id {AMONG}"
        " UNION SELECT later.id FROM (SELECT session_id, min(id) AS first FROM messages"
        f"  WHERE id {AMONG} OR id {AMONG} GROUP BY session_id)"
        " CROSS JOIN messages later USING (session_id) WHERE author = 'summary' AND id > first"
        " AND NOT EXISTS (SELECT 1 FROM summary_sources WHERE summary_id = later.id)",
        (message_ids, summary_ids, message_ids, summary_ids),
    )
    if not rows:
        return False
    withdrawn = json_list(number for (number,) in rows)
    await tx.execute(
        "UPDATE turns SET in_window = 0, to_summarise = 1 WHERE in_window"
        f" AND id IN (SELECT turn_id FROM turn_passages WHERE message_id {AMONG})",
        (withdrawn,),
    )
    await tx.execute(
        "UPDATE turns SET to_summarise = 1"
        f" WHERE answer_id IN (SELECT message_id FROM summary_sources WHERE summary_id {AMONG})"
        " AND NOT EXISTS (SELECT 1 FROM messages WHERE id IN (question_id, answer_id)"
        " AND (outdated OR forgotten_fact NOT NULL))",
        (withdrawn,),
    )
    unfolded = await tx.execute_fetchall(
        f"SELECT session_id FROM summaries WHERE is_meta AND message_id {AMONG}", (withdrawn,)
    )
    await tx.execute(f"DELETE FROM messages WHERE id {AMONG}", (withdrawn,))
    await tx.executemany(
        "REPLACE INTO summaries (message_id, session_id, is_meta) SELECT id, session_id, 0"
        " FROM messages WHERE session_id = ? AND author = 'summary'"
        " AND EXISTS (SELECT 1 FROM summary_sources WHERE summary_id = id)"
        " ORDER BY created_at DESC LIMIT ?",
        [(session_id, _COORDINATES_REFOLDED) for (session_id,) in unfolded],
    )
    return True
