"""Reads what a person types to save a fact."""

import re
from itertools import takewhile

from router_core.types import NewFact, Scope

MAX_FACT_CHARS = 2000
# "#12" is a number and "#ff8800" a colour, not tags.
_TAG = re.compile(r"(?<!\S)#(?![0-9a-fA-F]{6}\b)([^\W\d_][\w-]*+)")
_ONLY_A_TAG = re.compile(rf"{_TAG.pattern},*+")


def fact_from_note(note: str, scope: Scope) -> NewFact:
    """`#words` become tags, and stay in the text: one may be a password or a channel's name.

    A note that is all tags has no text.
    """
    return NewFact(note.strip() if without_outer_tags(note) else "", scope, tags_in(note))


def tags_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tag.lower() for tag in _TAG.findall(text)))


def without_outer_tags(text: str) -> str:
    """The text without its leading and trailing tags, for comparing it with other texts."""
    words = text.split()
    before = len(list(takewhile(_ONLY_A_TAG.fullmatch, words)))
    if before == len(words):
        return ""
    after = len(list(takewhile(_ONLY_A_TAG.fullmatch, reversed(words))))
    return text.strip().split(maxsplit=before)[-1].rsplit(maxsplit=after)[0]
