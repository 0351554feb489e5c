"""Finds the tables among a sheet's rows: their titles and their data, less the totals. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from router_core.documents.tables import SAMPLE_LINES, Cells, body_start, used_columns
from router_core.tables.cells import as_day, as_number, without_time
from router_core.text.numbers import plain_number

_TOTAL = re.compile(
    r"(?i)^(?:grand |sub-?|общий |под)?(?:totals?|итого?|всего)\b|\b(?:total|итог):?$"
)
_MAX_TABLES = 10


@dataclass(frozen=True)
class Grid:
    titles: list[str]
    rows: list[Cells]
    """All as wide as `titles`."""


def grids(records: Sequence[Cells]) -> Iterator[Grid]:
    """An empty record is an empty row, after which another table may start."""
    for _ in range(_MAX_TABLES):
        if not any(map(any, records)):
            return
        first = records[: _first_table_end(records)]
        start, has_header = body_start(first[:SAMPLE_LINES])
        used, numeric = used_columns(first[start : start + SAMPLE_LINES])
        titles, start = _titles(first, start, numeric) if has_header else ([], start)
        if rows := _data(first[start:], first[start - 1] if has_header else (), used, numeric):
            width = max(len(titles), *map(len, rows))
            yield Grid([*_padded(titles, width)], [_padded(row, width) for row in rows])
        records = records[len(first) :]


def _padded(row: Cells, width: int) -> Cells:
    return row if len(row) == width else [*row, *[""] * (width - len(row))]


def _filled(row: Cells) -> list[str]:
    return [cell for cell in row if cell]


def _is_figure(cell: str) -> bool:
    return bool(as_number(cell) or as_day(without_time(cell)[0]))


def _figures(row: Cells) -> set[int]:
    return {at for at, cell in enumerate(row) if _is_figure(cell)}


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
            below = records[at + 1]
            if _is_header(row) and _figures(below) and _figures(below) <= _titled(row):
                if gap and has_data and titles and _filled(row) != titles:
                    return gap
                titles = _filled(row)
            else:
                has_data = has_data or bool(titles)
            gap = None
    return len(records)


def _titled(row: Cells) -> set[int]:
    return {at for at, cell in enumerate(row) if cell}


def _titles(records: Sequence[Cells], start: int, numeric: Sequence[int]) -> tuple[Cells, int]:
    """With the index of the first row of data. A header may have two rows: "March", "Plan"."""
    header, below = records[start - 1], records[start] if start < len(records) else ()
    if _is_header(below) and len(_titled(below) & {*numeric}) > 1:
        return _joined(header, below), start + 1
    is_unclear = len({*header}) < len(header) or not all(header)
    above = records[start - 2] if start > 1 else ()
    names_a_gap = any(a and not b for a, b in zip(above, header, strict=False))
    if is_unclear and len(_filled(above)) > 1 and (names_a_gap or all(header)):
        return _joined(above, header), start
    return header, start


def _joined(upper: Cells, lower: Cells) -> list[str]:
    width = max(len(upper), len(lower))
    spread: Iterator[str] = accumulate(_padded(upper, width), lambda left, cell: cell or left)
    pairs = zip(spread, _padded(lower, width), strict=True)
    return [" ".join(dict.fromkeys(_filled(pair))) for pair in pairs]


def _data(
    body: Sequence[Cells], header: Cells, used: Sequence[int], numeric: Sequence[int]
) -> list[Cells]:
    rows = [row for row in body if any(row) and row != header and not _is_aside(row, used, numeric)]
    # With one text column, a total fills its row as any other row does.
    if len(used) - len(numeric) <= 1:
        rows = [row for row in rows if not (_TOTAL.search(row[0]) and _figures(row))]
    return rows[:-1] if _sums_the_others(rows, used, numeric) else rows


def _is_aside(row: Cells, used: Sequence[int], numeric: Sequence[int]) -> bool:
    """Whether it is a total, a section's title or a footnote."""
    filled = _titled(row)
    if filled.issuperset(used):
        return False
    texts = [at for at in filled if not as_number(row[at])]
    if len(texts) != 1 or _is_figure(label := row[texts[0]]):
        return False
    return texts[0] in numeric or bool(_TOTAL.search(label))


def _sums_the_others(rows: Sequence[Cells], used: Sequence[int], numeric: Sequence[int]) -> bool:
    """Whether the last row is a total, under any label or none."""
    if len(rows) < 4 or _titled(rows[-1]).issuperset(used):
        return False
    for at in _titled(rows[-1]).intersection(numeric):
        *others, last = (_amount(row[at]) if at < len(row) else 0 for row in rows)
        if last and abs(sum(others) - last) < 0.011:
            return True
    return False


def _amount(cell: str) -> float:
    number = as_number(cell)
    return number.sign * float(plain_number(number.digits)) if number else 0
