"""One place's archive as a search sees it, kept in step with the store."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from router_core.inference.embedder import Embedder, Vectors
from router_core.linear import Floats
from router_core.memory.history.evidence import Postings, WordScores, by_meaning, by_words
from router_core.memory.history.query import Query, read_query
from router_core.memory.history.table import MessageTable
from router_core.retrieval.calibration import Scale
from router_core.retrieval.lexicon import Link, Term
from router_core.retrieval.vectors import BinaryVectors, dequantise
from router_core.store import Store
from router_core.text.words import stem
from router_core.types import ArchivedMessage, Scope

_PAGE = 5000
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
    """Which weights fit the evidence."""
    evidence: Floats
    similarity: Floats
    """Not a number for a message that has no vector."""
    coverage: Floats
    """The share of the query's words that the message has, with those beside it."""
    own_coverage: Floats
    """The share that it has by itself, of those that the archive has. A rare one counts more."""


class HistoryIndex:
    def __init__(self, store: Store, scopes: Sequence[Scope], embedder: Embedder) -> None:
        self._store = store
        self._scopes = scopes
        self._embedder, self._model = embedder, embedder.model
        self._table = MessageTable()
        self._sketches: BinaryVectors | None = None
        self._last_message = self._last_vector = self._last_rewording = 0
        self._lock = asyncio.Lock()

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        return self._table.size + (self._sketches.size if self._sketches else 0)

    async def candidates(
        self, text: str, vector: Vectors | None, scale: Scale | None, now: datetime
    ) -> Candidates | None:
        async with self._lock:
            await self._catch_up(len(vector) if vector is not None and scale else None)
            query = read_query(text, self._table, now)
            if len(self._table) == 1 or not (query.terms or query.periods):
                return None
            if query.as_said and scale:
                vector = await self._embedder.query(query.as_said)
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
        if vector is not None and scale and self._sketches:
            similarity = await self._similarity(
                self._sketches.nearest(vector, _NEAREST), vector, scale
            )
        found = scores.shortlist(similarity)
        messages = await self._store.archive.by_id(ids[found].tolist(), scopes=self._scopes)
        found = found[np.isin(ids[found], list(messages))]
        if not len(found):
            return None
        if vector is not None and scale and similarity:
            others = list(
                set(np.concatenate(scores.around(found)[:3]).tolist()) - similarity.keys()
            )
            similarity |= await self._similarity(ids[others].tolist(), vector, scale)
        chosen = [messages[number] for number in ids[found].tolist()]
        beside = np.max([scores.links[:, each] for each in scores.around(found)[:3]], axis=0)
        evidence = [by_words(scores, found, [message.text for message in chosen])]
        evidence += [by_meaning(scores, found, similarity)] if similarity else []
        return Candidates(
            scores.query,
            chosen,
            "by_meaning" if similarity else "by_words",
            np.hstack(evidence),
            np.array([similarity.get(at, np.nan) for at in found.tolist()]),
            scores.worth @ (beside > 0) / max(scores.worth.sum(), 1e-6),
            scores.worth @ scores.links[:, found] / max(scores.worth @ scores.links.max(1), 1e-6),
        )

    async def _postings(self, query: Query) -> Postings:
        groups = [
            (term, tier[0].value, stems)
            for term, links in enumerate(query.links)
            for tier in _TIERS
            if (stems := [each for each, link in links.items() if link in tier])
        ]
        found = await self._store.archive_index.postings([stems for _, _, stems in groups])
        return [
            (term, value, self._table.positions(np.fromstring(ids, np.int64, sep=" ")))
            for (term, value, _), ids in zip(groups, found, strict=True)
            if ids
        ]

    async def _similarity(
        self, ids: Collection[int], vector: Vectors, scale: Scale
    ) -> dict[int, float]:
        """By position."""
        stored = await self._store.archive_index.vectors(self._model, ids, scopes=self._scopes)
        usable = [n for n, blob in stored.items() if len(blob) == len(vector)]
        positions = self._table.positions(np.array(usable, np.int64))
        if not len(positions):
            return {}
        rows = dequantise([stored[number] for number in self._table.ids[positions].tolist()])
        return dict(zip(positions.tolist(), scale.similarity(vector, rows).tolist(), strict=True))

    async def _catch_up(self, dimensions: int | None) -> None:
        index, scopes = self._store.archive_index, self._scopes
        last_message, last_vector, last_rewording = await index.last_ids()
        if self._last_message and self._last_rewording < last_rewording:
            reworded = await index.reworded_entries(self._last_rewording, scopes=scopes)
            await self._table.reword(reworded)
        self._last_rewording = last_rewording
        while self._last_message < last_message:
            entries = await index.entries(self._last_message, scopes=scopes, limit=_PAGE)
            if entries:
                await self._table.extend(entries)
            self._last_message = entries[-1].id if entries else last_message
        if dimensions is None:
            return
        if not self._sketches or self._sketches.dimensions != dimensions:
            self._sketches, self._last_vector = BinaryVectors(dimensions), 0
        while self._last_vector < last_vector:
            new = await index.new_vectors(
                self._model, self._last_vector, scopes=scopes, limit=_PAGE
            )
            self._sketches.extend([(message_id, blob) for _, message_id, blob in new])
            self._last_vector = new[-1][0] if new else last_vector
