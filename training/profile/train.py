"""Trains the guess at a fact's topic, and at whether a message wants advice: `make recall-model`.

The corpus is model-written and model-labelled.
"""

import json
from pathlib import Path

from router_core.memory.recall import bearing
from router_core.memory.sorting.guess import MODEL_FILE
from router_core.text.classifier import chance
from router_core.text.features import features
from router_core.types import FAST, Topic
from training.fitting import fit_classifier, save_classifier, sections
from training.routing.corpus import load_corpus

_PENALTY = 0.03
_ADVICE_WEIGHT, _BORROWED_WEIGHT = 10.0, 0.05
_LIKELY_ADVICE = 0.6


def load_labels(name: str) -> dict[str, str]:
    files = sorted(Path(__file__).with_name("corpus").glob(f"{name}.*.txt"))
    return {text: label for file in files for text, label in sections(file).items()}


def fit_advice() -> dict[str, float]:
    """The router's corpus adds other messages, which would often pass for requests for advice."""
    own = {text: kind == "advice" for text, kind in load_labels("requests").items()}
    first = fit_classifier([(text, label, 1.0) for text, label in own.items()], _PENALTY)
    borrowed = (
        (each.text, False, _BORROWED_WEIGHT)
        for each, *_ in load_corpus(supplemented=True)[::4]
        if each.role != FAST or chance(features(each.text), first) < _LIKELY_ADVICE
    )
    weighted = ((text, label, _ADVICE_WEIGHT if label else 1.0) for text, label in own.items())
    return fit_classifier([*weighted, *borrowed], _PENALTY)


def main() -> None:
    topics = load_labels("facts")
    weights = {
        topic: fit_classifier([(text, its == topic, 1.0) for text, its in topics.items()], _PENALTY)
        for topic in Topic
    }
    saved = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    MODEL_FILE.write_text(saved + "\n", encoding="utf-8")
    save_classifier(fit_advice(), bearing.MODEL_FILE)


if __name__ == "__main__":
    main()
