"""The straight lines and the pictures of a page."""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from router_core.documents.formats.pdf.glyphs import Box, Direction
from router_core.documents.formats.pdf.words import ByHeight, Rule, Word

_THICKEST = 3.0
_Point = tuple[float, float]


@dataclass
class Drawings:
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    squares: list[Box] = field(default_factory=list)
    slants: list[Box] = field(default_factory=list)
    """Short slanting strokes, of which ticks and crosses are made."""
    arrows: list[_Point] = field(default_factory=list)
    """Where there are small filled triangles, as at the head of an arrow."""
    pictures: list[Box] = field(default_factory=list)
    texts: dict[bytes, Box] = field(default_factory=dict)
    """Each text object, by its address."""
    handles: dict[bytes, Any] = field(default_factory=dict)
    covers: list[tuple[int, Box, Any]] = field(default_factory=list)
    """Pictures and filled rectangles, each with the number of text objects drawn before it."""
    curves: int = 0
    """Filled shapes with many corners, such as letters that were turned into outlines."""

    def add(self, points: list[_Point], thickest: float) -> None:
        """Adds the shape if it is a horizontal or a vertical line."""
        left, top, right, bottom = _bounds(points)
        if bottom - top <= thickest and right - left > 2 * (bottom - top) + 1:
            self.across.append(Rule((top + bottom) / 2, left, right))
        elif right - left <= thickest and bottom - top > 2 * (right - left) + 1:
            self.down.append(Rule((left + right) / 2, top, bottom))

    def add_picture(self, box: Box) -> None:
        """A printer's driver cuts a picture into strips."""
        if self.pictures:
            left, top, right, bottom = self.pictures[-1]
            is_next = box[1] < bottom + 1 and box[3] > top - 1
            if is_next and abs(box[0] - left) + abs(box[2] - right) < 1:
                self.pictures[-1] = left, min(top, box[1]), right, max(bottom, box[3])
                return
        self.pictures.append(box)

    def add_cover(self, box: Box, handle: Any) -> None:
        if self.texts and min(box[2] - box[0], box[3] - box[1]) > _THICKEST:
            self.covers.append((len(self.texts), box, handle))

    def add_stroke(self, points: list[_Point]) -> None:
        left, top, right, bottom = box = _bounds(points)
        width, height, rules = right - left, bottom - top, len(self.across) + len(self.down)
        for ends in pairwise(points):
            self.add(list(ends), 0.7)
        sides = len(self.across) + len(self.down) - rules
        if sides == 4 and 5 < width < 16 and abs(width - height) < 1:
            self.squares.append(box)
        elif not sides and len(points) < 5 and 3 < width < 16 and 3 < height < 16:
            self.slants.append(box)


def drawings_of(page: pypdfium2.PdfPage, direction: Direction) -> Drawings:
    found = Drawings()
    objects = (raw.FPDFPage_GetObject(page, at) for at in range(raw.FPDFPage_CountObjects(page)))
    _collect(objects, PdfMatrix(*direction.point(1, 0), *direction.point(0, 1)), found)
    return found


def joined(rules: Iterable[Rule], apart: float, gap: float) -> list[Rule]:
    """Makes one of the lines that are less than `apart` off, and end within `gap` of each other."""
    level, levelled = float("-inf"), []
    for rule in sorted(rules, key=lambda rule: rule.at):
        level = level if rule.at - level <= apart else rule.at
        levelled.append((level, rule.start, rule.end))
    result: list[Rule] = []
    for at, group in groupby(sorted(levelled), lambda each: each[0]):
        for _, start, end in group:
            if result and result[-1].at == at and start <= result[-1].end + gap:
                result[-1] = Rule(at, result[-1].start, max(end, result[-1].end))
            else:
                result.append(Rule(at, start, end))
    return result


def check_boxes(drawings: Drawings, words: Sequence[Word]) -> list[Word]:
    """Those that are drawn, as in a printed form. Squares with no tick among them are no form."""
    index, boxes = ByHeight(words), []
    for left, top, right, bottom in dict.fromkeys(drawings.squares):
        beside = index.between(top + 2, bottom + 3)
        label = min(beside, key=lambda w: max(left - w.right, w.left - right), default=None)
        if label and -1 < max(left - label.right, label.left - right) < 3 * label.size:
            is_ticked = any(
                left < (x0 + x1) / 2 < right and top < (y0 + y1) / 2 < bottom
                for x0, y0, x1, y1 in drawings.slants
            )
            text = "[x]" if is_ticked else "[ ]"
            boxes.append(Word(text, left, right, label.y, label.size, label.order))
    return boxes if any(box.text == "[x]" for box in boxes) else []


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _bounds(points: list[_Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _collect(objects: Iterable[Any], outer: PdfMatrix, found: Drawings) -> None:
    own, edges = raw.FS_MATRIX(), [ctypes.c_float() for _ in range(4)]
    is_active = ctypes.c_int()
    for each in objects:
        if (kind := raw.FPDFPageObj_GetType(each)) == raw.FPDF_PAGEOBJ_TEXT:
            raw.FPDFPageObj_GetIsActive(each, is_active)
            if is_active.value:
                raw.FPDFPageObj_GetBounds(each, *edges)
                found.texts[bytes(each)] = outer.on_rect(*(edge.value for edge in edges))
                found.handles[bytes(each)] = each
            continue
        if not raw.FPDFPageObj_GetMatrix(each, own):
            continue
        matrix = PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            count = raw.FPDFFormObj_CountObjects(each)
            _collect((raw.FPDFFormObj_GetObject(each, at) for at in range(count)), matrix, found)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            found.add_cover(box := matrix.on_rect(0, 0, 1, 1), each)
            if not _is_one_pixel(each):
                found.add_picture(box)
            found.add([matrix.on_point(0, 0), matrix.on_point(1, 1)], _THICKEST)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(each, matrix, found)


def _is_one_pixel(image: Any) -> bool:
    """TeX stretches one to fill a rectangle, such as the background of a slide."""
    width, height = ctypes.c_uint(), ctypes.c_uint()
    raw.FPDFImageObj_GetImagePixelSize(image, width, height)
    return width.value == height.value == 1


def _add_path(path: Any, matrix: PdfMatrix, found: Drawings) -> None:
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    for points in _outlines(path, matrix):
        if is_stroked.value:
            found.add_stroke(points)
        elif is_filled.value:
            found.add(points, _THICKEST)
        if is_filled.value and len(set(points)) == 3:
            left, top, right, bottom = _bounds(points)
            if 2.5 < right - left < 16 and 2.5 < bottom - top < 16:
                found.arrows.append((left, top))
        if is_filled.value and len(set(points)) == 4:
            found.add_cover(_bounds(points), path)
        found.curves += bool(is_filled.value and len(points) > 10)


def _outlines(path: Any, matrix: PdfMatrix) -> Iterator[list[_Point]]:
    points, x, y = list[_Point](), ctypes.c_float(), ctypes.c_float()
    for at in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        if points and raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            yield points
            points = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(matrix.on_point(x.value, y.value))
    if points:
        yield points
