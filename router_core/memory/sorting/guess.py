"""A linear model's guess at a fact's topic, which stands in until a model has read the fact."""

import json
from functools import cache
from pathlib import Path

from router_core.text.classifier import chance
from router_core.text.features import features
from router_core.text.tags import without_outer_tags
from router_core.types import Topic

MODEL_FILE = Path(__file__).with_name("model.json")


def guess_topic(text: str) -> Topic:
    found = features(without_outer_tags(text))
    chances = {topic: chance(found, weights) for topic, weights in _weights().items()}
    if chances.pop(Topic.THING) >= 0.5:
        return Topic.THING
    return max(chances, key=chances.__getitem__)


@cache
def _weights() -> dict[Topic, dict[str, float]]:
    saved = json.loads(MODEL_FILE.read_text(encoding="utf-8"))
    return {Topic(topic): weights for topic, weights in saved.items()}
