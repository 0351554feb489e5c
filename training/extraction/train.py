"""Trains `fact_probability`: `make recall-model`.

The corpus is model-written and model-labelled. `+` starts a lasting fact, and `-` any other remark.
"""

import re
from pathlib import Path

from router_core.memory.extraction.gate import MODEL_FILE
from training.fitting import fit_classifier, save_classifier, sections
from training.profile.train import load_labels
from training.recall.corpus import load_households
from training.routing.corpus import load_corpus

_PENALTY = 0.05
_FIRST_PERSON = re.compile(r"(?i)\b(?:i|im|my|we|our|я|мы|меня|нас|мо[йяеёию]\w*|наш\w*)\b")
_ORDERS = Path(__file__).parent.parent / "actions" / "corpus"


def load_remarks(name: str = "*") -> list[str]:
    files = sorted(Path(__file__).with_name("corpus").glob(f"{name}.*.txt"))
    return [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    examples = [(line[2:], line.startswith("+"), 1.0) for line in load_remarks()]
    # The other corpora have facts, questions and orders, in a tidier style than remarks have.
    households = load_households()
    notes = [note.partition(" #")[0] for each in households for note in each.facts.values()]
    examples += [(text, True, 0.5) for text in (*notes, *load_labels("facts"))]
    asked = [message.text for each in households for message in each.messages]
    for file in sorted(_ORDERS.glob("requests.*.txt")):
        asked += [text for text, kind in sections(file).items() if kind not in ("fact", "setting")]
    everyday = (turns[0].text for turns in load_corpus()[::3])
    asked += [text for text in everyday if not _FIRST_PERSON.search(text)]
    examples += [(text, False, 0.3) for text in asked]
    save_classifier(fit_classifier(examples, _PENALTY), MODEL_FILE)


if __name__ == "__main__":
    main()
