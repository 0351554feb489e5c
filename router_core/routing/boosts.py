"""Raises a role's score for the owner's keywords and examples, and for a person's corrections."""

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
from router_core.types import Reason, Role

_KEYWORD_BOOST = 0.9
_EXAMPLE_BOOST = 0.97
# The similarities at which an example starts to count, and at which it counts fully.
_BY_WORDS = (0.15, 0.5)
_BY_MEANING = (0.1, 0.5)
# With fewer than two stems in common, a text must be this similar to count as a rephrasing.
_REPHRASED = 0.7


@dataclass(frozen=True)
class Example:
    """A message whose role the owner has set, or a person has corrected."""

    text: str
    role: Role
    reason: Reason
    vector: Vectors | None = None


@dataclass(frozen=True)
class Boost:
    role: Role
    strength: float
    """The share of all the scores that goes to the role."""
    reason: Reason
    words: tuple[str, ...] = ()


def keyword_boost(text: str, role: Role, phrases: Iterable[str]) -> Boost | None:
    """A keyword matches in any grammatical form."""
    message = _stems(ends(text))
    found = tuple(each for each in phrases if _stems(each).strip() and _stems(each) in message)
    return Boost(role, _KEYWORD_BOOST, Reason.OWNERS_WORD, found[:3]) if found else None


def example_boost(
    text: str,
    vector: Vectors | None,
    examples: Iterable[Example],
    classifier: Classifier,
    head: EmbeddingHead | None,
) -> Boost | None:
    """The boost from the most similar example; of two equally similar, from the later one."""
    best, nearest = None, 0.0
    for example in examples:
        nearness = _rescaled(
            _word_similarity(text, example.text, classifier.vocabulary), *_BY_WORDS
        )
        if head and vector is not None and example.vector is not None:
            by_meaning = _rescaled(head.similarity(vector, example.vector), *_BY_MEANING)
            nearness = max(nearness, by_meaning)
        if nearness <= 0 or nearness < nearest:
            continue
        if nearness >= 1 or are_of_a_kind(text, example.text, classifier):
            best, nearest = example, nearness
    return Boost(best.role, _EXAMPLE_BOOST * min(nearest, 1), best.reason) if best else None


def are_of_a_kind(text: str, example: str, classifier: Classifier) -> bool:
    """A loose match must also share its built-in role: a haiku that "merges two" is not code."""
    return _likeliest_of_message(text, classifier) == _likeliest_of_example(example, classifier)


def share_a_word(text: str, example: str, vocabulary: Vocabulary) -> bool:
    _, stems = _words_of_message(text, vocabulary)
    _, others = _words_of_example(example, vocabulary)
    return not stems.isdisjoint(others)


def _likeliest(text: str, classifier: Classifier) -> int:
    return int(classifier.role_scores(text).argmax())


def boosted(scores: Mapping[Role, float], boost: Boost) -> dict[Role, float]:
    scaled = {role: (1 - boost.strength) * score for role, score in scores.items()}
    scaled[boost.role] += boost.strength
    return scaled


def _rescaled(value: float, low: float, high: float) -> float:
    return (value - low) / (high - low)


def _stems(text: str) -> str:
    # "C++" and "C#" are not "C". A Russian stem can lose a letter more in one form than in another.
    found = re.findall(r"\w+[+#]*", normalise(text))
    stems = (stem(stem(word)) if has_cyrillic(word) else stem(word) for word in found)
    return f" {' '.join(stems)} "


def _word_similarity(text: str, example: str, vocabulary: Vocabulary) -> float:
    if text == example:
        return 1.0
    one, stems = _words_of_message(text, vocabulary)
    other, other_stems = _words_of_example(example, vocabulary)
    similarity = sum(one[name] * other[name] for name in one.keys() & other.keys())
    return similarity if similarity >= _REPHRASED or len(stems & other_stems) > 1 else 0.0


def _words(text: str, vocabulary: Vocabulary) -> tuple[dict[str, float], frozenset[str]]:
    short_stems = frozenset(term[:5] for term in terms(" ".join(tokens(text))))
    return _word_vector(text, vocabulary), short_stems


def _word_vector(text: str, vocabulary: Vocabulary) -> dict[str, float]:
    """The text's features at unit length, including words that the classifier does not know."""
    weights: dict[str, float] = {}
    for token in tokens(text):
        if token.isalpha() and token not in STOP_WORDS:
            names = token_features(token)
            # A word weighs by its rarity, not by its length.
            weight = vocabulary.rarity_of_stem(stem(token)) / np.sqrt(len(names))
            weights |= dict.fromkeys(names, float(weight))
    length = float(np.linalg.norm(list(weights.values())))
    return {name: weight / length for name, weight in weights.items()}


# Examples come back on every turn. A message does not, and a long one's words take 150 kB.
_words_of_example, _words_of_message = lru_cache(1000)(_words), lru_cache(4)(_words)
_likeliest_of_example, _likeliest_of_message = lru_cache(1000)(_likeliest), lru_cache(4)(_likeliest)
