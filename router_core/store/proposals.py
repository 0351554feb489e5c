"""Changes to the facts that wait for a person's button."""

from collections.abc import Sequence

from router_core.store.database import Repository, marks
from router_core.store.versions import NEW_FACT_JSON
from router_core.types import Change, NewFact, Proposal, Scope

_KEPT = 200


class ProposalStore(Repository):
    async def add(
        self,
        new: NewFact,
        change: Change | None = None,
        target_id: int | None = None,
        saved_id: int | None = None,
    ) -> Proposal:
        """Stores a proposal, and drops the scope's oldest past the limit."""
        async with self._db.transaction() as tx:
            [(number,)] = await tx.execute_fetchall(
                "INSERT INTO proposals (scope, new, change, target_id, saved_id)"
                " VALUES (?, ?, ?, ?, ?) RETURNING id",
                (new.scope, NEW_FACT_JSON.dump_json(new).decode(), change, target_id, saved_id),
            )
            await tx.execute(
                "DELETE FROM proposals WHERE id IN"
                " (SELECT id FROM proposals WHERE scope = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (new.scope, _KEPT),
            )
        return Proposal(number, new, change, target_id, saved_id)

    async def waiting(self, *, scopes: Sequence[Scope]) -> list[Proposal]:
        """The proposals that wait for an answer, newest first."""
        rows = await self._db.rows(
            "SELECT id, new, change, target_id, saved_id FROM proposals"
            f" WHERE scope IN ({marks(scopes)}) ORDER BY id DESC",
            scopes,
        )
        return [
            Proposal(number, NEW_FACT_JSON.validate_json(new), change and Change(change), *ids)
            for number, new, change, *ids in rows
        ]

    async def remove(self, proposal: Proposal) -> None:
        await self._db.write("DELETE FROM proposals WHERE id = ?", (proposal.id,))
