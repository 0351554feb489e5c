"""Chooses what a prompt quotes from a search's hits. Pure."""

from collections.abc import Collection, Sequence

import numpy as np

from router_core.memory.extraction.statements import only_asks
from router_core.memory.history.excerpts import excerpt
from router_core.memory.history.search import Hit
from router_core.retrieval.wording import personal_log_odds
from router_core.types import Author, Passage

_BEHIND_THE_BEST = 3.5
_REMARKS = 3
_REMARK_STRENGTH = 0.45
_REMARK_BEHIND_THE_BEST = 0.7


def choose_passages(
    question: str, hits: Sequence[Hit], in_prompt: Collection[int], *, requested: bool
) -> tuple[Passage, ...]:
    """The excerpts to quote. Unless they were `requested`, only those clearly on the subject."""
    chars, most = (700, 6) if requested else (300, 4)
    usable = [
        hit
        for hit in hits
        if not hit.message.forgotten and (requested or not hit.message.outdated)
        if hit.message.id not in in_prompt
    ]
    remarks, discussions = _remarks(question, usable), _discussions(usable, requested)
    distinct: dict[str, Hit] = {}
    # The budget may cut the list, so each kind has its best near the start.
    for hit in (*remarks[:1], *discussions[:1], *remarks[1:], *discussions[1:]):
        distinct.setdefault(hit.message.text, hit)
    return tuple(excerpt(hit.message, hit.stems, chars) for hit in list(distinct.values())[:most])


def _discussions(hits: Sequence[Hit], requested: bool) -> list[Hit]:
    def is_on_the_subject(hit: Hit) -> bool:
        if requested:
            return hit.coverage >= 0.3 or hit.similarity >= 0.6
        if np.isnan(hit.similarity):
            return hit.coverage >= 0.75
        return hit.coverage >= 0.6 and hit.similarity >= 0.9

    relevant = list(filter(is_on_the_subject, hits))
    return [hit for hit in relevant if hit.score >= relevant[0].score - _BEHIND_THE_BEST]


def _remarks(question: str, hits: Sequence[Hit]) -> list[Hit]:
    """The person's own statements on the subject, each judged without its neighbours.

    The ranking favours a long discussion of a subject over one remark in passing. But a model can
    say its own part again, and only the person knows where the spare key is.
    """

    def strength(hit: Hit) -> float:
        near = hit.own_coverage if np.isnan(hit.similarity) else min(hit.similarity, 2)
        return hit.own_coverage + 0.2 * near

    # A question about one's own things needs less evidence than a general one.
    enough = _REMARK_STRENGTH - 0.04 * np.clip(personal_log_odds(question), -4, 4)
    told = [
        hit
        for hit in hits
        if hit.message.author is Author.PERSON and strength(hit) >= enough
        if not only_asks(hit.message.text)
    ]
    told.sort(key=lambda hit: (strength(hit), hit.message.id), reverse=True)
    return [
        hit
        for hit in told[:_REMARKS]
        if strength(hit) >= _REMARK_BEHIND_THE_BEST * strength(told[0])
    ]
