"""Shows the owner what is stored, and what given messages would be routed to or recall."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from router_core.inference.embedder import Embedder
from router_core.memory.facts import FactMemory
from router_core.memory.history.search import History, Hit
from router_core.routing.adaptation import fit_to_embedder
from router_core.routing.router import Router
from router_core.settings import Settings
from router_core.store import Store
from router_core.store.audit import AuditEntry
from router_core.types import Caller, Fact, Role, utc_now
from router_core.usecases.imports import Progress, embed_all


@dataclass(frozen=True)
class Inspection:
    _settings: Settings
    _store: Store
    _embedder: Embedder
    _router: Router
    _memory: FactMemory
    _history: History

    async def facts(self, caller: Caller, *, of_everyone: bool) -> list[Fact]:
        """Oldest first."""
        caller.require_admin()
        scopes = await self._store.facts.scopes() if of_everyone else caller.chat.readable
        return (await self._store.facts.newest(scopes=scopes))[::-1]

    async def tool_calls(self, caller: Caller, limit: int) -> list[AuditEntry]:
        caller.require_admin()
        return await self._store.audit.latest(min(limit, 2**62), only_outside=False)

    async def routes(self, dialogues: Sequence[Sequence[str]]) -> AsyncIterator[list[Role]]:
        by_meaning = await fit_to_embedder(self._router, self._embedder, self._settings.cache_dir)
        texts = (text for turns in dialogues for text in turns if by_meaning)
        vectors = await self._embedder.many_queries(texts)
        for turns in dialogues:
            yield self._router.route_dialogue(turns, vectors)

    async def recalled(self, caller: Caller, queries: Sequence[str]) -> AsyncIterator[list[Fact]]:
        await self._memory.embed_missing()
        vectors = await self._embedder.many_queries(queries)
        for query in queries:
            yield await self._memory.recall(query, vectors.get(query), scopes=caller.chat.readable)

    async def history(
        self, caller: Caller, queries: Sequence[str], on_embedded: Progress
    ) -> AsyncIterator[list[Hit]]:
        await embed_all(self._history.embed_missing, on_embedded)
        vectors, scopes = await self._embedder.many_queries(queries), caller.chat.readable
        for query in queries:
            now = utc_now().astimezone(caller.zone)
            yield await self._history.search(query, vectors.get(query), now, scopes=scopes)
