"""A linear model of two classes of text. `training/` writes its weights as a JSON file."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import repeat
from pathlib import Path

BIAS = ""  # no feature has this name


def probability(found: Sequence[str], model_file: Path) -> float:
    """`found` are a text's `features`."""
    return chance(found, _weights(model_file))


def chance(found: Sequence[str], weights: Mapping[str, float]) -> float:
    evidence = sum(map(weights.get, found, repeat(0.0))) / math.sqrt(len(found))
    return 1 / (1 + math.exp(-evidence - weights[BIAS]))


@cache
def _weights(model_file: Path) -> dict[str, float]:
    weights: dict[str, float] = json.loads(model_file.read_text(encoding="utf-8"))
    return weights
