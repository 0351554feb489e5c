"""Spares the model the messages that are plainly chat. It is tuned for recall, and decides nothing.

A linear model for each topic says whether a message may be about it. `make gate` retrains them.
"""

import re
from enum import StrEnum, auto
from pathlib import Path

from router_core.text.classifier import probability
from router_core.text.features import features
from router_core.text.words import ends
from router_core.web.links import without_links

POSSIBLE = 0.1
"""A message is read if one topic has this chance."""
CONCEIVABLE = 0.02
"""Below this, a topic is ruled out."""
LIKELY = 0.5
_CLAUSE_END = re.compile(r"(?<=[.,;:!?\n])\s|\s(?=(?:and|also|then|и|а|ещ[её]) )", re.IGNORECASE)
_QUESTION = re.compile(r"(?i)\?$|^(?:and|also|и|а) (?:wh[aeoy]|how|как|что|кто|где|сколько)")
_JOINS = re.compile(r"(?i)(?:and|also|then|и|а|ещ[её]) ")
_ANY_LINK = "https://a.b"
_READ_CHARS = 600
_SHORTEST_CLAUSE_WORDS = 3


class Topic(StrEnum):
    REMINDER = auto()
    LIST = auto()
    FACT = auto()
    SETTING = auto()
    FOLLOW = auto()
    """It amends what was just done, as "make it 30" does. At other times it is chat."""
    TASK = auto()
    WATCH = auto()

    @property
    def model_file(self) -> Path:
        return Path(__file__).with_name(f"{self}.json")


SUBJECTS = (Topic.REMINDER, Topic.LIST, Topic.FACT, Topic.SETTING)
SELDOM = (Topic.TASK, Topic.WATCH)
"""A message is read for these only if it is likely to be about them."""


def chances(text: str) -> dict[Topic, float]:
    """The best of the whole text and its clauses, since an order may follow a long story."""
    text = ends(text, _READ_CHARS)
    # The words in a link order nothing, but its host may show that it is one to watch.
    plain = without_links(text, _ANY_LINK)
    parts = {each: [*map(features, {each, *_long_clauses(each)})] for each in {text, plain}}
    return {
        topic: max(
            probability(part, topic.model_file)
            for part in parts[text if topic is Topic.WATCH else plain]
        )
        for topic in Topic
    }


def may_be_several(text: str) -> bool:
    """Whether it has two likely orders, or one and a question."""
    clauses = _long_clauses(ends(text, _READ_CHARS))
    orders = [each for each in clauses if is_likely_order(each)]
    questions = [each for each in clauses if each not in orders and _QUESTION.search(each)]
    return bool(orders) and len(orders + questions) > 1


def orders_in(text: str) -> list[str]:
    """The text, cut before each likely order but the first."""
    parts, has_order = [""], False
    for clause in _CLAUSE_END.split(text):
        is_order = len(clause.split()) >= _SHORTEST_CLAUSE_WORDS and is_likely_order(clause)
        if is_order and has_order and _JOINS.match(clause):
            parts.append("")
        parts[-1], has_order = f"{parts[-1]} {clause}".strip(), has_order or is_order
    return parts


def is_likely_order(text: str) -> bool:
    found = features(text)
    return any(probability(found, topic.model_file) >= LIKELY for topic in SUBJECTS)


def _long_clauses(text: str) -> list[str]:
    return [each for each in _CLAUSE_END.split(text) if len(each.split()) >= _SHORTEST_CLAUSE_WORDS]
