"""Which words mean the same, across both languages, and which name a kind of thing. Model-written.

A line of `synonyms.txt` is one concept. A line of `kinds.txt` is `general words: specific words`.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from router_core.text.words import terms

_NOTHING = frozenset[str]()


def synonyms(term: str) -> frozenset[str]:
    """The stem, and the stems that mean the same."""
    return _synonyms().get(term) or frozenset((term,))


def examples_of(term: str) -> frozenset[str]:
    """For "gpu": "gtx", "radeon" and so on."""
    return _kinds()[0].get(term, _NOTHING)


def kinds_of(term: str) -> frozenset[str]:
    """For "gtx": "gpu", "видеокарт" and so on."""
    return _kinds()[1].get(term, _NOTHING)


@cache
def _synonyms() -> dict[str, frozenset[str]]:
    found = defaultdict[str, frozenset[str]](frozenset)
    for group in map(_stems, _lines("synonyms.txt")):
        for term in group:
            found[term] |= group
    return dict(found)


@cache
def _kinds() -> tuple[dict[str, frozenset[str]], dict[str, frozenset[str]]]:
    examples, kinds = (defaultdict[str, frozenset[str]](frozenset) for _ in range(2))
    for line in _lines("kinds.txt"):
        general, specific = map(_stems, line.split(":"))
        specific = _NOTHING.union(*map(synonyms, specific))
        for term in general:
            examples[term] |= specific
        for term in specific:
            kinds[term] |= general
    return dict(examples), dict(kinds)


def _stems(text: str) -> frozenset[str]:
    # "k8s" is three terms, and "k" means nothing.
    return frozenset(found[0] for found in map(terms, text.split()) if len(found) == 1)


def _lines(name: str) -> Iterator[str]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return (line for line in text.split("\n") if line.strip() and not line.startswith("#"))
