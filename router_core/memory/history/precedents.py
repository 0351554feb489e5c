"""Which episodes may tell how an alert's fault was fixed before. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import nlargest
from statistics import fmean

from router_core.memory.history.episodes import PAUSE, Episode, act_chances, unquoted
from router_core.memory.history.passages import Hit
from router_core.routing.classifier import DialogueAct
from router_core.routing.questions import only_asks
from router_core.text.words import words
from router_core.types import ArchivedMessage, Author

_EPISODES, _EXPLANATIONS = 8, 2
_HITS_COUNTED, _FEWEST_WORDS = 3, 3


@dataclass(frozen=True)
class ScoredEpisode:
    messages: Episode
    score: float


def is_settled(message: ArchivedMessage, now: datetime) -> bool:
    """It still holds, and is no part of the present trouble."""
    return not (message.forgotten or message.outdated) and now - message.at > PAUSE


def asks_about_a_quotation(message: ArchivedMessage) -> bool:
    """As the request to explain an alert does."""
    return message.text.startswith(">") and only_asks(unquoted(message))


def tells_anything(episode: Episode) -> bool:
    """Questions, greetings and thanks leave only a model's guesses."""
    return any(
        len(words(said)) >= _FEWEST_WORDS and act_chances(said).argmax() != DialogueAct.ACK
        for each in episode
        if each.author is Author.PERSON and not only_asks(said := unquoted(each))
    )


def strongest(episodes: Sequence[Episode], hits: Sequence[Hit]) -> list[ScoredEpisode]:
    """By their best few matches. Earlier explanations get only a few places, the latest first."""
    scores = {hit.message.id: hit.score for hit in hits}

    def scored(episode: Episode) -> ScoredEpisode:
        its = [scores[each.id] for each in episode if each.id in scores]
        best = nlargest(_HITS_COUNTED, its + [hits[-1].score] * _HITS_COUNTED)
        return ScoredEpisode(episode, fmean(best))

    every = sorted(map(scored, reversed(episodes)), key=lambda each: -each.score)
    explained = [each for each in every if asks_about_a_quotation(each.messages[0])]
    return [each for each in every if each not in explained[_EXPLANATIONS:]][:_EPISODES]
