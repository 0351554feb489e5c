"""Finds how a discussion ended. No search can: its last messages seldom name its subject. Pure."""

from collections.abc import Sequence
from datetime import timedelta

from router_core.linear import Floats, softmax
from router_core.memory.history.excerpts import excerpt
from router_core.routing.classifier import DialogueAct, shipped_classifier
from router_core.routing.questions import only_asks
from router_core.text.rarity import rarity
from router_core.text.words import ends, terms
from router_core.types import ArchivedMessage, Author, Passage

MESSAGES_READ = 40
_READ_CHARS = 1500
_RARE = 0.6
_NEW_TOPIC = 0.85
_NEW_IF_IT_MAY_BE = 0.2
_SHARED_WORD = 0.07
PAUSE = timedelta(hours=3)
_VERDICT_CHARS, _SOLUTION_CHARS, _END_CHARS = 200, 450, 150


Episode = Sequence[ArchivedMessage]


def ending(episode: Episode) -> list[Passage]:
    """The person's last word, with the answers before and after it."""
    if not (told := _statements(episode)):
        return [_part(each, _SOLUTION_CHARS) for each in episode[1:2]]
    last = told[-1]
    found = [_part(episode[last], _VERDICT_CHARS), _part(episode[last - 1], _SOLUTION_CHARS)]
    found += [_part(each, _SOLUTION_CHARS) for each in episode[last + 1 : last + 2]]
    # "Thanks" may follow "it works", so the answer before that counts too.
    return found + [_part(episode[at - 1], _SOLUTION_CHARS) for at in told[-2:-1]]


def outline(episode: Episode) -> tuple[Passage, ...]:
    """Its start and its end. In between is what failed, which a small model would tell as the fix.

    The budget may cut the list, so the person's own words come first, and the latest early.
    """
    *_, before_last, last = 1, 1, *_statements(episode)
    # After "it works" and "thanks", the fix is in the answer before them.
    is_short = sum(len(each.text) for each in episode[before_last : last + 1]) < _END_CHARS
    end = list(episode[max(1, before_last - is_short) : last + 2])
    end.sort(key=lambda each: (each.author is Author.PERSON, each.id), reverse=True)
    return tuple(_part(each, _SOLUTION_CHARS) for each in (episode[0], *end))


def episode_from(start: ArchivedMessage, later: Episode, *, is_generous: bool = False) -> Episode:
    """Up to a change of subject. If generous, only a pause or a question can bring one."""
    episode, subject = [start], _rare_words(start)
    usual_limit = 1 if is_generous else _NEW_TOPIC
    for at, message in enumerate(later):
        if message.author is Author.PERSON:
            # "No luck" names nothing, but its answer goes on in the words of the subject.
            own = set[str]().union(*map(_rare_words, later[at : at + 2]))
            has_paused = message.at - episode[-1].at > PAUSE
            parts = [message.text] if is_generous else message.text[:_VERDICT_CHARS].split(", ")
            limit = _NEW_IF_IT_MAY_BE if has_paused or any(map(only_asks, parts)) else usual_limit
            if (
                act_chances(message.text)[DialogueAct.NEW] - _SHARED_WORD * len(own & subject)
                > limit
            ):
                break
        episode.append(message)
        subject |= _rare_words(message)
    return episode


def is_about_a_quotation(message: ArchivedMessage) -> bool:
    """As a reply to an alert is, or the request to explain one."""
    return message.text.startswith(">")


def unquoted(message: ArchivedMessage) -> str:
    lines = ends(message.text, _READ_CHARS * 4).splitlines()
    return "\n".join(each for each in lines if not each.startswith(">")).strip()


def _statements(episode: Episode) -> list[int]:
    """The positions of the person's later messages, without mere questions if any others exist."""
    said = [at for at, each in enumerate(episode) if at and each.author is Author.PERSON]
    return [at for at in said if not only_asks(unquoted(episode[at]))] or said


def act_chances(text: str) -> Floats:
    classifier = shipped_classifier()
    return softmax(classifier.acts.row_logits(classifier.vocabulary.row(text)))


def _rare_words(message: ArchivedMessage) -> set[str]:
    return {each for each in terms(ends(message.text, _READ_CHARS)) if rarity(each) >= _RARE}


def _part(message: ArchivedMessage, chars: int) -> Passage:
    """Of a long answer, the part with its commands; of a reply, the part after the quotation."""
    if is_about_a_quotation(message) and len(message.text) > chars:
        return Passage(message, len(message.text) - chars, len(message.text))
    code = " ".join(message.text[: _READ_CHARS * 4].replace("```", "`").split("`")[1::2])
    return excerpt(message, terms(code), chars)
