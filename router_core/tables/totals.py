"""Leaves out the rows that sum up a table's other rows, which a query would count twice. Pure."""

import re
from collections.abc import Sequence

from router_core.documents.tables import Cells
from router_core.tables.cells import as_number, is_date
from router_core.text.numbers import plain_number
from router_core.types.tables import Doubt

# A shop may be called "Total Wine", so that word alone decides nothing.
_TOTAL = re.compile(r"(?i)^(?:sub-?)?totals?\b|\b(?:totals?|итог):?$")
_SURELY_A_TOTAL = re.compile(
    r"(?i)(?:общий |под)?итого?\b|всего\b|(?:grand |sub-?)total|totals?:"
    r"|(?:opening|closing) balance|(?:входящий|исходящий) остаток|(?:остаток|сальдо) на\b"
)
_EXAMPLE_CHARS = 40
_FOOTER_ROWS = 5
_FEWEST_ADDENDS = 3

_Figures = dict[int, float]
"""By the index of the column."""


def without_totals(
    rows: Sequence[Cells], used: Sequence[int], numeric: Sequence[int]
) -> tuple[list[Cells], list[Doubt]]:
    """`used` are the columns that most rows fill, and `numeric` those with numbers or dates."""
    kept, unsure, sums = list[Cells](), list[str](), _Sums()
    has_total, mismatch = False, None
    for at, row in enumerate(rows):
        figures = _figures(row, numeric)
        texts = _texts(row, figures)
        is_partial = not all(i < len(row) and row[i] for i in used)
        is_near_the_end = len(rows) - at <= _FOOTER_ROWS
        if figures and _is_labelled(texts, adds_up := sums.matches(figures)):
            has_total, mismatch = True, None if adds_up else " ".join(texts)
            sums.mark()
        elif is_partial and has_total and is_near_the_end and _is_undated(texts):
            unsure += texts[:1] if figures else ()
        elif is_near_the_end and len(kept) >= _FEWEST_ADDENDS and sums.is_total(figures, texts):
            unsure.append(" ".join(filter(None, row)))
        elif figures or not _is_remark(row, numeric):
            kept.append(row)
            sums.add(figures)
    if len(kept) > _FEWEST_ADDENDS and sums.is_twice(_figures(kept[0], numeric), kept[0]):
        unsure.append(" ".join(filter(None, kept.pop(0))))
    doubts = [Doubt("totals", "", unsure[0][:_EXAMPLE_CHARS], len(unsure))] if unsure else []
    if mismatch and not re.search("(?i)balance|остаток|сальдо", mismatch):
        doubts.append(Doubt("mismatch", "", mismatch[:_EXAMPLE_CHARS]))
    return kept, doubts


class _Sums:
    """Each column's sum so far, and what it was at each earlier total."""

    def __init__(self) -> None:
        self._now: _Figures = {}
        self._marks = set[tuple[int, float]]()

    def add(self, figures: _Figures) -> None:
        for at, figure in figures.items():
            self._now[at] = self._now.get(at, 0) + figure

    def mark(self) -> None:
        self._marks.update((at, round(total, 2)) for at, total in self._now.items())

    def matches(self, figures: _Figures) -> bool:
        """Whether any figure is the sum of the rows since the start, or since a total."""
        rests = (
            (at, round(self._now.get(at, 0) - each, 2)) for at, each in figures.items() if each
        )
        return any(not rest or (at, rest) in self._marks for at, rest in rests)

    def is_total(self, figures: _Figures, texts: Sequence[str], times: int = 1) -> bool:
        adds_up = (abs(self._now.get(at, 0) - times * each) < 0.006 for at, each in figures.items())
        return any(figures.values()) and len(texts) < 2 and all(adds_up) and _is_undated(texts)

    def is_twice(self, figures: _Figures, row: Cells) -> bool:
        """Whether the row, which is among those added, is the total of the others."""
        return self.is_total(figures, _texts(row, figures), 2)


def _figures(row: Cells, numeric: Sequence[int]) -> _Figures:
    numbers = ((at, as_number(row[at])) for at in numeric if at < len(row))
    return {at: each.sign * float(plain_number(each.digits)) for at, each in numbers if each}


def _texts(row: Cells, figures: _Figures) -> list[str]:
    return [cell for at, cell in enumerate(row) if cell and at not in figures]


def _is_labelled(texts: Sequence[str], adds_up: bool) -> bool:
    if any(map(_SURELY_A_TOTAL.match, texts[:2])):
        return True
    is_bare = len(texts) == 1 and texts[0].lower() in ("total", "totals")
    return is_bare or (adds_up and any(map(_TOTAL.search, texts[:2])))


def _is_undated(texts: Sequence[str]) -> bool:
    return not any(map(is_date, texts))


def _is_remark(row: Cells, numeric: Sequence[int]) -> bool:
    """A section's title or a footnote is alone in its row, in a column of numbers or dates."""
    filled = [at for at, cell in enumerate(row) if cell]
    return len(filled) == 1 and filled[0] in numeric and not is_date(row[filled[0]])
