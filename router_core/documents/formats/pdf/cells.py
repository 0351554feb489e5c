"""Keeps together the lines that the file wrote one below another: a wrapped cell, or a note."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from router_core.documents.formats.pdf.phrases import Phrase, Row, rows_of
from router_core.documents.formats.pdf.words import is_number

_Stack = list[Phrase]


def with_whole_cells(rows: Sequence[Row]) -> list[Row]:
    """Each such stack becomes one phrase, level with those that were written beside it."""
    row_of = {each: row for row in rows for each in row}
    phrases, by_height = list[Phrase](), sorted(row_of, key=lambda each: each.y)
    for band in _bands(list(_stacks(row_of))):
        if _is_crossed(band, by_height) or any(_is_a_column(stack, band, row_of) for stack in band):
            phrases += [each for stack in band for each in stack]
        elif len(band) > 1 or _is_prose(band[0]):
            top = min(stack[0].y for stack in band)
            is_wrapped = any(len(stack) > 1 for stack in band)
            phrases += [_joined(stack, top if is_wrapped else stack[0].y) for stack in band]
        else:
            phrases += band[0]
    return rows_of(phrases)


def _stacks(row_of: dict[Phrase, Row]) -> Iterator[_Stack]:
    stack: _Stack = []
    for each in sorted(row_of, key=lambda each: each.order):
        if stack and not _is_next_line(stack[-1], each, row_of):
            yield stack
            stack = []
        stack.append(each)
    if stack:
        yield stack


def _is_next_line(upper: Phrase, lower: Phrase, row_of: dict[Phrase, Row]) -> bool:
    is_close = 0.7 < (lower.y - upper.y) / upper.size < 1.6 and 0.85 < lower.size / upper.size < 1.2
    if not is_close or upper.is_table or lower.is_table:
        return False
    above = [each for each in row_of[upper] if each.overlaps(lower)]
    below = [each for each in row_of[lower] if each.overlaps(upper)]
    is_heading = len(row_of[upper]) == 1 < len(row_of[lower]) and not _goes_on(upper, lower)
    return above == [upper] and below == [lower] and not is_heading


def _goes_on(upper: Phrase, lower: Phrase) -> bool:
    return lower.text[0].islower() or upper.text[-1] in "-,"


def _is_prose(stack: _Stack) -> bool:
    wrapped = sum(_goes_on(a, b) and len(a.words) > 1 for a, b in pairwise(stack))
    return wrapped >= max(1, len(stack) / 2)


def _bands(stacks: Sequence[_Stack]) -> Iterator[list[_Stack]]:
    """The stacks that were written from left to right, side by side."""
    band: list[_Stack] = []
    for stack in stacks:
        if band and not _is_beside(band, stack):
            yield band
            band = []
        band.append(stack)
    if band:
        yield band


def _is_beside(band: Sequence[_Stack], stack: _Stack) -> bool:
    top, bottom = min(each[0].y for each in band), max(each[-1].y for each in band)
    slack = 0.45 * stack[0].size
    is_right = min(each.left for each in stack) > max(each.right for each in band[-1])
    is_level = stack[0].y < bottom + slack and stack[-1].y > top - slack
    return is_right and is_level and not (stack[0].is_table or band[0][0].is_table)


def _is_a_column(stack: _Stack, band: Sequence[_Stack], row_of: dict[Phrase, Row]) -> bool:
    """A table may be written column by column, and a form's labels before its values."""
    valued = sum(
        each.text.endswith(":") or any(is_number(cell.text) for cell in row_of[each])
        for each in stack
    )
    is_long = len(stack) > 3 and sum(len(each) == len(stack) for each in band) > max(
        1, len(band) / 2
    )
    return valued > 1 or (is_long and not _is_prose(stack))


def _is_crossed(band: Sequence[_Stack], by_height: Sequence[Phrase]) -> bool:
    """A bullet, a heading or a part of a formula that was written later must stay on its line."""
    if all(len(stack) == 1 for stack in band):
        return False
    own = [each for stack in band for each in stack]
    whole = _joined(own, min(each.y for each in own))
    slack = whole.size / 2
    start, end = (
        bisect(by_height, y, key=lambda each: each.y)
        for y in (whole.y - slack, whole.bottom + slack)
    )
    others = set(by_height[start:end]).difference(own)
    marks = (each for each in others if len(each.text) < 4 and each.y > whole.y + slack)
    return any(map(whole.overlaps, others)) or any(
        0 < whole.left - each.left < 4 * each.size for each in marks
    )


def _joined(stack: _Stack, y: float) -> Phrase:
    return replace(
        stack[0],
        words=[word for each in stack for word in each.words],
        text="\n".join(each.text for each in stack),
        left=min(each.left for each in stack),
        right=max(each.right for each in stack),
        y=y,
    )
