"""Turns a message and its conversation into a route. Pure: every caller gets the same answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from router_core.linear import Floats, softmax
from router_core.routing.classifier import Classifier, Move
from router_core.routing.context import (
    PAST_TURNS,
    Said,
    affinity,
    context_features,
    echoes,
    scores_in_context,
)
from router_core.text.words import ends
from router_core.types import Reason, Role, Route

SWITCH_MARGIN = 0.1
"""How far ahead another role must be before a model is swapped for it."""
_SURE_THANKS = 0.6
_SURE_ALONE = 0.85
_POINTS_BACK = re.compile(
    r"^(?:а|и|and|but|so)\b|\b(?:it|that|this|those|them|there|again|эт(?:о|ого|ом|от|у|а|и)"
    r"|он[аои]?|н?его|н?е[её]|н?их|там|тогда|теперь|ещ[её])\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reading:
    """What a message says by itself."""

    text: str
    scores: dict[Role, float]
    move_logits: Floats


def choose_route(
    reading: Reading, past: Sequence[Said], silence: timedelta, classifier: Classifier
) -> Route:
    alone = reading.scores
    past = [said for said in past[-PAST_TURNS:] if said.role in alone]
    if not past:
        return Route(_best(alone), alone, Reason.HIGHEST_SCORE)

    echo = echoes(reading.text, past, classifier.vocabulary)
    logits = classifier.context.logits(context_features(reading.move_logits, alone, echo))
    # Silence makes a new topic likelier. It does not make thanks anything but thanks.
    warmth = affinity(silence)
    logits[[Move.FOLLOW, Move.BACK]] += np.log(max(warmth, 0.02))
    moves = softmax(logits)
    scores = scores_in_context(moves, alone, echo)

    current, best = past[-1].role, _best(scores)
    if moves[Move.ACK] >= _SURE_THANKS:
        return Route(current, scores, Reason.ACKNOWLEDGEMENT)
    if best != current and scores[best] - scores[current] < SWITCH_MARGIN * warmth:
        best, reason = current, Reason.TOO_CLOSE_TO_SWITCH
    elif moves[Move.NEW] * alone[best] >= scores[best] / 2 or _stands_alone(reading, best):
        reason = Reason.HIGHEST_SCORE
    else:
        reason = Reason.FOLLOW_UP if best == current else Reason.EARLIER_TOPIC
    return Route(best, scores, reason, follows=bool(moves[Move.FOLLOW] >= 0.5))


def _stands_alone(reading: Reading, role: Role) -> bool:
    """Where a new topic and a follow-up lead to one role, the context model need not part them."""
    sure = min(reading.scores[role], softmax(reading.move_logits)[Move.NEW]) >= _SURE_ALONE
    return bool(sure) and not _POINTS_BACK.search(ends(reading.text))


def _best(scores: Mapping[Role, float]) -> Role:
    return max(scores, key=scores.__getitem__)
