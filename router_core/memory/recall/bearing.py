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
_WORDS_WEIGHT = 0.3
_LISTED = 20


def bearing_on(
    message: str, index: FactIndex, similarity: Floats | None, excluded: Collection[int]
) -> list[int]:
    """Fact ids, best first. The index holds each fact's text with its subjects."""
    if not (terms := query_terms(message)):
        return []
    matches = index.matches(terms)
    # A word that many facts share points at none of them.
    spread = 1 + np.log(np.maximum(matches.sum(axis=1), 1))
    by_words = (np.array([term.rarity for term in terms]) / spread) @ matches
    scores = 2 * by_words if similarity is None else similarity + _WORDS_WEIGHT * by_words
    scores[np.isin(index.ids, [*excluded])] = 0
    advice = probability(features(message), MODEL_FILE)
    enough = np.interp(advice, (0.1, 0.6), (_ENOUGH, _ENOUGH_FOR_ADVICE))
    return [index.ids[row] for row in best_rows(scores - enough, _LISTED)]
