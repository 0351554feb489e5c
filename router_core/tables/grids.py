"""Finds the tables among a sheet's rows: their titles and their data. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from router_core.documents.tables import SAMPLE_LINES, Cells, body_start, used_columns
from router_core.tables.cells import as_number, is_date
from router_core.tables.totals import without_totals
from router_core.types.tables import Doubt

_MAX_TABLES = 10


@dataclass(frozen=True)
class Grid:
    titles: Cells
    rows: list[Cells]
    """All as wide as `titles`."""
    doubts: list[Doubt]


def grids(records: Sequence[Cells]) -> Iterator[Grid]:
    """An empty record is an empty row, after which another table may start."""
    for _ in range(_MAX_TABLES):
        if not any(map(any, records)):
            return
        end = _first_table_end(records)
        if grid := _grid([row for row in records[:end] if not _numbers_the_columns(row)]):
            yield grid
        records = records[end:]


def _grid(records: Sequence[Cells]) -> Grid | None:
    start, has_header = body_start(records[:SAMPLE_LINES])
    used, numeric = used_columns(records[start : start + SAMPLE_LINES])
    header = records[start - 1] if has_header else ()
    titles, body = _titles(records, start, numeric) if has_header else ((), start)
    width = max([len(titles), *map(len, records[body:])])
    sections = _sections(records, header)
    rows, section = list[Cells](), ""
    for at, row in enumerate(records):
        section = sections.get(at, section)
        if at >= body and any(row) and row != header and at not in sections:
            rows.append([*_padded(row, width), section] if sections else _padded(row, width))
    rows, doubts = without_totals(rows, used, numeric)
    titles = [*_padded(titles, width), "section"] if sections else _padded(titles, width)
    return Grid(titles, rows, doubts) if rows else None


def _sections(records: Sequence[Cells], header: Cells) -> dict[int, str]:
    """Where the header is repeated, the title above each copy, by its index."""
    above = [at - 1 for at, row in enumerate(records) if at and header and row == header]
    found = {at: cells[0] for at in above if len(cells := _filled(records[at])) == 1}
    return found if len(found) > 1 else {}


def _numbers_the_columns(row: Cells) -> bool:
    """Russian forms have a row of 1, 2, 3 under the header."""
    return len(row) > 2 and row[0] == "1" and all(c == str(n) for n, c in enumerate(row, 1))


def _padded(row: Cells, width: int) -> Cells:
    return row if len(row) == width else [*row, *[""] * (width - len(row))]


def _filled(row: Cells) -> list[str]:
    return [cell for cell in row if cell]


def _titled(row: Cells) -> set[int]:
    return {at for at, cell in enumerate(row) if cell}


def _figures(row: Cells) -> set[int]:
    return {at for at, cell in enumerate(row) if as_number(cell) or is_date(cell)}


def _is_header(row: Cells) -> bool:
    return len(_filled(row)) > 1 and not _figures(row)


def _first_table_end(records: Sequence[Cells]) -> int:
    """Another table has a gap above it, and other titles over figures of its own."""
    titles: Cells = ()
    gap, has_data = None, False
    for at, row in enumerate(records[:-1]):
        if not any(row):
            gap = gap or at
        elif (gap or not has_data) and len(_filled(row)) > 1:
            below = _figures(records[at + 1])
            if _is_header(row) and below and below <= _titled(row):
                if gap and has_data and _filled(row) != titles:
                    return gap
                titles = _filled(row)
            else:
                has_data = has_data or bool(titles)
            gap = None
    return len(records)


def _titles(records: Sequence[Cells], start: int, numeric: Sequence[int]) -> tuple[Cells, int]:
    """With the index of the first row of data. A header may have two rows: "March", "Plan"."""
    header, below = records[start - 1], records[start] if start < len(records) else ()
    if _is_header(below) and len(_titled(below) & {*numeric}) > 1:
        return _joined(header, below), start + 1
    above = records[start - 2] if start > 1 else ()
    names_a_gap = any(a and not b for a, b in zip(above, header, strict=False))
    has_twins = len({*_filled(header)}) < len(_filled(header))
    if has_twins or (names_a_gap and _is_header(above)):
        return (_joined(above, header) if len(_filled(above)) > 1 else header), start
    return header, start


def _joined(upper: Cells, lower: Cells) -> list[str]:
    width = max(len(upper), len(lower))
    spread: Iterator[str] = accumulate(_padded(upper, width), lambda left, cell: cell or left)
    pairs = zip(spread, _padded(lower, width), strict=True)
    return [" ".join(dict.fromkeys(_filled(pair))) for pair in pairs]
