"""Chooses the earlier versions that answer a question such as "where did I live before?". Pure."""

from collections.abc import Collection, Sequence

import numpy as np

from router_core.memory.recall.index import FactIndex
from router_core.retrieval.lexicon import query_terms
from router_core.retrieval.scoring import best_rows
from router_core.types import Version

_SHOWN = 3
_COVERED = 0.4


def versions_for(
    question: str, versions: Sequence[Version], recalled: Collection[int]
) -> tuple[Version, ...]:
    """Those of recalled facts, and those with the question's words, which a new text may lack."""
    if not versions:
        return ()
    versions = sorted(versions, key=lambda each: each.id)
    scores = np.array([float(each.fact_id in recalled) for each in versions])
    if terms := query_terms(question):
        index = FactIndex([(e.id, f"{e.was.text} {e.was.speaker}", None) for e in versions])
        weights = np.array([term.rarity for term in terms])
        scores += weights @ index.matches(terms) / weights.sum()
    return tuple(versions[row] for row in best_rows(scores - _COVERED, _SHOWN))
