"""Saves facts, and recalls them by words and by meaning."""

import re
from collections.abc import Sequence

import numpy as np

from router_core.inference.embedder import BATCH, Embedder, Vectors
from router_core.memory.closeness import Scale, measure_scale
from router_core.memory.recall import choose_facts, query_terms
from router_core.memory.synonyms import synonyms
from router_core.store.facts import FactStore
from router_core.types import Fact, NewFact, Scope, utc_now

MAX_FACT_CHARS = 2000
_CANDIDATES = 50
# "#12" is a number and "#ff8800" a colour, not tags.
_TAG = r"(?<!\S)#(?![0-9a-fA-F]{6}\b)([^\W\d_][\w-]*)"


def fact_from_note(note: str, scope: Scope) -> NewFact:
    """`#words` become tags. They leave the text at its edges; inside it they stay as typed."""
    tags = tuple(dict.fromkeys(tag.lower() for tag in re.findall(_TAG, note)))
    text = re.sub(rf"^(?:\s*{_TAG}(?:,|(?!\S)))+|(?:{_TAG}[,\s]*)+$", "", note.strip())
    return NewFact(text.strip(), scope, tags)


class FactMemory:
    def __init__(self, store: FactStore, embedder: Embedder) -> None:
        self._store = store
        self._embedder = embedder
        self._scale: Scale | None = None

    async def remember(self, new: NewFact) -> tuple[Fact, bool]:
        """The fact as stored, and whether it is new."""
        [(fact, is_new)] = await self._store.add([new], utc_now())
        await self._embed([fact])
        return fact, is_new

    async def recall(
        self, message: str, vector: Vectors | None, *, scopes: Sequence[Scope]
    ) -> list[Fact]:
        query = query_terms(message)
        wanted = {synonym for term in query for synonym in synonyms(term)}
        by_words = await self._store.with_words(wanted, scopes=scopes, limit=_CANDIDATES)
        closeness = {} if vector is None or not query else await self._closeness(vector, scopes)
        nearest = sorted(closeness, key=closeness.__getitem__)[-_CANDIDATES:]
        by_meaning = await self._store.by_id(nearest, scopes=scopes)
        return choose_facts(query, {*by_words, *by_meaning}, closeness)

    async def embed_missing(self) -> None:
        """Give a vector to each fact that has none from this embedder, while it answers."""
        model, scopes = self._embedder.model, await self._store.scopes()
        while facts := await self._store.without_vector(model, scopes=scopes, limit=BATCH):
            if not await self._embed(facts):
                return

    async def _embed(self, facts: Sequence[Fact]) -> bool:
        vectors = await self._embedder.documents([fact.text for fact in facts])
        if vectors is not None:
            blobs = {fact.id: row.tobytes() for fact, row in zip(facts, vectors, strict=True)}
            await self._store.put_vectors(self._embedder.model, blobs)
        return vectors is not None

    async def _closeness(self, vector: Vectors, scopes: Sequence[Scope]) -> dict[int, float]:
        stored = await self._store.vectors(self._embedder.model, scopes=scopes)
        blobs = {fact_id: blob for fact_id, blob in stored.items() if len(blob) == vector.nbytes}
        if not blobs:
            return {}
        self._scale = self._scale or await measure_scale(self._embedder)
        if not (self._scale and self._scale.informative):
            return {}
        matrix = np.frombuffer(b"".join(blobs.values()), np.float32).reshape(len(blobs), -1)
        return dict(zip(blobs, self._scale.closeness(matrix @ vector).tolist(), strict=True))
