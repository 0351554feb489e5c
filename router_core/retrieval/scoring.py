"""Scores the rows of an index, be they facts, messages or passages, by a query's words. Pure."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from router_core.linear import Indices
from router_core.retrieval.lexicon import Link

Scores = NDArray[np.floating]
StemGroup = tuple[int, float, list[str]]
"""A term's number in the query, the value of a match, and the stems that make that match."""
Posting = tuple[int, float, Indices | list[int]]
"""A term's number in the query, the value of a match, and the rows that have that match."""


def stem_groups(
    expanded: Iterable[Mapping[str, Link]], tiers: Sequence[Sequence[Link]]
) -> list[StemGroup]:
    """One group for each term and tier, to look up at once. It has its tier's first value."""
    return [
        (term, tier[0].value, stems)
        for term, links in enumerate(expanded)
        for tier in tiers
        if (stems := [stem for stem, link in links.items() if link in tier])
    ]


def match_matrix(postings: Iterable[Posting], term_count: int, row_count: int) -> Scores:
    """For each term and each row, the value of their best match, or 0."""
    matrix = np.zeros((term_count, row_count), np.float32)
    for term, value, rows in sorted(postings, key=lambda posting: posting[1]):
        matrix[term, rows] = value
    return matrix


def best_rows(scores: Scores, count: int, *, newest_first: bool = True) -> Indices:
    """Up to `count` rows with a positive score, best first. `newest_first` orders the ties."""
    rows = np.flatnonzero(scores > 0)[:: -1 if newest_first else 1]
    if len(rows) > count:  # sorting them all would be slow
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]
