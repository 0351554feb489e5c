"""Trains `fact_probability`: `make recall-model`.

The corpus is model-written and model-labelled. `+` starts a lasting fact, and `-` any other remark.
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np

from router_core.linear import SparseRow
from router_core.memory.extraction.classifier import BIAS, MODEL_FILE
from router_core.text.features import features
from training.fitting import fit_logistic, sparse_matrix
from training.recall.corpus import load_households

_PENALTY = 0.015
_NEGLIGIBLE = 0.3


def main() -> None:
    files = sorted(Path(__file__).with_name("corpus").glob("*.txt"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    notes = (note for household in load_households() for note in household.facts.values())
    lines += (f"+ {note.partition(' #')[0]}" for note in notes)
    seen = [features(line[2:]) for line in lines]
    counts = Counter(feature for found in seen for feature in found)
    columns = {name: at for at, name in enumerate(name for name in counts if counts[name] > 1)}

    def row(found: list[str]) -> SparseRow:
        known = np.array([columns[name] for name in found if name in columns], np.intp)
        return known, np.full(len(known), len(found) ** -0.5)

    inputs = sparse_matrix([row(found) for found in seen], len(columns))
    labels = np.array([line.startswith("+") for line in lines], np.intp)
    *weights, bias = fit_logistic(inputs, labels, _PENALTY).weights[:, 0].round(2).tolist()
    kept = {name: weights[at] for name, at in columns.items() if abs(weights[at]) >= _NEGLIGIBLE}
    saved = json.dumps(kept | {BIAS: bias}, ensure_ascii=False, separators=(",", ":"))
    MODEL_FILE.write_text(saved + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
