"""Conversations that a client keeps itself, and sends whole with each message.

A message is known by a digest of its conversation up to it, kept as its import key. So a branch
shares its start with the original.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from router_core.store.archive import insert_imported
from router_core.store.client_copies import Copy, CopyStore, is_copy_of_answer, note_copy, shapes_of
from router_core.store.database import Database, stamp
from router_core.store.images import replace_images
from router_core.store.turns import add_archived_turns
from router_core.types import Author, ChatContext, Role, Scope, Session

_SESSIONS_COMPARED = 50
_LAST_TURNS = (
    "SELECT question.text, answer.text FROM turns"
    " JOIN messages question ON question.id = question_id"
    " JOIN messages answer ON answer.id = answer_id"
    " WHERE turns.session_id = ? ORDER BY turns.id DESC LIMIT ?"
)


@dataclass(frozen=True)
class KeyedMessage:
    key: bytes
    text: str
    image_urls: Sequence[str] = ()


class TranscriptStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.copies = CopyStore(db)

    async def session_ending_with(self, key: bytes, *, scope: Scope) -> str | None:
        """The key of an open session whose last turn has that answer, or that question."""
        rows = await self._db.rows(
            "SELECT sessions.key FROM messages"
            " JOIN turns ON turns.question_id = messages.id OR turns.answer_id = messages.id"
            " JOIN sessions ON sessions.id = turns.session_id"
            " WHERE import_key = ? AND sessions.scope = ? AND closed_at IS NULL"
            " AND turns.id = (SELECT max(id) FROM turns WHERE session_id = sessions.id)"
            # A question is put again only where it is the last thing that was asked.
            " AND (author != 'person' OR messages.id ="
            "  (SELECT max(id) FROM messages WHERE session_id = sessions.id AND author = 'person'))"
            " ORDER BY turns.id DESC LIMIT 1",
            (key, scope),
        )
        return rows[0][0] if rows else None

    async def session_like(
        self, end: Sequence[tuple[KeyedMessage, KeyedMessage]], prefix: str, *, scope: Scope
    ) -> str | None:
        """The key of a recent open session that ends with these exchanges."""
        latest = await self._db.rows(
            "SELECT id, key FROM sessions WHERE key GLOB ? || '*' AND scope = ?"
            " AND closed_at IS NULL ORDER BY last_active_at DESC LIMIT ?",
            (prefix, scope, _SESSIONS_COMPARED),
        )
        for session_id, key in latest:
            for count in (1, len(end)):  # most differ in the last
                stored = await self._db.rows(_LAST_TURNS, (session_id, count))
                if len(stored) < count or not all(map(_is_copy, end[::-1], stored)):
                    break
            else:
                return str(key)
        return None

    async def begin_with(
        self,
        session: Session,
        chat: ChatContext,
        exchanges: Sequence[tuple[KeyedMessage, KeyedMessage, Role]],
        images: Sequence[bytes],
        now: datetime,
    ) -> None:
        """Gives a new session the client's earlier exchanges, and the last one's images."""
        rows = [
            (session.id, chat.scope, stamp(now), author, "", said.text, None, said.key)
            for question, answer, _ in exchanges
            for author, said in ((Author.PERSON, question), (Author.ASSISTANT, answer))
        ]
        copies = [Copy(question.text, answer.text) for question, answer, _ in exchanges]
        all_shapes = await asyncio.to_thread(lambda: [shapes_of(one, chat.scope) for one in copies])
        async with self._db.transaction() as tx:
            await insert_imported(tx, rows)
            for (question, answer, _), shapes in zip(exchanges, all_shapes, strict=True):
                for (message_id,) in await tx.execute_fetchall(
                    "SELECT id FROM messages WHERE import_key IN (?, ?)", (question.key, answer.key)
                ):
                    await note_copy(tx, message_id, shapes)
            turns = [(question.key, answer.key, role) for question, answer, role in exchanges]
            # The person may have gone back to an answer that a retry replaced.
            await add_archived_turns(tx, session.id, chat.person, turns, even_outdated=True)
            if images:
                for (question_id,) in await tx.execute_fetchall(
                    "UPDATE turns SET trace = json_set(trace, '$.images', ?) WHERE session_id = ?"
                    " AND question_id = (SELECT id FROM messages WHERE import_key = ?)"
                    " RETURNING question_id",
                    (len(images), session.id, exchanges[-1][0].key),
                ):
                    await replace_images(tx, session, question_id, images)

    async def name_turn(
        self, turn_id: int, question: KeyedMessage, answer: KeyedMessage, *, scope: Scope
    ) -> None:
        """Gives a turn's messages their keys, taking them from any equal earlier conversation."""
        shapes = await asyncio.to_thread(shapes_of, Copy(question.text, answer.text), scope)
        async with self._db.transaction() as tx:
            rows = await tx.execute_fetchall(
                "SELECT question_id, answer_id FROM turns WHERE id = ?", (turn_id,)
            )
            ids = next(iter(rows), (None, None))  # it may have been erased already
            for message_id, key in zip(ids, (question.key, answer.key), strict=True):
                await note_copy(tx, message_id, shapes)
                await tx.execute(
                    "UPDATE messages SET import_key = NULL WHERE import_key = ?", (key,)
                )
                await tx.execute(
                    "UPDATE messages SET import_key = ?1"
                    " WHERE ?1 NOT IN erased_imports AND id = ?2",
                    (key, message_id),
                )


def _is_copy(copy: tuple[KeyedMessage, KeyedMessage], stored: Sequence[str]) -> bool:
    (question, answer), (asked, answered) = copy, stored
    return question.text == asked and is_copy_of_answer(answer.text, answered)
