"""Makes words of the characters of a page."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from router_core.documents.formats.pdf.glyphs import Direction, Gap, Glyph
from router_core.documents.formats.pdf.words import Word

_ACCENTS = dict(
    zip(
        "´`¨ˆ˜ˇ˘˚¸¯˝˙˛",
        "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u0327\u0304\u030b\u0307\u0328",
        strict=True,
    )
)
_LINE_GLYPHS = 100
_FILLER = re.compile(r"[._·…]{4,}")


def words_of(glyphs: Sequence[Glyph], direction: Direction) -> list[Word]:
    words, word, last, last_gap = list[Word](), None, None, 1.0
    with_spaces = {glyph.style.font for glyph in glyphs[1:] if glyph.gap is Gap.SPACE}
    for glyph in _with_accents(glyphs, direction):
        (left, y), size = direction.point(glyph.x, glyph.y), glyph.style.size
        right = max(left, direction.box(*glyph.box)[2])
        is_spaced = glyph.gap is Gap.SPACE
        if word and last and not is_spaced:
            gap = (left - word.right) / size
            if glyph.gap is Gap.GUESSED:
                is_beside = abs(y - word.y) < 1.3 * size and left > word.left and gap < 2
                # An italic f reaches over the space after it.
                is_f = is_beside and last.text == "f" and glyph.style.font not in with_spaces
                is_spaced = is_f or _is_space(glyph, gap if is_beside else None)
            elif glyph.style is last.style and glyph.style.font not in with_spaces:
                are_letters = (last.text + glyph.text).isalpha()
                is_spaced = are_letters and gap > 0.1 and abs(last_gap) < 0.01
            last_gap = gap
        # A decimal point may be written after the digit that it stands before.
        is_behind = bool(word and glyph.text in ".," and _is_behind(word, left, right, y))
        if word and is_behind and len(word.text) == 1:
            word.is_spaced = False
        if word and not is_spaced and _continues(word, glyph.text, left, y, size) and not is_behind:
            _append(word, glyph.text, left, right)
        else:
            word = Word(
                glyph.text, left, right, y, size, glyph.order, [left] * len(glyph.text), is_spaced
            )
            words.append(word)
        last = glyph
    return [part for word in words for part in _without_fillers(word)]


def _with_accents(glyphs: Sequence[Glyph], direction: Direction) -> list[Glyph]:
    """TeX draws an accent apart from its letter, and PDFium may give it later in the line."""
    kept = dict(enumerate(glyphs))
    for at, accent in enumerate(glyphs):
        if accent.text not in _ACCENTS:
            continue
        near = range(max(0, at - _LINE_GLYPHS), min(len(glyphs), at + _LINE_GLYPHS))
        under = (each for each in near if each in kept and _bears(kept[each], accent, direction))
        if (host := next(under, None)) is not None:
            text = kept[host].text.replace("ı", "i") + _ACCENTS[accent.text]
            gap = accent.gap if host == at + 1 else kept[host].gap
            kept[host] = replace(kept[host], text=unicodedata.normalize("NFC", text), gap=gap)
            del kept[at]
    return list(kept.values())


def _bears(letter: Glyph, accent: Glyph, direction: Direction) -> bool:
    if not letter.text.isalpha() or letter.text in _ACCENTS:
        return False
    (left, _, right, _), (start, _, end, _) = direction.box(*letter.box), direction.box(*accent.box)
    rise = direction.point(letter.x, letter.y)[1] - direction.point(accent.x, accent.y)[1]
    return left < (start + end) / 2 < right and abs(rise) < 0.5 * letter.style.size


def _is_space(glyph: Glyph, gap: float | None) -> bool:
    """Checks PDFium's guess. `gap` is None after a jump, which may lead back into a word."""
    if gap is None:
        return not (glyph.text.islower() or glyph.text in ".,")
    return not -0.1 < gap < (0.03 if glyph.text.isalnum() else 0.12)


def _is_behind(word: Word, left: float, right: float, y: float) -> bool:
    return left < right and max(abs(right - word.edges[-1]), abs(y - word.y)) < 0.05 * word.size


def _continues(word: Word, text: str, left: float, y: float, size: float) -> bool:
    if word.text[-1] == "√":  # a line says how far the root reaches
        return False
    if abs(y - word.y) > 0.08 * size or abs(size - word.size) > 0.1 * size:
        return False
    if unicodedata.bidirectional(text[0]) in ("R", "AL"):
        return abs(left - word.edges[-1]) < 1.5 * size
    widest = 0.25 if text.isdigit() and word.text[-1].isdigit() else 0.6
    return word.edges[-1] - 0.3 * size < left < word.right + widest * size


def _append(word: Word, text: str, left: float, right: float) -> None:
    word.text += text
    word.edges += [left] * len(text)
    word.left, word.right = min(word.left, left), max(word.right, right)


def _without_fillers(word: Word) -> Iterator[Word]:
    """Dots that lead to a number, and the line of a blank, are gaps."""
    while filler := _FILLER.search(word.text):
        edges, (start, end) = [*word.edges, word.right], filler.span()
        if start:
            yield Word(
                word.text[:start],
                word.left,
                edges[start],
                word.y,
                word.size,
                word.order,
                edges[:start],
            )
        rest = word.text[end:]
        word = Word(rest, edges[end], word.right, word.y, word.size, word.order, word.edges[end:])
    if word.text:
        yield word
