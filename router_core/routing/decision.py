"""Turns a message and its conversation into a route. Pure: every caller gets the same answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from router_core.linear import Floats, log_softmax, softmax
from router_core.routing.classifier import Classifier, DialogueAct, Vocabulary
from router_core.text.words import ends, terms
from router_core.types import Reason, Role, Route

PAST_TURNS = 8
_HALF_LIFE = timedelta(minutes=45)
_MAX_CHARS = 600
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
class PastTurn:
    """An earlier message of the conversation, and the role that answered it."""

    text: str
    role: Role


def affinity(silence: timedelta) -> float:
    """How much the conversation so far still counts, from 1 down to 0."""
    return float(0.5 ** max(0.0, silence / _HALF_LIFE))


def word_overlap(text: str, past: Sequence[PastTurn], vocabulary: Vocabulary) -> dict[Role, float]:
    """For each role that has spoken, latest first: how many rare words recur from its turns."""
    # Five letters of a stem, since Russian derives words more freely than a stemmer undoes.
    rarity = {stem[:5]: vocabulary.rarity_of_stem(stem) for stem in terms(text[:_MAX_CHARS])}
    heard: dict[Role, set[str]] = {}
    for said in reversed(past):
        heard.setdefault(said.role, set()).update(
            stem[:5] for stem in terms(said.text[:_MAX_CHARS])
        )
    return {
        role: float(np.log1p(sum(max(0, rarity[stem] - 4.5) for stem in rarity.keys() & stems)))
        for role, stems in heard.items()
    }


def context_features(
    move_logits: Floats, alone: Mapping[Role, float], echo: Mapping[Role, float]
) -> Floats:
    """`alone` is the scores of the message by itself. Nothing here names a particular role."""
    current, *earlier = echo
    best = max(alone.values())
    return np.array(
        [
            *log_softmax(move_logits),
            alone[current],
            np.log(alone[current] + 0.003),
            best,
            np.log(1.003 - best),
            echo[current],
            bool(earlier),
            max((echo[role] for role in earlier), default=0.0),
            sum(alone[role] for role in earlier),
        ]
    )


def scores_in_context(
    moves: Floats, alone: Mapping[Role, float], echo: Mapping[Role, float]
) -> dict[Role, float]:
    """Each move's probability goes to the role that the move implies."""
    current, *earlier = echo
    scores = {role: float(moves[DialogueAct.NEW]) * score for role, score in alone.items()}
    scores[current] += float(moves[DialogueAct.FOLLOW] + moves[DialogueAct.ACK])
    # People mostly return to what they left last, unless their words say otherwise.
    pulls = {
        role: (alone[role] + 0.1) * np.exp(echo[role]) / (1 + age)
        for age, role in enumerate(earlier or [current])
    }
    for role, pull in pulls.items():
        scores[role] += float(moves[DialogueAct.BACK] * pull / sum(pulls.values()))
    return scores


@dataclass(frozen=True)
class ScoredMessage:
    """What a message says by itself."""

    text: str
    scores: dict[Role, float]
    move_logits: Floats


def choose_route(
    reading: ScoredMessage, past: Sequence[PastTurn], silence: timedelta, classifier: Classifier
) -> Route:
    alone = reading.scores
    past = [said for said in past[-PAST_TURNS:] if said.role in alone]
    if not past:
        return Route(_best(alone), alone, Reason.HIGHEST_SCORE)

    echo = word_overlap(reading.text, past, classifier.vocabulary)
    logits = classifier.context.logits(context_features(reading.move_logits, alone, echo))
    # Silence makes a new topic likelier. It does not make thanks anything but thanks.
    warmth = affinity(silence)
    logits[[DialogueAct.FOLLOW, DialogueAct.BACK]] += np.log(max(warmth, 0.02))
    moves = softmax(logits)
    scores = scores_in_context(moves, alone, echo)

    current, best = past[-1].role, _best(scores)
    if moves[DialogueAct.ACK] >= _SURE_THANKS:
        return Route(current, scores, Reason.ACKNOWLEDGEMENT)
    if best != current and scores[best] - scores[current] < SWITCH_MARGIN * warmth:
        best, reason = current, Reason.TOO_CLOSE_TO_SWITCH
    elif moves[DialogueAct.NEW] * alone[best] >= scores[best] / 2 or _stands_alone(reading, best):
        reason = Reason.HIGHEST_SCORE
    else:
        reason = Reason.FOLLOW_UP if best == current else Reason.EARLIER_TOPIC
    return Route(best, scores, reason, follows=bool(moves[DialogueAct.FOLLOW] >= 0.5))


def _stands_alone(reading: ScoredMessage, role: Role) -> bool:
    """Where a new topic and a follow-up lead to one role, the context model need not part them."""
    sure = min(reading.scores[role], softmax(reading.move_logits)[DialogueAct.NEW]) >= _SURE_ALONE
    return bool(sure) and not _POINTS_BACK.search(ends(reading.text))


def _best(scores: Mapping[Role, float]) -> Role:
    return max(scores, key=scores.__getitem__)
