"""Generalises a new role's examples to the kind of message that they are examples of.

The role takes its messages from the built-in roles that would have had them. Among those, a
message is judged by how far it lies from the usual one in the direction of the examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from router_core.linear import (
    Floats,
    SparseMatrix,
    SparseRow,
    softmax,
    squared_sum,
    transposed_times,
)
from router_core.routing.classifier import Classifier

MIN_EXAMPLES = 4
_PRIOR_LOG_ODDS = -0.8


@dataclass(frozen=True)
class _Axis:
    """A direction in one space of features, scaled so that projecting on it gives log-odds."""

    weights: Floats
    offset: float


class CustomRoleModel:
    def __init__(self, examples: Sequence[str], classifier: Classifier) -> None:
        vocabulary, sample = classifier.vocabulary, classifier.sample
        own, others = (
            SparseMatrix([vocabulary.row(text) for text in texts], len(vocabulary.names))
            for texts in (examples, sample.texts)
        )
        origin = softmax(classifier.roles.logits(own)).mean(axis=0)
        self._origin = origin / origin.max()
        self._shares = origin[sample.labels] / origin[sample.labels].sum()
        self._words = self._axis(own, others)
        self._meaning: _Axis | None = None

    def learn_meaning(self, examples: Floats, sample: Floats) -> None:
        self._meaning = self._axis(examples, sample)

    def claim(self, row: SparseRow, direction: Floats | None, built_in: Floats) -> float:
        """The chance that a message is this role's, given its scores for the built-in roles."""
        columns, values = row
        log_odds = values @ self._words.weights[columns] + self._words.offset
        if self._meaning and direction is not None:
            # The two views overlap, so their evidence is less than its sum.
            log_odds = 0.75 * (log_odds + direction @ self._meaning.weights + self._meaning.offset)
        chance = softmax(np.array([log_odds + _PRIOR_LOG_ODDS, 0]))[0]
        return float(chance * (built_in @ self._origin))

    def _axis(self, examples: Floats | SparseMatrix, others: Floats | SparseMatrix) -> _Axis:
        count = examples.shape[0]
        usual = transposed_times(others, self._shares[:, None])
        direction = transposed_times(examples, np.full((count, 1), 1 / count)) - usual
        along = (others @ direction)[:, 0]
        mean = float(self._shares @ along)
        spread = float(np.sqrt(self._shares @ (along - mean) ** 2)) + 1e-9
        # Each example's match with itself is left out, so that unrelated examples claim nothing.
        own = squared_sum(examples) / count - 2 * (examples @ usual).mean() + (usual**2).sum()
        agreement = (count * (direction**2).sum() - own) / (count - 1)
        separation = max(0.0, float(agreement) / spread)
        slope = separation / spread
        # Not halfway: the other messages include ones of this very kind, which draw their mean in.
        return _Axis(direction[:, 0] * slope, -slope * mean - separation**2 / 4)
