"""Tables whose columns are marked only by the gaps between them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from router_core.documents.formats.pdf.phrases import WIDEST_SPACE, Phrase, Row
from router_core.documents.formats.pdf.words import is_number
from router_core.text.table_rows import row_line

_LIST_MARK = re.compile(r"[^\w$€£₽]|o|\[.\]|[(\[]?\w{1,3}[.)\]]|\(?\d+(?:\.\d+)+\.?")
_HEADER_ROWS = 3


@dataclass
class _Column:
    left: float
    right: float
    rows: set[int] = field(default_factory=set)

    def overlap(self, phrase: Phrase) -> float:
        return min(self.right, phrase.right) - max(self.left, phrase.left)

    def take(self, other: "_Column") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.rows |= other.rows


def block_lines(rows: Sequence[Row]) -> Iterator[str]:
    rows, start = [_with_signs(row) for row in rows], 0
    while start < len(rows):
        end = _table_end(rows, start)
        yield from _table(rows[start:end]) or map(_lone_row, rows[start:end])
        start = end


def _with_signs(row: Row) -> Row:
    """Joins a currency sign at the far side of a cell to its sum, and a check box to its label."""
    joined = row[:1]
    for each in row[1:]:
        last = joined[-1]
        is_box = last.text in ("[x]", "[ ]") and each.left - last.right < 1.5 * each.size
        if (is_box and each.text[0].isalpha()) or (
            last.text in ("$", "€", "£") and is_number(each.text)
        ):
            joined[-1] = Phrase.of([*last.words, *each.words])
        else:
            joined.append(each)
    return joined


def _has_cells(row: Row) -> bool:
    is_list_item = len(row) == 2 and (
        (_LIST_MARK.fullmatch(row[0].text) and not is_number(row[1].text))
        or (len(row[0].text) < 3 and "\n" in row[1].text)
    )
    return len(row) > 1 and not is_list_item and not _is_justified(row)


def _is_justified(row: Row) -> bool:
    """Whether it is a line of text, all of whose spaces were stretched alike."""
    words = [word for each in row for word in each.words]
    gaps = [word.left - last.right for last, word in pairwise(words)]
    has_prose = any(word.text.islower() and len(word.text) > 2 for word in words)
    return len(gaps) > 1 and has_prose and max(gaps) - min(gaps) < 0.15 * row[0].size


def _table_end(rows: Sequence[Row], start: int) -> int:
    """Rows with cells belong together across a few short lines: wrapped cells, or subheadings."""
    end = start + 1
    if not _has_cells(rows[start]):
        return end
    for at in range(start + 1, len(rows)):
        row, last = rows[at], rows[end - 1]
        is_far = row[0].y - max(each.bottom for each in rows[at - 1]) > 4 * row[0].size
        if row[0].is_table or is_far or at - end > 4:
            break
        if _has_cells(row):
            end = at + 1
        elif row[0].left < last[0].right:
            is_paragraph = "\n" in row[0].text and row[0].right > last[1].left
            if is_paragraph or row[-1].right > last[1].right:
                break
    return end


def _table(rows: Sequence[Row]) -> list[str]:
    full = [row for row in rows if len(row) > 1]
    has_numbers = any(is_number(each.text) for row in full for each in row)
    if len(full) < (2 if has_numbers else 3):
        return []
    columns = _columns(rows)
    phrases = [each for row in full for each in row]
    spanning = sum(sum(column.overlap(each) > 0 for column in columns) > 1 for each in phrases)
    shared = sum(len(column.rows) > 1 for column in columns)
    # The wide spaces of justified text do not line up.
    if shared < max(2, len(columns) / 2) or spanning > 0.35 * len(phrases):
        return []
    lines = [_cells(rows[0], columns, rows[1:4])]
    for at, (upper, row) in enumerate(pairwise(rows), 2):
        cells = _cells(row, columns, rows[at : at + 3])
        # Lines overlap where a wrapped cell and a short one are centred in one row.
        is_clash = any(a and b and is_number(b) for a, b in zip(lines[-1], cells, strict=True))
        if row[0].y - upper[0].y < 0.8 * row[0].size and not is_clash:
            lines[-1] = [f"{a} {b}" for a, b in zip(lines[-1], cells, strict=True)]
        else:
            lines.append(cells)
    return [row_line(cells) for cells in lines]


def _columns(rows: Sequence[Row]) -> list[_Column]:
    """Numbers and narrow phrases come first, so that a heading does not join its columns."""
    columns: list[_Column] = []
    placed = [(at, each) for at, row in enumerate(rows) for each in row]
    placed.sort(
        key=lambda p: (len(rows[p[0]]) == 1, not is_number(p[1].text), p[1].right - p[1].left)
    )
    for at, each in placed:
        own, met = _Column(each.left, each.right, {at}), [c for c in columns if c.overlap(each) > 0]
        if not met:
            columns.append(own)
        elif len(met) == 1:
            met[0].take(own)
        elif sum(len(c.rows) for c in met) == len(set[int]().union(*(c.rows for c in met))) and (
            not any(at in c.rows for c in met)
        ):
            # No row has cells in two of them, so they are one column whose cells are centred.
            columns = [column for column in columns if column not in met] + [own]
            for column in met:
                own.take(column)
    columns.sort(key=lambda column: column.left)
    while pair := min(_halves(columns), key=lambda p: p[1].left - p[0].right, default=None):
        pair[0].take(pair[1])
        columns.remove(pair[1])
    return columns


def _halves(columns: Sequence[_Column]) -> Iterator[tuple[_Column, _Column]]:
    """A heading at the left of its column, and the numbers at the right, do not overlap."""
    for left, right in pairwise(columns):
        upper, lower = sorted((left.rows, right.rows), key=min)
        if max(upper) < min(_HEADER_ROWS, *lower) and len(upper) <= len(lower):
            yield left, right


def _cells(row: Row, columns: Sequence[_Column], below: Sequence[Row]) -> list[str]:
    cells: list[Row] = [[] for _ in columns]
    for phrase in row:
        parts = [(phrase, phrase)]
        if sum(column.overlap(phrase) > 0 for column in columns) > 1:
            parts = _parts(phrase, below if len(row) > 2 and phrase is not row[0] else [])
            if len(parts) == 1 and len(row) > 2:
                parts = _cut_at_column(phrase, columns) or parts
        for part, place in parts:
            overlaps = [column.overlap(place) for column in columns]
            met = [at for at, overlap in enumerate(overlaps) if overlap > 0]
            at = met[0] if met and not is_number(place.text) else overlaps.index(max(overlaps))
            cells[at].append(part)
    return [_plain(cell) for cell in cells]


def _cut_at_column(phrase: Phrase, columns: Sequence[_Column]) -> list[tuple[Phrase, Phrase]]:
    """A full cell nearly touches the next, which starts exactly where its column does."""
    for at, word in enumerate(phrase.words[1:], 1):
        if any(abs(word.left - each.left) < 0.3 and len(each.rows) > 3 for each in columns):
            return [(p, p) for p in (Phrase.of(phrase.words[:at]), Phrase.of(phrase.words[at:]))]
    return []


def _parts(phrase: Phrase, below: Sequence[Row]) -> list[tuple[Phrase, Phrase]]:
    """The cells in a phrase that spans columns, each with the phrase whose column it takes."""
    if all(is_number(word.text) and not word.script for word in phrase.words):
        return [(part := Phrase.of([word]), part) for word in phrase.words]
    beneath = ([each for each in row if each.overlaps(phrase)] for row in below)
    values = next((row for row in beneath if any(is_number(each.text) for each in row)), [])
    if len(values) == 1:
        return [(phrase, values[0])]
    # Headings may stand as close as words do, each ending above its number.
    ends = [min(phrase.words, key=lambda w: abs(w.right - each.right)) for each in values]
    is_flush = all(abs(w.right - v.right) < 0.7 * w.size for w, v in zip(ends, values, strict=True))
    cuts = sorted({phrase.words.index(word) + 1 for word in ends})
    if is_flush and cuts[len(values) - 1 :] == [len(phrase.words)] and "\n" not in phrase.text:
        parts = (Phrase.of(phrase.words[start:end]) for start, end in pairwise([0, *cuts]))
        return list(zip(parts, values, strict=True))
    return [(phrase, phrase)]


def _lone_row(row: Row) -> str:
    """Its cells may be plain to see though no row beside it shares them."""
    is_spread = all(b.left - a.right > 1.5 * b.size for a, b in pairwise(row))
    return (
        row_line(each.text for each in row)
        if len(row) > 2 and is_spread and _has_cells(row)
        else _plain(row)
    )


def _plain(row: Row) -> str:
    text = "".join(each.text for each in row[:1])
    for last, each in pairwise(row):
        gap = "; " if _would_be_one_number(last, each) else " "
        text += ("\n" if "\n" in last.text and not is_number(each.text) else gap) + each.text
    return text


def _would_be_one_number(last: Phrase, phrase: Phrase) -> bool:
    is_far = phrase.left - last.right > WIDEST_SPACE * phrase.size
    return is_far and last.text[-1].isdigit() and phrase.text[0].isdigit()
