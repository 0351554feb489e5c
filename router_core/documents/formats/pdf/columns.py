"""Finds the columns of text on a page, and tells them from the columns of a table."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile
from statistics import median

from router_core.documents.formats.pdf.phrases import Phrase, Row, rows_of
from router_core.documents.formats.pdf.words import is_number

_EDGES_TRIED = 12
_PROSE_LINES = 3


def blocks_of(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """In reading order. Each is read from top to bottom."""
    if parts := _as_written(rows):
        for phrases in parts:
            yield from blocks_of(rows_of(phrases))
        return
    if not (gutter := max(_gutters(rows), key=lambda each: each[2] - each[1], default=None)):
        yield rows
        return
    x, start, end = gutter
    left, right = _sides(rows[start:end], x)
    beside, below = rows_of(right), rows[end:]
    rest = (below, beside) if below and _runs_on(left, right, below[0][0]) else (beside, below)
    for part in (rows[:start], rows_of(left), *rest):
        yield from blocks_of(part)


def _runs_on(left: Sequence[Phrase], right: Sequence[Phrase], below: Phrase) -> bool:
    """Whether a sentence at the left goes on below, as an article does around a box."""
    is_next = 0 < below.order - left[-1].order < 2 * len(left[-1].text)
    is_parted = any(left[-1].order < each.order < below.order for each in right)
    return is_next and not is_parted and below.text[0].islower()


def _as_written(rows: Sequence[Row]) -> list[list[Phrase]]:
    """Parts the page around the longest two columns of prose that the file has one after the
    other: above, left, right and below. Empty if there are no such columns."""
    written = sorted((each for row in rows for each in row), key=lambda each: each.order)
    pairs = (
        _around(written, at)
        for at, (end, start) in enumerate(pairwise(written), 1)
        if start.left > end.right and end.y - start.y > start.size
    )
    prose = [pair for pair in pairs if min(map(_prose_lines, pair)) >= _PROSE_LINES]
    return _parted(written, *max(prose, key=lambda p: len(p[0] + p[1]))) if prose else []


def _around(written: Sequence[Phrase], turn: int) -> tuple[list[Phrase], list[Phrase]]:
    """The column that ends where the file goes back up and to the right, and the next one."""
    end, start = written[turn - 1], written[turn]
    before = (written[at] for at in reversed(range(turn)))
    left = list(takewhile(lambda p: p.right < start.left and p.y < end.y + 2 * end.size, before))
    edges = sorted(each.right for each in left)
    edge = edges[len(edges) * 3 // 4] if edges else end.right
    top = min(each.y for each in (start, *left)) - 2 * start.size
    after = (written[at] for at in range(turn, len(written)))
    return left, list(takewhile(lambda p: p.left > edge and p.y > top, after))


def _parted(
    written: Sequence[Phrase], left: Sequence[Phrase], right: Sequence[Phrase]
) -> list[list[Phrase]]:
    """What was written at another time, such as a bullet or a picture, goes by its place."""
    x, first = min(each.left for each in right), min(each.y for each in right)
    # The columns start below a wide table or heading, even if the file has it elsewhere.
    wide = [p.y for p in written if p.y < first and p.left < x - 3 * p.size < x < p.right]
    ceiling = max(wide, default=-math.inf)
    left = [each for each in left if each.y > ceiling]
    heights = [each.y for each in (*left, *right)]
    top, bottom = min(heights) - 2, max(heights) + 2
    part_of = dict.fromkeys(left, 1) | dict.fromkeys(right, 2)
    parts: list[list[Phrase]] = [[], [], [], []]
    part, last_side, last_y = 0, 0, 0.0
    for each in written:
        side = 1 if (each.left + each.right) / 2 < x - 2 * each.size else 2
        # A paragraph stays whole, though it runs past the end of the columns.
        if side != last_side or not 0 <= each.y - last_y < 1.6 * each.size:
            part = 0 if each.y < top else 3 if each.y > bottom else side
        parts[part := part_of.get(each, part)].append(each)
        last_side, last_y = side, each.y
    return parts


def _prose_lines(side: Sequence[Phrase]) -> int:
    """Long lines, and shorter ones that go on with a sentence."""
    return sum(
        len(each.words) > (3 if each.text[0].islower() else 7)
        for each in side
        if sum(map(str.isalpha, each.text)) > 12 and not each.is_table
    )


def _gutters(rows: Sequence[Row]) -> Iterator[tuple[float, int, int]]:
    """Where each is, and the rows from which and to which it runs."""
    edges = Counter(
        round(each.left) for row in rows for each in row if _is_wordy(each) or each.is_table
    )
    # Where the file goes back up and to the right, it may start a column.
    written = sorted((each for row in rows for each in row), key=lambda each: each.order)
    tops = [b for a, b in pairwise(written) if b.left > a.right and a.y - b.y > 5 * b.size]
    starts = [edge for edge, _ in edges.most_common(_EDGES_TRIED)]
    for edge in starts + [round(each.left) for each in tops[:_EDGES_TRIED]]:
        x = edge - 2
        for is_crossed, run in groupby(
            range(len(rows)),
            lambda at: any(p.left < x < p.right for p in rows[at]),  # noqa: B023
        ):
            start, end = (places := list(run))[0], places[-1] + 1
            if is_crossed or end - start < 2:
                continue
            if _parts_tables(rows[start:end], x):
                yield x, start, end
            # A header or a footer belongs to neither column.
            start += _is_apart(rows[start], rows[start + 1])
            end -= _is_apart(rows[end - 2], rows[end - 1])
            if _parts_texts(rows[start:end], x):
                yield x, start, end


def _is_apart(upper: Row, lower: Row) -> bool:
    return not upper[0].is_table and lower[0].y - upper[0].y > 2.2 * lower[0].size


def _sides(rows: Sequence[Row], x: float) -> tuple[list[Phrase], list[Phrase]]:
    phrases = [each for row in rows for each in row]
    return [p for p in phrases if p.left < x], [p for p in phrases if p.left >= x]


def _parts_texts(rows: Sequence[Row], x: float) -> bool:
    # The phrases that face each other across the gutter.
    left = [side[-1] for row in rows if (side := [each for each in row if each.left < x])]
    right = [side[0] for row in rows if (side := [each for each in row if each.left >= x])]
    if min(_weight(left), _weight(right)) < 2:
        return False
    if max(left[0].y, right[0].y) > min(left[-1].bottom, right[-1].bottom):
        return False  # one is below the other
    in_the_file = [each.left < x for each in sorted(left + right, key=lambda each: each.order)]
    turns = sum(a != b for a, b in pairwise(in_the_file))
    fewer = min(_weight(left), _weight(right))
    if turns > max(1, fewer // 3):  # a table is written row by row, and columns seldom are
        both = (left, right)
        return all(_flows(side, 0.85) for side in both) or all(map(_has_paragraphs, both))
    level = len(left) + len(right) - len(rows)
    if level < 0.5 * fewer and fewer > 3 and any(map(_is_text, (left, right))):
        return True
    return (_is_text(left) and _is_text(right)) or _flows(left, 0.6) or _flows(right, 0.6)


def _parts_tables(rows: Sequence[Row], x: float) -> bool:
    """Whether the file has all of one side before the other, and each row by row."""
    left, right = sides = _sides(rows, x)
    in_the_file = [each.left < x for each in sorted(left + right, key=lambda each: each.order)]
    if sum(a != b for a, b in pairwise(in_the_file)) != 1:
        return False
    is_beside = left[0].y < right[-1].y and right[0].y < left[-1].y
    return is_beside and all(map(_is_written_by_rows, sides))


def _is_written_by_rows(side: Sequence[Phrase]) -> bool:
    """With labels at its left, unlike the right half of a wide table."""
    written = sorted(side, key=lambda each: each.order)
    returns = [b for a, b in pairwise(written) if b.right < a.left and b.y > a.y]
    return len(returns) > 1 and sum(is_number(each.text) for each in returns) < len(returns) / 2


def _weight(side: Sequence[Phrase]) -> int:
    return sum(each.text.count("\n") + 1 for each in side)


def _is_wordy(phrase: Phrase) -> bool:
    return sum(map(str.isalpha, phrase.text)) > max(7, len(phrase.text) / 2)


def _is_text(side: Sequence[Phrase]) -> bool:
    wordy = [each for each in side if each.is_table or _is_wordy(each)]
    return len(wordy) >= 0.6 * len(side) and median(len(each.words) for each in wordy) >= 2


def _flows(side: Sequence[Phrase], filled: float) -> bool:
    """Whether its lines are of one length, and go on with the sentence of the line before."""
    goes_on = sum(each.text[0].islower() for each in side)
    is_full = len(_full_lines(side, filled)) > 0.6 * len(side)
    return len(side) > 3 and is_full and goes_on > 0.4 * len(side)


def _has_paragraphs(side: Sequence[Phrase]) -> bool:
    """Though it may have headings, lists and a table too."""
    return sum(each.text[0].islower() for each in _full_lines(side, 0.7)) > max(7, len(side) / 4)


def _full_lines(side: Sequence[Phrase], filled: float) -> list[Phrase]:
    width = filled * sorted(each.right - each.left for each in side)[len(side) * 9 // 10]
    return [p for p in side if len(p.words) > 2 and _is_wordy(p) and p.right - p.left > width]
