"""Sessions: at most one is open for a chat."""

from datetime import datetime

from router_core.store.database import Database, stamp
from router_core.types import Place, Role, Session


class SessionStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def find(self, place: Place) -> Session | None:
        rows = await self._db.rows(
            "SELECT id, pinned_role FROM sessions"
            " WHERE key = ? AND scope = ? AND closed_at IS NULL",
            (place.session_key, place.scope),
        )
        return Session(**rows[0]) if rows else None

    async def open(self, place: Place, now: datetime) -> Session:
        """The chat's session, marked as active; a new one if it has none."""
        async with self._db.transaction() as tx:
            # A chat's scope changes with the bot's owner, and its window must not cross over.
            await tx.execute(
                "UPDATE sessions SET closed_at = ?"
                " WHERE key = ? AND scope != ? AND closed_at IS NULL",
                (stamp(now), place.session_key, place.scope),
            )
            [row] = await tx.execute_fetchall(
                "INSERT INTO sessions (key, scope, created_at, last_active_at) VALUES (?, ?, ?, ?)"
                " ON CONFLICT (key) WHERE closed_at IS NULL"
                " DO UPDATE SET last_active_at = excluded.last_active_at"
                " RETURNING id, pinned_role",
                (place.session_key, place.scope, stamp(now), stamp(now)),
            )
        return Session(**row)

    async def close(self, place: Place, now: datetime) -> None:
        await self._db.write(
            "UPDATE sessions SET closed_at = ? WHERE key = ? AND closed_at IS NULL",
            (stamp(now), place.session_key),
        )

    async def pin(self, session: Session, role: Role | None) -> None:
        await self._db.write("UPDATE sessions SET pinned_role = ? WHERE id = ?", (role, session.id))

    async def prune(self, idle_since: datetime, now: datetime) -> int:
        """Close idle sessions and delete their roles, windows and traces. Messages stay."""
        async with self._db.transaction() as tx:
            for table in ("turns", "summaries"):
                await tx.execute(
                    f"DELETE FROM {table}"
                    " WHERE session_id IN (SELECT id FROM sessions WHERE last_active_at < ?)",
                    (stamp(idle_since),),
                )
            await tx.execute(
                "UPDATE sessions SET pinned_role = NULL"
                " WHERE last_active_at < ? AND pinned_role IS NOT NULL",
                (stamp(idle_since),),
            )
            closed = await tx.execute(
                "UPDATE sessions SET closed_at = ? WHERE last_active_at < ? AND closed_at IS NULL",
                (stamp(now), stamp(idle_since)),
            )
            return closed.rowcount

    async def count_open(self) -> int:
        rows = await self._db.rows("SELECT count(*) FROM sessions WHERE closed_at IS NULL")
        return int(rows[0][0])
