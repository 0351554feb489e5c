"""Classifies a message's role from its embedding. It is fitted at run time, for each embedder."""

from dataclasses import dataclass

import numpy as np

from router_core.inference.embedder import Vectors
from router_core.linear import Floats, Indices, fit_blend
from router_core.types import BUILT_IN_ROLES

_PENALTY = 1.0
_LOGIT_SCALE = 5  # like the word logits, or the blend's penalty would favour those


@dataclass(frozen=True)
class EmbeddingHead:
    centre: Floats
    """The mean of the embedder's vectors."""
    weights: Floats
    word_weight: float
    """The weight of the word classifier's logits in the blend."""
    chance_cosine: float
    """The cosine that two unrelated messages reach one time in a hundred."""

    def direction(self, vectors: Vectors) -> Floats:
        return _unit(vectors - self.centre)

    def blend(self, word_logits: Floats, direction: Floats) -> Floats:
        return self.word_weight * word_logits + direction @ self.weights

    def similarity(self, first: Vectors, second: Vectors) -> float:
        """0 for a cosine that could be chance, and 1 for the same meaning."""
        cosine = float(self.direction(first) @ self.direction(second))
        return (cosine - self.chance_cosine) / max(1 - self.chance_cosine, 0.05)


def fit_head(vectors: Vectors, labels: Indices, word_logits: Floats) -> EmbeddingHead:
    """A ridge regression, blended on held-out predictions so that a poor embedder counts little."""
    centre = vectors.mean(axis=0, dtype=np.float64)
    inputs, targets = _unit(vectors - centre), np.eye(len(BUILT_IN_ROLES))[labels]
    targets = _LOGIT_SCALE * (targets - targets.mean(axis=0))
    solver = np.linalg.solve(inputs.T @ inputs + _PENALTY * np.eye(len(centre)), inputs.T)
    weights = solver @ targets
    # For ridge regression, the leave-one-out predictions follow from each example's leverage.
    leverage = np.einsum("ed,de->e", inputs, solver)[:, None]
    held_out = (inputs @ weights - leverage * targets) / (1 - leverage)
    word_weight, vector_weight = fit_blend([word_logits, held_out], labels)
    half = min(len(inputs) // 2, 500)
    chance = np.percentile(inputs[:half] @ inputs[half : 2 * half].T, 99)
    return EmbeddingHead(centre, weights * vector_weight, float(word_weight), float(chance))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6))
