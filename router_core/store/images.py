"""The images that came with questions. They stay as long as their messages do."""

from collections.abc import Sequence

from router_core.store.database import Repository, Transaction
from router_core.types import Session


class ImageStore(Repository):
    async def of(self, session: Session, message_id: int) -> tuple[bytes, ...]:
        return await self._select("?2", (session.id, message_id))

    async def of_last_question(self, session: Session) -> tuple[bytes, ...]:
        last = "(SELECT max(id) FROM messages WHERE session_id = ?1 AND author = 'person')"
        return await self._select(last, (session.id,))

    async def _select(self, message: str, values: Sequence[int]) -> tuple[bytes, ...]:
        rows = await self._db.rows(
            f"SELECT data FROM images WHERE session_id = ?1 AND message_id = {message} ORDER BY id",
            values,
        )
        return tuple(row[0] for row in rows)


async def replace_images(
    tx: Transaction, session: Session, message_id: int, images: Sequence[bytes]
) -> None:
    """A picture that is asked about again moves to the new question, so it is stored once."""
    await tx.execute("DELETE FROM images WHERE message_id = ?", (message_id,))
    await tx.executemany(
        "DELETE FROM images WHERE session_id = ? AND length(data) = ? AND data = ?",
        [(session.id, len(image), image) for image in images],
    )
    await tx.executemany(
        "INSERT INTO images (session_id, message_id, data) VALUES (?, ?, ?)",
        [(session.id, message_id, image) for image in images],
    )
