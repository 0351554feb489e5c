"""Trains the intent model: `python -m training.tools.train`.

The corpus is model-written and model-labelled: one message a line, under `== intent`, with `⏎` for
a line break. The router's corpus adds messages that want no tool. Those of its lines that do want
one are listed again here, and those that could be read either way stand under `== unclear`.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from router_core.linear import (
    Floats,
    Linear,
    SparseMatrix,
    fit_linear,
    minimise,
)
from router_core.routing.classifier import DialogueAct
from router_core.text.words import has_cyrillic
from router_core.tools.choice.intent import INTENTS, MODEL_FILE, NONE, features, sparse_row, tokens
from router_core.tools.choice.rules import own_words
from training.routing.corpus import load_corpus

_PENALTY = 0.01
_BORROWED_WEIGHT = 0.04
_LED_IN_WEIGHT = 0.3
_LEAD_IN = re.compile(r"[^?\n:]{8,}?\.(?= \S)")
_NEGLIGIBLE = 0.1
_STAND_ALONE = (DialogueAct.NEW, DialogueAct.ACK)

Example = tuple[list[str], str, float]
"""Features, intent and weight."""


def load_wishes() -> dict[str, str]:
    intents, intent = {}, NONE
    for file in sorted(Path(__file__).with_name("corpus").glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("== "):
                intent = line[3:]
            else:
                intents[line.replace("⏎", "\n")] = intent
    return intents


def load_examples() -> dict[str, Example]:
    borrowed = (turn for turns in load_corpus() for turn in turns if turn.move in _STAND_ALONE)
    labelled = {own_words(turn.text): (NONE, _BORROWED_WEIGHT) for turn in borrowed}
    own = {own_words(text): intent for text, intent in load_wishes().items()}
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
    """The first column gives the odds of any wish, and the others tell the wishes apart."""
    counts = Counter[str]()
    for seen, _, weight in examples:
        counts.update(seen * 3 if weight == 1 else seen)
    columns = {name: at for at, name in enumerate(name for name in counts if counts[name] > 3)}
    rows = [(sparse_row(seen, columns), intent) for seen, intent, _ in examples]
    wished = [(row, INTENTS.index(intent)) for row, intent in rows if intent != NONE]
    which = fit_linear(
        SparseMatrix([row for row, _ in wished], len(columns)),
        np.array([label for _, label in wished], np.intp),
        len(INTENTS),
        _PENALTY,
    )
    whether = _fit_odds(SparseMatrix([row for row, _ in rows], len(columns)), examples)
    return columns, np.hstack([whether, which.weights])


def _fit_odds(inputs: SparseMatrix, examples: Sequence[Example]) -> Floats:
    shares = np.array([[weight] for _, _, weight in examples])
    signs = np.array([[-1 if intent == NONE else 1] for _, intent, _ in examples])
    penalties = _PENALTY / _one_sidedness(inputs, shares, signs) ** 1.4

    def objective(weights: Floats) -> tuple[float, Floats]:
        margins = signs * Linear(weights).logits(inputs)
        errors = -signs * shares * np.exp(-np.logaddexp(0, margins))
        slope = inputs.transposed_times(errors) + penalties * weights[:-1]
        loss = (penalties * weights[:-1] ** 2).sum() / 2 + (
            shares * np.logaddexp(0, -margins)
        ).sum()
        return loss, np.vstack([slope, errors.sum(axis=0)])

    return minimise(objective, np.zeros((inputs.shape[1] + 1, 1)))


def _one_sidedness(inputs: SparseMatrix, shares: Floats, signs: Floats) -> Floats:
    """Naive Bayes' log ratio. A feature that both sides use is held back, so it fits no noise."""
    counts = inputs.transposed_times(shares * (signs == [1, -1])) + 0.06
    rates = np.log(counts / counts.sum(axis=0))
    return np.asarray(abs(rates[:, :1] - rates[:, 1:]) + 0.1)


def save(columns: dict[str, int], weights: Floats) -> None:
    kept = {name: at for name, at in columns.items() if abs(weights[at]).max() >= _NEGLIGIBLE}
    np.savez_compressed(
        MODEL_FILE,
        names=np.frombuffer("\0".join(kept).encode(), np.uint8),
        weights=(np.round(weights[[*kept.values(), -1]] * 16) / 16).astype(np.float16),
    )


if __name__ == "__main__":
    save(*fit(list(load_examples().values())))
