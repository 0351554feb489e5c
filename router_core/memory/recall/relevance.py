"""Scores facts with the shipped networks, and chooses those to recall. Pure."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from router_core.linear import Floats
from router_core.memory.recall.evidence import gather
from router_core.memory.recall.index import FactIndex
from router_core.retrieval.lexicon import query_terms
from router_core.retrieval.wording import personal_log_odds, sounds_personal
from router_core.types import Fact

MODEL_FILE = Path(__file__).with_name("model.json")
MAX_RECALLED = 5
_LEAD, _GENERAL = 0.3, -2.0


@dataclass(frozen=True)
class Network:
    """Turns evidence into log-odds, where 0 is the line between recalling and staying silent."""

    inner: Floats
    """A row for each input and one for the bias. Column 0 is linear; the others pass a tanh."""
    outer: Floats

    def __call__(self, inputs: Floats) -> Floats:
        sums = inputs @ self.inner[:-1] + self.inner[-1]
        return np.asarray(sums[:, 0] + np.tanh(sums[:, 1:]) @ self.outer)


@cache
def shipped_networks() -> dict[str, Network]:
    saved = json.loads(MODEL_FILE.read_text(encoding="utf-8"))
    return {name: Network(np.array(n["inner"]), np.array(n["outer"])) for name, n in saved.items()}


def relevance_of(message: str, index: FactIndex, similarity: Floats | None) -> dict[int, float]:
    """The probability that each of the likeliest facts is wanted, by fact id."""
    if not (index.ids and (terms := query_terms(message))):
        return {}
    evidence = gather(message, terms, index, similarity, personal_log_odds(message))
    if not len(evidence.rows):
        return {}
    log_odds = shipped_networks()["by_words"](evidence.by_words)
    if evidence.by_meaning is not None:
        by_meaning = shipped_networks()["by_meaning"](evidence.by_meaning)
        log_odds = np.where(index.has_vector[evidence.rows], by_meaning, log_odds)
    ids = [index.ids[row] for row in evidence.rows]
    return dict(zip(ids, ((1 + np.tanh(log_odds / 2)) / 2).tolist(), strict=True))


def is_in_doubt(message: str, by_words: Mapping[int, float]) -> bool:
    """Whether a vector may well change what is recalled. It seldom does for a general question."""
    has_a_lead = max(by_words.values(), default=0) > _LEAD
    return sounds_personal(message) or (has_a_lead and personal_log_odds(message) > _GENERAL)


def worth_recalling(relevance: Mapping[int, float]) -> list[int]:
    """Once a message is known to want a fact, a near runner-up costs less than a miss."""
    best = max(relevance.values(), default=0)
    floor = 0.5 * best**2 if best >= 0.5 else 1
    return [number for number, value in relevance.items() if value >= floor]


def best_first(facts: Iterable[Fact], relevance: Mapping[int, float]) -> list[Fact]:
    def rank(fact: Fact) -> tuple[float, int]:
        # Importance and use order the relevant facts; they never make one relevant.
        weight = 1 + 0.2 * fact.importance + 0.02 * math.log1p(fact.use_count)
        return relevance[fact.id] * weight, fact.id

    return sorted(facts, key=rank, reverse=True)[:MAX_RECALLED]
