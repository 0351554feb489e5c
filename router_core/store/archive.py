"""Every message ever exchanged or imported."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from router_core.errors import SessionGone
from router_core.store.database import Repository, Transaction, insert, marks, stamp
from router_core.store.images import replace_images
from router_core.store.inbox import note_question
from router_core.text.words import index_text
from router_core.threads import off_loop_if_long
from router_core.types import ArchivedMessage, Author, ImportedMessage, Scope, Session, TurnRequest

_LAST_QUESTION = (
    "SELECT id, text AS said, iif(forgotten_fact IS NULL, text, ''), source, speaker, person"
    " FROM messages WHERE session_id = ? AND author = 'person' ORDER BY id DESC LIMIT 1"
)
_IMPORT_BATCH = 2000  # short transactions, so that a running bot can write in between


@dataclass(frozen=True)
class Question:
    text: str
    """Empty if it holds a forgotten fact."""
    source: str | None
    """What the front end calls it."""
    speaker: str
    person: str | None


class Archive(Repository):
    async def keep_question(
        self, session: Session, ask: TurnRequest, *, is_owed: bool = False, examine: bool = False
    ) -> None:
        """Archives a question that got no answer. `is_owed` if the person still waits for one."""
        async with self._db.transaction() as tx:
            number = await add_question(tx, session, ask, examine)
            await tx.execute(
                "UPDATE messages SET unanswered = ?1"
                " AND NOT EXISTS (SELECT 1 FROM turns WHERE question_id = ?2) WHERE id = ?2",
                (is_owed, number),
            )
            await note_question(tx, ask)

    async def unanswered(self, session: Session, *, again: bool) -> list[ArchivedMessage]:
        """The questions that are owed an answer since the last one, the latest first.

        With `again`, as they stood before the session's last question.
        """
        rows = await self._db.look_up(
            "SELECT * FROM messages owed WHERE session_id = ?1 AND unanswered"
            " AND forgotten_fact IS NULL AND NOT outdated AND id < ifnull((SELECT max(id)"
            "  FROM messages WHERE ?2 AND session_id = ?1 AND author = 'person'), id + 1)"
            " AND NOT EXISTS (SELECT 1 FROM messages WHERE session_id = ?1 AND id > owed.id"
            "  AND author = 'assistant' AND NOT (?2 AND id >"
            "  (SELECT max(id) FROM messages WHERE session_id = ?1 AND author = 'person')))"
            " ORDER BY id DESC LIMIT 3",
            (session.id, again),
        )
        return [message_from(row) for row in rows]

    async def last_question(self, session: Session | None) -> Question | None:
        rows = await self._db.rows(_LAST_QUESTION, (session.id,)) if session else []
        return next((Question(*row[2:]) for row in rows), None)

    async def since_last_question(self, session: Session) -> list[int]:
        rows = await self._db.rows(
            "SELECT id FROM messages WHERE session_id = ?"
            f" AND id >= (SELECT id FROM ({_LAST_QUESTION}))",
            (session.id, session.id),
        )
        return [row[0] for row in rows]

    async def by_id(
        self, ids: Collection[int], *, scopes: Sequence[Scope]
    ) -> dict[int, ArchivedMessage]:
        rows = await self._db.rows(
            "SELECT messages.* FROM json_each(?) wanted CROSS JOIN messages"
            f" ON messages.id = wanted.value WHERE scope IN ({marks(scopes)})",
            (json.dumps(list(ids)), *scopes),
        )
        return {row["id"]: message_from(row) for row in rows}

    async def after(
        self, message_id: int, limit: int, *, scopes: Sequence[Scope]
    ) -> list[ArchivedMessage]:
        """The messages that follow this one in its conversation."""
        rows = await self._db.rows(
            "SELECT * FROM messages WHERE author != 'summary' AND id > ?"
            " AND session_id = (SELECT session_id FROM messages WHERE id = ?)"
            f" AND scope IN ({marks(scopes)}) ORDER BY id LIMIT ?",
            (message_id, message_id, *scopes, limit),
        )
        return [message_from(row) for row in rows]

    async def conversation(
        self, session_id: int, *, scopes: Sequence[Scope], last: int = -1
    ) -> list[ArchivedMessage]:
        rows = await self._db.rows(
            "SELECT * FROM messages WHERE session_id = ? AND author != 'summary'"
            f" AND scope IN ({marks(scopes)}) ORDER BY id DESC LIMIT ?",
            (session_id, *scopes, last),
        )
        return [message_from(row) for row in reversed(rows)]

    async def scopes(self) -> list[Scope]:
        return [row[0] for row in await self._db.rows("SELECT DISTINCT scope FROM sessions")]

    async def next_to_examine(self, limit: int) -> tuple[str, list[ArchivedMessage]] | None:
        """The oldest messages that extraction has not read, of one person in one session."""
        rows = await self._db.rows(
            "SELECT key, messages.* FROM messages JOIN sessions ON sessions.id = session_id"
            " WHERE to_examine AND (session_id, person) IS"
            " (SELECT session_id, person FROM messages WHERE to_examine ORDER BY id LIMIT 1)"
            " ORDER BY messages.id LIMIT ?",
            (limit,),
        )
        return (rows[0]["key"], [message_from(row) for row in rows]) if rows else None

    async def mark_examined(self, message: ArchivedMessage) -> bool:
        """Returns False if the message was examined, edited, forgotten or erased meanwhile."""
        marked = await self._db.write(
            "UPDATE messages SET to_examine = 0 WHERE id = ? AND text = ? AND to_examine"
            " RETURNING id",
            (message.id, message.text),
        )
        return bool(marked)

    async def add_imported(
        self, messages: Sequence[ImportedMessage], scope: Scope, now: datetime
    ) -> int:
        """Returns how many of the messages were new."""
        added, sessions, seen = 0, dict[str, int](), Counter[bytes]()
        for start in range(0, len(messages), _IMPORT_BATCH):
            async with self._db.transaction() as tx:
                rows = []
                for each in messages[start : start + _IMPORT_BATCH]:
                    if each.conversation not in sessions:
                        sessions[each.conversation] = await import_session(tx, each, scope, now)
                    key = _import_key(each, scope)
                    seen[key] += 1  # two "ok"s with no ref and no time are two messages
                    where = (sessions[each.conversation], scope, stamp(each.at or now))
                    what = (each.author, each.speaker, each.text, each.ref)
                    rows.append((*where, *what, key + b"%d" % seen[key]))
                added += await insert_imported(tx, rows)
        return added


def message_from(row: sqlite3.Row) -> ArchivedMessage:
    return ArchivedMessage(
        row["id"],
        row["scope"],
        row["ref"] or f"message:{row['id']}",
        Author(row["author"]),
        row["speaker"],
        row["text"],
        datetime.fromisoformat(row["created_at"]),
        row["forgotten_fact"] is not None,
        bool(row["outdated"]),
        bool(row["unanswered"]),
        row["person"],
    )


async def add_question(
    tx: Transaction, session: Session, ask: TurnRequest, examine: bool = False
) -> int:
    """Returns the question's id. A retry reuses the stored question, and an edit rewords it."""
    touched = await tx.execute(
        "UPDATE sessions SET last_active_at = ? WHERE id = ? AND scope = ?",
        (stamp(ask.at), session.id, ask.chat.scope),
    )
    if not touched.rowcount:
        raise SessionGone
    last = list(await tx.execute_fetchall(_LAST_QUESTION, (session.id,))) if ask.again else []
    if not last:
        message_id = await add_message(tx, session.id, Author.PERSON, ask.text, ask.at, examine)
        await tx.execute(
            "UPDATE messages SET person = ?, speaker = ?, source = ? WHERE id = ?",
            (ask.chat.person, ask.speaker, ask.source, message_id),
        )
    else:
        message_id = last[0]["id"]
        await tx.execute("UPDATE messages SET unanswered = 0 WHERE id = ?", (message_id,))
        if last[0]["said"] != ask.text:
            await _reword(tx, message_id, ask.text, examine)
    if ask.images:
        await replace_images(tx, session, message_id, ask.images)
    return message_id


async def _reword(tx: Transaction, message_id: int, text: str, examine: bool) -> None:
    await tx.execute(
        "UPDATE messages SET text = ?, to_examine = ?, outdated = 0, forgotten_fact = NULL"
        " WHERE id = ?",
        (text, examine, message_id),
    )
    await tx.execute("DELETE FROM message_vectors WHERE message_id = ?", (message_id,))
    # Under the new words, an old answer would be false history.
    await tx.execute(
        "DELETE FROM messages WHERE id IN (SELECT answer_id FROM turns WHERE question_id = ?)",
        (message_id,),
    )
    await index_messages(tx, [(message_id, text)])


async def add_message(
    tx: Transaction, session_id: int, author: Author, text: str, at: datetime, examine: bool = False
) -> int:
    message_id = await insert(
        tx,
        "INSERT INTO messages (session_id, scope, author, text, created_at, to_examine)"
        " SELECT id, scope, ?, ?, ?, ? FROM sessions WHERE id = ?",
        (author, text, stamp(at), examine, session_id),
    )
    await index_messages(tx, [(message_id, text)])
    return message_id


async def index_messages(tx: Transaction, texts: Sequence[tuple[int, str]]) -> None:
    # Not in a generator: SQLite retakes the GIL for each row so soon that the event loop starves.
    chars = sum(len(text) for _, text in texts)
    rows = await off_loop_if_long(chars, lambda: [(n, index_text(text)) for n, text in texts])
    await tx.executemany("REPLACE INTO message_words (rowid, words) VALUES (?, ?)", rows)


def _import_key(message: ImportedMessage, scope: Scope) -> bytes:
    text, at = message.bare_text or message.text, message.at and stamp(message.at)
    same = json.dumps([scope, message.conversation, message.ref, text, at])
    return hashlib.blake2b(same.encode(), digest_size=12).digest()


async def import_session(
    tx: Transaction, first: ImportedMessage, scope: Scope, now: datetime
) -> int:
    key = (f"import:{first.conversation}", scope)
    for row in await tx.execute_fetchall(
        "SELECT id FROM sessions WHERE key = ? AND scope = ?", key
    ):
        return int(row["id"])
    return await insert(
        tx,
        "INSERT INTO sessions (key, scope, created_at, last_active_at, closed_at)"
        " VALUES (?1, ?2, ?3, ?3, ?3)",
        (*key, stamp(first.at or now)),
    )


async def insert_imported(tx: Transaction, rows: Sequence[Sequence[object]]) -> int:
    [(last,)] = await tx.execute_fetchall("SELECT ifnull(max(id), 0) FROM messages")
    await tx.executemany(
        "INSERT OR IGNORE INTO messages"
        " (session_id, scope, created_at, author, speaker, text, ref, import_key)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        rows,
    )
    new = await tx.execute_fetchall("SELECT id, text FROM messages WHERE id > ?", (last,))
    texts = [(number, text) for number, text in new]
    await index_messages(tx, texts)
    return len(texts)
