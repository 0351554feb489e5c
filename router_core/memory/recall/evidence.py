"""The features by which facts are ranked. Changing them means retraining: `make recall-model`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from router_core.linear import Floats, Indices
from router_core.memory.recall.index import FactIndex
from router_core.retrieval.lexicon import Link, Term
from router_core.retrieval.scoring import best_rows
from router_core.text.rarity import is_ordinary
from router_core.text.words import ends, has_cyrillic

_SHORTLIST = 12
OWN = re.compile(
    r"\b(?:my|our|mine|мо[йяеию]|мое(?:го|й|му?)|мои[хм]|наш\w*|у (?:меня|нас))\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Evidence:
    rows: Indices
    """The likeliest facts, as rows of the index."""
    by_words: Floats
    by_meaning: Floats | None


def gather(
    message: str,
    terms: Sequence[Term],
    fact_index: FactIndex,
    similarity: Floats | None,
    personal: float,
) -> Evidence:
    """`similarity` is for each fact; `personal` is the log-odds that the wording wants a fact."""
    matches = fact_index.matches(terms)
    general = np.array([term.rarity for term in terms]) ** 1.5
    # A word that many facts share points at none of them.
    fact_counts = np.maximum(matches.sum(axis=1) / np.maximum(matches.max(axis=1), 0.1), 1)
    specific = general / (1 + 0.3 * np.log(fact_counts))
    covered = specific @ matches / specific.sum()
    rows = best_rows(covered, _SHORTLIST)
    if similarity is not None:
        for scores in (similarity, similarity + covered):
            rows = np.union1d(rows, best_rows(scores, _SHORTLIST))
    if not len(rows):
        return Evidence(rows, np.zeros((0, 0)), None)

    found = matches[:, rows]
    odd = np.array([not is_ordinary(term.stem) for term in terms])
    named = np.array([term.is_name for term in terms])
    numeric = np.array([term.word[0].isdigit() and len(term.word) > 2 for term in terms])
    missing = np.where(found == 0, general[:, None], 0)
    unknown = matches.max(axis=1) == 0
    weight = specific @ found
    columns = [
        covered[rows],
        covered[rows] - covered.max(),
        specific @ (found >= Link.SPELLING.value) / specific.sum(),
        np.minimum(weight, 3),
        (specific[:, None] * found).max(axis=0),
        np.minimum(found.sum(axis=0), 4),
        (found > 0).all(axis=0),
        np.log1p(missing.sum(axis=0)),
        missing.max(axis=0),
        np.minimum(general @ found / fact_index.weights[rows], 1),
        *(found[which].max(axis=0, initial=0) for which in (odd, named, numeric)),
        missing[named].max(axis=0, initial=0),
        np.log1p(missing[~unknown].sum(axis=0)),
        fact_index.is_russian[rows] == has_cyrillic(message),
        np.log(len(terms)),
        bool(OWN.search(ends(message))),
        personal / 3,
        np.log(len(message)),
    ]
    by_words = np.column_stack(np.broadcast_arrays(*columns))
    if similarity is None:
        return Evidence(rows, by_words, None)
    near, both = similarity[rows], similarity + covered
    # In a small store, the runners-up are as good as unrelated.
    others = np.sort(np.concatenate([similarity, np.zeros(5)]))[-5:-1].mean()
    more = [near, near - similarity.max(), near - others, both[rows] - both.max()]
    return Evidence(rows, by_words, np.column_stack([by_words, *more]))
