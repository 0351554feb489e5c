"""Chooses a route from a message's scores and the conversation before it. Pure."""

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
_SWITCH_MARGIN = 0.1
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


@dataclass(frozen=True)
class ScoredMessage:
    """A message, with what the classifier makes of it outside its conversation."""

    text: str
    scores: dict[Role, float]
    act_logits: Floats


def word_overlap(text: str, past: Sequence[PastTurn], vocabulary: Vocabulary) -> dict[Role, float]:
    """For each role in `past`, latest first: how many rare words its turns share with the text."""
    # Five letters of a stem, since Russian derives words more freely than a stemmer undoes.
    rarity = {stem[:5]: vocabulary.rarity_of_stem(stem) for stem in terms(text[:_MAX_CHARS])}
    by_role: dict[Role, set[str]] = {}
    for turn in reversed(past):
        stems = by_role.setdefault(turn.role, set())
        stems.update(stem[:5] for stem in terms(turn.text[:_MAX_CHARS]))
    return {
        role: float(np.log1p(sum(max(0, rarity[stem] - 4.5) for stem in rarity.keys() & stems)))
        for role, stems in by_role.items()
    }


def context_features(
    act_logits: Floats, alone: Mapping[Role, float], overlap: Mapping[Role, float]
) -> Floats:
    """The context model's inputs. `alone` holds the message's scores outside the conversation."""
    current, *earlier = overlap
    best = max(alone.values())
    return np.array(
        [
            *log_softmax(act_logits),
            alone[current],
            np.log(alone[current] + 0.003),
            best,
            np.log(1.003 - best),
            overlap[current],
            bool(earlier),
            max((overlap[role] for role in earlier), default=0.0),
            sum(alone[role] for role in earlier),
        ]
    )


def scores_in_context(
    acts: Floats, alone: Mapping[Role, float], overlap: Mapping[Role, float]
) -> dict[Role, float]:
    """Gives each dialogue act's probability to the role that the act implies."""
    current, *earlier = overlap
    scores = {role: float(acts[DialogueAct.NEW]) * score for role, score in alone.items()}
    scores[current] += float(acts[DialogueAct.FOLLOW] + acts[DialogueAct.ACK])
    # People mostly return to what they left last, unless their words say otherwise.
    weights = {
        role: (alone[role] + 0.1) * np.exp(overlap[role]) / (1 + age)
        for age, role in enumerate(earlier or [current])
    }
    for role, weight in weights.items():
        scores[role] += float(acts[DialogueAct.BACK] * weight / sum(weights.values()))
    return scores


def choose_route(
    message: ScoredMessage, past: Sequence[PastTurn], silence: timedelta, classifier: Classifier
) -> Route:
    alone = message.scores
    past = [turn for turn in past[-PAST_TURNS:] if turn.role in alone]
    if not past:
        return Route(_best(alone), alone, Reason.HIGHEST_SCORE)

    overlap = word_overlap(message.text, past, classifier.vocabulary)
    logits = classifier.context.logits(context_features(message.act_logits, alone, overlap))
    # A long silence makes a follow-up or a return less likely, but not thanks.
    affinity = 0.5 ** max(0.0, silence / _HALF_LIFE)
    logits[[DialogueAct.FOLLOW, DialogueAct.BACK]] += np.log(max(affinity, 0.02))
    acts = softmax(logits)
    scores = scores_in_context(acts, alone, overlap)

    current, best = past[-1].role, _best(scores)
    if acts[DialogueAct.ACK] >= _SURE_THANKS:
        return Route(current, scores, Reason.ACKNOWLEDGEMENT)
    if best != current and scores[best] - scores[current] < _SWITCH_MARGIN * affinity:
        best, reason = current, Reason.TOO_CLOSE_TO_SWITCH
    elif acts[DialogueAct.NEW] * alone[best] >= scores[best] / 2 or _stands_alone(message, best):
        reason = Reason.HIGHEST_SCORE
    else:
        reason = Reason.FOLLOW_UP if best == current else Reason.EARLIER_TOPIC
    return Route(best, scores, reason, follows=bool(acts[DialogueAct.FOLLOW] >= 0.5))


def _stands_alone(message: ScoredMessage, role: Role) -> bool:
    """Whether the message is clearly a new topic for that role, whatever came before it."""
    sure = min(message.scores[role], softmax(message.act_logits)[DialogueAct.NEW]) >= _SURE_ALONE
    return bool(sure) and not _POINTS_BACK.search(ends(message.text))


def _best(scores: Mapping[Role, float]) -> Role:
    return max(scores, key=scores.__getitem__)
