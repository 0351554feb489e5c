"""How rare a word is in messages at large. The router's corpus is the sample: `make model`."""

from functools import cache
from pathlib import Path

import numpy as np

from router_core.text.thesaurus import synonyms

RARITY_FILE = Path(__file__).with_name("rarity.npz")


def rarity(term: str) -> float:
    """Returns a stem's rarity, from 0 to 1."""
    return min(1.0, _inverse_frequencies().get(term, 10.0) / 10)


def is_ordinary(term: str) -> bool:
    """Whether the stem is a word of the language, and not a name or a typo."""
    return len(synonyms(term)) > 1 or rarity(term) < 0.95


@cache
def _inverse_frequencies() -> dict[str, float]:
    with np.load(RARITY_FILE) as saved:
        stems = saved["stems"].tobytes().decode().split("\0")
        return dict(zip(stems, saved["rarity"].tolist(), strict=True))
