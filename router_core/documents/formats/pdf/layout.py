"""Puts the words of a page in reading order, with each row of a table on one line."""

from collections.abc import Sequence

from router_core.documents.formats.pdf.aligned import block_lines
from router_core.documents.formats.pdf.cells import with_whole_cells
from router_core.documents.formats.pdf.columns import blocks_of
from router_core.documents.formats.pdf.grids import grids_of
from router_core.documents.formats.pdf.phrases import Phrase, phrases_of, rows_of
from router_core.documents.formats.pdf.words import Rule, Word


def page_text(
    words: Sequence[Word],
    across: Sequence[Rule] = (),
    down: Sequence[Rule] = (),
    turned: Sequence[Word] = (),
) -> str:
    """`turned` are lines in other directions. Those that head no table's column come last."""
    tables = []
    # A table inside a frame goes before the frame.
    for grid in sorted(grids_of(across, down, words), key=lambda grid: grid.ys[-1] - grid.ys[0]):
        inside = [word for word in (*words, *turned) if grid.holds(word)]
        if not grid.cuts_lines(words) and (lines := grid.lines(inside)):
            place = grid.xs[0], grid.xs[-1], grid.ys[0], inside[0].size, inside[0].order
            tables.append(Phrase(inside, "\n".join(lines), *place, is_table=True))
            words, turned = ([w for w in each if not grid.holds(w)] for each in (words, turned))
    blocks = blocks_of(rows_of([*phrases_of(words, down), *tables]))
    lines = [line for block in blocks for line in block_lines(with_whole_cells(block))]
    return "\n".join(lines + [word.text for word in turned])
