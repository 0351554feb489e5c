"""What speaks for and against each fact. Changing this means retraining: `make recall-model`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from router_core.linear import Floats, Indices
from router_core.memory.recall.index import FactIndex
from router_core.retrieval.lexicon import Link, Term
from router_core.text.rarity import is_ordinary
from router_core.text.words import ends, has_cyrillic

_SHORTLIST = 12
OWN = re.compile(
    r"\b(?:my|our|mine|мо[йяеию]|мое(?:го|й|му?)|мои[хм]|наш\w*|у (?:меня|нас))\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Evidence:
    rows: Indices
    """The shelf's likeliest facts."""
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
    holders = np.maximum(matches.sum(axis=1) / np.maximum(matches.max(axis=1), 0.1), 1)
    telling = general / (1 + 0.3 * np.log(holders))
    covered = telling @ matches / telling.sum()
    rows = _best(covered)
    if similarity is not None:
        rows = np.union1d(rows, np.union1d(_best(similarity), _best(similarity + covered)))
    if not len(rows):
        return Evidence(rows, np.zeros((0, 0)), None)

    found = matches[:, rows]
    odd = np.array([not is_ordinary(term.stem) for term in terms])
    named = np.array([term.is_name for term in terms])
    numeric = np.array([term.word[0].isdigit() and len(term.word) > 2 for term in terms])
    missing = general[:, None] * (found == 0)
    unknown = matches.max(axis=1) == 0
    weight = telling @ found
    columns = [
        covered[rows],
        covered[rows] - covered.max(),
        telling @ (found >= Link.SPELLING.value) / telling.sum(),
        np.minimum(weight, 3),
        (telling[:, None] * found).max(axis=0),
        np.minimum(found.sum(axis=0), 4),
        (found > 0).all(axis=0),
        np.log1p(missing.sum(axis=0)),
        missing.max(axis=0),
        np.minimum(general @ found / fact_index.weights[rows], 1),
        *((found * which[:, None]).max(axis=0) for which in (odd, named, numeric)),
        (missing * named[:, None]).max(axis=0),
        np.log1p((missing * ~unknown[:, None]).sum(axis=0)),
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


def _best(scores: Floats) -> Indices:
    rows = np.argpartition(-scores, min(_SHORTLIST, len(scores) - 1))[:_SHORTLIST]
    return np.asarray(rows[scores[rows] > 0])
