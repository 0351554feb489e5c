"""Trains the shipped model from the corpus, with no randomness: `make model`."""

import zlib
from collections.abc import Sequence

import numpy as np

from router_core.linear import (
    Floats,
    Indices,
    Linear,
    SparseMatrix,
    SparseRow,
    fit_blend,
    fit_linear,
    fit_naive_bayes,
    softmax,
)
from router_core.routing.classifier import (
    MODEL_FILE,
    Classifier,
    DialogueAct,
    HeadSample,
    Vocabulary,
)
from router_core.routing.decision import PAST_TURNS, PastTurn, context_features, word_overlap
from router_core.text.rarity import save_inverse_frequencies
from router_core.types import BUILT_IN_ROLES
from training.routing.corpus import Example, load_corpus

_FOLDS = 4
_RUN = 60
_PENALTY = 0.1
_SAMPLE = 4000


def train(conversations: Sequence[Sequence[Example]]) -> Classifier:
    examples = [example for turns in conversations for example in turns]
    # Neighbours in the corpus share a subject. Holding them out together keeps the scores honest
    # about subjects that the corpus lacks.
    folds = np.array([n // _RUN % _FOLDS for n, turns in enumerate(conversations) for _ in turns])
    vocabulary = Vocabulary.of(example.text for example in examples)
    rows = [vocabulary.row(example.text) for example in examples]
    roles = np.array([BUILT_IN_ROLES.index(example.role) for example in examples])
    moves = np.array([example.move for example in examples])
    width = len(vocabulary.names)

    # A follow-up's role comes from its conversation, so its words must not be taught as the role's.
    role_model, role_logits = _fit_calibrated(rows, width, roles, folds, moves == DialogueAct.NEW)
    move_model, move_logits = _fit_calibrated(rows, width, moves, folds, moves >= 0)
    context = _fit_context(conversations, vocabulary, softmax(role_logits), move_logits)
    chosen = sorted(
        np.flatnonzero(moves == DialogueAct.NEW).tolist(), key=lambda n: _draw(examples[n])
    )
    chosen = chosen[:_SAMPLE]
    sample = HeadSample([examples[n].text for n in chosen], roles[chosen], role_logits[chosen])
    return Classifier(vocabulary, role_model, move_model, context, sample)


def _draw(example: Example) -> int:
    """A shuffle that is the same on every machine."""
    return zlib.crc32(example.text.encode())


def _fit_calibrated(
    rows: Sequence[SparseRow], width: int, labels: Indices, folds: Indices, usable: np.ndarray
) -> tuple[Linear, Floats]:
    """A model, and each row's logits from a model that never saw the row's fold."""
    classes = labels.max() + 1

    def matrix(chosen: np.ndarray) -> SparseMatrix:
        return SparseMatrix([rows[index] for index in np.flatnonzero(chosen).tolist()], width)

    def fit(chosen: np.ndarray) -> list[Linear]:
        inputs, known = matrix(chosen), labels[chosen]
        return [
            fit_linear(inputs, known, classes, _PENALTY),
            fit_naive_bayes(inputs, known, classes),
        ]

    held_out = np.zeros((2, len(rows), classes))
    for fold in range(_FOLDS):
        models, unseen = fit(usable & (folds != fold)), matrix(folds == fold)
        held_out[:, folds == fold] = [model.logits(unseen) for model in models]
    blend = fit_blend(list(held_out[:, usable]), labels[usable])
    weights = np.array([model.weights for model in fit(usable)])
    return Linear(np.tensordot(blend, weights, 1)), np.tensordot(blend, held_out, 1)


def _fit_context(
    conversations: Sequence[Sequence[Example]],
    vocabulary: Vocabulary,
    role_scores: Floats,
    move_logits: Floats,
) -> Linear:
    inputs, labels = [], []
    readings = zip(role_scores, move_logits, strict=True)
    for turns in conversations:
        past: list[PastTurn] = []
        for example, (scores, logits) in zip(turns, readings, strict=False):
            if past:
                echo = word_overlap(example.text, past[-PAST_TURNS:], vocabulary)
                alone = dict(zip(BUILT_IN_ROLES, scores, strict=True))
                inputs.append(context_features(logits, alone, echo))
                same_role = example.move == DialogueAct.BACK and example.role == past[-1].role
                labels.append(DialogueAct.FOLLOW if same_role else example.move)
            past.append(PastTurn(example.text, example.role))
    return fit_linear(np.array(inputs), np.array(labels), len(DialogueAct), penalty=1.0)


if __name__ == "__main__":
    trained = train(load_corpus())
    trained.save(MODEL_FILE)
    words = zip(trained.vocabulary.names, trained.vocabulary.rarity, strict=True)
    save_inverse_frequencies({name[1:]: value for name, value in words if name[0] == "w"})
