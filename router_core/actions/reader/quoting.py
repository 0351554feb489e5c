"""Finds the person's own words behind what the model wrote. Pure."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field
from rapidfuzz.fuzz import partial_ratio_alignment

from router_core.actions.reader.request import READ_CHARS
from router_core.text.words import ends, terms

_SAME_WORDS = 80


class Said(BaseModel):
    """One action as the model wrote it."""

    do: str
    quote: str = ""
    when: str = ""
    what: str = ""
    whom: str = Field("", alias="for")
    which: str = Field("", coerce_numbers_to_str=True)
    name: str = Field("", alias="list")
    items: list[str] = []
    value: str = ""


def supported(text: str, sources: Sequence[str]) -> str:
    """The text if all its words are in the sources, or else the words there that it garbles."""
    text = " ".join(text.split())
    known = {term for source in sources for term in terms(ends(source, READ_CHARS))}
    if terms(text) and known.issuperset(terms(text)):
        return text
    return next(filter(None, (verbatim(text, source).strip(",.!?") for source in sources)), "")


def verbatim(text: str, source: str) -> str:
    """The whole words of the source that the text copies, perhaps with a slip. Empty if none."""
    text, source = text.strip()[:READ_CHARS], ends(source, READ_CHARS)
    # `lower` may change a text's length, and with it the offsets.
    plain = ["".join(char.lower()[0] for char in each).replace("ё", "е") for each in (text, source)]
    if not re.search(r"\w", text) or len(text) > len(source) * 5 // 4 + 2:
        return ""
    if not (found := partial_ratio_alignment(*plain, score_cutoff=_SAME_WORDS)):
        return ""
    spans = (word.span() for word in re.finditer(r"\S+", source))
    inside = [
        (a, b)
        for a, b in spans
        if min(b, found.dest_end) - max(a, found.dest_start) >= min(2, b - a)
    ]
    return source[inside[0][0] : inside[-1][1]] if inside else ""
