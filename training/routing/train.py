"""Trains the shipped model from the corpus, with no randomness: `make model`."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.naive_bayes import MultinomialNB

from router_core.linear import Floats, Indices, Linear, fit_blend, softmax
from router_core.routing.classifier import (
    MODEL_FILE,
    Classifier,
    DialogueAct,
    HeadSample,
    Vocabulary,
)
from router_core.routing.decision import PAST_TURNS, PastTurn, context_features, word_overlap
from router_core.text.features import features
from router_core.text.rarity import RARITY_FILE
from router_core.types import BUILT_IN_ROLES
from training.fitting import fit_logistic, packed, sparse_matrix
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
    vocabulary = build_vocabulary(example.text for example in examples)
    inputs = sparse_matrix([vocabulary.row(each.text) for each in examples], len(vocabulary.names))
    roles = np.array([BUILT_IN_ROLES.index(example.role) for example in examples])
    acts = np.array([example.act for example in examples])

    # A follow-up's role comes from its conversation, so its words must not be taught as the role's.
    role_model, role_logits = _fit_calibrated(inputs, roles, folds, acts == DialogueAct.NEW)
    is_typical = np.array([not example.is_supplement for example in examples])
    act_model, act_logits = _fit_calibrated(inputs, acts, folds, is_typical)
    context = _fit_context(conversations, vocabulary, softmax(role_logits), act_logits)
    chosen = sorted(
        np.flatnonzero(acts == DialogueAct.NEW).tolist(), key=lambda n: _shuffle_key(examples[n])
    )
    chosen = chosen[:_SAMPLE]
    sample = HeadSample([examples[n].text for n in chosen], roles[chosen], role_logits[chosen])
    return Classifier(vocabulary, role_model, act_model, context, sample)


def build_vocabulary(texts: Iterable[str]) -> Vocabulary:
    """Every word, and the other features that occur more than once."""
    every = [features(text) for text in texts]
    counts = Counter(name for found in every for name in found)
    names = sorted(name for name, count in counts.items() if count > 1 or name[0] == "w")
    return Vocabulary(names, np.log(len(every) / np.array([counts[name] for name in names])) + 1)


def _shuffle_key(example: Example) -> int:
    """A shuffle that is the same on every machine."""
    return zlib.crc32(example.text.encode())


def _fit_calibrated(
    inputs: csr_matrix, labels: Indices, folds: Indices, usable: np.ndarray
) -> tuple[Linear, Floats]:
    """A model, and each row's logits from a model that never saw the row's fold."""

    def fit(chosen: np.ndarray) -> list[Linear]:
        rows, known = inputs[chosen], labels[chosen]
        return [fit_logistic(rows, known, _PENALTY), _fit_naive_bayes(rows, known)]

    held_out = np.zeros((2, len(labels), labels.max() + 1))
    for fold in range(_FOLDS):
        models, unseen = fit(usable & (folds != fold)), inputs[folds == fold]
        held_out[:, folds == fold] = [model.logits(unseen) for model in models]
    blend = fit_blend(list(held_out[:, usable]), labels[usable])
    weights = np.array([model.weights for model in fit(usable)])
    return Linear(np.tensordot(blend, weights, 1)), np.tensordot(blend, held_out, 1)


def _fit_naive_bayes(inputs: csr_matrix, labels: Indices) -> Linear:
    """It is weaker than regression, but adds to it: a word that was seen once counts in it."""
    weights = MultinomialNB(alpha=0.01).fit(inputs, labels).feature_log_prob_.T
    weights -= weights.mean(axis=1, keepdims=True)
    return Linear(np.vstack([weights, np.zeros(weights.shape[1])]))


def _fit_context(
    conversations: Sequence[Sequence[Example]],
    vocabulary: Vocabulary,
    role_scores: Floats,
    act_logits: Floats,
) -> Linear:
    inputs, labels = [], []
    predictions = zip(role_scores, act_logits, strict=True)
    for turns in conversations:
        past: list[PastTurn] = []
        for example, (scores, logits) in zip(turns, predictions, strict=False):
            if past:
                overlap = word_overlap(example.text, past[-PAST_TURNS:], vocabulary)
                alone = dict(zip(BUILT_IN_ROLES, scores, strict=True))
                inputs.append(context_features(logits, alone, overlap))
                same_role = example.act == DialogueAct.BACK and example.role == past[-1].role
                labels.append(DialogueAct.FOLLOW if same_role else example.act)
            past.append(PastTurn(example.text, example.role))
    return fit_logistic(np.array(inputs), np.array(labels), penalty=1.0)


def save(classifier: Classifier) -> None:
    vocabulary, sample = classifier.vocabulary, classifier.sample
    np.savez_compressed(
        MODEL_FILE,
        names=packed(vocabulary.names),
        texts=packed(sample.texts),
        labels=sample.labels.astype(np.int8),
        logits=sample.logits.astype(np.float16),
        rarity=vocabulary.rarity.astype(np.float16),
        roles=classifier.roles.weights.astype(np.float16),
        moves=classifier.acts.weights.astype(np.float16),
        context=classifier.context.weights.astype(np.float32),
    )


def save_rarity(vocabulary: Vocabulary) -> None:
    rarity = vocabulary.rarity.astype(np.float16)
    stems = {name[1:]: column for name, column in vocabulary.columns.items() if name[0] == "w"}
    np.savez_compressed(RARITY_FILE, stems=packed(stems), rarity=rarity[[*stems.values()]])


if __name__ == "__main__":
    save(train(load_corpus(supplemented=True)))
    save_rarity(build_vocabulary(each.text for turns in load_corpus() for each in turns))
