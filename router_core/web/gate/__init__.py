"""Linear models that say whether a message may need the web. `make gate` retrains them."""

from enum import StrEnum, auto
from pathlib import Path

from router_core.text.classifier import probability
from router_core.text.features import features
from router_core.text.words import ends, sentences
from router_core.web.links import without_links

LINK_WORD = "URL"
"""Stands for any link, whose own words say nothing of what is wanted."""
_READ_CHARS = 600


class Need(StrEnum):
    SEARCH = auto()
    """Tuned for recall: the reader decides."""
    FOLLOW = auto()
    """After a search it needs another, as "and tomorrow?" does."""
    NEARBY = auto()
    """Of the messages that need a search, it is about where the person is, and names no place."""
    PAGE = auto()
    """It is about what a link leads to, and not about the address."""
    EARLIER_PAGE = auto()
    """It has no link, and is about a page that came before it."""

    @property
    def model_file(self) -> Path:
        return Path(__file__).with_name(f"{self}.json")


_THRESHOLDS = {
    Need.SEARCH: 0.3,
    Need.FOLLOW: 0.15,
    Need.NEARBY: 0.5,
    Need.PAGE: 0.4,
    Need.EARLIER_PAGE: 0.5,
}


def may_need(need: Need, text: str) -> bool:
    return chance_of(need, text) >= _THRESHOLDS[need]


def chance_of(need: Need, text: str) -> float:
    """A question for a search may follow a story, so its last sentence counts too."""
    text = without_links(ends(text, _READ_CHARS), LINK_WORD)
    parts = {text, *sentences(text)[-1:]} if need is Need.SEARCH else {text}
    return max(probability(features(part), need.model_file) for part in parts)
