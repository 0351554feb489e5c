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
from router_core.memory.recall.network import Network, chance
from router_core.retrieval.lexicon import query_terms
from router_core.retrieval.wording import personal_log_odds
from router_core.types import Fact

MODEL_FILE = Path(__file__).with_name("model.json")
MAX_RECALLED = 5


@dataclass(frozen=True)
class RelevanceModel:
    """Both networks are shifted so that 0 is the line between recalling and staying silent."""

    by_words: Network
    by_meaning: Network

    def relevance(
        self, message: str, fact_index: FactIndex, similarity: Floats | None
    ) -> dict[int, float]:
        """By fact id, for the likeliest facts: above 0.5, a fact is worth recalling."""
        if not (fact_index.ids and (terms := query_terms(message))):
            return {}
        evidence = gather(message, terms, fact_index, similarity, personal_log_odds(message))
        if not len(evidence.rows):
            return {}
        log_odds = self.by_words(evidence.by_words)
        if evidence.by_meaning is not None:
            has_vector = fact_index.has_vector[evidence.rows]
            log_odds = np.where(has_vector, self.by_meaning(evidence.by_meaning), log_odds)
        ids = [fact_index.ids[row] for row in evidence.rows]
        return dict(zip(ids, chance(log_odds).tolist(), strict=True))


@cache
def shipped_relevance_model() -> RelevanceModel:
    saved = json.loads(MODEL_FILE.read_text(encoding="utf-8"))
    return RelevanceModel(**{name: Network.from_json(each) for name, each in saved.items()})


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
