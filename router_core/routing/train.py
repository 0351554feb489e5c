"""Trains the shipped model from the corpus, with no randomness: `make model`."""

from collections.abc import Sequence

import numpy as np

from router_core.routing.classifier import MODEL_FILE, Classifier, Vocabulary
from router_core.routing.context import PAST_TURNS, Said, context_features, echoes
from router_core.routing.corpus import Example, Move, load_corpus
from router_core.routing.linear import (
    Floats,
    Indices,
    Linear,
    SparseMatrix,
    SparseRow,
    fit_blend,
    fit_linear,
    softmax,
)
from router_core.types import BUILT_IN_ROLES

_FOLDS = 5
_PENALTY = 0.1


def train(conversations: Sequence[Sequence[Example]]) -> Classifier:
    examples = [example for turns in conversations for example in turns]
    folds = np.array([n % _FOLDS for n, turns in enumerate(conversations) for _ in turns])
    vocabulary = Vocabulary.of(example.text for example in examples)
    rows = [vocabulary.row(example.text) for example in examples]
    roles = np.array([BUILT_IN_ROLES.index(example.role) for example in examples])
    moves = np.array([example.move for example in examples])
    width = len(vocabulary.names)

    # A follow-up's role comes from its conversation, so its words must not be taught as the role's.
    role_model, role_logits = _fit_calibrated(rows, width, roles, folds, moves == Move.NEW)
    move_model, move_logits = _fit_calibrated(rows, width, moves, folds, moves >= 0)
    context = _fit_context(conversations, vocabulary, softmax(role_logits), move_logits)
    return Classifier(vocabulary, role_model, move_model, context)


def _fit_calibrated(
    rows: Sequence[SparseRow], width: int, labels: Indices, folds: Indices, usable: np.ndarray
) -> tuple[Linear, Floats]:
    """A model, and each row's logits from a model that never saw the row's conversation."""

    def matrix(chosen: np.ndarray) -> SparseMatrix:
        return SparseMatrix([rows[index] for index in np.flatnonzero(chosen).tolist()], width)

    def fit(chosen: np.ndarray) -> Linear:
        return fit_linear(matrix(chosen), labels[chosen], labels.max() + 1, _PENALTY)

    held_out = np.zeros((len(rows), labels.max() + 1))
    for fold in range(_FOLDS):
        held_out[folds == fold] = fit(usable & (folds != fold)).logits(matrix(folds == fold))
    [sharpness] = fit_blend([held_out[usable]], labels[usable])
    return Linear(fit(usable).weights * sharpness), held_out * sharpness


def _fit_context(
    conversations: Sequence[Sequence[Example]],
    vocabulary: Vocabulary,
    role_scores: Floats,
    move_logits: Floats,
) -> Linear:
    inputs, labels = [], []
    readings = zip(role_scores, move_logits, strict=True)
    for turns in conversations:
        past: list[Said] = []
        for example, (scores, logits) in zip(turns, readings, strict=False):
            if past:
                echo = echoes(example.text, past[-PAST_TURNS:], vocabulary)
                alone = dict(zip(BUILT_IN_ROLES, scores, strict=True))
                inputs.append(context_features(logits, alone, echo))
                same_role = example.move == Move.BACK and example.role == past[-1].role
                labels.append(Move.FOLLOW if same_role else example.move)
            past.append(Said(example.text, example.role))
    return fit_linear(np.array(inputs), np.array(labels), len(Move), penalty=1.0)


if __name__ == "__main__":
    train(load_corpus()).save(MODEL_FILE)
