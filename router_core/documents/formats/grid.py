"""Lays a table's cells out as rows of equal width. Pure."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from router_core.documents.formats.lines import GAP, Line, one_line
from router_core.text.months import month_number
from router_core.text.table_rows import is_row, row_line

_AMOUNT = re.compile(
    r"[^\w#№]{0,3}(?:[A-Z]{3} |[A-Z]{1,2}\$)?(?!0\d|\d{16})"  # a code is no amount
    r"(?:\d{1,3}(?:[\s.,'’]\d{3})+|\d+)(?:[.,]\d+)?(?:[eE][-+]\d+)?\s?(?P<unit>[^\d\s]{0,8})"
)
_PERIOD = re.compile(r"(?:19|20)\d\d|\d+\W?[^\W\d].*")


class Cell(NamedTuple):
    lines: Sequence[Line] = ()
    across: int = 1
    down: int = 1


class _Placed(NamedTuple):
    text: str
    start: int
    end: int


def span(value: str | None) -> int:
    return max(1, int(value)) if value and value.strip().isdecimal() else 1


def is_label(text: str, *, starts_row: bool) -> bool:
    """Whether a merged cell is repeated in each of its rows. An amount would be added up twice."""
    if not (amount := _AMOUNT.fullmatch(text)) or month_number(amount["unit"]):
        return True
    return starts_row and bool(_PERIOD.fullmatch(text))  # "2026", "1st", "2 квартал"


def table_lines(rows: Sequence[Sequence[Cell]], widths: Sequence[int] = ()) -> list[Line]:
    """`rows` lack the cells that a merged one covers. Nested tables follow the outer one."""
    if _is_a_frame(rows):
        return [line for row in rows for cell in row for line in cell.lines]
    nested = list[list[Line]]()
    if not (placed := list(_placed(rows, nested))):
        return []
    columns = _columns([cell for row in placed for cell in row], widths)
    count, lines = max(columns.values()) + 1, list[Line]()
    for row in placed:
        texts = {columns[cell.start]: cell.text for cell in row}
        lines.append(Line(row_line(texts.get(column, "") for column in range(count))))
    return [*lines, GAP, *(line for table in nested for line in table)]


def _placed(rows: Sequence[Sequence[Cell]], nested: list[list[Line]]) -> Iterator[list[_Placed]]:
    """The cells with text, for each row that has some of its own."""
    tall = dict[int, tuple[_Placed, int]]()  # by its first column, with the row that it ends before
    for at, row in enumerate(rows):
        tall = {start: each for start, each in tall.items() if at < each[1]}
        repeated, own, column = [cell for cell, _ in tall.values() if cell.text], list[_Placed](), 0
        for cell in row:
            while column in tall:
                column = tall[column][0].end
            placed = _Placed(_text(cell, nested), column, column + cell.across)
            if cell.down > 1:
                text = placed.text if is_label(placed.text, starts_row=not own) else ""
                tall[column] = placed._replace(text=text), at + cell.down
            if placed.text:
                own.append(placed)
            column = placed.end
        if own:
            yield repeated + own


def _columns(cells: Sequence[_Placed], widths: Sequence[int]) -> dict[int, int]:
    """Our column for each column of the file's grid in which a cell starts.

    Rows whose borders do not quite meet leave slivers in the grid. So cells share a column if
    each starts before the middle of every other, and the nearest are joined first.
    """
    edges = [0, *accumulate(widths)]

    def edge(column: int) -> int:
        return edges[column] if column < len(edges) else edges[-1] + column - len(widths)

    middles = dict[int, float]()
    for _, start, end in cells:
        middle = (edge(start) + edge(end)) / 2
        middles[start] = min(middle, middles.get(start, middle))
    starts = sorted(middles)
    first_of, last_of = {each: each for each in starts}, {each: each for each in starts}
    for left, right in sorted(pairwise(starts), key=lambda pair: edge(pair[1]) - edge(pair[0])):
        first, last = first_of[left], last_of[right]
        if edge(last) < middles[first]:
            first_of[last], last_of[first] = first, last
            middles[first] = min(middles[first], middles.pop(right))
    counts = accumulate(int(start in middles) for start in starts)
    return {start: count - 1 for start, count in zip(starts, counts, strict=True)}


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
