"""Finds the headings, the tables and the front matter's names in Markdown. Pure."""

import re
from collections.abc import Sequence

import yaml
from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(\w[^\n]*:.{0,4000}?\n)(?:---|\.\.\.)[ \t]*$", re.S | re.M
)
# Lists and quotations are read as paragraphs, which is several times quicker.
_BLOCKS = MarkdownIt("zero").enable(["code", "fence", "heading", "lheading"]).disable("inline")
_TABLES = MarkdownIt("zero").enable(["table", "blockquote"]).disable("inline")
# The parser makes several objects for each line, and reads a line one character at a time.
_CHUNK_LINES, _LINE_CHARS = 2000, 100


def heading_levels(text: str, lines: Sequence[str]) -> dict[int, int]:
    """The level of each heading, by the index of its line."""
    matter = _FRONT_MATTER.match(text[:5000])
    start = matter[0].count("\n") + 1 if matter else 0
    levels, open_fence = dict[int, int](), list[str]()
    while start < len(lines):
        chunk = open_fence + [line[:_LINE_CHARS] for line in lines[start : start + _CHUNK_LINES]]
        offset, start, open_fence = start - len(open_fence), start + _CHUNK_LINES, []
        tokens = _BLOCKS.parse("\n".join([*chunk, ""]))
        blocks = [
            (each, each.map[0], each.map[1]) for each in tokens if each.map and not each.level
        ]
        for block, first, end in blocks:
            at = max(first, end - 2)  # of a paragraph that is underlined, the last line
            if block.type == "heading_open" and ("#" in block.markup or chunk[at][0].isalnum()):
                levels[offset + at] = int(block.tag[1])
        for block, first, _ in blocks[-1:] if start < len(lines) else ():
            if first:  # the last block may go on, so the next chunk starts with it
                start = offset + first
            elif block.type == "fence" and block.content.count("\n") == len(chunk) - 1:
                open_fence = chunk[:1]
    return levels


def table_start(lines: Sequence[str]) -> int | None:
    """The index of the first table's header."""
    tokens = _TABLES.parse("\n".join(lines))
    return next((each.map[0] for each in tokens if each.map and each.type == "table_open"), None)


def other_names(text: str) -> str:
    """The front matter's title, aliases and tags, joined by spaces."""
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
