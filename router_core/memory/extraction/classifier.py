"""Tells a lasting fact from a mood, a mishap or a joke. A small model is poor at that."""

import json
import math
from functools import cache
from pathlib import Path

from router_core.text.features import features

MODEL_FILE = Path(__file__).with_name("model.json")
BIAS = ""  # no feature has this name


def fact_probability(statement: str) -> float:
    weights, found = _shipped_weights(), features(statement)
    evidence = sum(weights.get(feature, 0.0) for feature in found) / math.sqrt(len(found))
    return 1 / (1 + math.exp(-evidence - weights[BIAS]))


@cache
def _shipped_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(MODEL_FILE.read_text(encoding="utf-8"))
    return weights
