"""Linear classifiers: applying them, and blending several. `training/` fits the shipped ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
SparseRow = tuple[Indices, Floats]
"""The columns that are not zero, and their values."""

_NEWTON_STEPS = 15


@dataclass(frozen=True)
class Linear:
    weights: Floats
    """A row for each feature, and a last one for the bias."""

    def logits(self, inputs: Floats) -> Floats:
        return np.asarray(inputs @ self.weights[:-1] + self.weights[-1])

    def row_logits(self, row: SparseRow) -> Floats:
        columns, values = row
        return np.asarray(values @ self.weights[columns] + self.weights[-1])


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def softmax(logits: Floats) -> Floats:
    return np.exp(log_softmax(logits))


def fit_blend(logits: Sequence[Floats], labels: Indices) -> Floats:
    """A weight for each model's held-out logits, such that their sum is best calibrated.

    Newton's method minimises the cross-entropy plus half the squared weights.
    """
    stacked = np.stack(logits, axis=-1)  # example, class, model
    weights = np.zeros(len(logits))
    for _ in range(_NEWTON_STEPS):
        chances = softmax(stacked @ weights)[..., None]
        centred = stacked - (chances * stacked).sum(axis=1, keepdims=True)
        gradient = weights - centred[np.arange(len(labels)), labels].sum(axis=0)
        hessian = np.eye(len(logits)) + np.einsum("eca,ecb->ab", chances * centred, centred)
        weights -= np.linalg.solve(hessian, gradient)
    return weights
