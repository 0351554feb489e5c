"""Scores a message for a role that the owner has defined by examples.

The role competes with the built-in roles that would have got those examples. A message's score
grows with its distance from their mean message, measured towards the mean of the examples.
"""

from collections.abc import Sequence

import numpy as np

from router_core.linear import Floats, Linear, SparseRow, softmax
from router_core.routing.classifier import Classifier
from router_core.types import BUILT_IN_ROLES, FAST

MIN_EXAMPLES = 4
_PRIOR_LOG_ODDS = -0.8
_EVERYDAY_SHARE = 0.7


class CustomRoleModel:
    def __init__(self, examples: Sequence[str], classifier: Classifier) -> None:
        vocabulary, sample = classifier.vocabulary, classifier.sample
        origin = np.mean([classifier.role_scores(text) for text in examples], axis=0)
        self._sample_weights = origin[sample.labels] / origin[sample.labels].sum()
        self._competes_with = origin / origin.max()
        # FAST gets any short message that the classifier cannot place ("перепиши это на Rust"),
        # so only a clear majority of the examples shows that the role is about everyday things.
        if origin[fast := BUILT_IN_ROLES.index(FAST)] < _EVERYDAY_SHARE:
            self._competes_with[fast] = 0
        own = [vocabulary.row(text) for text in examples]
        self._by_words = self._fit(own, classifier.sample_rows, len(vocabulary.names))
        self._by_meaning: Linear | None = None

    def fit_vectors(self, examples: Floats, sample: Floats) -> None:
        columns = np.arange(sample.shape[1])
        own, others = ([(columns, row) for row in rows] for rows in (examples, sample))
        self._by_meaning = self._fit(own, others, len(columns))

    def probability(self, row: SparseRow, direction: Floats | None, built_in: Floats) -> float:
        """That the message is this role's, given its scores for the built-in roles."""
        log_odds = self._by_words.row_logits(row)
        if self._by_meaning and direction is not None:
            # Words and meaning overlap, so together they count for less than their sum.
            log_odds = 0.75 * (log_odds + self._by_meaning.logits(direction))
        chance = softmax(np.array([log_odds + _PRIOR_LOG_ODDS, 0]))[0]
        return float(chance * (built_in @ self._competes_with))

    def _fit(self, examples: list[SparseRow], others: list[SparseRow], width: int) -> Linear:
        """The log-odds of being an example, from a projection on the difference of the means."""
        count, weights = len(examples), self._sample_weights
        usual = _weighted_sum(others, weights, width)
        direction = _weighted_sum(examples, np.full(count, 1 / count), width) - usual
        projected = np.array([values @ direction[columns] for columns, values in others])
        mean = weights @ projected
        spread = np.sqrt(weights @ (projected - mean) ** 2) + 1e-9
        # Each example's match with itself is left out, so that unrelated examples attract nothing.
        own = np.mean([values @ (values - 2 * usual[columns]) for columns, values in examples])
        agreement = (count * direction @ direction - own - usual @ usual) / (count - 1)
        separation = max(0.0, agreement / spread)
        slope = separation / spread
        # Not halfway: the other messages include some of this kind, which moves their mean closer.
        return Linear(np.append(direction * slope, -slope * mean - separation**2 / 4))


def _weighted_sum(rows: Sequence[SparseRow], weights: Floats, width: int) -> Floats:
    total = np.zeros(width)
    for (columns, values), weight in zip(rows, weights, strict=True):
        total[columns] += weight * values
    return total
