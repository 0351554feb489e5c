"""What the trainers share: scikit-learn's models, in the forms that the bot reads."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from router_core.linear import Floats, Indices, Linear, SparseRow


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


def packed(texts: Iterable[str]) -> NDArray[np.uint8]:
    """The texts as one array of bytes, which numpy loads without pickle."""
    return np.frombuffer("\0".join(texts).encode(), np.uint8)
