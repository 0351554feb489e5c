"""What the trainers share: scikit-learn's models, in the forms that the bot reads."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from router_core.linear import Floats, Indices, Linear, SparseRow
from router_core.text.classifier import BIAS
from router_core.text.features import features

_NEGLIGIBLE = 0.3


def sparse_matrix(rows: Sequence[SparseRow], width: int) -> csr_matrix:
    columns, values = zip(*rows, strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    return csr_matrix((np.concatenate(values), np.concatenate(columns), starts), (len(rows), width))


def fit_logistic(
    inputs: Floats | csr_matrix, labels: Indices, penalty: float, weights: Floats | None = None
) -> Linear:
    """A column of logits for each class; for two classes, one column with the second's log-odds."""
    model = LogisticRegression(C=1 / penalty, solver="newton-cg", tol=1e-6)
    model.fit(inputs, labels, sample_weight=weights)
    return Linear(np.vstack([model.coef_.T, model.intercept_]))


def fit_classifier(examples: Sequence[tuple[str, bool, float]], penalty: float) -> dict[str, float]:
    """The weights for `text.classifier`. An example is a text, its class and its weight."""
    seen = [features(text) for text, _, _ in examples]
    counts = Counter(feature for found in seen for feature in found)
    columns = {name: at for at, name in enumerate(name for name in counts if counts[name] > 1)}

    def row(found: list[str]) -> SparseRow:
        known = np.array([columns[name] for name in found if name in columns], np.intp)
        return known, np.full(len(known), len(found) ** -0.5)

    inputs = sparse_matrix([row(found) for found in seen], len(columns))
    labels = np.array([label for _, label, _ in examples], np.intp)
    model = fit_logistic(inputs, labels, penalty, np.array([each[2] for each in examples]))
    *weights, bias = model.weights[:, 0].round(2).tolist()
    kept = {name: weights[at] for name, at in columns.items() if abs(weights[at]) >= _NEGLIGIBLE}
    return kept | {BIAS: bias}


def save_classifier(weights: dict[str, float], file: Path) -> None:
    saved = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    file.write_text(saved + "\n", encoding="utf-8")


def sections(file: Path) -> dict[str, str]:
    """Each line's label. A file has one text a line, under `== label`, with `⏎` for a break."""
    labels, label = {}, ""
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            label = line[3:]
        elif line:
            labels[line.replace("⏎", "\n")] = label
    return labels


def packed(texts: Iterable[str]) -> NDArray[np.uint8]:
    """The texts as one array of bytes, which numpy loads without pickle."""
    return np.frombuffer("\0".join(texts).encode(), np.uint8)
