"""A small neural network that turns evidence into log-odds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from router_core.linear import Floats, minimise

_FITS = 4
_UNITS = 8
_PENALTY = 2.5


@dataclass(frozen=True)
class Network:
    inner: Floats
    """A row for each input and one for the bias. Column 0 is linear; the others pass a tanh."""
    outer: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return self._layers(inputs)[1]

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Network":
        return cls(np.array(value["inner"]), np.array(value["outer"]))

    def as_json(self) -> dict[str, Any]:
        return {"inner": self.inner.round(3).tolist(), "outer": self.outer.round(3).tolist()}

    def _layers(self, inputs: Floats) -> tuple[Floats, Floats]:
        sums = inputs @ self.inner[:-1] + self.inner[-1]
        hidden = np.tanh(sums[:, 1:])
        return hidden, sums[:, 0] + hidden @ self.outer


def fit_network(inputs: Floats, labels: Floats, weights: Floats) -> Network:
    """The mean of several fits, which is again one network, and steadier than any of them."""
    fits = [_fit(inputs, labels, weights, seed) for seed in range(_FITS)]
    linear = np.mean([fit.inner[:, :1] for fit in fits], axis=0)
    inner = np.hstack([linear, *(fit.inner[:, 1:] for fit in fits)])
    return Network(inner, np.concatenate([fit.outer for fit in fits]) / _FITS)


def _fit(inputs: Floats, labels: Floats, weights: Floats, seed: int) -> Network:
    units, penalty = _UNITS, _PENALTY
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    scaled, shape = (inputs - mean) / spread, (inputs.shape[1] + 1, units + 1)

    def unpacked(point: Floats) -> Network:
        return Network(point[units:].reshape(shape), point[:units])

    def objective(point: Floats) -> tuple[float, Floats]:
        network = unpacked(point)
        hidden, logits = network._layers(scaled)
        errors = weights * (chance(logits) - labels)
        back = np.column_stack([errors, errors[:, None] * network.outer * (1 - hidden**2)])
        inner = np.vstack([scaled.T @ back, back.sum(axis=0)])
        loss = weights @ (np.logaddexp(0, logits) - labels * logits) + penalty / 2 * point @ point
        return float(loss), np.concatenate([errors @ hidden, inner.ravel()]) + penalty * point

    start = np.random.default_rng(seed).normal(0, 0.2, units + shape[0] * shape[1])
    fitted = unpacked(minimise(objective, start))
    slopes = fitted.inner[:-1] / spread[:, None]
    return Network(np.vstack([slopes, fitted.inner[-1] - mean @ slopes]), fitted.outer)


def chance(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
