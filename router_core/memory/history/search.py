"""The one search of the archive: for `/search_history`, the command line and the prompt."""

import asyncio
import json
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np

from router_core.inference.embedder import BATCH, Embedder, Vectors
from router_core.linear import Floats
from router_core.memory.history.episodes import (
    MESSAGES_READ,
    Episode,
    ending,
    episode_from,
    is_about_a_quotation,
)
from router_core.memory.history.index import Candidates, HistoryIndex
from router_core.memory.history.passages import Hit, choose_passages, last_mention, with_ending
from router_core.memory.history.precedents import (
    ScoredEpisode,
    is_settled,
    remarks,
    strongest,
)
from router_core.retrieval.cache import IndexCache
from router_core.retrieval.calibration import Calibration
from router_core.retrieval.vectors import embed_batch
from router_core.store import Store
from router_core.types import ArchivedMessage, Author, Passage, Scope

MODEL_FILE = Path(__file__).with_name("model.json")
_STARTS = 20
_SUMMARY_PENALTY = 1.5  # what was really said comes before a model's account of it


class History:
    def __init__(self, store: Store, embedder: Embedder, calibration: Calibration) -> None:
        self._store = store
        self._embedder = embedder
        self._calibration = calibration
        self._embedded_up_to = self._last_rewording = 0
        self._indexes = IndexCache(lambda scopes: HistoryIndex(store, scopes, embedder))

    async def search(
        self, query: str, vector: Vectors | None, now: datetime, *, scopes: Sequence[Scope]
    ) -> list[Hit]:
        """Best first; the later ones may have little to do with the query.

        Days such as "yesterday" are counted in the time zone of `now`.
        """
        if not (found := await self.candidates(query, vector, now, scopes=scopes)):
            return []
        scores = found.evidence @ _shipped_weights()[found.ranking]
        scores[[each.author is Author.SUMMARY for each in found.messages]] -= _SUMMARY_PENALTY
        stems = frozenset(stem for links in found.query.links for stem in links)
        measures = (found.similarity, found.coverage, found.own_coverage)
        rows = zip(found.messages, scores, *measures, strict=True)
        hits = [Hit(message, score, stems, *more) for message, score, *more in rows]
        return sorted(hits, key=lambda hit: (hit.score, hit.message.id), reverse=True)

    async def passages(
        self, question: str, hits: Sequence[Hit], in_prompt: Collection[int], *, requested: bool
    ) -> tuple[Passage, ...]:
        """The excerpts to quote. If they were `requested`, with the end of the discussion."""
        chosen = choose_passages(question, hits, in_prompt, requested=requested)
        if not (requested and (start := last_mention(hits))):
            return chosen
        episode = await asyncio.to_thread(episode_from, start, await self._after(start))
        end = await asyncio.to_thread(ending, episode)
        return with_ending(chosen, [each for each in end if each.message.id not in in_prompt])

    async def episodes(self, hits: Sequence[Hit], now: datetime) -> list[ScoredEpisode]:
        """The past ones with the best matches, each from the earliest of the person's own."""
        said = [
            hit.message
            for hit in hits
            if hit.message.author is Author.PERSON and is_settled(hit.message, now)
        ]
        # Earlier explanations of an alert match it best, and would leave no room for its fix.
        explained = [each for each in said if is_about_a_quotation(each)]
        own = [each for each in said if each not in explained][:_STARTS]
        found = list[Episode]()
        for start in sorted([*own, *explained], key=lambda each: each.id):
            if not any(start in each for each in found):
                later = [each for each in await self._after(start) if is_settled(each, now)]
                episode = await asyncio.to_thread(episode_from, start, later, is_generous=True)
                found += [episode] if remarks(episode) else []
        return strongest(found, hits)

    async def _after(self, start: ArchivedMessage) -> list[ArchivedMessage]:
        later = await self._store.archive.after(start.id, MESSAGES_READ, scopes=[start.scope])
        return [each for each in later if not each.forgotten]

    async def candidates(
        self, query: str, vector: Vectors | None, now: datetime, *, scopes: Sequence[Scope]
    ) -> Candidates | None:
        scale = await self._calibration.scale_for(query, vector)
        return await self._indexes.get(scopes).candidates(query, vector, scale, now)

    async def spellings(self, word: str, *, scopes: Sequence[Scope]) -> set[str]:
        """The archive's stems for this word in either alphabet."""
        return await self._indexes.get(scopes).spellings(word)

    async def warm(self, scopes: Sequence[Scope]) -> None:
        await self._indexes.get(scopes).warm(self._embedder.dimensions)

    def unload(self) -> None:
        """Drops every index, so that no erased word stays in memory."""
        self._indexes.clear()

    async def embed_missing(self, batch: int = BATCH) -> int:
        """Embeds the next messages that have no vector from this embedder. Returns how many."""
        index, model = self._store.archive_index, self._embedder.model
        if not model:
            return 0
        for rewording, message_id in await index.rewordings(self._last_rewording):
            self._embedded_up_to = min(self._embedded_up_to, message_id - 1)
            self._last_rewording = rewording
        messages = await index.without_vector(model, self._embedded_up_to, batch)
        texts = {each: f"{each.speaker}: {each.text}".removeprefix(": ") for each in messages}
        if count := await embed_batch(self._embedder, texts, index.put_vectors):
            self._embedded_up_to = messages[-1].id
        return count


@cache
def _shipped_weights() -> dict[str, Floats]:
    saved = json.loads(MODEL_FILE.read_text(encoding="utf-8"))
    return {name: np.array(weights) for name, weights in saved.items()}
