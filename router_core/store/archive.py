"""Every message ever exchanged, searchable by words."""

from collections.abc import Sequence
from datetime import datetime

from router_core.memory.words import index_text, terms
from router_core.store.database import Database, Transaction, insert, marks, match_any, stamp
from router_core.types import ArchivedMessage, Ask, Scope, Session

ASSISTANT = "assistant"


class Archive:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def keep_question(self, session: Session, ask: Ask) -> None:
        """Archive a question that got no answer, so that it can be put again."""
        async with self._db.transaction() as tx:
            await add_question(tx, session, ask)

    async def last_question(self, session: Session) -> str | None:
        rows = await self._db.rows(_LAST_QUESTION, (session.id, ASSISTANT))
        return rows[0]["text"] if rows else None

    async def search(
        self, query: str, *, scopes: Sequence[Scope], limit: int
    ) -> list[ArchivedMessage]:
        if not (wanted := terms(query)):
            return []
        rows = await self._db.rows(
            "SELECT speaker, text, created_at FROM message_words"
            " JOIN messages ON messages.id = message_words.rowid"
            f" WHERE message_words MATCH ? AND scope IN ({marks(scopes)})"
            " ORDER BY rank, id DESC LIMIT ?",
            (match_any(wanted), *scopes, limit),
        )
        return [ArchivedMessage(who, text, datetime.fromisoformat(at)) for who, text, at in rows]


_LAST_QUESTION = (
    "SELECT id, text FROM messages WHERE session_id = ? AND speaker != ? ORDER BY id DESC LIMIT 1"
)


async def add_question(tx: Transaction, session: Session, ask: Ask) -> int:
    """The question's id. One that is put again is not archived twice."""
    if ask.again:
        for row in await tx.execute_fetchall(_LAST_QUESTION, (session.id, ASSISTANT)):
            return int(row["id"])
    return await add_message(tx, session, ask, ask.place.person, ask.text)


async def add_message(tx: Transaction, session: Session, ask: Ask, speaker: str, text: str) -> int:
    message_id = await insert(
        tx,
        "INSERT INTO messages (session_id, scope, speaker, text, created_at)"
        " VALUES (?, ?, ?, ?, ?)",
        (session.id, ask.place.scope, speaker, text, stamp(ask.at)),
    )
    await tx.execute(
        "INSERT INTO message_words (rowid, words) VALUES (?, ?)", (message_id, index_text(text))
    )
    return message_id
