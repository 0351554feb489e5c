"""Reads what a person types to save a fact."""

import re

from router_core.types import NewFact, Scope

MAX_FACT_CHARS = 2000
# "#12" is a number and "#ff8800" a colour, not tags.
_TAG = r"(?<!\S)#(?![0-9a-fA-F]{6}\b)([^\W\d_][\w-]*)"


def fact_from_note(note: str, scope: Scope) -> NewFact:
    """`#words` become tags. They leave the text at its edges; inside it they stay as typed."""
    tags = tuple(dict.fromkeys(tag.lower() for tag in re.findall(_TAG, note)))
    text = re.sub(rf"^(?:\s*{_TAG}(?:,|(?!\S)))+|(?:{_TAG}[,\s]*)+$", "", note.strip())
    return NewFact(text.strip(), scope, tags)
