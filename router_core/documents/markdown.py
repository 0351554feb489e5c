"""Finds the headings of a Markdown file, and the names that its front matter gives it."""

import re

import yaml

from router_core.types.files import Line

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(\w[^\n]*:.{0,4000}?\n)(?:---|\.\.\.)[ \t]*$", re.S | re.M
)
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HASHES = re.compile(r" {0,3}(#{1,6})[ \t]+\S")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})\s*")


def markdown_lines(text: str) -> list[Line]:
    matter = _FRONT_MATTER.match(text[:5000])
    first = matter[0].count("\n") + 1 if matter else 0
    rows = text.split("\n")
    lines, fence = [Line(row) for row in rows], ""
    for at, row in enumerate(rows[first:], first):
        if fence:
            fence = "" if row.strip().startswith(fence) and not row.strip("`~ \t") else fence
        elif opened := _FENCE.match(row[:200]):
            fence = opened[1]
        elif hashes := _HASHES.match(row):
            lines[at] = Line(row, len(hashes[1]))
        elif at > first and _UNDERLINE.fullmatch(row) and rows[at - 1][:1].isalnum():
            lines[at - 1] = Line(rows[at - 1], 1 if row[0] == "=" else 2)
    return lines


def other_names(text: str) -> str:
    """The title, the aliases and the tags."""
    matter = _FRONT_MATTER.match(text[:5000])
    try:
        fields = yaml.load(matter[1], yaml.BaseLoader) if matter else None  # texts, and no objects
    except (yaml.YAMLError, RecursionError):
        return ""
    if not isinstance(fields, dict):
        return ""
    values = [fields.get(key) for key in ("title", "aliases", "tags")]
    names = (name for value in values for name in (value if isinstance(value, list) else [value]))
    return " ".join(name for name in names if isinstance(name, str))[:300]
