"""Finds the code block in which a cut of Markdown falls."""

import re

_FENCE = re.compile(r"^ {0,8}(```+|~~~+)(.*)", re.MULTILINE)


def open_fence(markdown: str) -> str:
    """The line, with its break, that opens the block left open at the end. Empty if none is."""
    opening = None
    for fence in _FENCE.finditer(markdown):
        if not opening:
            opening = None if "`" in fence[2] else fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            opening = None
    return f"{opening[0][:80]}\n" if opening else ""
