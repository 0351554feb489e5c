"""Works out which rows, pages or lines each passage covers, and which header it needs. Pure.

It needs only the passages, so it also works on a document that is already stored.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from router_core.documents.chunking import PASSAGE_CHARS, ROW_CHARS, split_lines
from router_core.documents.tables import Table, find_table, markdown_tables, word_tables
from router_core.text.file_names import is_structured, is_workbook
from router_core.types import Span
from router_core.types.files import Chunk, ChunkSpans


def find_spans(name: str, chunks: Sequence[Chunk], lines: int, pages: int | None) -> ChunkSpans:
    if pages:
        numbers = [(chunk.page or 1, chunk.page or 1) for chunk in chunks]
        return ChunkSpans("pages", pages, _spans(numbers), [""] * len(chunks))
    structured = is_structured(name)
    numbers = _line_numbers(chunks, structured)
    texts, ranges = _rejoined(chunks, numbers)
    if table := find_table(name, texts):
        return _in_rows(texts, ranges, [table])
    tables = list(word_tables(texts) if structured else markdown_tables(texts))
    if is_workbook(name) and any(table.rows for table in tables):
        return _in_rows(texts, ranges, _continued(tables))
    # A blank line between two passages counts with the first of them.
    following = [*(first for first, _ in numbers[1:]), lines + 1]
    numbers = [
        (first if at else 1, min(max(last, following[at] - 1), lines))
        for at, (first, last) in enumerate(numbers)
    ]
    return ChunkSpans("lines", lines, _spans(numbers), _headers(texts, ranges, tables))


def stored_lines(name: str, chunks: Sequence[Chunk]) -> list[str]:
    """The lines of the file that the chunks came from."""
    return _rejoined(chunks, _line_numbers(chunks, is_structured(name)))[0]


def _in_rows(texts: Sequence[str], ranges: Sequence[range], tables: Sequence[Table]) -> ChunkSpans:
    starts = [row.start for table in tables for row in table.rows]
    ends = [row.stop for table in tables for row in table.rows]
    rows = [
        (bisect_right(ends, covered.start) + 1, bisect_right(starts, covered[-1]))
        for covered in ranges
    ]
    return ChunkSpans("rows", len(starts), _spans(rows), _headers(texts, ranges, tables))


def _continued(tables: Sequence[Table]) -> list[Table]:
    """In a sheet, the rows after an empty one keep the header above unless they have their own."""
    joined = list[tuple[range, list[range]]]()
    for table in tables:
        above = joined[-1][1] if joined else []
        if above and not table.header and table.header.start == above[-1].stop + 1:
            above += table.rows
        else:
            joined.append((table.header, list(table.rows)))
    return [Table(header, rows) for header, rows in joined]


def _line_numbers(chunks: Sequence[Chunk], structured: bool) -> list[tuple[int, int]]:
    """The first and the last line of each chunk. Of a stored one, only the first is known."""
    numbers = []
    for chunk, following in zip_longest(chunks, chunks[1:]):
        first = chunk.line or 1
        last = chunk.last_line or first + chunk.text.count("\n")
        if not chunk.last_line and following and following.line and last >= following.line:
            # A Word paragraph may have line breaks of its own, and only a long one was cut.
            is_cut = not structured or len(chunk.text.rpartition("\n")[2]) >= PASSAGE_CHARS // 2
            last = following.line if is_cut else max(first, following.line - 1)
        numbers.append((first, last))
    return numbers


def _rejoined(
    chunks: Sequence[Chunk], numbers: Sequence[tuple[int, int]]
) -> tuple[list[str], list[range]]:
    """The lines of the file, and for each chunk the indexes of its lines."""
    # No list for each line: the garbage collector would stop every thread to walk them.
    parts, ranges, count, before = list[str](), list[range](), 0, 0
    for chunk, (first, last) in zip(chunks, numbers, strict=True):
        breaks = max(0, first - before)
        if breaks:
            parts.append("\n" * breaks)
        elif (end := parts[-1].rpartition("\n")[2])[-1:] != "," and len(end) < PASSAGE_CHARS:
            parts.append(" ")  # it was cut after a word
        parts.append(chunk.text)
        start = count + breaks - 1
        count, before = start + 1 + chunk.text.count("\n"), last
        ranges.append(range(start, count))
    return split_lines("".join(parts)[1:]), ranges


def _spans(numbers: Sequence[tuple[int, int]]) -> list[Span]:
    shared = [False, *(first <= last for (_, last), (first, _) in pairwise(numbers)), False]
    return [
        Span(first, last, shared[at], shared[at + 1]) for at, (first, last) in enumerate(numbers)
    ]


def _headers(texts: Sequence[str], ranges: Sequence[range], tables: Sequence[Table]) -> list[str]:
    tables = [table for table in tables if table.header and table.rows]
    tops, headers = [table.header.start for table in tables], [""] * len(ranges)
    written = ["\n".join(texts[at] for at in table.header)[:ROW_CHARS] for table in tables]
    for position, covered in enumerate(ranges):
        at = bisect_right(tops, covered.start) - 1
        is_inside = at >= 0 and covered.start < tables[at].rows[-1].stop
        if is_inside and position and ranges[position - 1][-1] >= tops[at]:
            headers[position] = written[at]
    return headers
