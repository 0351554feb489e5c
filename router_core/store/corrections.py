"""Each person's corrections of the router."""

from router_core.store.database import Repository
from router_core.types import Correction

_KEPT = 200
_MAX_CHARS = 1000


class CorrectionStore(Repository):
    async def add(self, person: str, correction: Correction, embedder: str) -> None:
        """Replaces any correction for the same text, and drops the oldest past the limit."""
        async with self._db.transaction() as tx:
            await tx.execute(
                "REPLACE INTO corrections (person, text, role, embedder, vector)"
                " VALUES (?, ?, ?, ?, ?)",
                (
                    person,
                    correction.text[:_MAX_CHARS],
                    correction.role,
                    embedder,
                    correction.vector,
                ),
            )
            await tx.execute(
                "DELETE FROM corrections WHERE id IN"
                " (SELECT id FROM corrections WHERE person = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (person, _KEPT),
            )

    async def of(self, person: str, embedder: str) -> list[Correction]:
        """The person's corrections, oldest first. A vector from another embedder is left out."""
        rows = await self._db.look_up(
            "SELECT text, role, iif(embedder = ?, vector, NULL) FROM corrections"
            " WHERE person = ? ORDER BY id",
            (embedder, person),
        )
        return [Correction(*row) for row in rows]

    async def clear(self, person: str) -> int:
        return len(
            await self._db.write("DELETE FROM corrections WHERE person = ? RETURNING id", (person,))
        )
