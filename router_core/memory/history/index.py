"""The messages of some scopes, indexed for searching and kept in step with the store."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from router_core.inference.embedder import Embedder, Vectors
from router_core.linear import Floats
from router_core.memory.history.evidence import WordScores, by_meaning, by_words
from router_core.memory.history.query import Query, read_query
from router_core.memory.history.table import MessageTable
from router_core.retrieval.calibration import Scale
from router_core.retrieval.lexicon import Link, Term
from router_core.retrieval.scoring import Posting, stem_groups
from router_core.retrieval.vectors import VectorIndex, similarities
from router_core.store import Store
from router_core.text.words import stem
from router_core.types import ArchivedMessage, Scope

_FIRST_PAGE, _LARGEST_PAGE = 250, 5000
_NEAREST = 300
_TIERS = (
    (Link.SAME, Link.SPELLING),
    (Link.SYNONYM, Link.TYPO),
    (Link.EXAMPLE, Link.DERIVED),
)


@dataclass(frozen=True)
class Candidates:
    query: Query
    messages: list[ArchivedMessage]
    ranking: Literal["by_words", "by_meaning"]
    """The name of the weights that go with this evidence."""
    evidence: Floats
    similarity: Floats
    """NaN for a message that has no vector."""
    coverage: Floats
    """The share of the query's words that the message and its neighbours have."""
    own_coverage: Floats
    """The message's own share of the query's words that occur anywhere, weighted by rarity."""


class HistoryIndex:
    def __init__(self, store: Store, scopes: Sequence[Scope], embedder: Embedder) -> None:
        self._store = store
        self._scopes = scopes
        self._embedder = embedder
        self._table = MessageTable()
        self._vectors = VectorIndex(store.archive_index, embedder.model, scopes)
        self._last_message = self._last_rewording = 0
        self._lock = asyncio.Lock()

    @property
    def size(self) -> int:
        return self._table.size + self._vectors.size

    async def candidates(
        self, text: str, vector: Vectors | None, scale: Scale | None, now: datetime
    ) -> Candidates | None:
        async with self._lock:
            await self._catch_up(len(vector) if vector is not None and scale else None)
            query = read_query(text, self._table, now)
            if len(self._table) == 1 or not (query.terms or query.periods):
                return None
            if query.in_first_person and scale:
                vector = await self._embedder.query(query.in_first_person)
            scores = WordScores(query, await self._postings(query), self._table)
            return await self._gather(scores, vector, scale)

    async def spellings(self, word: str) -> set[str]:
        await self.warm(None)
        links = self._table.lexicon.links(Term(word, stem(word), 1, is_name=True))
        return {each for each in links if links[each] is Link.SPELLING and each.isalpha()}

    async def warm(self, dimensions: int | None) -> None:
        async with self._lock:
            await self._catch_up(dimensions)

    async def _gather(
        self, scores: WordScores, vector: Vectors | None, scale: Scale | None
    ) -> Candidates | None:
        ids, similarity = self._table.ids, dict[int, float]()
        if vector is not None and scale:
            nearest = self._vectors.nearest(vector, _NEAREST)
            similarity = await self._similarity(nearest, vector, scale)
        found = scores.shortlist(similarity)
        messages = await self._store.archive.by_id(ids[found].tolist(), scopes=self._scopes)
        found = found[np.isin(ids[found], list(messages))]
        if not len(found):
            return None
        with_neighbours = scores.around(found)[:3]
        if vector is not None and scale and similarity:
            others = np.setdiff1d(with_neighbours, list(similarity))
            similarity |= await self._similarity(ids[others].tolist(), vector, scale)
        chosen = [messages[number] for number in ids[found].tolist()]
        beside = np.max([scores.links[:, each] for each in with_neighbours], axis=0)
        evidence = [by_words(scores, found, [message.text for message in chosen])]
        evidence += [by_meaning(scores, found, similarity)] if similarity else []
        return Candidates(
            scores.query,
            chosen,
            "by_meaning" if similarity else "by_words",
            np.hstack(evidence),
            np.array([similarity.get(at, np.nan) for at in found.tolist()]),
            scores.weights @ (beside > 0) / max(scores.weights.sum(), 1e-6),
            scores.weights
            @ scores.links[:, found]
            / max(scores.weights @ scores.links.max(1), 1e-6),
        )

    async def _postings(self, query: Query) -> list[Posting]:
        groups = stem_groups(query.links, _TIERS)
        found = await self._store.archive_index.postings([stems for _, _, stems in groups])
        return [
            (term, value, self._table.positions(np.fromstring(ids, np.int64, sep=" ")))
            for (term, value, _), ids in zip(groups, found, strict=True)
            if ids
        ]

    async def _similarity(
        self, ids: Collection[int], vector: Vectors, scale: Scale
    ) -> dict[int, float]:
        """The query's similarity to these messages, by their positions."""
        model, index = self._embedder.model, self._store.archive_index
        by_id = similarities(await index.vectors(model, ids, scopes=self._scopes), vector, scale)
        positions = self._table.positions(np.fromiter(by_id, np.int64))
        return {at: by_id[self._table.ids[at]] for at in positions.tolist()}

    async def _catch_up(self, dimensions: int | None) -> None:
        index, scopes = self._store.archive_index, self._scopes
        last_message, last_vector, last_rewording = await index.last_ids()
        if self._last_message and self._last_rewording < last_rewording:
            reworded = await index.reworded_entries(self._last_rewording, scopes=scopes)
            await self._table.reword(reworded)
        self._last_rewording = last_rewording
        while self._last_message < last_message:
            # Rows take far more memory than their index, but each page copies the table.
            page = min(_FIRST_PAGE + len(self._table) // 8, _LARGEST_PAGE)
            entries = await index.entries(self._last_message, scopes=scopes, limit=page)
            if entries:
                await self._table.extend(entries)
            self._last_message = entries[-1].id if entries else last_message
        if dimensions:
            await self._vectors.catch_up(dimensions, last_vector)
