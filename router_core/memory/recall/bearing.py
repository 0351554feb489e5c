"""Finds the facts about a person that bear on a request, though it does not ask for them. Pure.

"Suggest a snack" names no allergy. So the more a message sounds like a request for advice, the less
evidence a fact needs.
"""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from router_core.linear import Floats
from router_core.memory.recall.index import FactIndex
from router_core.retrieval.lexicon import query_terms
from router_core.retrieval.scoring import best_rows
from router_core.text.classifier import probability
from router_core.text.features import features

MODEL_FILE = Path(__file__).with_name("advice.json")
_ENOUGH, _ENOUGH_FOR_ADVICE = 1.0, 0.15
_PERHAPS_ADVICE, _ADVICE = 0.35, 0.6
_WORDS_WEIGHT = 0.3
_LISTED = 20
_REPEATED, _ENOUGH_TO_REPEAT = 2, 0.3


def asks_for_advice(message: str) -> float:
    """The probability that it does."""
    return probability(features(message), MODEL_FILE)


def needs_meaning(advice: float, index: FactIndex, in_profile: Collection[int]) -> bool:
    """Whether a vector may well bring a fact that words do not."""
    is_all_shown = all(number in in_profile for number in index.ids)
    return advice >= (_ADVICE if is_all_shown else _PERHAPS_ADVICE)


def bearing_on(
    message: str,
    advice: float,
    index: FactIndex,
    similarity: Floats | None,
    in_profile: Collection[int],
) -> list[int]:
    """Fact ids, best first. The index holds each fact's text with its subjects.

    A small model overlooks one line of a long profile, so a request for advice gets the best again.
    """
    if not (terms := query_terms(message)):
        return []
    matches = index.matches(terms)
    # A word that many facts share points at none of them.
    spread = 1 + np.log(np.maximum(matches.sum(axis=1), 1))
    by_words = (np.array([term.rarity for term in terms]) / spread) @ matches
    scores = 2 * by_words if similarity is None else similarity + _WORDS_WEIGHT * by_words
    enough = np.interp(advice, (0.1, _ADVICE), (_ENOUGH, _ENOUGH_FOR_ADVICE))
    is_shown = np.isin(index.ids, [*in_profile])
    repeated = best_rows((scores - _ENOUGH_TO_REPEAT) * is_shown * (advice >= _ADVICE), _REPEATED)
    rows = np.concatenate([best_rows((scores - enough) * ~is_shown, _LISTED), repeated])
    return [index.ids[row] for row in sorted(rows, key=lambda row: -scores[row])]
