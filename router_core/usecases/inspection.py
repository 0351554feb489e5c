"""Shows the owner what is stored, and what given messages would be routed to or recall."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from router_core.engine.prompts import budget_for
from router_core.inference.embedder import Embedder
from router_core.inference.pool import ServerPool
from router_core.memory.history.passages import Hit
from router_core.memory.sorting.sorter import Sorter
from router_core.prompt.layout import standing_facts
from router_core.retriever import Retriever
from router_core.routing.adaptation import fit_to_embedder
from router_core.routing.router import Router
from router_core.settings import Settings
from router_core.store import Store
from router_core.store.audit import AuditEntry
from router_core.types import FAST, Caller, Fact, Role, TurnRequest, utc_now
from router_core.usecases.imports import Progress, run_batches


@dataclass(frozen=True)
class Inspection:
    _settings: Settings
    _store: Store
    _embedder: Embedder
    _router: Router
    _pool: ServerPool
    _retriever: Retriever
    _sorter: Sorter

    async def facts(self, caller: Caller, *, of_everyone: bool) -> list[Fact]:
        """Oldest first."""
        caller.require_admin()
        scopes = await self._store.facts.scopes() if of_everyone else caller.chat.readable
        return (await self._store.facts.newest(scopes=scopes))[::-1]

    async def tool_calls(self, caller: Caller, limit: int) -> list[AuditEntry]:
        caller.require_admin()
        return await self._store.audit.latest(min(limit, 2**62), only_outside=False)

    async def routes(self, dialogues: Sequence[Sequence[str]]) -> AsyncIterator[list[Role]]:
        await fit_to_embedder(self._router, self._embedder, self._settings.cache_dir)
        vectors = await self._embedder.prefetched(text for turns in dialogues for text in turns)
        for turns in dialogues:
            routes = await self._router.route_dialogue([vectors[text] for text in turns])
            yield [route.role for route in routes]

    async def recalled(
        self, caller: Caller, queries: Sequence[str]
    ) -> AsyncIterator[tuple[Sequence[Fact], Sequence[Fact]]]:
        """What a conversation's first turn would recall, and what its prompt would hold anyway."""
        await self._sorter.guess_missing()
        await self._retriever.facts.embed_missing()
        vectors, chat = await self._embedder.prefetched(queries), caller.chat
        window = await self._retriever.window(chat, None)
        budget = await budget_for(self._pool.roles[FAST], self._settings, self._store.state)
        anchors, profile = standing_facts(window, budget, caller.zone)
        for query in queries:
            ask = TurnRequest(chat, query)
            recalled = await self._retriever.recall_facts(ask, vectors[query], window, budget)
            yield recalled.facts, anchors + profile

    async def history(
        self, caller: Caller, queries: Sequence[str], on_embedded: Progress
    ) -> AsyncIterator[list[Hit]]:
        await run_batches(self._retriever.history.embed_missing, on_embedded)
        vectors, scopes = await self._embedder.many_queries(queries), caller.chat.readable
        for query in queries:
            now = utc_now().astimezone(caller.zone)
            yield await self._retriever.history.search(
                query, vectors.get(query), now, scopes=scopes
            )
