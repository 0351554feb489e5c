"""Finds the header and the rows of a CSV file, and of tables in Markdown and Word. Pure."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from pathlib import PurePosixPath

from router_core.documents.markdown import table_start
from router_core.text.table_rows import row_cells
from router_core.text.words import with_decimal_points

_DELIMITERS = "\t;,|"  # in a tie the first wins
_SPACES = "  "  # two or more, between aligned columns
SAMPLE_LINES = 1000
_FEWEST_PLAIN_ROWS = 10
_WORD_HEADER_ROWS = 3
_TITLE_LINES, _TITLE_CHARS = 10, 10_000
_SHAPE_CHARS = 40
_MAX_SHAPES = 10  # a column with more is free text
_NUMBER = re.compile(r"\W{0,3}\d")
_YEAR = re.compile(r"(?<![\d.,])(?:19|20)\d\d(?![\d.,])|\.(?:19|20)\d\d$")

Cells = Sequence[str]


@dataclass(frozen=True)
class Table:
    """The header and each row, as ranges of line indexes."""

    header: range
    rows: Sequence[range]


def find_table(name: str, lines: Sequence[str]) -> Table | None:
    """The table, if the whole file is one. A spreadsheet may save it as plain text too."""
    is_text = _is_plain_text(name)
    if not (is_text or name.lower().endswith((".csv", ".tsv", ".tab"))):
        return None
    delimiter, sample = _delimiter(name, lines)
    body_at, has_header = body_start(sample)
    if is_text and not (has_header and _is_plainly_a_table(sample, delimiter)):
        return None
    header, records = range(0), _records(lines, delimiter)
    for span, _ in islice(records, body_at):
        header = span if has_header else header
    rows = [span for span, cells in records if any(cells)]
    return Table(header, rows) if rows else None


def delimited_records(name: str, lines: Sequence[str]) -> list[Cells]:
    """The cells of every record of a file that is one table."""
    return [cells for _, cells in _records(lines, _delimiter(name, lines)[0])]


def _is_plain_text(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in (".txt", "")


def _delimiter(name: str, lines: Sequence[str]) -> tuple[str, list[Cells]]:
    """With the first records, as it splits them."""
    delimiters = [*_DELIMITERS, _SPACES] if _is_plain_text(name) else _DELIMITERS
    start = lines[:SAMPLE_LINES]
    # Decimal commas may be more regular than the semicolons around them.
    pointed = [with_decimal_points(row) if ";" in row or "\t" in row else row for row in start]
    best = max(delimiters, key=lambda d: _regular_rows([row for _, row in _records(pointed, d)]))
    return best, [cells for _, cells in _records(start, best)]


def markdown_tables(lines: Sequence[str]) -> Iterator[Table]:
    """Only the start of each run of lines with bars is parsed, since a table may be very long."""
    for has_bars, group in groupby(range(len(lines)), lambda at: "|" in lines[at]):
        if has_bars and len(run := list(group)) > 2:
            header = table_start([lines[at][:_TITLE_CHARS] for at in run[:_TITLE_LINES]])
            if header is not None:
                top = run[header]
                yield Table(range(top, top + 2), _one_a_line(top + 2, run[-1] + 1))


def word_tables(lines: Sequence[str]) -> Iterator[Table]:
    """The tables in the lines from the Word reader, in which a row is `| cell | cell |`."""
    for is_row, group in groupby(range(len(lines)), lambda at: lines[at].startswith("| ")):
        if not is_row:
            continue
        run = list(group)
        rows = [row_cells(lines[at]) for at in run]
        starts = [0, *(at for at in range(2, len(rows)) if _starts_another_table(rows, at))]
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
            top = run[start]
            body = top + body_start(rows[start : min(end, start + SAMPLE_LINES)])[0]
            header = range(max(top, body - _WORD_HEADER_ROWS), body)
            yield Table(header, _one_a_line(body, run[0] + end))


def _starts_another_table(rows: Sequence[Cells], at: int) -> bool:
    """Earlier releases stored no gap between two tables, so only their widths part them."""
    before, after = rows[at - 2 : at], rows[at : at + 4]
    widths = [{len(row) for row in side} for side in (before, after)]
    is_new_width = len(widths[0]) == len(widths[1]) == 1 and widths[0] != widths[1]
    is_titles = all(cell and not _NUMBER.match(cell) for cell in rows[at])
    return is_new_width and is_titles and len(after) == 4


def _one_a_line(start: int, end: int) -> list[range]:
    return [range(at, at + 1) for at in range(start, end)]


def _records(lines: Sequence[str], delimiter: str) -> Iterator[tuple[range, Cells]]:
    """The lines and the cells of each record. Where quotes do not pair up, a line is a record."""
    if delimiter == _SPACES:
        for at, line in enumerate(lines):
            cells = line.split(_SPACES) if line.strip("-=+ ") else []  # a rule is no row
            yield range(at, at + 1), list(filter(None, map(str.strip, cells)))
        return
    ended = (f"{line}\n" for line in lines)  # or the lines of one cell would be glued
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error:
            for at in range(start, reader.line_num):
                yield range(at, at + 1), [cell.strip() for cell in lines[at].split(delimiter)]
        else:
            yield range(start, reader.line_num), [c.strip().replace("\n", " ") for c in cells]


def _regular_rows(records: Sequence[Cells]) -> float:
    """The share of records that have the commonest number of cells, if that is more than one."""
    widths = Counter(len(cells) for cells in records if any(cells))
    commonest = max((count for width, count in widths.items() if width > 1), default=0)
    return commonest / max(widths.total(), 1)


def _is_plainly_a_table(records: Sequence[Cells], delimiter: str) -> bool:
    """Prose has commas too, but no column of numbers."""
    used, numeric = used_columns(records)
    is_regular = len(records) >= _FEWEST_PLAIN_ROWS and _regular_rows(records) > 0.8
    return is_regular and len(used) > 1 and (bool(numeric) or delimiter == "\t")


def used_columns(records: Sequence[Cells]) -> tuple[list[int], list[int]]:
    """The columns that most rows fill, and those that most fill with a number or a date."""
    filled = [cells for cells in records if any(cells)]
    used = Counter(at for cells in filled for at, cell in enumerate(cells) if cell)
    numbers = Counter(at for cells in filled for at, c in enumerate(cells) if _NUMBER.match(c))
    return (
        [at for at, count in used.items() if 2 * count > len(filled)],
        [at for at, count in numbers.items() if 2 * count >= len(filled)],
    )


def body_start(records: Sequence[Cells]) -> tuple[int, bool]:
    """The index of the record after the title and the header, and whether there is a header."""
    used, numeric = used_columns(records)

    def under(columns: Sequence[int], cells: Cells) -> list[str]:
        return [cells[at] for at in columns if at < len(cells) and cells[at]]

    fewest = max(min(2, len(used)), 2 * len(used) // 3, 1)
    wide = [at for at, cells in enumerate(records) if len(under(used, cells)) >= fewest]
    if not (numeric and wide):
        return (wide[0] + 1, True) if wide else (0, False)
    # The data starts with two rows that have numbers. A lone one may be "Account: 123".
    numbered = {at for at in wide if any(map(_NUMBER.match, under(numeric, records[at])))}
    worded = [at for at in wide if at not in numbered and under(numeric, records[at])]
    full = [at for at in wide if at in numbered and len(under(used, records[at])) == len(used)]
    data_at = next((a for a, b in pairwise(full) if records[a + 1] and b - a < 3), len(records))
    if titles := [at for at in worded if at < data_at]:
        # An empty row parts the header from the lines about the report.
        gap = max((at for at in range(titles[-1]) if not any(records[at])), default=0)
        above = [at for at in titles if at >= gap]
        return max(above, key=lambda at: len(under(used, records[at]))) + 1, True
    first, *rest = (records[at] for at in wide)
    # Columns may be named by numbers: by years that the cells under them are not, or 1, 2, 3.
    numbers = [under(numeric, cells) for cells in (first, *rest[:3])]
    is_dated = [all(map(_YEAR.search, cells)) for cells in numbers]
    is_counting = [_count_up(cells) for cells in numbers]
    stands_out = any(flags[0] and not all(flags) for flags in (is_dated, is_counting))
    if stands_out or _differs_in_shape(first, rest):
        return wide[0] + 1, True
    return wide[0], False


def _count_up(cells: Cells) -> bool:
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) <= 4]
    return 1 < len(numbers) == len(cells) and all(b == a + 1 for a, b in pairwise(numbers))


def _differs_in_shape(first: Cells, rest: Sequence[Cells]) -> bool:
    """Whether the row has a cell of a shape that no other cell of its column has."""
    columns = [{_shape(row[at]) for row in rest if at < len(row)} for at in range(len(first))]
    cells = [(_shape(cell), others) for cell, others in zip(first, columns, strict=True) if cell]
    # A date, a time or a decimal like those under it is data, whatever free text is beside it.
    if any(shape in others and shape.count("0") > 1 and shape[0] == "0" for shape, others in cells):
        return False
    return any(0 < len(others) <= _MAX_SHAPES and shape not in others for shape, others in cells)


def _shape(cell: str) -> str:
    """With "a" for each run of words and "0" for each run of digits: "12.50 kg" is "0.0 a"."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d](?:[^\W\d]| )*", "a", cell[:_SHAPE_CHARS]))
