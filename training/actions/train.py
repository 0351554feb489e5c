"""Trains the gate before the reader: `make gate`.

The corpus is model-written and model-labelled. The other corpora add chat.
"""

from collections.abc import Mapping
from pathlib import Path

from router_core.actions.gate import SELDOM, Topic
from router_core.routing.classifier import DialogueAct
from router_core.text.classifier import chance
from router_core.text.features import features
from training.extraction.train import load_remarks
from training.fitting import fit_classifier, save_classifier, sections
from training.routing.corpus import load_corpus
from training.tools.corpus import load_intents

_PENALTY = 0.05
_SURELY_AN_ORDER = 0.85
_WEIGHTS = {"chat": 1.0, "borrowed": 0.15}
_OTHER_TOPIC_WEIGHT = 0.3
_TOPIC_WEIGHT = 1500
"""Of all a topic's lines together, so that a rare one is not missed more often."""


def load_labels() -> dict[str, str]:
    stand_alone = (DialogueAct.NEW, DialogueAct.ACK)
    chat = (turn.text for turns in load_corpus() for turn in turns if turn.act in stand_alone)
    labels = dict.fromkeys(chat, "borrowed")
    # A fact that is stated in passing is no order to save it.
    labels |= {
        line[2:]: "chat" if line[0] == "+" else "borrowed" for line in load_remarks("remarks")
    }
    for text, intent in load_intents().items():
        if intent in ("unclear", "search_facts"):
            labels.pop(text, None)
        else:
            labels[text] = Topic.REMINDER if "reminder" in intent else "borrowed"
    for file in sorted(Path(__file__).with_name("corpus").glob("*.txt")):
        labels |= sections(file)
    return _without_borrowed_orders(labels)


def _without_borrowed_orders(labels: dict[str, str]) -> dict[str, str]:
    """The other corpora hold real orders too, under labels of their own."""
    own = [
        (text, label != "chat", 1.0)
        for text, label in labels.items()
        if label not in ("borrowed", Topic.FOLLOW)
    ]
    weights = fit_classifier(own, _PENALTY)
    return {
        text: label
        for text, label in labels.items()
        if label != "borrowed" or chance(features(text), weights) < _SURELY_AN_ORDER
    }


def fit(topic: Topic, labels: Mapping[str, str]) -> dict[str, float]:
    own = _TOPIC_WEIGHT / sum(label == topic for label in labels.values())
    # A follow-up, or a line with a question and an order, may be about any topic.
    examples = [
        (text, label == topic, own if label == topic else _weight(label))
        for text, label in labels.items()
        if label == topic or label not in (Topic.FOLLOW, "both")
    ]
    return fit_classifier(examples, _PENALTY)


def _weight(label: str) -> float:
    return _WEIGHTS.get(label, _OTHER_TOPIC_WEIGHT)


if __name__ == "__main__":
    every = load_labels()
    # The models of the usual topics do not see these lines, which would be orders to them.
    with_seldom = dict(every)
    for file in sorted(Path(__file__).with_name("corpus").glob("standing/*.txt")):
        with_seldom |= sections(file)
    for each in Topic:
        save_classifier(fit(each, with_seldom if each in SELDOM else every), each.model_file)
