"""The characters of a page as PDFium gives them, and the words that they make."""

import ctypes
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from statistics import median
from typing import Any

import pypdfium2
from pypdfium2 import raw

from router_core.documents.formats.pdf.encodings import GlyphNames, symbol

_HYPHENS = (0x02, 0xAD, 0xFFFE)  # PDFium's marks for a hyphen at the end of a line
Box = tuple[float, float, float, float]


class Gap(IntEnum):
    """What comes before a character."""

    NONE = 0
    GUESSED = 1
    """PDFium takes a move of the pen for a space."""
    SPACE = 2


@dataclass(frozen=True)
class Direction:
    """Turns the page's coordinates so that text at this angle runs to the right."""

    cos: float
    sin: float
    flip: int = 1
    """-1 for text that is mirrored."""

    @classmethod
    def of(cls, degrees: float, flip: int = 1) -> "Direction":
        return cls(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), flip)

    def point(self, x: float, y: float) -> tuple[float, float]:
        return x * self.cos + y * self.sin, self.flip * (x * self.sin - y * self.cos)

    def on_page(self, x: float, y: float) -> tuple[float, float]:
        """The reverse of `point`."""
        return x * self.cos + self.flip * y * self.sin, x * self.sin - self.flip * y * self.cos

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        """Its left, top, right and bottom."""
        (left, top), (right, bottom) = self.point(x0, y0), self.point(x1, y1)
        return min(left, right), min(top, bottom), max(left, right), max(top, bottom)


@dataclass(eq=False, slots=True)
class Style:
    font: int
    font_name: str
    size: float
    degrees: int
    flip: int
    is_hidden: bool
    """As is the text that a scanner has recognised."""


@dataclass(slots=True)
class Glyph:
    text: str
    x: float
    y: float
    box: Box
    style: Style
    order: int
    gap: Gap
    owner: bytes
    """The address of the text object that draws it."""
    is_mapped: bool
    """The font says which character it is. Otherwise `text` is only its code."""
    copy: bytes = b""
    """The address of the last text object that draws it again in the same place."""


class _Printed:
    """Text is printed twice for a shadow, or to look bold."""

    def __init__(self) -> None:
        self._rows = defaultdict[float, list[Glyph]](list)
        self._ends = dict[float, float]()

    def is_new(self, glyph: Glyph) -> bool:
        x, y, reach = glyph.x, glyph.y, min(0.1 * glyph.style.size, 2)
        # Most characters lie past all that their row has, and need no search.
        if x < self._ends.get(y // 4, -math.inf):
            for other in self._rows[y // 4]:
                is_same = other.text == glyph.text and abs(other.x - x) < reach
                # The letters of a ligature share a place too, but in one object.
                if is_same and abs(other.y - y) < reach and other.owner != glyph.owner:
                    other.copy = glyph.owner
                    return False
        for row in {(y - reach) // 4, (y + reach) // 4}:
            self._rows[row].append(glyph)
            self._ends[row] = max(x + reach, self._ends.get(row, x))
        return True


def glyphs_of(page: pypdfium2.PdfPage, names: GlyphNames) -> list[Glyph]:
    """Without the spaces, and without what was cropped or laid beside the page."""
    text_page, (left, bottom, right, top) = page.get_textpage(), page.get_bbox()
    is_cropped = page.get_cropbox() != page.get_mediabox()
    handle, x, y, box = text_page.raw, ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    glyphs, gap, printed = list[Glyph](), Gap.SPACE, _Printed()
    by_object, styles = dict[bytes, tuple[Style, float]](), dict[object, Style]()
    for at in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, at)
        is_mapped = raw.FPDFText_HasUnicodeMapError(handle, at) != 1
        text = "-" if code in _HYPHENS and is_mapped else chr(min(code, 0x10FFFF))
        if text == " " or (text.isspace() and is_mapped):
            gap = max(gap, Gap.GUESSED if raw.FPDFText_IsGenerated(handle, at) else Gap.SPACE)
            continue
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        raw.FPDFText_GetLooseCharBox(handle, at, box)
        key = bytes(owner := raw.FPDFText_GetTextObject(handle, at))
        is_beside = box.right < left or box.left > right
        is_outside = is_beside or box.top < bottom or box.bottom > top
        # Text that only runs over the edge is kept.
        if (is_outside and is_cropped) or (is_beside and key not in by_object):
            continue
        if key not in by_object:
            style = _style(handle, at, owner, styles)
            by_object[key] = style, _cut_at(owner, x.value, y.value, style)
        style, end = by_object[key]
        known = "" if is_mapped else names.character(code, owner, style.font_name)
        if known := known or symbol(text, style.font_name, is_mapped):
            text, is_mapped = known, True
        if text == " ":  # a piece of a tall bracket
            continue
        corners = (box.left, box.bottom, box.right, box.top)
        glyph = Glyph(text, x.value, y.value, corners, style, at, gap, key, is_mapped)
        if box.right > end:
            glyph.x, glyph.gap = min(glyph.x, end), Gap.SPACE if gap else gap
            glyph.box = glyph.x, box.bottom, end, box.top
        if box.right > end or printed.is_new(glyph):
            glyphs.append(glyph)
            gap = Gap.NONE
    _correct_sizes(glyphs)
    return glyphs


def by_direction(glyphs: Sequence[Glyph]) -> list[tuple[Direction, list[Glyph]]]:
    """The commonest first. Angles that differ slightly, as on a scan, are one."""
    groups: dict[tuple[int, int], list[Glyph]] = {}
    group_at = {}
    for (degrees, flip), _ in Counter(
        (g.style.degrees, g.style.flip) for g in glyphs
    ).most_common():
        near = (g for g in groups if abs((g[0] - degrees + 180) % 360 - 180) < 6 and g[1] == flip)
        group_at[degrees, flip] = groups.setdefault(next(near, (degrees, flip)), [])
    for glyph in glyphs:
        group_at[glyph.style.degrees, glyph.style.flip].append(glyph)
    return [(Direction.of(*turn), group) for turn, group in groups.items()]


def runs_left(glyph: Glyph) -> bool:
    return unicodedata.bidirectional(glyph.text[0]) in ("R", "AL")


def is_in_rows(glyphs: Sequence[Glyph]) -> bool:
    """False for writing that runs to the left, or from top to bottom."""
    other = sum(map(runs_left, glyphs))
    other += sum(
        last.text > "\u3000" and abs(last.x - each.x) < 1 < last.y - each.y < 2 * last.style.size
        for last, each in pairwise(glyphs)
        if not last.style.degrees
    )
    return other <= 0.3 * len(glyphs)


def _style(handle: Any, at: int, owner: Any, known: dict[object, Style]) -> Style:
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(256)
    raw.FPDFText_GetMatrix(handle, at, matrix)
    raw.FPDFText_GetFontInfo(handle, at, name, len(name), None)
    size, (a, b, c, d) = (
        raw.FPDFText_GetFontSize(handle, at),
        (matrix.a, matrix.b, matrix.c, matrix.d),
    )
    values = (
        ctypes.cast(raw.FPDFTextObj_GetFont(owner), ctypes.c_void_p).value or 0,
        name.value.decode(errors="replace"),
        round(abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1), 1) or 1.0,
        round(math.degrees(math.atan2(b * size, a * size))) % 360,
        -1 if a * d < b * c and name.value else 1,  # a Type 3 font may mirror it back
        raw.FPDFTextObj_GetTextRenderMode(owner) == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
    )
    return known.setdefault(values, Style(*values))


def _cut_at(owner: Any, x: float, y: float, style: Style) -> float:
    """Where a cell cuts off its text. The rest is kept there, and not over the next cell."""
    clip, ends = raw.FPDFPageObj_GetClipPath(owner), [math.inf]
    for path in range(0 if style.degrees else raw.FPDFClipPath_CountPaths(clip)):
        if (corners := raw.FPDFClipPath_CountPathSegments(clip, path)) not in (4, 5):
            continue
        xs, ys = ([ctypes.c_float() for _ in range(corners)] for _ in "xy")
        for at, point in enumerate(zip(xs, ys, strict=True)):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, at), *point)
        left, *_, right = sorted(each.value for each in xs)
        bottom, *_, top = sorted(each.value for each in ys)
        if left - 1 < x < right - 2 * style.size and bottom < y < top < bottom + 4 * style.size:
            ends.append(right)
    if len(ends) == 1:
        return math.inf
    raw.FPDFPageObj_GetBounds(owner, *(bounds := [ctypes.c_float() for _ in range(4)]))
    return min(ends) - style.size if bounds[2].value > min(ends) + 1 else math.inf


def _correct_sizes(glyphs: Iterable[Glyph]) -> None:
    """A Type 3 font has a scale of its own, so its stated size may be far from the true one."""
    widths = defaultdict[Style, list[float]](list)
    for glyph in glyphs:
        if glyph.style.degrees == 0 and not glyph.style.font_name:
            widths[glyph.style].append(glyph.box[2] - glyph.box[0])
    for style, found in widths.items():
        if (width := median(found)) and not 0.2 < width / style.size < 1.3:
            style.size = 2 * width
