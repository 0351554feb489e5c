"""The people and groups that were let in, turned away or invited while the bot ran."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from router_core.store.database import Repository, Transaction, stamp
from router_core.store.ledger import AccessChanged, recorded


class Standing(StrEnum):
    ALLOWED = "allowed"
    ASKED = "asked"
    REFUSED = "refused"


@dataclass(frozen=True)
class Member:
    chat_id: int
    name: str = ""
    language: str = "en"
    standing: str | None = None
    """With None, the settings decide."""
    former_id: int | None = None
    """Of a supergroup: the id that it had as a group."""
    declined: bool = False
    """Their request for access was refused, which is no removal."""

    @property
    def is_removed(self) -> bool:
        return self.standing == Standing.REFUSED and not self.declined


class MemberStore(Repository):
    async def get(self, chat_id: int) -> Member:
        """The member with this id. A group's former id finds its supergroup."""
        rows = await self._db.look_up(
            "SELECT * FROM members WHERE chat_id = ?1 OR former_id = ?1", (chat_id,)
        )
        return Member(**rows[0]) if rows else Member(chat_id)

    async def all(self) -> list[Member]:
        return [Member(**row) for row in await self._db.rows("SELECT * FROM members")]

    async def describe(self, chat_id: int, name: str, language: str) -> None:
        await self._db.write(
            "INSERT INTO members (chat_id, name, language) VALUES (?1, ?2, ?3)"
            " ON CONFLICT (chat_id) DO UPDATE SET name = ?2, language = ?3",
            (chat_id, name, language),
        )

    async def set_standing(
        self, chat_id: int, standing: Standing, *, declined: bool = False
    ) -> None:
        async with recorded(self._db, act := AccessChanged(chat_id, standing, declined)) as tx:
            await change_access(tx, act)

    async def migrate(self, old_id: int, new_id: int) -> None:
        """Records that a group became a supergroup. Telegram reports this twice."""
        async with self._db.transaction() as tx:
            if not await tx.execute_fetchall(
                "SELECT 1 FROM members WHERE former_id = ?", (old_id,)
            ):
                await tx.execute("INSERT OR IGNORE INTO members (chat_id) VALUES (?)", (old_id,))
                await tx.execute(
                    "UPDATE OR REPLACE members SET chat_id = ?2, former_id = ?1 WHERE chat_id = ?1",
                    (old_id, new_id),
                )

    async def invite(self, expires_at: datetime) -> str:
        code = secrets.token_urlsafe(18)
        await self._db.write(
            "INSERT INTO invitations VALUES (?, ?)", (_hashed(code), stamp(expires_at))
        )
        return code

    async def redeem(self, code: str, chat_id: int, now: datetime) -> bool:
        async with self._db.transaction() as tx:
            await tx.execute("DELETE FROM invitations WHERE expires_at < ?", (stamp(now),))
            used = await tx.execute("DELETE FROM invitations WHERE code_hash = ?", (_hashed(code),))
        if used.rowcount:
            await self.set_standing(chat_id, Standing.ALLOWED)
        return bool(used.rowcount)


async def change_access(tx: Transaction, act: AccessChanged) -> None:
    await tx.execute(
        "INSERT INTO members (chat_id, standing, declined) VALUES (?1, ?2, ?3)"
        " ON CONFLICT (chat_id) DO UPDATE SET standing = ?2, declined = ?3",
        (act.chat_id, act.standing, act.declined),
    )


def _hashed(code: str) -> bytes:
    return hashlib.sha256(code.encode(errors="replace")).digest()
