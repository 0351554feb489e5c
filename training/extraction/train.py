"""Trains `fact_probability`: `make recall-model`.

The corpus is model-written and model-labelled. `+` starts a lasting fact, and `-` any other remark.
"""

from pathlib import Path

from router_core.memory.extraction.classifier import MODEL_FILE
from training.fitting import fit_classifier, save_classifier
from training.recall.corpus import load_households

_PENALTY = 0.015


def load_remarks() -> list[str]:
    files = sorted(Path(__file__).with_name("corpus").glob("*.txt"))
    return [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    lines = load_remarks()
    notes = (note for household in load_households() for note in household.facts.values())
    lines += (f"+ {note.partition(' #')[0]}" for note in notes)
    examples = [(line[2:], line.startswith("+"), 1.0) for line in lines]
    save_classifier(fit_classifier(examples, _PENALTY), MODEL_FILE)


if __name__ == "__main__":
    main()
