"""Tables whose cells are marked by lines."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from router_core.documents.formats.pdf.words import (
    Rule,
    Word,
    is_number,
    line_text,
    lines_of,
    text_of,
)
from router_core.text.table_rows import row_line

_SLACK = 3.0
_REPEATED_CHARS = 80
_Cell = tuple[int, int]


class Grid:
    def __init__(self, across: Sequence[Rule], down: Sequence[Rule]) -> None:
        self.xs, self.ys = _borders(down, across), _borders(across, down)
        self._across, self._down = _by_border(across, self.ys), _by_border(down, self.xs)

    def holds(self, word: Word) -> bool:
        return self.xs[0] < word.middle < self.xs[-1] and self.ys[0] < _height(word) < self.ys[-1]

    def cuts_lines(self, words: Sequence[Word]) -> bool:
        """Whether text runs on across its sides, as it does where underlines touch a frame."""
        cuts = sum(
            last.y == word.y and 0 < word.left - last.right < 0.6 * word.size
            for last, word in pairwise(words)
            if self.holds(last) != self.holds(word)
        )
        return cuts > 2

    def lines(self, words: Sequence[Word]) -> list[str]:
        """A line for each row, or nothing if the lines do not divide the words into cells."""
        owners, cells = self._owners(), defaultdict[_Cell, list[Word]](list)
        for word in words:
            cells[owners[self._row(word), bisect(self.xs, word.middle) - 1]].append(word)
        for (row, column), inside in list(cells.items()):
            for word in (turned := [each for each in inside if each.left == each.right]):
                word.left = word.right = turned[0].left  # so its lines keep the file's order
                word.y = turned[0].y
            if self._is_a_list(inside):
                owners |= {cell: cell for cell in owners if owners[cell] == (row, column)}
                del cells[row, column]
                for word in inside:
                    cells[self._row(word), column].append(word)
        rows, columns = (sorted({cell[axis] for cell in cells}) for axis in (0, 1))
        if len(rows) < 2 or len(columns) < 2 or _hold_columns(list(cells.values())):
            return []
        lines = []
        for row in rows:
            own = [cells.get((row, column), []) for column in columns]
            above = [_from_above(cells, owners[row, column], row, column) for column in columns]
            for texts in _unruled_rows(own, is_heading=row == rows[0]):
                lines.append(row_line(a or b for a, b in zip(texts, above, strict=True)))
        return lines

    def _row(self, word: Word) -> int:
        return bisect(self.ys, _height(word)) - 1

    def _is_a_list(self, cell: Sequence[Word]) -> bool:
        """Whether it is no merged cell, but has an entry for each row, with no line between."""
        firsts = {self._row(line[0]): line[0].text for line in reversed(lines_of(cell))}
        entries = [text for text in firsts.values() if not text[0].islower()]
        are_numbers = len(entries) > 1 and all(is_number(word.text) for word in cell)
        return are_numbers or len(entries) > max(2, 0.7 * len(firsts))

    def _owners(self) -> dict[_Cell, _Cell]:
        """For each cell, the top left one of those that it is merged with."""
        owners: dict[_Cell, _Cell] = {}
        for row, (top, bottom) in enumerate(pairwise(self.ys)):
            for column, (left, right) in enumerate(pairwise(self.xs)):
                if column and not _covers(self._down[column], (top + bottom) / 2):
                    owners[row, column] = owners[row, column - 1]
                elif (
                    row
                    and not _covers(self._across[row], (left + right) / 2)
                    and self._width(row, column) == self._width(row - 1, column)
                    and owners[row - 1, column][1] == column
                ):
                    owners[row, column] = owners[row - 1, column]
                else:
                    owners[row, column] = row, column
        return owners

    def _width(self, row: int, column: int) -> int:
        middle, last = (self.ys[row] + self.ys[row + 1]) / 2, len(self.xs) - 1
        return next((at for at in range(column + 1, last) if _covers(self._down[at], middle)), last)


def grids_of(across: Sequence[Rule], down: Sequence[Rule], words: Sequence[Word]) -> Iterator[Grid]:
    """One for each set of lines that touch. `across` is sorted by height."""
    heights, group_of = [rule.at for rule in across], dict[Rule, tuple[set[Rule], list[Rule]]]()
    for post in down:
        near = across[
            bisect_left(heights, post.start - _SLACK) : bisect(heights, post.end + _SLACK)
        ]
        met = {rule for rule in near if rule.start - _SLACK <= post.at <= rule.end + _SLACK}
        known = {id(group_of[rule]): group_of[rule] for rule in met if rule in group_of}
        group, *others = sorted(known.values(), key=lambda each: -len(each[0])) or [(set(), [])]
        for rules, posts in [*others, (met, [post])]:
            group[0].update(rules)
            group[1].extend(posts)
            group_of.update(dict.fromkeys(rules, group))
    for rules, posts in {id(group): group for group in group_of.values()}.values():
        if len((grid := Grid(list(rules), posts)).xs) > 2 and len(grid.ys) > 2:
            yield from _side_by_side(grid, list(rules), posts, words) or [grid]


def _side_by_side(
    grid: Grid, across: Sequence[Rule], down: Sequence[Rule], words: Sequence[Word]
) -> list[Grid]:
    """Two tables that touch, such as one and its legend. The file has one after the other, and
    each has rows that the other has not."""
    written = sorted(filter(grid.holds, words), key=lambda word: word.order)
    for x in grid.xs[2:-2]:
        if sum((a.middle < x) != (b.middle < x) for a, b in pairwise(written)) != 1:
            continue
        left = [Rule(r.at, r.start, min(r.end, x)) for r in across if r.start < x - 2 * _SLACK]
        right = [Rule(r.at, max(r.start, x), r.end) for r in across if r.end > x + 2 * _SLACK]
        ours, theirs = (
            {rule.at for rule in side if rule.start - _SLACK < x < rule.end + _SLACK}
            for side in (left, right)
        )
        if min(len(ours - theirs), len(theirs - ours)) > 1:
            sides = (
                (left, [post for post in down if post.at < x + 2 * _SLACK]),
                (right, [post for post in down if post.at > x - _SLACK]),
            )
            return [Grid(rules, posts) for rules, posts in sides if posts]
    return []


def _height(word: Word) -> float:
    return word.y - 0.3 * word.size


def _borders(rules: Sequence[Rule], crossing: Sequence[Rule]) -> list[float]:
    """An outer border may be left undrawn."""
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    borders: list[float] = []
    for at in sorted({*ends, *(rule.at for rule in rules)}):
        if not borders or at - borders[-1] > _SLACK + 1:
            borders.append(at)
    return borders


def _by_border(rules: Sequence[Rule], borders: list[float]) -> list[list[Rule]]:
    found: list[list[Rule]] = [[] for _ in borders]
    for rule in rules:
        found[bisect(borders, rule.at) - 1].append(rule)
    return found


def _covers(rules: Sequence[Rule], place: float) -> bool:
    return any(rule.start <= place <= rule.end for rule in rules)


def _from_above(cells: dict[_Cell, list[Word]], owner: _Cell, row: int, column: int) -> str:
    """A label that spans rows is given in each. A number is not, or it would be added up twice."""
    if owner[0] == row or owner[1] != column:
        return ""
    text = text_of(cells.get(owner, []))
    return "" if is_number(text) or len(text) > _REPEATED_CHARS else text


def _hold_columns(cells: Sequence[Sequence[Word]]) -> bool:
    """Whether the cells have columns of their own, as the boxes of a report do."""
    lines = [line for cell in cells for line in lines_of(cell)]
    divided = sum(
        any(
            word.left - last.right > 1.2 * word.size and is_number(word.text) and len(last.text) > 1
            for last, word in pairwise(line)
        )
        for line in lines
    )
    return divided > 0.12 * len(lines)


def _are_entries(stacks: Sequence[Sequence[str]]) -> bool:
    """Whether several cells have as many lines each, and none goes on from the one above."""
    filled = [stack for stack in stacks if stack]
    if len(filled) < 3 or len(filled[0]) < 3 or len(set(map(len, filled))) > 1:
        return False
    return not any(
        upper.endswith(",") or (lower[:1].islower() and not stack[0][:1].islower())
        for stack in filled
        for upper, lower in pairwise(stack)
    )


def _unruled_rows(cells: Sequence[Sequence[Word]], *, is_heading: bool) -> list[list[str]]:
    """Several numbers or entries, one below another, are rows with no line between them."""
    stacks = [[line_text(line) for line in lines_of(cell)] for cell in cells]
    numbers = [sum(map(is_number, stack)) for stack in stacks]
    # One such cell may be a date with its time, or a list of telephones.
    has_numbers = sum(count > 1 for count in numbers) > 1 or max(numbers) > 2
    if not has_numbers and (is_heading or not _are_entries(stacks)):
        return [[" ".join(stack) for stack in stacks]]
    column_of = {word: at for at, cell in enumerate(cells) for word in cell}
    rows = []
    for line in lines_of(column_of):
        rows.append(
            [line_text([w for w in line if column_of[w] == at]) for at in range(len(cells))]
        )
    return rows
