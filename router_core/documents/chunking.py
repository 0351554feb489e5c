"""Splits lines into chunks, which are stored as passages. Pure."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from router_core.documents.tables import Table
from router_core.prompt.logs import find_error, line_kind
from router_core.text.table_rows import is_row
from router_core.types.files import Chunk

PASSAGE_CHARS = 700
ROW_CHARS = 4 * PASSAGE_CHARS
"""A longer row of a table is cut like any text."""
_HEADING_CHARS = 80
_MAX_ERROR_KINDS = 200
_TIMESTAMP = re.compile(r".{0,50}?\d\d:\d\d:\d\d|\[ *\d+\.\d+\]")
_LOG_NAME = re.compile(r"(?i)(?:\.log|\b(?:syslog|dmesg))(?:[.-]\d+|\.txt)?$")
# For text in lower case, which is several times faster than ignoring case.
_FATAL = re.compile(r"\b(?:fatal|panic|crit(?:ical)?|emerg|segfault|oom|out of memory|критическ)")


def split_lines(text: str) -> list[str]:
    """`text.split("\\n")` in steps, since making a million strings at once keeps the GIL."""
    lines, start = list[str](), 0
    while (end := text.find("\n", start + 100_000)) >= 0:
        lines += text[start:end].split("\n")
        start = end + 1
    lines += text[start:].split("\n")
    return lines


def is_log(name: str, rows: Sequence[str]) -> bool:
    sample = [row for row in rows[:200] if row.strip()]
    stamped = sum(bool(_TIMESTAMP.match(row)) for row in sample)
    is_table = name.lower().endswith((".csv", ".tsv", ".srt", ".vtt"))
    return bool(_LOG_NAME.search(name)) or (not is_table and stamped > max(4, len(sample) / 2))


def by_headings(lines: Sequence[str], levels: Mapping[int, int]) -> Iterator[Chunk]:
    """`levels` has the level of each heading, by the index of its line."""
    above, start, body = dict[int, str](), 0, 0
    for at in [*levels, len(lines)]:
        # A heading with nothing under it joins the next.
        if at == len(lines) or any(line.strip() for line in lines[body:at]):
            heading = " › ".join(list(above.values())[-2:])
            yield from by_size(lines[start:at], start + 1, heading)
            start = at
        if at in levels:
            above = {level: text for level, text in above.items() if level < levels[at]}
            above[levels[at]] = " ".join(lines[at].strip("#* \t").split())[:_HEADING_CHARS]
        body = at + 1


def by_errors(rows: Sequence[str]) -> Iterator[Chunk]:
    """Gives the first error of each kind its own chunk, so that many fit in a prompt."""
    seen, start = set[str](), 0
    for at, row in enumerate(rows):
        row = row[:500].lower()
        severity = 2 if _FATAL.search(row) else find_error(row) is not None
        if not severity or at < start or len(seen) >= severity * _MAX_ERROR_KINDS:
            continue
        if (kind := line_kind(row)[:100]) in seen:
            continue
        seen.add(kind)
        end = at + 1
        while end < len(rows) and rows[end][:1].isspace():  # its stack trace
            end += 1
        yield from by_size(rows[start:at], start + 1)
        first, *rest = by_size(rows[at:end], at + 1)
        yield from (replace(first, severity=int(severity)), *rest)
        start = end
    yield from by_size(rows[start:], start + 1)


def by_rows(lines: Sequence[str], table: Table) -> Iterator[Chunk]:
    """Splits between a table's rows, so that every value stays in its column."""
    cuts, size = [0], 0
    for row in table.rows:
        chars = sum(len(lines[at]) + 1 for at in row)
        if size and size + chars > PASSAGE_CHARS:
            cuts.append(row.start)
            size = 0
        size += chars
    for start, end in pairwise([*cuts, len(lines)]):
        text = "\n".join(line.rstrip() for line in lines[start:end]).rstrip()
        if not text or len(text) > ROW_CHARS:
            yield from by_size(lines[start:end], start + 1)
        else:
            last, text = start + 1 + text.count("\n"), text.lstrip("\n")
            yield Chunk(text, line=last - text.count("\n"), last_line=last)


def by_size(rows: Iterable[str], first_line: int = 1, heading: str = "") -> Iterator[Chunk]:
    parts, size, start, last = list[str](), 0, first_line, 0
    for number, row in enumerate(rows, first_line):
        for part in _parts(row.rstrip()):
            ends_paragraph = not part and size > 0.6 * PASSAGE_CHARS
            # A heading or a short lead-in stays with the long line that follows it.
            is_full = size + len(part) > PASSAGE_CHARS and size > _HEADING_CHARS
            if parts and (ends_paragraph or is_full or last == number):
                yield Chunk("\n".join(parts).rstrip(), heading=heading, line=start, last_line=last)
                parts, size = [], 0
            if parts or part:
                start, last = start if parts else number, number if part else last
                parts.append(part)
                size += len(part) + 1
    if parts:
        yield Chunk("\n".join(parts).rstrip(), heading=heading, line=start, last_line=last)


def _parts(row: str) -> Iterator[str]:
    """Splits a long line after a sentence if it can, or else after a word."""
    start, longest = 0, ROW_CHARS if len(row) <= ROW_CHARS and is_row(row) else PASSAGE_CHARS
    while len(row) - start > longest:
        end = start + PASSAGE_CHARS
        gaps = (row.rfind(gap, end - PASSAGE_CHARS // 2, end) for gap in (". ", " ", ","))
        end = next((at + 1 for at in gaps if at > 0), end)
        if part := row[start:end].strip():
            yield part
        start = end
    yield row[start:].strip() if start else row
