"""Adds to lists, takes items off, clears and shows them. A group's lists are everybody's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import assert_never

from router_core.actions.deeds import ListDeed
from router_core.actions.journal import Journal
from router_core.actions.union import (
    AddToList,
    ClearList,
    ListAction,
    RemoveFromList,
    ShowList,
    TickOff,
)
from router_core.lists import SHOPPING, item_key, items_meant, list_named
from router_core.store.lists import ListItem, ListStore
from router_core.types import Caller

MAX_ITEMS = 500
"""In all of a chat's lists."""
MAX_ITEM_CHARS = 200
MAX_NAME_CHARS = 50
MAX_REMOVED = 50
"""By name, at once."""


@dataclass(frozen=True)
class Lists:
    _store: ListStore
    _journal: Journal

    async def items(self, caller: Caller) -> list[ListItem]:
        return await self._store.items(scope=caller.chat.scope)

    async def carry_out(self, caller: Caller, action: ListAction) -> ListDeed:
        every = await self.items(caller)
        if isinstance(action, TickOff):
            return await self._tick_off([each for each in every if each.id == action.item_id])
        name = list_named(action.name, [each.list for each in every])
        match action:
            case AddToList():
                name = name or await self._implied(caller, every) or SHOPPING
                return await self._add(caller, name, action.items, every)
            case RemoveFromList():
                return await self._remove(caller, name, action.items, every)
            case ClearList():
                return await self._clear(name or await self._implied(caller, every), every)
            case ShowList():
                names = {each.list for each in every}
                name = name or (names.pop() if len(names) == 1 else "")
                texts = tuple(each.text for each in every if name in ("", each.list))
                return ListDeed(kind="list.show", name=name, items=texts, page=action.page)
            case _:
                assert_never(action)

    async def undo(self, caller: Caller, deed: ListDeed) -> ListDeed:
        every = await self.items(caller)
        if deed.kind != "list.add":
            return await self._add(caller, deed.name, deed.items, every)
        added = [each for each in every if each.list == deed.name and each.text in deed.items]
        return await self._tick_off(added)

    async def _implied(self, caller: Caller, every: Sequence[ListItem]) -> str:
        """The list that was just spoken of, or else the only one."""
        for entry in reversed(await self._journal.in_mind(caller)):
            if isinstance(entry.deed, ListDeed) and entry.deed.name:
                return entry.deed.name
        names = {each.list for each in every}
        return names.pop() if len(names) == 1 else ""

    async def _add(
        self, caller: Caller, name: str, texts: Sequence[str], every: Sequence[ListItem]
    ) -> ListDeed:
        if len(name) > MAX_NAME_CHARS or any(len(text) > MAX_ITEM_CHARS for text in texts):
            limits = {"name": MAX_NAME_CHARS, "item": MAX_ITEM_CHARS}
            return ListDeed(
                kind="list.add", status="failed", problem="list.too_long", values=limits
            )
        if not texts:
            return ListDeed(kind="list.add", status="asked", problem="list.add_what", name=name)
        known = {item_key(each.text) for each in every if each.list == name}
        by_key = {item_key(text): text for text in texts}
        new = [text for key, text in by_key.items() if key not in known]
        skipped = [text for key, text in by_key.items() if key in known]
        if len(every) + len(new) > MAX_ITEMS:
            limit = {"limit": MAX_ITEMS}
            return ListDeed(kind="list.add", status="failed", problem="list.full", values=limit)
        await self._store.add(caller.chat, name, new)
        return ListDeed(kind="list.add", name=name, items=tuple(new), skipped=tuple(skipped))

    async def _remove(
        self, caller: Caller, name: str, texts: Sequence[str], every: Sequence[ListItem]
    ) -> ListDeed:
        if len(texts) > MAX_REMOVED:
            limit = {"limit": MAX_REMOVED}
            return ListDeed(
                kind="list.remove", status="failed", problem="list.too_many", values=limit
            )
        # People, and models, often leave out the list or name the wrong one.
        holders = list(
            dict.fromkeys(one.list for text in texts for one in items_meant(text, every))
        )
        if name not in holders:
            implied = await self._implied(caller, every)
            if holders and (not name or name not in {each.list for each in every}):
                name = implied if implied in holders else holders[0]
            name = name or implied
        listed = [each for each in every if each.list == name]
        meant = {text: items_meant(text, listed) for text in texts}
        if not texts or any(len(found) > 1 for found in meant.values()):
            return ListDeed(
                kind="list.remove", status="asked", problem="list.which_item", name=name
            )
        found = list(dict.fromkeys(each for found in meant.values() for each in found))
        await self._store.remove(found)
        return ListDeed(
            kind="list.remove",
            status="done" if found else "failed",
            name=name,
            items=tuple(each.text for each in found),
            skipped=tuple(text for text in texts if not meant[text]),
        )

    async def _tick_off(self, items: Sequence[ListItem]) -> ListDeed:
        if not items:
            return ListDeed(kind="list.remove", status="failed", problem="list.gone")
        await self._store.remove(items)
        texts = tuple(each.text for each in items)
        return ListDeed(kind="list.remove", name=items[0].list, items=texts)

    async def _clear(self, name: str, every: Sequence[ListItem]) -> ListDeed:
        if every and not name:
            return ListDeed(kind="list.clear", status="asked", problem="list.clear_which")
        listed = [each for each in every if each.list == name]
        await self._store.remove(listed)
        return ListDeed(
            kind="list.clear",
            status="done" if listed else "failed",
            name=name,
            items=tuple(each.text for each in listed),
        )
