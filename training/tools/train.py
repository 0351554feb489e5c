"""Trains the intent model: `make tool-model`.

The router's corpus adds messages that want no tool. Those of its lines that do want one are listed
again in this model's corpus.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.naive_bayes import MultinomialNB

from router_core.linear import Floats
from router_core.routing.classifier import DialogueAct
from router_core.text.words import has_cyrillic
from router_core.tools.choice.intent import INTENTS, MODEL_FILE, NONE, features, sparse_row, tokens
from router_core.tools.choice.rules import own_words
from training.fitting import fit_logistic, packed, sparse_matrix
from training.routing.corpus import load_corpus
from training.tools.corpus import load_intents

_PENALTY = 0.01
_BORROWED_WEIGHT = 0.04
_LED_IN_WEIGHT = 0.3
_LEAD_IN = re.compile(r"[^?\n:]{8,}?\.(?= \S)")
_NEGLIGIBLE = 0.1
_STAND_ALONE = (DialogueAct.NEW, DialogueAct.ACK)

Example = tuple[list[str], str, float]
"""Features, intent and weight."""


def load_examples() -> dict[str, Example]:
    borrowed = (turn for turns in load_corpus() for turn in turns if turn.act in _STAND_ALONE)
    labelled = {own_words(turn.text): (NONE, _BORROWED_WEIGHT) for turn in borrowed}
    own = {own_words(text): intent for text, intent in load_intents().items()}
    labelled |= {text: (intent, _LED_IN_WEIGHT) for text, intent in _led_in(own)}
    labelled |= {text: (intent, 1.0) for text, intent in own.items()}
    return {
        text: (features(tokens(text)), intent, weight)
        for text, (intent, weight) in labelled.items()
        if intent != "unclear"
    }


def _led_in(intents: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each message after another's opening remark, which teaches that the request decides."""
    remarks = [found[0] for text in intents if (found := _LEAD_IN.match(text))]
    russian = [remark for remark in remarks if has_cyrillic(remark)]
    english = [remark for remark in remarks if not has_cyrillic(remark)]
    chance = random.Random(0)
    for text, intent in intents.items():
        if ". " not in text:
            yield f"{chance.choice(russian if has_cyrillic(text) else english)} {text}", intent


def fit(examples: Sequence[Example]) -> tuple[dict[str, int], Floats]:
    """The first column gives the log-odds of any intent, and the others tell intents apart."""
    counts = Counter[str]()
    for seen, _, weight in examples:
        counts.update(seen * 3 if weight == 1 else seen)
    columns = {name: at for at, name in enumerate(name for name in counts if counts[name] > 3)}
    inputs = sparse_matrix([sparse_row(seen, columns) for seen, _, _ in examples], len(columns))
    has_intent = np.array([intent != NONE for _, intent, _ in examples])
    labels = np.array([INTENTS.index(intent) for _, intent, _ in examples if intent != NONE])
    which = fit_logistic(inputs[has_intent], labels, _PENALTY)
    whether = _fit_odds(inputs, has_intent, np.array([weight for _, _, weight in examples]))
    return columns, np.hstack([whether, which.weights])


def _fit_odds(inputs: csr_matrix, labels: np.ndarray, weights: Floats) -> Floats:
    """Features are scaled by their naive Bayes log ratio, so those of both classes fit no noise."""
    bayes = MultinomialNB(alpha=0.06).fit(inputs, labels, sample_weight=weights)
    without, within = bayes.feature_log_prob_
    scales = (abs(within - without) + 0.1) ** 0.7
    model = fit_logistic(inputs.multiply(scales), labels, _PENALTY, weights)
    return np.asarray(model.weights * np.append(scales, 1)[:, None])


def save(columns: dict[str, int], weights: Floats) -> None:
    kept = {name: at for name, at in columns.items() if abs(weights[at]).max() >= _NEGLIGIBLE}
    np.savez_compressed(
        MODEL_FILE,
        names=packed(kept),
        weights=(np.round(weights[[*kept.values(), -1]] * 16) / 16).astype(np.float16),
    )


if __name__ == "__main__":
    save(*fit(list(load_examples().values())))
