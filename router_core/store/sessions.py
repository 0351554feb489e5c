"""Sessions: at most one is open for a chat."""

import json
from dataclasses import dataclass
from datetime import datetime

from router_core.store.database import Repository, stamp
from router_core.store.windows import add_summary
from router_core.types import ChatContext, Role, Scope, Session


@dataclass(frozen=True)
class PastSession:
    id: int
    last_active_at: datetime
    is_open: bool
    openings: list[str]
    """The starts of its first questions."""


class SessionStore(Repository):
    async def find(self, chat: ChatContext) -> Session | None:
        rows = await self._db.look_up(
            "SELECT id, pinned_role FROM sessions"
            " WHERE key = ? AND scope = ? AND closed_at IS NULL",
            (chat.session_key, chat.scope),
        )
        return Session(**rows[0]) if rows else None

    async def latest_key(self, scope: Scope) -> str | None:
        rows = await self._db.rows(
            "SELECT key FROM sessions WHERE scope = ? AND closed_at IS NULL"
            " ORDER BY last_active_at DESC LIMIT 1",
            (scope,),
        )
        return rows[0][0] if rows else None

    async def open(self, chat: ChatContext, now: datetime) -> Session:
        """The chat's session, marked as active; a new one if it has none."""
        async with self._db.transaction() as tx:
            # A chat's scope changes with the bot's owner, and its window must not cross over.
            await tx.execute(
                "UPDATE sessions SET closed_at = ?"
                " WHERE key = ? AND scope != ? AND closed_at IS NULL",
                (stamp(now), chat.session_key, chat.scope),
            )
            [row] = await tx.execute_fetchall(
                "INSERT INTO sessions (key, scope, created_at, last_active_at) VALUES (?, ?, ?, ?)"
                " ON CONFLICT (key) WHERE closed_at IS NULL"
                " DO UPDATE SET last_active_at = excluded.last_active_at"
                " RETURNING id, pinned_role",
                (chat.session_key, chat.scope, stamp(now), stamp(now)),
            )
        return Session(**row)

    async def close(self, chat: ChatContext, now: datetime) -> None:
        await self._db.write(
            "UPDATE sessions SET closed_at = ? WHERE key = ? AND closed_at IS NULL",
            (stamp(now), chat.session_key),
        )

    async def past(self, chat: ChatContext) -> list[PastSession]:
        """The chat's conversations, the open one included, latest first."""
        rows = await self._db.rows(
            "SELECT * FROM (SELECT id, last_active_at, closed_at IS NULL,"
            " (SELECT json_group_array(start) FROM (SELECT substr(text, 1, 300) AS start"
            "  FROM messages WHERE session_id = sessions.id AND author = 'person'"
            "  AND forgotten_fact IS NULL ORDER BY id LIMIT 4)) AS openings"
            " FROM sessions WHERE key = ? AND scope = ?) WHERE openings != '[]'"
            " ORDER BY last_active_at DESC, id DESC",
            (chat.session_key, chat.scope),
        )
        return [
            PastSession(number, datetime.fromisoformat(at), bool(is_open), json.loads(openings))
            for number, at, is_open, openings in rows
        ]

    async def resume(self, chat: ChatContext, session_id: int, now: datetime, recap: str) -> None:
        """Reopens a session. If its window was pruned, the recap takes its place."""
        async with self._db.transaction() as tx:
            await tx.execute(
                "UPDATE sessions SET closed_at = ? WHERE key = ? AND closed_at IS NULL",
                (stamp(now), chat.session_key),
            )
            for row in await tx.execute_fetchall(
                "UPDATE sessions SET closed_at = NULL, last_active_at = ?2"
                " WHERE id = ?1 AND key = ?3 AND scope = ?4 RETURNING"
                " EXISTS (SELECT 1 FROM turns WHERE session_id = ?1)"
                " OR EXISTS (SELECT 1 FROM summaries WHERE session_id = ?1)",
                (session_id, stamp(now), chat.session_key, chat.scope),
            ):
                if recap and not row[0]:
                    await add_summary(tx, Session(session_id, None), recap, now, is_meta=False)

    async def pin(self, session: Session, role: Role | None) -> None:
        await self._db.write("UPDATE sessions SET pinned_role = ? WHERE id = ?", (role, session.id))

    async def prune(self, idle_since: datetime, now: datetime) -> int:
        """Close idle sessions and delete their roles, windows and traces. What was sent stays."""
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
        return await self._count("closed_at IS NULL")

    async def count_stored(self) -> int:
        """The number of sessions, closed ones included. Imports do not count."""
        return await self._count("key NOT LIKE 'import:%'")

    async def _count(self, condition: str) -> int:
        """Counts sessions. One from RAMBA counts once, until both front ends have continued it."""
        rows = await self._db.look_up(
            f"SELECT count(*) FROM sessions s WHERE {condition} AND ("
            " EXISTS (SELECT 1 FROM messages WHERE session_id = s.id) OR NOT EXISTS ("
            f"  SELECT 1 FROM sessions WHERE {condition} AND id != s.id"
            "  AND key IN ('http' || substr(s.key, instr(s.key, ':')),"
            "   'terminal' || substr(s.key, instr(s.key, ':'))) AND created_at = s.created_at"
            "  AND (id < s.id OR EXISTS (SELECT 1 FROM messages WHERE session_id = sessions.id))))"
        )
        return int(rows[0][0])
