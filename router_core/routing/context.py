"""Reads a message in its conversation: a new topic, a follow-up, thanks, or a return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from router_core.linear import Floats, log_softmax
from router_core.routing.classifier import Move, Vocabulary
from router_core.text.words import terms
from router_core.types import Role

PAST_TURNS = 8
_HALF_LIFE = timedelta(minutes=45)
_MAX_CHARS = 600


@dataclass(frozen=True)
class Said:
    """An earlier message of the conversation, and the role that answered it."""

    text: str
    role: Role


def affinity(silence: timedelta) -> float:
    """How much the conversation so far still counts, from 1 down to 0."""
    return float(0.5 ** max(0.0, silence / _HALF_LIFE))


def echoes(text: str, past: Sequence[Said], vocabulary: Vocabulary) -> dict[Role, float]:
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
    scores = {role: float(moves[Move.NEW]) * score for role, score in alone.items()}
    scores[current] += float(moves[Move.FOLLOW] + moves[Move.ACK])
    # People mostly return to what they left last, unless their words say otherwise.
    pulls = {
        role: (alone[role] + 0.1) * np.exp(echo[role]) / (1 + age)
        for age, role in enumerate(earlier or [current])
    }
    for role, pull in pulls.items():
        scores[role] += float(moves[Move.BACK] * pull / sum(pulls.values()))
    return scores
