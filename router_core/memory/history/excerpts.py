"""Picks the part of a message that a search is about."""

import re
from collections.abc import Collection

from router_core.memory.words import terms
from router_core.types import ArchivedMessage, Passage

_TOKEN = re.compile(r"\w+(?:[.:]\d+)*")
_MAX_SCANNED = 200_000


def matches(text: str, stems: Collection[str]) -> list[tuple[int, int]]:
    """Where the text has one of the stems."""
    tokens = _TOKEN.finditer(text, 0, _MAX_SCANNED)
    return [token.span() for token in tokens if any(term in stems for term in terms(token[0]))]


def excerpt(message: ArchivedMessage, stems: Collection[str], chars: int) -> Passage:
    """The stretch with the most different matching words, cut between words."""
    text = message.text
    if len(text) <= chars:
        return Passage(message, 0, len(text))
    spans = matches(text, stems)[:300]

    def variety(at: int) -> int:
        return len({text[a:b].lower() for a, b in spans if at <= a < at + 2 * chars // 3})

    anchor = max((start for start, _ in spans), key=variety, default=0)
    start = max(0, min(anchor - chars // 4, len(text) - chars))
    end = start + chars
    if start and (space := text.find(" ", start, anchor)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", end - chars // 5, end)) > 0:
        end = space
    return Passage(message, start, end)
