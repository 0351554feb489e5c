"""Whether a message wants a tool, and of which kind. A linear model."""

import math
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from router_core.linear import SparseRow, softmax
from router_core.tools.choice.features import features, tokens
from router_core.tools.choice.reading import bare_request
from router_core.tools.choice.rules import is_bare_arithmetic, is_never_a_wish, is_possible

MODEL_FILE = Path(__file__).with_name("model.npz")
NONE, OUTSIDE = "none", "outside"
BUILT_IN_INTENTS = (
    *("calculate", "subnet", "current_time", "date_math"),
    *("set_reminder", "list_reminders", "cancel_reminder"),
    *("search_facts", "search_history", "search_documents"),
)
"""Each is the name of a tool."""
INTENTS = (OUTSIDE, *BUILT_IN_INTENTS)
_LETTER_RUN_WEIGHT = 0.4
_NEGLIGIBLE = 0.02
_SURE_WITHOUT_CONTEXT = 0.8


def wishes(said: str) -> dict[str, float]:
    """The chance of each intent that is worth a thought. `said` comes from `own_words`."""
    if not any(map(str.isalnum, said)) or is_never_a_wish(said):
        return {}
    if is_bare_arithmetic(said):
        return {"calculate": 1.0}
    found = _wishes(said)
    if request := bare_request(said):
        for intent, chance in _wishes(request).items():
            if chance >= _SURE_WITHOUT_CONTEXT:
                found[intent] = max(chance, found.get(intent, 0))
    return found


def _wishes(said: str) -> dict[str, float]:
    columns, weights = _shipped_model()
    known, values = sparse_row(features(tokens(said)), columns)
    logits = values @ weights[known] + weights[-1]
    chances = (softmax(logits[1:]) / (1 + math.exp(-logits[0]))).tolist()
    return {
        intent: chance
        for intent, chance in zip(INTENTS, chances, strict=True)
        if chance >= _NEGLIGIBLE and is_possible(intent, said)
    }


def sparse_row(seen: list[str], columns: dict[str, int]) -> SparseRow:
    known = [name for name in seen if name in columns]
    values = np.array([_LETTER_RUN_WEIGHT if name[0] == "c" else 1.0 for name in known])
    return np.array([columns[name] for name in known], np.intp), values / len(seen) ** 0.5


@cache
def _shipped_model() -> tuple[dict[str, int], NDArray[np.float32]]:
    with np.load(MODEL_FILE) as saved:
        names = saved["names"].tobytes().decode().split("\0")
        return {name: at for at, name in enumerate(names)}, saved["weights"].astype(np.float32)
