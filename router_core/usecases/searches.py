"""Searches facts and past conversations. A query is stored, so that a button can name it."""

from dataclasses import dataclass

from router_core.errors import Rejected
from router_core.inference.embedder import Embedder
from router_core.memory.facts import FactMemory
from router_core.memory.history.passages import Hit
from router_core.memory.history.search import History
from router_core.settings import Settings
from router_core.store import Store
from router_core.types import Caller, Fact

_MAX_MESSAGES = 50


@dataclass(frozen=True)
class Search:
    id: int
    query: str


@dataclass(frozen=True)
class Searches:
    _settings: Settings
    _store: Store
    _embedder: Embedder
    _memory: FactMemory
    _history: History

    async def save(self, caller: Caller, query: str) -> Search:
        return Search(await self._store.searches.add(query, caller.chat.scope), query)

    async def saved(self, caller: Caller, number: int | None) -> Search:
        query = await self._store.searches.get(number or 0, scopes=caller.chat.readable)
        if not (number and query):
            raise Rejected("page.expired")
        return Search(number, query)

    async def facts(self, caller: Caller, query: str) -> list[Fact]:
        return await self._memory.search(query, scopes=caller.chat.readable)

    async def history(self, caller: Caller, query: str) -> list[Hit]:
        if (caller.preferences.rag_mode or self._settings.rag_mode) == "off":
            raise Rejected("history.off")
        vector, now = await self._embedder.query(query), caller.at.astimezone(caller.zone)
        found = await self._history.search(query, vector, now, scopes=caller.chat.readable)
        return [hit for hit in found if hit.is_match][:_MAX_MESSAGES]
