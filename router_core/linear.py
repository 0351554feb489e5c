"""Linear classifiers in numpy alone, so that they can also be fitted on the owner's machine."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
SparseRow = tuple[Indices, Floats]


class SparseMatrix:
    def __init__(self, rows: Sequence[SparseRow], width: int) -> None:
        self.shape = (len(rows), width)
        self._rows = np.repeat(np.arange(len(rows)), [len(columns) for columns, _ in rows])
        self._columns = np.concatenate([columns for columns, _ in rows])
        self.values = np.concatenate([values for _, values in rows])

    def __matmul__(self, weights: Floats) -> Floats:
        return self._product(weights, self._columns, self._rows, self.shape[0])

    def transposed_times(self, errors: Floats) -> Floats:
        return self._product(errors, self._rows, self._columns, self.shape[1])

    def _product(self, dense: Floats, source: Indices, target: Indices, size: int) -> Floats:
        columns = np.ascontiguousarray(dense.T)
        sums = [np.bincount(target, self.values * each.take(source), size) for each in columns]
        return np.stack(sums, axis=1).astype(np.float64)


@dataclass(frozen=True)
class Linear:
    weights: Floats
    """A row for each feature, and a last one for the bias."""

    def logits(self, inputs: Floats | SparseMatrix) -> Floats:
        return np.asarray(inputs @ self.weights[:-1] + self.weights[-1])

    def row_logits(self, row: SparseRow) -> Floats:
        columns, values = row
        return np.asarray(values @ self.weights[columns] + self.weights[-1])


def transposed_times(matrix: Floats | SparseMatrix, dense: Floats) -> Floats:
    return matrix.transposed_times(dense) if isinstance(matrix, SparseMatrix) else matrix.T @ dense


def squared_sum(matrix: Floats | SparseMatrix) -> float:
    return float(((matrix.values if isinstance(matrix, SparseMatrix) else matrix) ** 2).sum())


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def softmax(logits: Floats) -> Floats:
    return np.exp(log_softmax(logits))


def fit_linear(
    inputs: Floats | SparseMatrix, labels: Indices, classes: int, penalty: float
) -> Linear:
    targets = np.eye(classes)[labels]

    def objective(weights: Floats) -> tuple[float, Floats]:
        log_odds = log_softmax(Linear(weights).logits(inputs))
        errors = np.exp(log_odds) - targets
        slope = transposed_times(inputs, errors)
        loss = penalty / 2 * (weights[:-1] ** 2).sum() - (targets * log_odds).sum()
        return loss, np.vstack([slope + penalty * weights[:-1], errors.sum(axis=0)])

    return Linear(minimise(objective, np.zeros((inputs.shape[1] + 1, classes))))


def fit_naive_bayes(inputs: SparseMatrix, labels: Indices, classes: int) -> Linear:
    """Alone it is the weaker model, but it gives a word seen once a say, as regression does not."""
    totals = inputs.transposed_times(np.eye(classes)[labels]) + 0.01
    weights = np.log(totals / totals.sum(axis=0))
    return Linear(np.vstack([weights - weights.mean(axis=1, keepdims=True), np.zeros(classes)]))


def fit_blend(opinions: Sequence[Floats], labels: Indices) -> Floats:
    """The weight for each set of held-out logits that makes their sum best calibrated."""
    stacked = np.stack(opinions, axis=-1)
    targets = np.eye(stacked.shape[1])[labels]

    def objective(weights: Floats) -> tuple[float, Floats]:
        log_odds = log_softmax(stacked @ weights)
        slope = np.einsum("nc,nco->o", np.exp(log_odds) - targets, stacked)
        return (weights**2).sum() / 2 - (targets * log_odds).sum(), slope + weights

    return minimise(objective, np.zeros(len(opinions)))


def minimise(objective: Callable[[Floats], tuple[float, Floats]], point: Floats) -> Floats:
    """L-BFGS with a backtracking line search."""
    history: deque[tuple[Floats, Floats]] = deque(maxlen=10)
    loss, slope = objective(point)
    for _ in range(300):
        direction, step = _direction(slope, history), 1.0
        while True:
            new_loss, new_slope = objective(point + step * direction)
            if new_loss <= loss + 1e-4 * step * np.vdot(slope, direction) or step < 1e-8:
                break
            step /= 2
        point = point + step * direction
        if loss - new_loss <= 2e-5 * abs(loss):
            break
        if np.vdot(direction, new_slope - slope) > 0:  # or the estimate would point uphill
            history.append((step * direction, new_slope - slope))
        loss, slope = new_loss, new_slope
    return point


def _direction(slope: Floats, history: deque[tuple[Floats, Floats]]) -> Floats:
    if not history:
        return -slope / max(float(np.linalg.norm(slope)), 1.0)
    direction, shares = -slope, []
    for move, change in reversed(history):
        shares.append(np.vdot(move, direction) / np.vdot(move, change))
        direction = direction - shares[-1] * change
    move, change = history[-1]
    direction = direction * np.vdot(move, change) / np.vdot(change, change)
    for (move, change), share in zip(history, reversed(shares), strict=True):
        direction = direction + (share - np.vdot(change, direction) / np.vdot(move, change)) * move
    return np.asarray(direction)
