"""Asks which past conversation is about the fault of an alert, and what fixed it. Pure.

Each is asked about alone. Given a list, a small model picks by place and by the machine's name.
"""

import math
import re
from collections.abc import Sequence
from statistics import median

from router_core.inference.backend import TextChunk
from router_core.memory.history.episodes import Episode, is_about_a_quotation
from router_core.memory.history.precedents import ScoredEpisode, remarks
from router_core.prompt.escaping import escape_quote
from router_core.text.words import ends, words
from router_core.types import ChatMessage

REPLY_TOKENS = 3
QUESTIONS = {
    "en": "What is the cause of this alert and what should I check? Tell me briefly.",
    "ru": "В чём причина этого оповещения и что проверить? Объясни кратко.",
}
_ABOUT_LAST_TIME = {
    "en": "What did the cause finally turn out to be last time and what exactly fixed it? "
    "Tell me in three short sentences, and end with what to check now.",
    "ru": "Что в прошлый раз в итоге оказалось причиной и что именно помогло? "
    "Объясни в трёх коротких фразах, а в конце скажи, что проверить сейчас.",
}
_YES = ("yes", "да")
_SEARCH_WEIGHT, _ENOUGH, _LEAST_DOUBT = 0.5, 0.4, 1e-9
_MESSAGES_READ, _MESSAGE_CHARS = 2, 200
_SAME_FAULT = """\
A monitoring alert:
{subject}

Is the old chat below about the same kind of fault as the alert? Answer Yes or No.

Old chat:
{chat}

Same kind of fault?"""
_IS_DONE = """\
Does this message tell of something already done, found or fixed? Answer Yes or No.

Message: {said}

Already done, found or fixed?"""
_WAS = re.compile(r"(?i)\b(?:was|were|был[аио]?)\b")
"""A small model says no to "it was the cable"."""


def outcome_request(episode: Episode) -> list[ChatMessage]:
    """Empty if none is needed. An explanation that got only thanks or a plan is a mere guess."""
    if not is_about_a_quotation(episode[0]):
        return []
    said = " ".join(map(_short_line, remarks(episode)[-3:]))
    if _WAS.search(said):
        return []
    return [ChatMessage("user", escape_quote(_IS_DONE.format(said=said)))]


def is_no(reply: TextChunk) -> bool:
    return _log_odds(reply) < 0


def request(subject: str, episode: Episode) -> list[ChatMessage]:
    said = (_short_line(each.text) for each in episode[:_MESSAGES_READ])
    asked = _SAME_FAULT.format(subject=subject, chat="\n".join(said))
    return [ChatMessage("user", escape_quote(asked))]


def chosen(episodes: Sequence[ScoredEpisode], replies: Sequence[TextChunk]) -> int | None:
    """The index of the likeliest, if any is likely. A clear lead in the search can outweigh a
    doubtful no, since people describe a fault in other words than its alert."""
    usual = median(each.score for each in episodes)
    scores = [
        _log_odds(reply) + _SEARCH_WEIGHT * max(0, episode.score - usual)
        for episode, reply in zip(episodes, replies, strict=True)
    ]
    return scores.index(max(scores)) if max(scores) > _ENOUGH else None


def with_question(text: str, has_a_fix: bool) -> str:
    """A small model heeds only the last words, and makes up a last time if asked for one.

    A question of the person's own stays as it is.
    """
    for language, usual in QUESTIONS.items():
        about_last_time = _ABOUT_LAST_TIME[language]
        old, new = (usual, about_last_time) if has_a_fix else (about_last_time, usual)
        if text.endswith(old):
            return text.removesuffix(old) + new
    return text


def _short_line(text: str) -> str:
    return " ".join(ends(text, _MESSAGE_CHARS).split())


def _log_odds(reply: TextChunk) -> float:
    """Of a yes. A server that gives no odds is taken to be sure."""
    if not reply.text:  # the model cannot answer without thinking first
        return 0
    logged = next((each.log_probability for each in reply.odds if words(each.text)), 0)
    sureness = max(0, logged - math.log(max(-math.expm1(logged), _LEAST_DOUBT)))
    return sureness if next(iter(words(reply.text)), "") in _YES else -sureness
