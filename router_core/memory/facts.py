"""Saves facts, and finds them by words and by meaning."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from router_core.inference.embedder import BATCH, Embedder, LazyVector, Vectors
from router_core.linear import Floats
from router_core.memory.recall.bearing import asks_for_advice, bearing_on, needs_meaning
from router_core.memory.recall.followups import with_subjects
from router_core.memory.recall.index import Entry, FactIndex
from router_core.memory.recall.relevance import (
    best_first,
    is_in_doubt,
    relevance_of,
    worth_recalling,
)
from router_core.retrieval.cache import IndexCache
from router_core.retrieval.calibration import Calibration
from router_core.retrieval.lexicon import query_terms
from router_core.retrieval.scoring import best_rows
from router_core.retrieval.vectors import embed_batch
from router_core.store.facts import FactStore
from router_core.text.tags import without_outer_tags
from router_core.threads import off_loop_if_long
from router_core.types import Exchange, Fact, NewFact, Scope, utc_now

_NEWEST = 64
_NEIGHBOURS = 12
_SAME_TOPIC = 0.35
_LISTED = 100


@dataclass
class _CachedIndex:
    index: FactIndex = field(default_factory=FactIndex)
    revision: int | None = None
    """The store's revision that the index has reached."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def size(self) -> int:
        return self.index.size


class FactMemory:
    def __init__(self, store: FactStore, embedder: Embedder, calibration: Calibration) -> None:
        self._store = store
        self._embedder = embedder
        self._calibration = calibration
        # A chat has two: of all that it may read, and of its own scope.
        self._indexes = IndexCache(lambda _: _CachedIndex(), max_indexes=64)
        self._personal_indexes = IndexCache(lambda _: _CachedIndex())

    async def remember(self, new: NewFact) -> tuple[Fact, bool]:
        """The fact as stored, and whether it is new."""
        [(fact, is_new)] = await self._store.add([new], utc_now())
        await self.embed([fact])
        return fact, is_new

    async def recall(
        self,
        message: str,
        vector: LazyVector,
        earlier: Sequence[Exchange] = (),
        *,
        scopes: Sequence[Scope],
    ) -> list[Fact]:
        """The facts to quote in the prompt for this message, best first."""
        fact_index = await self.fact_index(scopes)
        if not fact_index.ids:
            return []
        readings = with_subjects(message, earlier)
        # "What is its address?" is not answered by the address of something else.
        if not readings or len(query_terms(message)) != 1:
            readings.append(message)
        by_words = {each: relevance_of(each, fact_index, None) for each in readings}
        doubtful = [each for each in readings if is_in_doubt(each, by_words[each])]
        may_compare = doubtful and fact_index.has_vector.any()
        vectors = await vector.along_with(doubtful) if may_compare else {}
        for reading, relevance in by_words.items():
            if reading in vectors:
                facts = await self._recall(reading, vectors[reading], fact_index, scopes)
            else:
                facts = await self._best(relevance, scopes)
            if facts:
                return facts
        return []

    async def bearing_on(
        self,
        message: str,
        vector: LazyVector,
        in_profile: Collection[int],
        *,
        scopes: Sequence[Scope],
    ) -> list[Fact]:
        """The facts about people that an answer to the message should respect, best first."""
        index = await self._personal_index(scopes)
        if not index.ids:
            return []
        advice, similarity = asks_for_advice(message), None
        if index.has_vector.any() and needs_meaning(advice, index, in_profile):
            similarity = await self._similarity(message, await vector.get(), index)
        ids = bearing_on(message, advice, index, similarity, in_profile)
        return await self._store.by_id(ids, scopes=scopes) if ids else []

    async def search(self, query: str, *, scopes: Sequence[Scope]) -> list[Fact]:
        """The facts that a turn would recall, then all others that have most of the words."""
        fact_index, terms = await self.fact_index(scopes), query_terms(query)
        recalled = await self._recall(query, await self._embedder.query(query), fact_index, scopes)
        matches = fact_index.matches(terms)
        has_most = np.count_nonzero(matches, axis=0) >= 0.6 * len(terms)
        scores = np.where(has_most, matches.sum(axis=0), 0)
        ids = [fact_index.ids[row] for row in best_rows(scores, _LISTED)]
        listed = await self._store.by_id(ids, scopes=scopes)
        return list(dict.fromkeys([*recalled, *listed]))

    async def neighbours(self, fact: NewFact | Fact) -> dict[Fact, float]:
        """Its scope's nearest facts, best first. 1 is as near as a question is to its answer."""
        index, terms = await self.fact_index([fact.scope]), query_terms(fact.text)
        if not index.ids:
            return {}
        nearness = np.zeros(len(index.ids))
        if terms:
            rarities = np.array([term.rarity for term in terms])
            shared = rarities @ index.matches(terms)
            nearness += 1.5 * shared / np.sqrt(index.weights * rarities.sum())
        vector = await self._embedder.query(fact.text)
        if (similarity := await self._similarity(fact.text, vector, index)) is not None:
            nearness = (nearness + similarity) / 2
        found = {index.ids[row]: float(nearness[row]) for row in best_rows(nearness, _NEIGHBOURS)}
        facts = await self._store.by_id(found, scopes=[fact.scope])
        # "We moved to Kazan" shares no word with "I live in Tula".
        akin = await self._store.of_topic(fact.about.topic, scope=fact.scope, limit=_NEIGHBOURS)
        ranked = {
            each: found.get(each.id, 0) + (_SAME_TOPIC if each in akin else 0)
            for each in (*facts, *akin)
        }
        return dict(sorted(ranked.items(), key=lambda pair: -pair[1]))

    async def embed_missing(self) -> None:
        """Embeds each fact that has no vector from this embedder. Stops if the embedder fails."""
        while await self.embed_next(BATCH):
            pass

    async def embed_next(self, batch: int) -> int:
        """Embeds the next facts that have no vector from this embedder. Returns how many."""
        if not (model := self._embedder.model):
            return 0
        scopes = await self._store.scopes()
        return await self.embed(await self._store.without_vector(model, scopes=scopes, limit=batch))

    async def embed(self, facts: Sequence[Fact]) -> int:
        texts = {fact: _embedded_text(fact) for fact in facts}
        return await embed_batch(self._embedder, texts, self._put_vectors, np.ndarray.tobytes)

    async def warm(self, scopes: Sequence[Scope]) -> None:
        """Does beforehand what the first recall would have to."""
        await self.fact_index(scopes)
        await self._calibration.measure()

    async def fact_index(self, scopes: Sequence[Scope]) -> FactIndex:
        """The scopes' index, up to date with the database, whichever process has changed it."""
        cached, model = self._indexes.get(scopes), self._embedder.model
        async with cached.lock:
            revision = await self._store.revision(scopes=scopes)
            if cached.revision is not None and cached.revision != revision:
                newest = await self._store.searchable(model, scopes=scopes, newest=_NEWEST)
                revision = await self._store.revision(scopes=scopes)
                # Every change counts in the revision, so any but an addition leaves a gap.
                cached.revision += cached.index.extend(newest)
            if cached.revision != revision:
                cached.revision = None
                facts = await self._store.searchable(model, scopes=scopes)
                cached.index, cached.revision = await _built(facts), revision
            return cached.index

    async def _put_vectors(self, model: str, vectors: dict[Fact, bytes]) -> None:
        """The indexes get them too, or each turn during a rebuild would read every fact again."""
        stored = await self._store.put_vectors(model, vectors)
        for cached in self._indexes.values():
            if cached.revision is not None and not cached.lock.locked():
                cached.revision += cached.index.add_vectors(stored)

    async def _personal_index(self, scopes: Sequence[Scope]) -> FactIndex:
        cached = self._personal_indexes.get(scopes)
        async with cached.lock:
            if cached.revision != (revision := await self._store.revision(scopes=scopes)):
                facts = await self._store.searchable_personal(self._embedder.model, scopes=scopes)
                cached.index, cached.revision = await _built(facts), revision
            return cached.index

    async def _recall(
        self, message: str, vector: Vectors | None, fact_index: FactIndex, scopes: Sequence[Scope]
    ) -> list[Fact]:
        similarity = await self._similarity(message, vector, fact_index)
        return await self._best(relevance_of(message, fact_index, similarity), scopes)

    async def _best(self, relevance: Mapping[int, float], scopes: Sequence[Scope]) -> list[Fact]:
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
        similarity = scale.similarity(vector, fact_index.vectors)
        return np.where(fact_index.has_vector, similarity, 0).astype(float)


async def _built(facts: Sequence[Entry]) -> FactIndex:
    return await off_loop_if_long(sum(len(text) for _, text, _ in facts), FactIndex, facts)


def _embedded_text(fact: Fact) -> str:
    text, subjects = without_outer_tags(fact.text) or fact.text, fact.about.subjects
    return f"{subjects}: {text}" if subjects else text
