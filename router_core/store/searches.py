"""Recent queries, which a button names by number."""

from collections.abc import Sequence

from router_core.store.database import Repository, insert, marks
from router_core.types import Scope

_KEPT = 500


class SearchStore(Repository):
    async def add(self, query: str, scope: Scope) -> int:
        async with self._db.transaction() as tx:
            number = await insert(
                tx, "INSERT INTO searches (scope, query) VALUES (?, ?)", (scope, query)
            )
            await tx.execute("DELETE FROM searches WHERE id <= ?", (number - _KEPT,))
        return number

    async def get(self, number: int, *, scopes: Sequence[Scope]) -> str | None:
        rows = await self._db.rows(
            f"SELECT query FROM searches WHERE id = ? AND scope IN ({marks(scopes)})",
            (number, *scopes),
        )
        return rows[0][0] if rows else None
