"""The items of shopping, to-do and other lists."""

from collections.abc import Sequence
from dataclasses import dataclass

from router_core.store.database import AMONG, Repository, json_list
from router_core.types import ChatContext, Scope


@dataclass(frozen=True)
class ListItem:
    id: int
    list: str
    text: str


class ListStore(Repository):
    async def items(self, *, scope: Scope) -> list[ListItem]:
        """Of all the scope's lists, oldest first."""
        rows = await self._db.look_up(
            "SELECT id, list, text FROM list_items WHERE scope = ? ORDER BY id", (scope,)
        )
        return [ListItem(*row) for row in rows]

    async def add(self, chat: ChatContext, name: str, texts: Sequence[str]) -> None:
        await self._db.write(
            "INSERT INTO list_items (scope, list, text, author)"
            " SELECT ?, ?, value, ? FROM json_each(?)",
            (chat.scope, name, chat.person, json_list(texts)),
        )

    async def remove(self, items: Sequence[ListItem]) -> None:
        ids = json_list(item.id for item in items)
        await self._db.write(f"DELETE FROM list_items WHERE id {AMONG}", (ids,))
