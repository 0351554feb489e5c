"""Pipe tables. markdown-it's own rule drops the cells that reach past the header."""

import re
import unicodedata
from itertools import pairwise

from markdown_it.rules_block import StateBlock

from bot.markup.formatted import Formatted, concatenate, plain, styled
from bot.markup.formulas.finding import OPENER
from bot.markup.inline import CODE_SPAN, render_inline, tokens

# A phone wraps a longer line of a `pre`, which scrambles the columns.
PHONE_WIDTH = 36

_CELL_BORDER = re.compile(rf"{CODE_SPAN}|(?P<opener>{OPENER})|(?<!\\)(?P<pipe>\|)")
_DELIMITER_CELL = re.compile(r":?-+:?")


def line_text(state: StateBlock, line: int) -> str:
    """A line without the markers and indentation of the blocks around it."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def table_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    def is_row(line: int) -> bool:
        return (
            line < end and state.sCount[line] >= state.blkIndent and "|" in line_text(state, line)
        )

    if not (is_row(start) and is_row(start + 1)):
        return False
    delimiter = line_text(state, start + 1)
    if delimiter.startswith("- ") or not all(map(_DELIMITER_CELL.fullmatch, _cells(delimiter))):
        return False
    if not silent:
        state.line = start + 2
        while is_row(state.line):
            state.line += 1
        token = state.push("table", "table", 0)
        token.map = [start, state.line]
        token.content = "\n".join(line_text(state, line) for line in range(start, state.line))
    return True


def render_table(source: str) -> Formatted:
    header, delimiters, *body = map(_cells, source.split("\n"))
    rows = [[_spell_out(render_inline(cell)) for cell in row] for row in (header, *body)]
    widths: dict[int, int] = {}
    for row in rows:
        for column, cell in enumerate(row):
            widths[column] = max(widths.get(column, 1), _width(cell))
    if sum(widths.values()) + 3 * (len(widths) - 1) > PHONE_WIDTH:
        return _as_cards(header, body)
    alignments = dict(enumerate(delimiters))
    lines = [
        " | ".join(
            _align(cell, widths[column], alignments.get(column, ""))
            for column, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]
    lines.insert(1, "-+-".join("-" * width for width in widths.values()))
    return styled(Formatted("\n".join(lines).rstrip()), "pre")


def _as_cards(header: list[str], body: list[list[str]]) -> Formatted:
    """Each row is a paragraph: its first cell, then a line for each other cell with its column."""
    # A heading is repeated for every row, so a very long one is written only once.
    titles = [_spell_out(render_inline(cell)) for cell in header]
    labels = [title if len(title) <= PHONE_WIDTH else f"{title[:PHONE_WIDTH]}…" for title in titles]
    filled = {column for row in body for column, cell in enumerate(row) if cell}
    is_repeated = labels == titles and filled >= set(range(len(titles)))
    pieces = [] if is_repeated else [plain(" · ".join(filter(None, titles))), plain("\n\n")]
    for row in body:
        for column, cell in enumerate(row):
            if cell:
                label = labels[column] if column < len(labels) else ""
                line = plain(f"{label}: " if label else "") + render_inline(cell)
                pieces += [line if column else styled(line, "bold"), plain("\n")]
        if pieces:
            pieces[-1] = plain("\n\n")
    return concatenate(pieces[:-1])


def _cells(row: str) -> list[str]:
    row = row.removeprefix("|")
    pipes = [border.start() for border, _ in tokens(row, _CELL_BORDER) if border["pipe"]]
    cells = [row[left + 1 : right] for left, right in pairwise([-1, *pipes, len(row)])]
    if pipes and not cells[-1]:
        cells.pop()
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _spell_out(cell: Formatted) -> str:
    """Write out the styles that carry meaning, as a `pre` can hold none."""
    characters = list(cell.text)
    for span in reversed(cell.spans):
        if span.style == "strikethrough":
            characters[span.start] = "~~" + characters[span.start]
            characters[span.end - 1] += "~~"
        elif span.url and span.url != cell.text[span.start : span.end]:
            characters[span.end - 1] += f" ({span.url})"
    return "".join(characters).replace("\n", " ")


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(char) in ("W", "F") else 1
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )


def _align(cell: str, width: int, delimiter: str) -> str:
    padding = max(width - _width(cell), 0)
    left = 0
    if delimiter.endswith(":"):
        left = padding // 2 if delimiter.startswith(":") else padding
    return " " * left + cell + " " * (padding - left)
