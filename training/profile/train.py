"""Trains the guess at a fact's topic, and at whether a message wants advice: `make recall-model`.

The corpus is model-written and model-labelled.
"""

import json
from pathlib import Path

from router_core.memory.recall import bearing
from router_core.memory.sorting.guess import MODEL_FILE
from router_core.types import Topic
from training.fitting import fit_classifier, save_classifier, sections

_PENALTY = 0.03


def load_labels(name: str) -> dict[str, str]:
    files = sorted(Path(__file__).with_name("corpus").glob(f"{name}.*.txt"))
    return {text: label for file in files for text, label in sections(file).items()}


def main() -> None:
    topics = load_labels("facts")
    weights = {
        topic: fit_classifier([(text, its == topic, 1.0) for text, its in topics.items()], _PENALTY)
        for topic in Topic
    }
    saved = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    MODEL_FILE.write_text(saved + "\n", encoding="utf-8")
    requests = [(text, kind == "advice", 1.0) for text, kind in load_labels("requests").items()]
    save_classifier(fit_classifier(requests, _PENALTY), bearing.MODEL_FILE)


if __name__ == "__main__":
    main()
