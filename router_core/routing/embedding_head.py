"""A second opinion on the role, from an embedder's vectors. It is fitted for each embedder."""

from dataclasses import dataclass

import numpy as np

from router_core.inference.embedder import Vectors
from router_core.linear import Floats, Indices, Linear, fit_blend, fit_linear
from router_core.types import BUILT_IN_ROLES

_FOLDS = 5
_PENALTY = 0.5


@dataclass(frozen=True)
class EmbeddingHead:
    centre: Floats
    """What all of this embedder's vectors have in common, which tells nothing."""
    model: Linear
    trust_in_words: float
    chance_cosine: float
    """What two unrelated messages reach one time in a hundred."""

    def direction(self, vectors: Vectors) -> Floats:
        return _unit(vectors - self.centre)

    def blend(self, word_logits: Floats, direction: Floats) -> Floats:
        return self.trust_in_words * word_logits + self.model.logits(direction)

    def likeness(self, first: Vectors, second: Vectors) -> float:
        """0 for what could be chance, and 1 for the same meaning."""
        cosine = float(self.direction(first) @ self.direction(second))
        return (cosine - self.chance_cosine) / max(1 - self.chance_cosine, 0.05)


def fit_head(vectors: Vectors, labels: Indices, word_logits: Floats) -> EmbeddingHead:
    """Both opinions are weighed on messages that neither saw, so a poor embedder gets no say."""
    centre = vectors.mean(axis=0, dtype=np.float64)
    inputs, folds = _unit(vectors - centre), np.arange(len(labels)) % _FOLDS

    def fit(chosen: np.ndarray) -> Linear:
        return fit_linear(inputs[chosen], labels[chosen], len(BUILT_IN_ROLES), _PENALTY)

    held_out = np.zeros_like(word_logits)
    for fold in range(_FOLDS):
        held_out[folds == fold] = fit(folds != fold).logits(inputs[folds == fold])
    in_words, in_vectors = fit_blend([word_logits, held_out], labels)
    half = min(len(inputs) // 2, 500)
    chance = np.percentile(inputs[:half] @ inputs[half : 2 * half].T, 99)
    return EmbeddingHead(
        centre, Linear(fit(folds >= 0).weights * in_vectors), float(in_words), float(chance)
    )


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6))
