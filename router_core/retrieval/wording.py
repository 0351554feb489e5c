"""Tells a question about one's own things from a general one, by its small words."""

import json
from functools import cache
from itertools import pairwise
from pathlib import Path

from router_core.text.rarity import rarity
from router_core.text.words import STOP_WORDS, stem, words

WORDING_FILE = Path(__file__).with_name("wording.json")
_COMMON = 0.75


def personal_log_odds(message: str) -> float:
    return sum(_weights().get(feature, 0.0) for feature in wording(message))


def sounds_personal(message: str) -> bool:
    return personal_log_odds(message) > 0


def wording(message: str) -> list[str]:
    """The model's features: common words and their pairs, with each rare word as "*"."""
    found = words(message[:300])
    shapes = ["^", *map(_shape, found), "$"]
    pairs = (f"{first} {second}" for first, second in pairwise(shapes))
    return list({*shapes, *pairs, f"length{min(len(found), 12) // 2}"})


def _shape(word: str) -> str:
    if word in STOP_WORDS:
        return word
    if not word.isalpha():
        return "0"
    return stem(word) if rarity(stem(word)) < _COMMON else "*"


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WORDING_FILE.read_text(encoding="utf-8"))
    return weights
