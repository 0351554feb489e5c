"""Which episodes may tell how an alert's fault was fixed before. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import nlargest
from statistics import fmean

from router_core.memory.history.episodes import (
    PAUSE,
    Episode,
    act_chances,
    is_about_a_quotation,
    unquoted,
)
from router_core.memory.history.passages import Hit
from router_core.routing.classifier import DialogueAct
from router_core.routing.questions import only_asks
from router_core.text.words import normalise, sentences, words
from router_core.types import ArchivedMessage, Author

_EPISODES, _EXPLANATIONS = 8, 6
_HITS_COUNTED, _FEWEST_WORDS = 3, 3
_PAST_TENSE = re.compile(
    r"(?:\w[аеиуыя]л[аио]?(?:с[яь])?|[гкш]л[аио]|\w[^\We]ed)\b"
    r"|\b(?:was|were|had|did|ran|took|made|found|broke|went|came|(?:re)?built)\b"
)
_SECOND_CLAUSE = re.compile(r", | and | и ")


@dataclass(frozen=True)
class ScoredEpisode:
    messages: Episode
    score: float


def is_settled(message: ArchivedMessage, now: datetime) -> bool:
    """It still holds, and is no part of the present trouble."""
    return not (message.forgotten or message.outdated) and now - message.at > PAUSE


def remarks(episode: Episode) -> list[str]:
    """What the person said, without questions, greetings and mere thanks."""
    said = (unquoted(each) for each in episode if each.author is Author.PERSON)
    return [each for each in said if _tells_of_the_past(each) or _is_a_statement(each)]


def has_an_outcome(episode: Episode) -> bool:
    """The person answered advice or an alert. If not, nobody knows whether the advice helped."""
    return bool(remarks([e for at, e in enumerate(episode) if at or is_about_a_quotation(e)]))


def _tells_of_the_past(text: str) -> bool:
    # What opens like a request and has a second clause is seldom one: "Set it to 0 and it stopped".
    return any(
        _PAST_TENSE.search(each) and (not only_asks(each) or _SECOND_CLAUSE.search(each))
        for each in sentences(normalise(text))
        if not each.endswith("?")
    )


def _is_a_statement(text: str) -> bool:
    is_short = len(words(text)) < _FEWEST_WORDS
    return not (is_short or only_asks(text) or act_chances(text).argmax() == DialogueAct.ACK)


def strongest(episodes: Sequence[Episode], hits: Sequence[Hit]) -> list[ScoredEpisode]:
    """By their best few matches. Earlier explanations have their own places, the latest first."""
    scores = {hit.message.id: hit.score for hit in hits}

    def scored(episode: Episode) -> ScoredEpisode:
        its = [scores[each.id] for each in episode if each.id in scores]
        best = nlargest(_HITS_COUNTED, its + [hits[-1].score] * _HITS_COUNTED)
        return ScoredEpisode(episode, fmean(best))

    every = sorted(map(scored, reversed(episodes)), key=lambda each: -each.score)
    explained = [each for each in every if is_about_a_quotation(each.messages[0])]
    own = [each for each in every if not is_about_a_quotation(each.messages[0])]
    return own[:_EPISODES] + explained[:_EXPLANATIONS]
