"""Ranks passages by words and by meaning, and tells which are clearly on the subject."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from router_core.documents.nearest import Nearest
from router_core.documents.terms import Wanted, wanted_by
from router_core.inference.embedder import Vectors
from router_core.retrieval.calibration import Calibration, Scale
from router_core.retrieval.vectors import dequantise
from router_core.retrieval.wording import personal_log_odds
from router_core.store.passages import DocumentFilter, PassageIndex
from router_core.types import DocumentPassage

_PLACES_HELD = 32
_SHORTLIST = 150
_HITS = 40
_ALIKE = 0.75
_PRIOR_PASSAGES = 200
_CHANCES = 50
"""Added to the number of passages: in a very small library, any shared word would surprise."""
_USUAL_SIMILARITY = 0.5
_BEHIND_THE_BEST = 0.25


@dataclass(frozen=True)
class Hit:
    passage: DocumentPassage
    score: float
    coverage: float
    """The share of the question's words that it has. A rare one counts more."""
    subject: float
    """The share that its file's name and its headings have."""
    surprise: float
    """The logarithm of how unlikely it is that any passage here has those words by chance."""
    similarity: float
    """Not a number without a vector."""


class Search:
    def __init__(self, index: PassageIndex, model: str, calibration: Calibration) -> None:
        self._index, self._model, self._calibration = index, model, calibration
        self._nearest = lru_cache(_PLACES_HELD)(
            lambda scopes, dimensions: Nearest(index, model, scopes, dimensions)
        )

    async def hits(
        self, question: str, vector: Vectors | None, view: DocumentFilter, size: int
    ) -> list[Hit]:
        """Best first. `size` is the number of passages in view."""
        if not (wanted := wanted_by(question)):
            return []
        postings = await self._postings(wanted, view)
        scale = await self._calibration.scale_for(question, vector)
        ids = np.unique(np.concatenate([each for tiers in postings for each in tiers]))
        has = np.array([[np.isin(ids, each) for each in tiers] for tiers in postings])
        links = np.maximum(has[:, 0], _ALIKE * has[:, 1])
        weights = np.array(
            [_weight(*pair, size) for pair in zip(wanted, links.sum(1), strict=True)]
        )
        coverage, subject = (weights @ each / weights.sum() for each in (links, has[:, 2]))
        best = np.argsort(-coverage - 0.3 * subject, kind="stable")[:_SHORTLIST]
        by_words = {int(ids[at]): (float(coverage[at]), float(subject[at])) for at in best}
        near: dict[int, float] = {}
        if vector is not None and scale:
            near = await self._similarity(list(by_words), vector, scale, view)
            for at in np.flatnonzero(np.isin(ids, list(near))):
                by_words[int(ids[at])] = (float(coverage[at]), float(subject[at]))
        scores = {
            number: _score(*by_words.get(number, (0, 0)), near.get(number, _USUAL_SIMILARITY))
            for number in by_words | near
        }
        ranked = sorted(scores, key=lambda number: -scores[number])[:_HITS]
        passages = await self._index.by_id(ranked, view)
        return [
            Hit(
                passages[number],
                scores[number],
                *(shares := by_words.get(number, (0, 0))),
                shares[0] * float(weights.sum()) - math.log(size + _CHANCES),
                near.get(number, math.nan),
            )
            for number in ranked
            if number in passages
        ]

    async def _postings(
        self, wanted: Sequence[Wanted], view: DocumentFilter
    ) -> list[list[NDArray[np.int64]]]:
        """For each word, the passages that have it, that have its like, and that are about it."""
        groups = [
            group
            for each in wanted
            for group in ((each.forms, False), (each.alike, False), (each.forms | each.alike, True))
        ]
        found = await self._index.postings(groups, view)
        ids = [np.array(each.split(), np.int64) for each in found]
        return [ids[start : start + 3] for start in range(0, len(ids), 3)]

    async def _similarity(
        self, shortlist: list[int], vector: Vectors, scale: Scale, view: DocumentFilter
    ) -> dict[int, float]:
        ids = None
        if view.only is None:
            nearest = self._nearest(tuple(view.scopes), len(vector))
            ids = {*shortlist, *await nearest.passages(vector, _SHORTLIST)}
        stored = await self._index.vectors(self._model, ids, view)
        if not (usable := {n: blob for n, blob in stored.items() if len(blob) == len(vector)}):
            return {}
        similarity = scale.similarity(vector, dequantise(list(usable.values())))
        return dict(zip(usable, similarity.tolist(), strict=True))


def _weight(word: Wanted, count: float, size: int) -> float:
    """A few passages say little about which words are rare, so the language at large is asked."""
    usual = min(0.3, math.exp(4 - 10 * word.rarity))
    return 0.1 - math.log((max(count, 1) + usual * _PRIOR_PASSAGES) / (size + _PRIOR_PASSAGES))


def _score(coverage: float, subject: float, similarity: float) -> float:
    return coverage + 0.3 * subject + 0.6 * similarity


def matching(hits: Sequence[Hit]) -> list[DocumentPassage]:
    """In a document that is known to be the subject."""
    return [hit.passage for hit in hits if hit.coverage >= 0.15 or hit.similarity >= 0.5]


def on_the_subject(question: str, hits: Sequence[Hit]) -> list[DocumentPassage]:
    """Nobody asked for a document, so a doubtful passage costs more than a missed one."""
    if not hits:
        return []
    # A question about one's own things needs less evidence than a general one.
    personal = float(np.clip(personal_log_odds(question), -4, 4))
    likely = (hit for hit in hits if hit.coverage >= 0.3 or hit.similarity >= 0.6)
    clear = [hit for hit in likely if _confidence(hit, personal) > 0]
    return [hit.passage for hit in clear if hit.score >= hits[0].score - _BEHIND_THE_BEST]


def _confidence(hit: Hit, personal: float) -> float:
    """Weights chosen on the recall corpus, with its facts as notes. Meaning alone may be enough."""
    by_words = 3 * hit.coverage + 1.5 * hit.subject + 0.45 * min(hit.surprise, 5)
    if math.isnan(hit.similarity):
        return by_words + 0.8 * personal - 2.3
    return max(by_words + 2 * hit.similarity - 3.2, 3 * hit.similarity - 3.7) + 0.8 * personal
