"""What the owner's words and examples, and a person's corrections, do to a message's scores."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from router_core.inference.embedder import Vectors
from router_core.routing.classifier import Classifier, Vocabulary
from router_core.routing.embedding_head import EmbeddingHead
from router_core.text.features import token_features, tokens
from router_core.text.words import STOP_WORDS, ends, has_cyrillic, normalise, stem, terms
from router_core.types import BUILT_IN_ROLES, Reason, Role

_WORD_PULL = 0.9
_EXAMPLE_PULL = 0.97
# The likeness at which an example starts to pull, and at which it pulls fully.
_BY_WORDS = (0.15, 0.5)
_BY_MEANING = (0.1, 0.5)
# With fewer than two stems in common, only this likeness is a rephrasing and not a shared word.
_REPHRASED = 0.7


@dataclass(frozen=True)
class Example:
    text: str
    role: Role
    reason: Reason
    vector: Vectors | None = None


@dataclass(frozen=True)
class Boost:
    role: Role
    strength: float
    reason: Reason
    words: tuple[str, ...] = ()


def keyword_boost(text: str, role: Role, phrases: Iterable[str]) -> Boost | None:
    """A word matches in any grammatical form."""
    message = _stems(ends(text))
    found = tuple(each for each in phrases if _stems(each).strip() and _stems(each) in message)
    return Boost(role, _WORD_PULL, Reason.OWNERS_WORD, found[:3]) if found else None


def example_boost(
    text: str,
    vector: Vectors | None,
    lessons: Iterable[Example],
    classifier: Classifier,
    head: EmbeddingHead | None,
) -> Boost | None:
    """The nearest lesson's pull; of two equally near, the later one's."""
    best, nearest = None, 0.0
    for lesson in lessons:
        nearness = _between(_shared_words(text, lesson.text, classifier.vocabulary), *_BY_WORDS)
        if head and vector is not None and lesson.vector is not None:
            by_meaning = _between(head.likeness(vector, lesson.vector), *_BY_MEANING)
            nearness = max(nearness, by_meaning)
        if nearness <= 0 or nearness < nearest:
            continue
        # A loose likeness counts only within a kind: a haiku that "merges two" is not code.
        if nearness >= 1 or _kind(text, classifier) == _kind(lesson.text, classifier):
            best, nearest = lesson, nearness
    return Boost(best.role, _EXAMPLE_PULL * min(nearest, 1), best.reason) if best else None


def _kind(text: str, classifier: Classifier) -> Role:
    """The built-in role that would take it, were nothing taught."""
    return BUILT_IN_ROLES[
        int(classifier.roles.row_logits(classifier.vocabulary.row(text)).argmax())
    ]


def boosted(scores: Mapping[Role, float], pull: Boost) -> dict[Role, float]:
    rest = 1 - pull.strength
    return {
        role: rest * score + pull.strength * (role == pull.role) for role, score in scores.items()
    }


def _between(value: float, low: float, high: float) -> float:
    return (value - low) / (high - low)


def _stems(text: str) -> str:
    # "C++" and "C#" are not "C". A Russian stem can lose a letter more in one form than in another.
    found = re.findall(r"\w+[+#]*", normalise(text))
    stems = (stem(stem(word)) if has_cyrillic(word) else stem(word) for word in found)
    return f" {' '.join(stems)} "


def _shared_words(first: str, second: str, vocabulary: Vocabulary) -> float:
    if first == second:
        return 1.0
    one, other = _profile(first, vocabulary), _profile(second, vocabulary)
    likeness = sum(one[name] * other[name] for name in one.keys() & other.keys())
    return likeness if likeness >= _REPHRASED or len(_roots(first) & _roots(second)) > 1 else 0.0


@lru_cache(maxsize=1000)
def _roots(text: str) -> frozenset[str]:
    return frozenset(term[:5] for term in terms(" ".join(tokens(text))))


@lru_cache(maxsize=1000)
def _profile(text: str, vocabulary: Vocabulary) -> dict[str, float]:
    """Unit length, and unlike the classifier's row it keeps the words that the corpus never had."""
    weights: dict[str, float] = {}
    for token in tokens(text):
        if token.isalpha() and token not in STOP_WORDS:
            names = token_features(token)
            # A word weighs by its rarity, not by its length.
            weight = vocabulary.rarity_of_stem(stem(token)) / np.sqrt(len(names))
            weights |= dict.fromkeys(names, float(weight))
    length = float(np.linalg.norm(list(weights.values())))
    return {name: weight / length for name, weight in weights.items()}
