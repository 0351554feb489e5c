"""Fits recall's small neural network."""

import numpy as np
from sklearn.neural_network import MLPClassifier

from router_core.linear import Floats
from router_core.memory.recall.relevance import Network

_FITS = 4
_UNITS = 8
_PENALTY = 2.5


def fit_network(inputs: Floats, labels: Floats, weights: Floats) -> Network:
    """The mean of several fits, which is again one network, and steadier than any of them."""
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    fits = [
        MLPClassifier(
            [_UNITS], "tanh", solver="lbfgs", alpha=_PENALTY, max_iter=1000, random_state=seed
        ).fit((inputs - mean) / spread, labels, sample_weight=weights)
        for seed in range(_FITS)
    ]
    slopes = np.hstack([fit.coefs_[0] for fit in fits]) / spread[:, None]
    biases = np.concatenate([fit.intercepts_[0] for fit in fits]) - mean @ slopes
    linear = np.append(np.zeros(len(mean)), np.mean([fit.intercepts_[1] for fit in fits]))
    outer = np.concatenate([fit.coefs_[1][:, 0] for fit in fits]) / _FITS
    return Network(np.column_stack([linear, np.vstack([slopes, biases])]), outer)


def as_json(network: Network) -> dict[str, object]:
    return {"inner": network.inner.round(3).tolist(), "outer": network.outer.round(3).tolist()}
