"""Tells a lasting fact from a mood, a mishap or a joke. A small model is poor at that."""

from pathlib import Path

from router_core.text.classifier import probability
from router_core.text.features import features

MODEL_FILE = Path(__file__).with_name("model.json")


def fact_probability(statement: str) -> float:
    return probability(features(statement), MODEL_FILE)
