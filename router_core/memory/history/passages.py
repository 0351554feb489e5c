"""Chooses what a prompt quotes from a search's hits. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from router_core.memory.history.excerpts import excerpt, matches
from router_core.memory.history.query import looks_back
from router_core.retrieval.wording import personal_log_odds
from router_core.routing.questions import only_asks
from router_core.text.rarity import rarity
from router_core.text.words import ends, terms
from router_core.types import ArchivedMessage, Author, Passage

_BEHIND_THE_BEST = 3.5
_SUBJECT_WORDS = 2
_REMARKS = 3
_REMARK_STRENGTH = 0.45
_REMARK_BEHIND_THE_BEST = 0.7


@dataclass(frozen=True)
class Hit:
    message: ArchivedMessage
    score: float
    stems: frozenset[str]
    """The stems to highlight."""
    similarity: float
    coverage: float
    own_coverage: float

    @property
    def is_match(self) -> bool:
        """Whether the message matches by itself, and not only through its neighbours."""
        return self.similarity >= 0.7 or bool(matches(self.message.text, self.stems))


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


def was_discussed(hits: Sequence[Hit]) -> bool:
    """Whether the person has plainly spoken of it, so that "what helped?" is about that time."""
    return any(
        hit.message.author is Author.PERSON and not _only_recalls(hit.message)
        for hit in hits[:5]
        if hit.coverage >= 0.5 or (hit.coverage >= 0.3 and hit.similarity >= 0.9)
    )


def last_mention(hits: Sequence[Hit]) -> ArchivedMessage | None:
    """The latest message with the rarest words of the best match: the one to read on from."""
    said = [hit for hit in _discussions(hits, True) if hit.message.author is not Author.SUMMARY]
    # An earlier "how did we fix it?" is no part of the fixing.
    said = [hit for hit in said if not hit.message.forgotten and not _only_recalls(hit.message)]
    if not said:
        return None
    asked = [hit for hit in said if hit.message.author is Author.PERSON] or said
    named = {hit.message: hit.stems.intersection(terms(ends(hit.message.text))) for hit in asked}
    best = max(asked, key=lambda hit: hit.own_coverage)
    subject = set(sorted(named[best.message], key=rarity)[-_SUBJECT_WORDS:])
    again = [each for each, its in named.items() if subject and subject <= its]
    return max(again or [best.message], key=lambda message: (message.at, message.id))


def with_ending(chosen: Sequence[Passage], end: Sequence[Passage]) -> tuple[Passage, ...]:
    """The budget may cut the list, so the end comes right after the best match."""
    distinct: dict[int, Passage] = {}
    for passage in (*chosen[:1], *end[:3], *chosen[1:2], *end[3:], *chosen[2:]):
        distinct.setdefault(passage.message.id, passage)
    return (*distinct.values(),)


def _only_recalls(message: ArchivedMessage) -> bool:
    return only_asks(message.text) and looks_back(message.text)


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
