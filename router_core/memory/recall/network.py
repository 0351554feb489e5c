"""A small neural network that turns evidence into log-odds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from router_core.linear import Floats


@dataclass(frozen=True)
class Network:
    inner: Floats
    """A row for each input and one for the bias. Column 0 is linear; the others pass a tanh."""
    outer: Floats

    def __call__(self, inputs: Floats) -> Floats:
        sums = inputs @ self.inner[:-1] + self.inner[-1]
        return np.asarray(sums[:, 0] + np.tanh(sums[:, 1:]) @ self.outer)

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Network":
        return cls(np.array(value["inner"]), np.array(value["outer"]))


def chance(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
