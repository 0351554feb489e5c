"""Saves facts, and finds them by words and by meaning."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from router_core.inference.embedder import BATCH, Embedder, Vectors
from router_core.linear import Floats
from router_core.locks import KeyedLocks
from router_core.memory.recall.followups import with_subjects
from router_core.memory.recall.index import FactIndex
from router_core.memory.recall.relevance import best_first, shipped_relevance_model, worth_recalling
from router_core.retrieval.calibration import Calibration
from router_core.retrieval.lexicon import query_terms
from router_core.store.facts import FactStore
from router_core.text.tags import without_outer_tags
from router_core.types import Exchange, Fact, NewFact, Scope, utc_now

_Held = tuple[int, FactIndex]
"""A shelf, after the revision that it has reached."""

_PLACES_HELD = 64
_NEWEST = 64
_NEIGHBOURS = 6
_LISTED = 100


class FactMemory:
    def __init__(self, store: FactStore, embedder: Embedder, calibration: Calibration) -> None:
        self._store = store
        self._embedder = embedder
        self._calibration = calibration
        self._fact_indexes = OrderedDict[tuple[Scope, ...], _Held]()
        self._locks = KeyedLocks()

    async def remember(self, new: NewFact) -> tuple[Fact, bool]:
        """The fact as stored, and whether it is new."""
        [(fact, is_new)] = await self._store.add([new], utc_now())
        await self.embed([fact])
        return fact, is_new

    async def recall(
        self,
        message: str,
        vector: Vectors | None,
        earlier: Sequence[Exchange] = (),
        *,
        scopes: Sequence[Scope],
    ) -> list[Fact]:
        """What a turn quotes, best first."""
        fact_index = await self.fact_index(scopes)
        readings = with_subjects(message, earlier) if fact_index.ids else []
        for reading in readings:
            whole = None if vector is None else await self._embedder.query(reading)
            if facts := await self._recall(reading, whole, fact_index, scopes):
                return facts
        # "What is its address?" is not answered by the address of something else.
        if readings and len(query_terms(message)) == 1:
            return []
        return await self._recall(message, vector, fact_index, scopes)

    async def search(self, query: str, *, scopes: Sequence[Scope]) -> list[Fact]:
        """For a person who is looking: what a turn would recall, and all that have the words."""
        fact_index, terms = await self.fact_index(scopes), query_terms(query)
        recalled = await self._recall(query, await self._embedder.query(query), fact_index, scopes)
        matches = fact_index.matches(terms)
        scores = matches.sum(axis=0) * ((matches > 0).sum(axis=0) >= 0.6 * len(terms))
        rows = np.argsort(-scores, kind="stable")[: min(_LISTED, np.count_nonzero(scores))]
        listed = await self._store.by_id([fact_index.ids[row] for row in rows], scopes=scopes)
        return list(dict.fromkeys([*recalled, *listed]))

    async def neighbours(self, text: str, scope: Scope) -> list[Fact]:
        """The scope's facts that share most with the text, nearest first."""
        fact_index, terms = await self.fact_index([scope]), query_terms(text)
        shared = np.array([term.rarity for term in terms]) @ fact_index.matches(terms)
        scores = shared / np.sqrt(fact_index.weights)
        rows = np.argsort(-scores, kind="stable")[: min(_NEIGHBOURS, np.count_nonzero(scores))]
        return await self._store.by_id([fact_index.ids[row] for row in rows], scopes=[scope])

    async def mean_the_same(self, first: Fact, second: Fact) -> bool:
        """By their vectors: much nearer than a question is to its answer."""
        fact_index = await self.fact_index([first.scope])
        one, other = fact_index.vector_of(first.id), fact_index.vector_of(second.id)
        if one is None or other is None:
            return False
        scale = await self._calibration.scale_for(first.text, one)
        return bool(scale and one @ other >= (1 + scale.related) / 2)

    async def embed_missing(self) -> None:
        """Give a vector to each fact that has none from this embedder, while it answers."""
        model, scopes = self._embedder.model, await self._store.scopes()
        while facts := await self._store.without_vector(model, scopes=scopes, limit=BATCH):
            if not await self.embed(facts):
                return

    async def embed(self, facts: Sequence[Fact]) -> bool:
        texts = [without_outer_tags(fact.text) or fact.text for fact in facts]
        vectors = await self._embedder.documents(texts)
        if vectors is not None:
            blobs = {fact: row.tobytes() for fact, row in zip(facts, vectors, strict=True)}
            await self._store.put_vectors(self._embedder.model, blobs)
        return vectors is not None

    async def fact_index(self, scopes: Sequence[Scope]) -> FactIndex:
        """Up to date with the database, whichever process has changed it."""
        key = tuple(scopes)
        async with self._locks[" ".join(key)]:
            held = self._fact_indexes.pop(key, None)
            if held and held[0] != await self._store.revision(scopes=scopes):
                held = await self._extended(*held, scopes)
            self._fact_indexes[key] = held = held or await self._read(scopes)
        if len(self._fact_indexes) > _PLACES_HELD:
            self._fact_indexes.popitem(last=False)
        return held[1]

    async def _extended(
        self, old: int, fact_index: FactIndex, scopes: Sequence[Scope]
    ) -> _Held | None:
        """None if there were changes other than a few new facts and their vectors."""
        newest = await self._store.searchable(self._embedder.model, scopes=scopes, newest=_NEWEST)
        revision = await self._store.revision(scopes=scopes)
        # Every change counts in the revision, so a change that was not taken shows as a gap.
        return (revision, fact_index) if old + fact_index.extend(*newest) == revision else None

    async def _read(self, scopes: Sequence[Scope]) -> _Held:
        revision = await self._store.revision(scopes=scopes)
        facts, keys = await self._store.searchable(self._embedder.model, scopes=scopes)
        return revision, await asyncio.to_thread(FactIndex, facts, keys)

    async def _recall(
        self, message: str, vector: Vectors | None, fact_index: FactIndex, scopes: Sequence[Scope]
    ) -> list[Fact]:
        similarity = await self._similarity(message, vector, fact_index)
        relevance = shipped_relevance_model().relevance(message, fact_index, similarity)
        if not (chosen := worth_recalling(relevance)):
            return []
        return best_first(await self._store.by_id(chosen, scopes=scopes), relevance)

    async def _similarity(
        self, message: str, vector: Vectors | None, fact_index: FactIndex
    ) -> Floats | None:
        if vector is None or fact_index.vectors.shape[1] != len(vector):
            return None
        if not (scale := await self._calibration.scale_for(message, vector)):
            return None
        similarity = scale.similarity(vector, fact_index.vectors)[fact_index.slots]
        return np.where(fact_index.has_vector, similarity, 0).astype(float)
