"""Finds Markdown's fenced code. Only a fence as long as the opening one closes a block."""

import re
from dataclasses import dataclass

# A block may stand in a quote or a list.
_OPENING = re.compile(
    r"(?P<prefix>[\s>]*+(?:(?:[-*+]|\d{1,3}[.)]) ++)?)(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`]*+)"
)
_RUN = re.compile(r"(?P<ticks>`{3,}+)|^ *+(?P<tildes>~{3,}+)\w*+$", re.MULTILINE)
_INDENT = " \t>"
_LINE_CHARS = 80


@dataclass(frozen=True)
class Fence:
    """The line that opens a block."""

    prefix: str
    marks: str
    info: str

    def is_closed_by(self, line: str) -> bool:
        """A fence indented further than Markdown allows is a line of the code."""
        marks = line.lstrip(_INDENT)
        is_near = len(line) - len(marks) < len(self.prefix) + 4
        return is_near and marks.startswith(self.marks) and not marks.rstrip().strip(self.marks[0])


def opening_fence(line: str) -> Fence | None:
    found = _OPENING.fullmatch(line)
    return Fence(found["prefix"], found["fence"], found["info"].strip()) if found else None


def fence_after(line: str, fence: Fence | None) -> Fence | None:
    """The block that is open after the line, given the one that was open before it."""
    if fence is None:
        return opening_fence(line)
    return None if fence.is_closed_by(line) else fence


def unclosed_fence(markdown: str) -> Fence | None:
    fence = None
    for line in markdown.split("\n"):
        fence = fence_after(line, fence)
    return fence


def open_fence(markdown: str) -> str:
    """The line, with its break, that opens the block left open at the end. Empty if none is."""
    fence = unclosed_fence(markdown)
    return f"{fence.prefix}{fence.marks}{fence.info}"[:_LINE_CHARS] + "\n" if fence else ""


def outside_code(text: str) -> list[str]:
    """The parts between code blocks. People also type a fence in the middle of a line."""
    parts, start, opening = [], 0, ""
    for run in _RUN.finditer(text):
        marks = run["ticks"] or run["tildes"]
        if not opening:
            parts.append(text[start : run.start()])
            opening = marks
        elif marks.startswith(opening):
            start, opening = run.end(), ""
    return parts if opening else [*parts, text[start:]]


def without_images(piece: str, before: str) -> str:
    """Breaks Markdown's images in the next piece of a text, but not in its fenced code."""

    def broken(found: re.Match[str]) -> str:
        is_code = unclosed_fence(before[:-1] + found.string[: found.start()])
        return found[0] if is_code else "! ["

    last = before[-1:]
    return re.sub(r"!\[", broken, last + piece)[len(last) :]
