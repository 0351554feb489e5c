"""Signs that a page was misread, so that its reader can be told."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from router_core.documents.formats.pdf.drawings import Drawings
from router_core.documents.formats.pdf.glyphs import Glyph, runs_left
from router_core.documents.formats.pdf.words import Word, lines_of
from router_core.text.table_rows import is_row, row_cells
from router_core.types.files import Doubt

_BULLET = re.compile(r"(?m)(?:^|(?<=\| ))\ufffd(?= [^\W\d]|$)")
_TALL_SIGNS = re.compile(r"CMEX|MathExtension|MT-?Extra")
_FORMULA = re.compile(r"[∑∏∫]|⁄(?! ?\d)")  # a fraction's slash does not say how far it reaches
_SEVERAL = 3
_LONG_LINE = 7  # words
_TRIED = 200


def character_doubts(glyphs: Sequence[Glyph], text: str) -> Iterator[Doubt]:
    if "\ufffd" in _BULLET.sub("", text) or re.search(r"\w↵\w", text):
        yield Doubt.UNNAMED
    font_names = {glyph.style.font_name for glyph in glyphs}
    if _FORMULA.search(text) or any(map(_TALL_SIGNS.search, font_names)):
        yield Doubt.FORMULA


def has_right_to_left(glyphs: Sequence[Glyph]) -> bool:
    """A letter alone, as in a formula, has no order to lose."""
    return any(a and b for a, b in pairwise(map(runs_left, glyphs)))


def has_dropped(
    glyphs: Sequence[Glyph], drawings: Drawings, page: tuple[float, float, float, float]
) -> bool:
    """Whether the page draws a run of text that PDFium gave no character of."""
    owners = {glyph.owner for glyph in glyphs}
    read = [box for owner, box in drawings.texts.items() if owner in owners]
    missed = (
        ((left + right) / 2, (top + bottom) / 2)
        for owner, (left, top, right, bottom) in drawings.texts.items()
        if owner not in owners and bottom - top > 3 and max(right - left, bottom - top) > 20
    )
    shown = ((x, y) for x, y in missed if page[0] < x < page[2] and page[1] < y < page[3])
    # A shadow or a second copy lies on text that was read.
    return any(
        not any(box[0] <= x <= box[2] and box[1] <= y <= box[3] for box in read)
        for x, y in islice(shown, _TRIED)
    )


def layout_doubts(words: Sequence[Word], drawings: Drawings, text: str) -> Iterator[Doubt]:
    """`words` are in the file's order, and `text` is what was made of them."""
    if _overlapping(words) >= _SEVERAL:
        yield Doubt.OVERLAP
    elif _is_diagram(words, drawings):
        yield Doubt.DIAGRAM
    elif _torn(words, text) >= _SEVERAL or _is_ragged(text):
        yield Doubt.LAYOUT


def _overlapping(words: Sequence[Word]) -> int:
    """Two whole words or numbers in one place count as several."""
    lines = lines_of(word for word in words if word.edges and len(word.text) > 1)
    return sum(
        _SEVERAL if min(len(a.text), len(b.text)) > 2 and a.text != b.text else 1
        for line in lines
        for a, b in pairwise(line)
        if min(a.right, b.right) - b.left > 0.7 * a.size and not (a.script and b.script)
    )


def _is_diagram(words: Sequence[Word], drawings: Drawings) -> bool:
    """Arrows among words. The triangles of a list stand one below another."""
    if len({round(x / 5) for x, _ in drawings.arrows}) < _SEVERAL:
        return False
    xs, ys = zip(*drawings.arrows, strict=True)
    left, right, top, bottom = min(xs), max(xs), min(ys), max(ys)
    return sum(left < w.middle < right and top - 20 < w.y < bottom + 20 for w in words) >= _SEVERAL


def _torn(words: Sequence[Word], text: str) -> int:
    """How often a sentence that the file has in one piece was parted. In prose, once is enough."""
    kept = set(pairwise(re.findall(r"[^\W\d_]+", text)))
    known, torn, start = {word for pair in kept for word in pair}, 0, 0
    for at, (last, word) in enumerate(pairwise(words)):
        down = (word.y - last.y) / word.size
        follows = abs(down) < 0.1 and 0 < word.left - last.right < 0.6 * word.size
        wraps = 0.7 < down < 1.6 and abs(word.left - words[start].left) < 3 * word.size
        if (follows or wraps) and at > start and word.text.islower() and not last.script:
            pair = last.text.rstrip(",-"), word.text.rstrip(",.")
            if len(pair[1]) > 1 and pair not in kept and known.issuperset(pair):
                torn += _SEVERAL if at - start >= _LONG_LINE else 1
        start = start if follows else at + 1
    return torn


def _is_ragged(text: str) -> bool:
    """A form or a chart that was taken for a table has many columns, and few values in any."""
    rows = [cells for line in text.split("\n") if is_row(line) if len(cells := row_cells(line)) > 7]
    widths = {len(row) for row in rows}
    for table in ([row for row in rows if len(row) == width] for width in widths):
        fullest = max(sum(map(bool, row)) for row in table)
        if len(table) > 4 and fullest < 0.7 * len(table[0]):
            return True
    return False
