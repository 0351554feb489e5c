"""Picks the part of a message that a search is about."""

import re
from collections.abc import Collection

from router_core.text.words import normalise, terms
from router_core.types import ArchivedMessage, Passage

_TOKEN = re.compile(r"\w+(?:[.:]\d+)*")
_STRETCH = re.compile(r".{1,1000}[\w.:]{0,100}", re.DOTALL)
_MAX_SCANNED = 200_000
_MAX_STRETCHES = 10


def matches(text: str, stems: Collection[str]) -> list[tuple[int, int]]:
    """The spans of the words with these stems. Of a long text, only likely parts are read."""
    stretches = list(_STRETCH.finditer(text, 0, _MAX_SCANNED))
    if len(stretches) > _MAX_STRETCHES:
        starts = {stem[: max(3, len(stem) - 2)] for stem in stems}  # a stem may end differently
        stretches.sort(key=lambda each: -sum(map(normalise(each[0]).__contains__, starts)))
    spans = sorted(each.span() for each in stretches[:_MAX_STRETCHES])
    tokens = [token for span in spans for token in _TOKEN.finditer(text, *span)]
    distinct = {token[0] for token in tokens}
    found = {word for word in distinct if any(term in stems for term in terms(word))}
    return [token.span() for token in tokens if token[0] in found]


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
