"""Records deeds, and reads them back."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache

from pydantic import TypeAdapter

from router_core.actions.deeds import Deed, FactDeed, WebDeed, can_be_undone
from router_core.store.deeds import DeedStore, StoredDeed
from router_core.types import Caller, ChatContext

_STILL_IN_MIND = timedelta(minutes=30)


@dataclass(frozen=True)
class Entry:
    deed: Deed
    person: str
    at: datetime
    is_undone: bool

    @property
    def is_undoable(self) -> bool:
        return can_be_undone(self.deed) and not self.is_undone


@dataclass(frozen=True)
class Journal:
    _store: DeedStore

    async def record(self, caller: Caller, deed: Deed) -> Deed:
        fact = deed.outcome.fact if isinstance(deed, FactDeed) and deed.outcome else None
        json = _adapter().dump_json(deed).decode()
        return replace(deed, id=await self._store.add(caller, json, fact.id if fact else None))

    async def get(self, number: int, chat: ChatContext) -> Entry | None:
        return next(map(_entry, await self._store.by_id(number, chat)), None)

    async def replayed(self, caller: Caller) -> list[Deed]:
        """What the caller's update did before a crash, as far as a receipt can be written."""
        deeds = [each.deed for each in _changes(await self._store.of_update(caller))]
        return [each for each in deeds if each.kind not in ("fact.forget", "fact.show")]

    async def of_message(self, caller: Caller) -> list[Entry]:
        return _changes(await self._store.of_message(caller))

    async def latest(self, chat: ChatContext, person: str | None = None) -> list[Entry]:
        """Those of the last message that had any."""
        recent = await self._store.recent(chat, person)
        return [_entry(e) for e in recent if (e.person, e.at) == (recent[-1].person, recent[-1].at)]

    async def last_to_undo(self, caller: Caller) -> Entry | None:
        recent = map(_entry, reversed(await self._store.recent(caller.chat, caller.chat.person)))
        return next((each for each in recent if each.is_undoable), None)

    async def in_mind(self, caller: Caller) -> list[Entry]:
        """What "it" may mean: the caller's last deeds, for a while."""
        return [each for each in await self._lately(caller) if not isinstance(each.deed, WebDeed)]

    async def last_lookups(self, caller: Caller) -> tuple[list[WebDeed], datetime]:
        """The caller's, with their time, if they have had nothing else done since."""
        latest = await self._lately(caller)
        deeds = [each.deed for each in latest if isinstance(each.deed, WebDeed)]
        return deeds, latest[-1].at if latest else caller.at

    async def links_read(self, chat: ChatContext) -> dict[int, str]:
        """The latest ones, by the id of their document."""
        deeds = (_entry(each).deed for each in await self._store.recent(chat, None))
        read = (each for each in deeds if isinstance(each, WebDeed))
        return {each.document_id: each.lookup.links[0] for each in read if each.document_id}

    async def _lately(self, caller: Caller) -> list[Entry]:
        latest = await self.latest(caller.chat, caller.chat.person)
        return [each for each in latest if caller.at - each.at < _STILL_IN_MIND]

    async def mark_undone(self, deed: Deed) -> None:
        await self._store.mark_undone(deed.id)


def _changes(stored: Iterable[StoredDeed]) -> list[Entry]:
    """Without lookups, which are simply made again."""
    return [each for each in map(_entry, stored) if not isinstance(each.deed, WebDeed)]


def _entry(stored: StoredDeed) -> Entry:
    deed = replace(_adapter().validate_json(stored.json), id=stored.id)
    return Entry(deed, stored.person, stored.at, stored.is_undone)


@cache
def _adapter() -> TypeAdapter[Deed]:
    return TypeAdapter(Deed)
