"""Ranks passages by words and by meaning, and tells which are clearly on the subject."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from router_core.documents.terms import index_keys, question_terms
from router_core.inference.embedder import Vectors
from router_core.retrieval.cache import IndexCache
from router_core.retrieval.calibration import Calibration, Scale
from router_core.retrieval.lexicon import Link, Term
from router_core.retrieval.scoring import Scores, best_rows, match_matrix, stem_groups
from router_core.retrieval.vectors import VectorIndex, similarities
from router_core.retrieval.wording import personal_log_odds, sounds_personal
from router_core.store.passages import DocumentFilter, PassageIndex
from router_core.types import DocumentPassage, Scope

_TIERS = ((Link.SAME, Link.SPELLING), (Link.TYPO, Link.SYNONYM))
_MOST_STALE = 1.2
_SHORTLIST = 150
_HITS = 40
_PRIOR_PASSAGES = 200
_CHANCES = 50
"""Added to the number of passages: in a very small library, any shared word would surprise."""
_USUAL_SIMILARITY, _CLOSE_SIMILARITY = 0.5, 1.2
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
    """NaN without a vector."""

    @property
    def is_likely(self) -> bool:
        return self.coverage >= 0.3 or self.similarity >= 0.6


class _PassageVectors(VectorIndex):
    """Documents are replaced and moved, so their vectors are read afresh once many are stale."""

    def __init__(self, index: PassageIndex, model: str, scopes: Sequence[Scope]) -> None:
        super().__init__(index, model, scopes)
        self._index, self._lock = index, asyncio.Lock()
        self._state = (0, 0, 0)

    async def shortlist(self, vector: Vectors) -> list[int]:
        await self.refresh(len(vector))
        return self.nearest(vector, _SHORTLIST)

    async def refresh(self, dimensions: int) -> None:
        index, scopes = self._index, self._scopes
        async with self._lock:
            newest_id, passages = await index.vector_state(scopes=scopes)
            if (state := (newest_id, passages, dimensions)) != self._state:
                await self.catch_up(dimensions, newest_id)
                live = await index.count_vectors(self._model, self.last_id, scopes=scopes)
                if not live <= self.count <= _MOST_STALE * live:
                    self.reset(dimensions)
                    await self.catch_up(dimensions, newest_id)
                self._state = state


class Search:
    def __init__(self, index: PassageIndex, model: str, calibration: Calibration) -> None:
        self._index, self._model, self._calibration = index, model, calibration
        self._vectors = IndexCache(lambda scopes: _PassageVectors(index, model, scopes))

    async def warm(self, scopes: Sequence[Scope], dimensions: int) -> None:
        await self._vectors.get(scopes).refresh(dimensions)

    async def hits(
        self, question: str, vector: Vectors | None, view: DocumentFilter, size: int
    ) -> list[Hit]:
        """Best first. `size` is the number of passages in view."""
        if not (terms := question_terms(question)):
            return []
        ids, in_text, in_subject = await self._matches(terms, view)
        weights = np.array([idf(*pair, size) for pair in zip(terms, in_text.sum(1), strict=True)])
        coverage, subject = (weights @ each / weights.sum() for each in (in_text, in_subject))
        best = ids[best_rows(coverage + 0.3 * subject, _SHORTLIST, newest_first=False)].tolist()
        near: dict[int, float] = {}
        if vector is not None and (scale := await self._calibration.scale_for(question, vector)):
            near = await self._similarity(best, vector, scale, view)
        shares = dict.fromkeys(sorted({*best, *near}), (0.0, 0.0))
        for row in np.flatnonzero(np.isin(ids, list(shares))):
            shares[int(ids[row])] = (float(coverage[row]), float(subject[row]))
        scores = {n: _score(*shares[n], near.get(n, _USUAL_SIMILARITY)) for n in shares}
        ranked = sorted(scores, key=lambda number: -scores[number])[:_HITS]
        passages = await self._index.by_id(ranked, view)
        return [
            Hit(
                passages[number],
                scores[number],
                coverage=shares[number][0],
                subject=shares[number][1],
                surprise=shares[number][0] * float(weights.sum()) - math.log(size + _CHANCES),
                similarity=near.get(number, math.nan),
            )
            for number in ranked
            if number in passages
        ]

    async def _matches(
        self, terms: Sequence[Term], view: DocumentFilter
    ) -> tuple[NDArray[np.int64], Scores, Scores]:
        """The ids of the passages with any term, and their matches in the text and the subject."""
        keys = [index_keys(term) for term in terms]
        groups = stem_groups(keys, _TIERS)
        # Matches in a subject are all of one value, and take the second half of the matrix.
        in_subjects = stem_groups(keys, [_TIERS[0] + _TIERS[1]])
        groups += [(len(keys) + term, value, stems) for term, value, stems in in_subjects]
        lookups = [(stems, term >= len(keys)) for term, _, stems in groups]
        found = [np.array(x.split(), np.int64) for x in await self._index.postings(lookups, view)]
        ids = np.unique(np.concatenate(found))
        postings = (
            (term, value, np.searchsorted(ids, each))
            for (term, value, _), each in zip(groups, found, strict=True)
        )
        in_text, in_subject = np.split(match_matrix(postings, 2 * len(keys), len(ids)), 2)
        return ids, in_text, in_subject

    async def _similarity(
        self, by_words: list[int], vector: Vectors, scale: Scale, view: DocumentFilter
    ) -> dict[int, float]:
        ids = None
        if view.only is None:
            ids = {*by_words, *await self._vectors.get(view.scopes).shortlist(vector)}
        return similarities(await self._index.vectors(self._model, ids, view), vector, scale)


def idf(term: Term, count: float, size: int) -> float:
    """A few passages say little about which words are rare, so the language at large counts too."""
    usual = min(0.3, math.exp(4 - 10 * term.rarity))
    return 0.1 - math.log((max(count, 1) + usual * _PRIOR_PASSAGES) / (size + _PRIOR_PASSAGES))


def _score(coverage: float, subject: float, similarity: float) -> float:
    return coverage + 0.3 * subject + 0.6 * similarity


def matching(hits: Sequence[Hit]) -> list[DocumentPassage]:
    """The passages worth quoting from a document that the question is known to be about."""
    return [hit.passage for hit in hits if hit.coverage >= 0.15 or hit.similarity >= 0.5]


def referred_to(hits: Sequence[Hit]) -> list[DocumentPassage]:
    """The passages to quote if the question asks what some source said."""
    likely = [hit for hit in hits if hit.coverage >= 0.35 or hit.similarity >= 0.8]
    return [hit.passage for hit in likely if hit.score >= likely[0].score - 2 * _BEHIND_THE_BEST]


def on_the_subject(question: str, hits: Sequence[Hit]) -> list[DocumentPassage]:
    """The passages to quote unasked, where a doubtful one costs more than a missed one."""
    if not hits:
        return []
    personal = _personal(question)
    clear = [hit for hit in hits if hit.is_likely and _confidence(hit, personal) > 0]
    return [hit.passage for hit in clear if hit.score >= hits[0].score - _BEHIND_THE_BEST]


def needs_meaning(question: str, by_words: Sequence[Hit]) -> bool:
    """Whether a vector could put a passage on the subject, or take one off it."""
    personal = _personal(question)
    close = (replace(hit, similarity=_CLOSE_SIMILARITY) for hit in by_words)
    return sounds_personal(question) or any(_confidence(hit, personal) > 0 for hit in close)


def _personal(question: str) -> float:
    """A question about one's own things needs less evidence than a general one."""
    return float(np.clip(personal_log_odds(question), -4, 4))


def _confidence(hit: Hit, personal: float) -> float:
    """Weights chosen on the recall corpus, with its facts as notes. Meaning alone may be enough."""
    by_words = 3 * hit.coverage + 1.5 * hit.subject + 0.45 * min(hit.surprise, 5)
    if math.isnan(hit.similarity):
        return by_words + 0.8 * personal - 2.3
    return max(by_words + 2 * hit.similarity - 3.2, 3 * hit.similarity - 3.7) + 0.8 * personal
