"""The record of recent deeds. Their content is JSON that only `actions/journal.py` reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from router_core.store.database import Repository, insert, stamp
from router_core.types import Caller, ChatContext

KEPT = timedelta(days=7)
_RECENT = 10
_HERE = "session_key = ?1 AND scope = ?2"


@dataclass(frozen=True)
class StoredDeed:
    id: int
    person: str
    at: datetime
    is_undone: bool
    json: str


class DeedStore(Repository):
    async def add(self, caller: Caller, json: str, fact_id: int | None) -> int:
        chat = caller.chat
        async with self._db.transaction() as tx:
            return await insert(
                tx,
                "INSERT INTO deeds"
                " (scope, session_key, person, source, inbox_id, created_at, deed, fact_id)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, (SELECT id FROM facts WHERE id = ?))",
                (
                    chat.scope,
                    chat.session_key,
                    chat.person,
                    caller.source,
                    caller.inbox_id,
                    stamp(caller.at),
                    json,
                    fact_id,
                ),
            )

    async def by_id(self, number: int, chat: ChatContext) -> list[StoredDeed]:
        return await self._select("id = ? AND scope = ?", (number, chat.scope))

    async def of_update(self, caller: Caller) -> list[StoredDeed]:
        return await self._here(caller.chat, "inbox_id = ?3", caller.inbox_id)

    async def of_message(self, caller: Caller) -> list[StoredDeed]:
        return await self._here(caller.chat, "source = ?3", caller.source)

    async def recent(self, chat: ChatContext, person: str | None) -> list[StoredDeed]:
        """The conversation's last few: this person's, or with None anybody's."""
        begun = "SELECT ifnull(max(closed_at), '') FROM sessions WHERE key = ?1"
        theirs = f"{_HERE} AND person = ifnull(?3, person) AND created_at > ({begun})"
        last = f"SELECT id FROM deeds WHERE {theirs} ORDER BY id DESC LIMIT {_RECENT}"
        return await self._here(chat, f"id IN ({last})", person)

    async def session_that_saved(self, fact_id: int) -> str | None:
        """The key of the session in which a fact was lately saved on request."""
        rows = await self._db.look_up(
            "SELECT session_key FROM deeds WHERE fact_id = ? ORDER BY id LIMIT 1", (fact_id,)
        )
        return rows[0][0] if rows else None

    async def mark_undone(self, number: int) -> None:
        await self._db.write("UPDATE deeds SET is_undone = 1 WHERE id = ?", (number,))

    async def prune(self, now: datetime) -> None:
        await self._db.write("DELETE FROM deeds WHERE created_at < ?", (stamp(now - KEPT),))

    async def _here(self, chat: ChatContext, where: str, value: object) -> list[StoredDeed]:
        return await self._select(f"{_HERE} AND {where}", (chat.session_key, chat.scope, value))

    async def _select(self, where: str, values: Sequence[object]) -> list[StoredDeed]:
        rows = await self._db.look_up(
            f"SELECT id, person, created_at, is_undone, deed FROM deeds WHERE {where} ORDER BY id",
            values,
        )
        return [
            StoredDeed(number, person, datetime.fromisoformat(at), bool(is_undone), json)
            for number, person, at, is_undone, json in rows
        ]
