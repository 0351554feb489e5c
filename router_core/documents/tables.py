"""Finds the header and the rows of a CSV file, and of tables in Markdown and Word. Pure."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from pathlib import PurePosixPath

_DELIMITERS = "\t;,|"  # in a tie the first wins: decimal commas are as regular as semicolons
_SAMPLE_LINES = 1000
_FEWEST_PLAIN_ROWS = 10
_WORD_HEADER_ROWS = 3
_NUMBER = re.compile(r"\W{0,3}\d")
_YEAR = re.compile(r"(?<![\d.,])(?:19|20)\d\d(?![\d.,])|\.(?:19|20)\d\d$")

Cells = Sequence[str]


@dataclass(frozen=True)
class Table:
    """Its ranges are indexes of lines."""

    header: range
    rows: Sequence[range]


def find_table(name: str, lines: Sequence[str]) -> Table | None:
    """If the whole file is one. A spreadsheet may save that as plain text too."""
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in (".csv", ".tsv", ".tab", ".txt", ""):
        return None
    start = lines[:_SAMPLE_LINES]
    samples = {each: [cells for _, cells in _records(start, each)] for each in _DELIMITERS}
    delimiter = max(samples, key=lambda each: _regular_rows(samples[each]))
    sample = samples[delimiter]
    body_at, has_header = _body_start(sample)
    if suffix in (".txt", "") and not (has_header and _is_plainly_a_table(sample, delimiter)):
        return None
    header, records = range(0), _records(lines, delimiter)
    for place, _ in islice(records, body_at):
        header = place if has_header else header
    rows = [place for place, cells in records if any(cells)]
    return Table(header, rows) if rows else None


def markdown_tables(lines: Sequence[str]) -> Iterator[Table]:
    for has_bars, group in groupby(range(len(lines)), lambda at: "|" in lines[at]):
        run = list(group) if has_bars else []
        rules = (at for at in run[1:] if "-" in lines[at] and not lines[at].strip("|:-> \t"))
        if rule := next(rules, None):
            yield Table(range(rule - 1, rule + 1), _one_a_line(rule + 1, run[-1] + 1))


def word_tables(lines: Sequence[str]) -> Iterator[Table]:
    """Of the lines that the Word reader makes, in which a row is `| cell | cell |`."""
    for is_row, group in groupby(range(len(lines)), lambda at: lines[at].startswith("| ")):
        if not is_row:
            continue
        run = list(group)
        rows = [[cell.strip() for cell in lines[at].split("|")[1:-1]] for at in run]
        starts = [0, *(at for at in range(2, len(rows)) if _starts_another_table(rows, at))]
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
            top = run[start]
            body = top + _body_start(rows[start : min(end, start + _SAMPLE_LINES)])[0]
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
    """Each with its lines. Where quotes do not pair up, a line is a record."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error:
            for at in range(start, reader.line_num):
                yield range(at, at + 1), [cell.strip() for cell in lines[at].split(delimiter)]
        else:
            yield range(start, reader.line_num), [cell.strip() for cell in cells]


def _regular_rows(records: Sequence[Cells]) -> float:
    """The share of those that have the commonest number of cells, if that is more than one."""
    widths = Counter(len(cells) for cells in records if any(cells))
    commonest = max((count for width, count in widths.items() if width > 1), default=0)
    return commonest / max(widths.total(), 1)


def _is_plainly_a_table(records: Sequence[Cells], delimiter: str) -> bool:
    """Prose has commas too, but no column of numbers."""
    used, numeric = _columns(records)
    is_regular = len(records) >= _FEWEST_PLAIN_ROWS and _regular_rows(records) > 0.8
    return is_regular and len(used) > 1 and (bool(numeric) or delimiter == "\t")


def _columns(records: Sequence[Cells]) -> tuple[list[int], list[int]]:
    """Those that most rows fill, and those that most fill with a number or a date."""
    filled = [cells for cells in records if any(cells)]
    used = Counter(at for cells in filled for at, cell in enumerate(cells) if cell)
    numbers = Counter(at for cells in filled for at, c in enumerate(cells) if _NUMBER.match(c))
    return (
        [at for at, count in used.items() if 2 * count > len(filled)],
        [at for at, count in numbers.items() if 2 * count >= len(filled)],
    )


def _body_start(records: Sequence[Cells]) -> tuple[int, bool]:
    """The index of the record after the title and the header, and whether there is a header."""
    used, numeric = _columns(records)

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
    # Columns may be named by years or months, which the cells under them are not.
    first, *rest = (under(numeric, records[at]) for at in wide[:4])
    is_dated = [all(map(_YEAR.search, cells)) for cells in (first, *rest)]
    return (wide[0] + 1, True) if is_dated[0] and not all(is_dated) else (wide[0], False)
