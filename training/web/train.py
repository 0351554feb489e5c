"""Trains the gate for links and search: `make gate`.

The corpus is model-written and model-labelled. The other corpora add chat and trivia.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from router_core.text.classifier import chance
from router_core.text.features import features
from router_core.tools.choice.intent import BUILT_IN_INTENTS
from router_core.web.gate import LINK_WORD, Need
from training.actions.train import load_labels as load_other_labels
from training.fitting import fit_classifier, save_classifier, sections
from training.tools.corpus import load_intents

_ROUTING = Path(__file__).parents[1] / "routing" / "corpus"
_LASTING = re.compile("(?i)facts|look-ups|small talk")
"""The titles of the router's sections that need no search."""
_PENALTY = 0.05
_BORROWED_WEIGHT = 0.1
_MAY_NEED_A_SEARCH = 0.8
_CLASSES = {
    Need.SEARCH: ({"today", "nearby"}, {"chat", "borrowed"}),
    Need.FOLLOW: ({"follow"}, {"chat", "today", "nearby"}),
    Need.NEARBY: ({"nearby"}, {"today"}),
    Need.PAGE: ({"page"}, {"address"}),
    Need.EARLIER_PAGE: ({"earlier"}, {"chat", "today", "nearby"}),
}


def load_labels() -> dict[str, str]:
    own: dict[str, str] = {}
    for file in sorted(Path(__file__).with_name("corpus").glob("*.txt")):
        own |= sections(file)
    for file in sorted(_ROUTING.rglob("fast.*.txt")):
        lasting = (text for text, title in sections(file).items() if _LASTING.search(title))
        own = dict.fromkeys(lasting, "chat") | own
    for_tools = (text for text, intent in load_intents().items() if intent in BUILT_IN_INTENTS)
    own = dict.fromkeys(for_tools, "chat") | own
    # The other corpora hold questions about the weather too, as chat.
    weights = fit(own, *_CLASSES[Need.SEARCH])
    others = (t for t in load_other_labels() if chance(features(t), weights) < _MAY_NEED_A_SEARCH)
    pages = (text for text, label in own.items() if label == "page")
    earlier = (" ".join(text.replace(LINK_WORD, "").split()) for text in pages)
    return dict.fromkeys(others, "borrowed") | own | dict.fromkeys(filter(None, earlier), "earlier")


def fit(labels: Mapping[str, str], yes: Collection[str], no: Collection[str]) -> dict[str, float]:
    """Both classes weigh the same."""
    against = {
        text: _BORROWED_WEIGHT if label == "borrowed" else 1.0
        for text, label in labels.items()
        if label in no
    }
    texts = [text for text, label in labels.items() if label in yes]
    examples = [(text, True, sum(against.values()) / len(texts)) for text in texts]
    return fit_classifier(examples + [(t, False, w) for t, w in against.items()], _PENALTY)


if __name__ == "__main__":
    every = load_labels()
    for need, classes in _CLASSES.items():
        save_classifier(fit(every, *classes), need.model_file)
