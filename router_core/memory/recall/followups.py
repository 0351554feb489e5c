"""Gives a follow-up that names nothing, such as "а какой у него адрес?", its subject."""

import re
from collections.abc import Iterator, Sequence

from router_core.retrieval.lexicon import query_terms
from router_core.routing.questions import seeks_a_fact
from router_core.text.rarity import is_ordinary
from router_core.text.words import ends, normalise, words
from router_core.types import Exchange

_TURNS_BACK = 3
_MAX_TERMS = 4
_POINTS_BACK = re.compile(
    r"^(?:а|и|and|what about|how about)\b|\b(?:он[аои]?|н?его|н?ее|н?ему|н?ей|нем|н?их|н?им|там"
    r"|туда|it|its|he|him|his|she|her|they|them|their|that one)\b"
)


def with_subjects(message: str, earlier: Sequence[Exchange]) -> list[str]:
    """The message with each subject that it may have, likeliest first."""
    if not (_is_follow_up(message) and seeks_a_fact(message)):
        return []
    subjects = dict.fromkeys(filter(None, _subjects(earlier[-_TURNS_BACK:])))
    return [f"{message} {subject}" for subject in subjects][:3]


def _is_follow_up(message: str) -> bool:
    few = len(query_terms(message)) <= _MAX_TERMS
    return few and bool(_POINTS_BACK.search(normalise(ends(message)))) and not _names(message)


def _subjects(earlier: Sequence[Exchange]) -> Iterator[str]:
    for exchange in reversed(earlier):
        is_follow_up = _is_follow_up(exchange.question)
        if not is_follow_up:
            yield " ".join(_names(exchange.question)[:2])
        for fact in exchange.quoted.facts[:1]:
            yield " ".join(_names(fact.text)[:1])
        if not is_follow_up:
            yield from (term.word for term in query_terms(exchange.question)[:2])
            return


def _names(text: str) -> list[str]:
    """In the order of the text."""
    terms = (term for term in query_terms(text) if term.word.isalpha())
    names = {term.word for term in terms if term.is_name or not is_ordinary(term.stem)}
    common = {word for word in names if word.isascii() and len(word) <= 3}  # IP, GPU, OS
    return [word for word in words(text[:1000]) if word in names - common]
