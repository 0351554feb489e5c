"""Recognises a request that a typo has made unreadable."""

import re
from typing import Literal

from rapidfuzz.distance import OSA

_VERBS = {
    "remind": (
        *("remind", "reminder", "timer", "alarm", "wake"),
        *("напомни", "напомнить", "напоминай", "напоминание"),
        *("таймер", "засеки", "будильник", "разбуди"),
    ),
    "remember": ("remember", "запомни"),
}
_SEARCHED_CHARS = 200
_SHORTEST_MISSPELT = 5  # "time" and "make" are no typos of "timer" and "wake"


def resembles_request(text: str, command: Literal["remind", "remember"]) -> bool:
    """Whether the text has one of the command's words, with at most one typo."""
    return any(
        OSA.distance(word, verb) <= (1 if len(word) >= _SHORTEST_MISSPELT else 0)
        for word in re.findall(r"\w+", text[:_SEARCHED_CHARS].lower())
        for verb in _VERBS[command]
    )
