"""Lays a table's cells out as rows of equal width. Pure."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from router_core.documents.formats.lines import GAP, Line, one_line
from router_core.text.table_rows import is_row, row_line

_MAX_SPAN = 1000


class Cell(NamedTuple):
    lines: Sequence[Line] = ()
    across: int = 1
    down: int = 1


def span(value: str | None) -> int:
    return max(1, int(value)) if value and value.strip().isdecimal() else 1


def table_lines(rows: Sequence[Sequence[Cell]]) -> list[Line]:
    """`rows` lack the cells that a merged one covers. Nested tables follow the outer one."""
    if _is_a_frame(rows):
        return [line for row in rows for cell in row for line in cell.lines]
    nested, grid = list[list[Line]](), list[list[str]]()
    merged = dict[int, tuple[str, int]]()  # by column: the text, and the row that it ends before
    for at, row in enumerate(rows):
        texts = {column: text for column, (text, end) in merged.items() if at < end}
        column = 0
        for cell in row:
            while column in texts:
                column += 1
            for text in (_text(cell, nested), *[""] * (min(cell.across, _MAX_SPAN) - 1)):
                texts[column] = text
                if cell.down > 1:
                    merged[column] = (text, at + cell.down)
                column += 1
        if filled := [column for column, text in texts.items() if text]:
            grid.append([texts.get(column, "") for column in range(max(filled) + 1)])
    width = max(map(len, grid), default=0)
    lines = [Line(row_line(row + [""] * (width - len(row)))) for row in grid]
    return [*lines, GAP, *(line for table in nested for line in table)] if lines else []


def _is_a_frame(rows: Sequence[Sequence[Cell]]) -> bool:
    """Whether it only draws a box around text, or stacks other tables."""
    filled = [[cell for cell in row if cell.lines] for row in rows]
    if any(len(row) > 1 for row in filled):
        return False
    cells = [cell for row in filled for cell in row]
    return sum(map(len, rows)) == 1 or any(GAP in cell.lines for cell in cells)


def _text(cell: Cell, nested: list[list[Line]]) -> str:
    texts = list[str]()
    for is_table, lines in groupby(cell.lines, lambda line: is_row(line.text)):
        if is_table:
            texts.append(f"[table {len(nested) + 1}]")
            nested.append([Line(f"{texts[-1]}:"), *lines, GAP])
        else:
            texts += (line.text for line in lines)
    return one_line(texts)
