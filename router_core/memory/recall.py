"""Decides which facts a message is about. Saying nothing is better than quoting a wrong one."""

import math
import re
from collections.abc import Iterable, Mapping

from router_core.memory.synonyms import synonyms
from router_core.memory.words import has_cyrillic, terms
from router_core.types import Fact

MAX_RECALLED = 5
_MAX_QUERY_TERMS = 64
_NAME_WEIGHT = 2.0
_RELEVANT = 0.5
_SHARE_OF_BEST = 0.6
# A capital inside a sentence, or a token with a digit.
_NAME = re.compile(r"(?<=[^.!?\s] )[A-ZА-ЯЁ]\w+|\b\w*\d[\w.:]*")


def query_terms(message: str) -> dict[str, float]:
    """The message's terms by weight: a name or an identifier says more than a common word."""
    names = _NAME.findall(message)
    if has_cyrillic(message):
        names += re.findall("[A-Za-z]{2,}", message)
    named = {term for term in terms(" ".join(names)) if not (term.isdigit() and len(term) < 3)}
    wanted = terms(message)
    if len(wanted) > _MAX_QUERY_TERMS:  # a paste: the question stands before it or after it
        wanted = wanted[: _MAX_QUERY_TERMS // 2] + wanted[-_MAX_QUERY_TERMS // 2 :]
    return {term: _NAME_WEIGHT if term in named else 1.0 for term in wanted}


def choose_facts(
    query: Mapping[str, float], candidates: Iterable[Fact], closeness: Mapping[int, float]
) -> list[Fact]:
    """The relevant facts, best first.

    `closeness` is by fact id: 0 for an unrelated fact and 1 for a typical right answer.
    """
    scored = []
    for fact in candidates:
        relevance = _relevance(_word_match(query, fact), closeness.get(fact.id))
        if relevance >= _RELEVANT:
            # Importance and use order the relevant facts; they never make one relevant.
            standing = 1 + 0.2 * fact.importance + 0.02 * math.log1p(fact.use_count)
            scored.append((relevance * standing, fact))
    scored.sort(key=lambda pair: (pair[0], pair[1].id), reverse=True)
    return [fact for score, fact in scored[:MAX_RECALLED] if score >= _SHARE_OF_BEST * scored[0][0]]


def _word_match(query: Mapping[str, float], fact: Fact) -> float:
    own, tags = terms(fact.text), terms(" ".join(fact.tags))
    held = {*own, *tags}
    shared = [term for term in query if synonyms(term) & held]
    if not shared:
        return 0.0
    of_query = sum(query[term] for term in shared) / sum(query.values())
    if len(shared) == 1:
        # One word is a coincidence, unless it is all that was asked or names the fact's subject.
        is_subject = query[shared[0]] == _NAME_WEIGHT and shared[0] in (*own[:1], *tags)
        return of_query if is_subject else 0.7 * of_query
    # A long message can be about a fact that accounts for few of its words.
    return max(of_query, min(1.0, len(shared) / len(held)))


def _relevance(word_match: float, closeness: float | None) -> float:
    if closeness is None:
        return word_match
    return max(word_match, 0.6 * closeness + 0.4 * word_match)
