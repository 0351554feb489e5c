"""Text that a later rectangle or picture hides, as when a new value is pasted over an old one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pypdfium2
from PIL import Image, ImageChops, ImageDraw, ImageStat
from pypdfium2 import raw

from router_core.documents.formats.pdf.drawings import Drawings, area
from router_core.documents.formats.pdf.encodings import GlyphNames
from router_core.documents.formats.pdf.glyphs import Direction, Glyph, glyphs_of

_SIDE = 1000  # pixels
_SLIVER = 0.2  # of a character's ink
_GREY = (120, 120, 120, 255)  # both black and white text show on it


def uncovered(
    page: pypdfium2.PdfPage,
    names: GlyphNames,
    glyphs: list[Glyph],
    drawings: Drawings,
    direction: Direction,
) -> list[Glyph]:
    """The glyphs that can be seen. Text objects that are hidden whole are switched off."""
    beneath = _beneath(glyphs, drawings, direction, direction.box(*page.get_bbox()))
    if not beneath:
        return glyphs
    # A cover may be transparent or clipped, and text may be unseen for another reason.
    shown = list(_ink(page, beneath, drawings))
    with _switched_off([cover for _, _, cover in drawings.covers]):
        inks = zip(beneath, shown, _ink(page, beneath, drawings), strict=True)
        hidden = [each for each, seen, whole in inks if seen < _SLIVER * whole]
    if not hidden:
        return glyphs
    is_scan = sum(map(area, drawings.pictures)) > area(page.get_bbox()) / 2
    if is_scan and len(hidden) > len(glyphs) / 2:  # some scanners put their text under the picture
        for glyph in hidden:
            glyph.style.is_hidden = True
        return glyphs
    return _without(page, names, glyphs, hidden, drawings)


def _without(
    page: pypdfium2.PdfPage,
    names: GlyphNames,
    glyphs: Sequence[Glyph],
    hidden: Sequence[Glyph],
    drawings: Drawings,
) -> list[Glyph]:
    """Reads again, since a character on top is taken for a second copy of a like one beneath."""
    owners, orders = {each.owner for each in hidden}, {each.order for each in hidden}
    remains = [each for each in glyphs if each.owner in owners and each.order not in orders]
    for owner in owners - {each.owner for each in remains}:
        raw.FPDFPageObj_SetIsActive(drawings.handles[owner], False)
    with _switched_off([drawings.handles[owner] for owner in {each.owner for each in remains}]):
        others = glyphs_of(page, names)
    order_of, order = {(each.owner, each.x, each.y): each.order for each in glyphs}, 0
    for each in others:
        each.order = order = order_of.get((each.owner, each.x, each.y), order)
    return sorted(remains + others, key=lambda each: each.order)


def _beneath(
    glyphs: Sequence[Glyph], drawings: Drawings, direction: Direction, page: Sequence[float]
) -> list[Glyph]:
    """Those whose middle is within the bounds of something drawn later, unless all such text of
    their object is drawn again on top, as in a file that was prepared for print."""
    if not drawings.covers:
        return []
    scale = _SIDE / max(page[2] - page[0], page[3] - page[1], 1)

    def pixel(x: float, y: float) -> tuple[int, int]:
        x, y = (x - page[0]) * scale, (y - page[1]) * scale
        return int(min(max(x, 0), _SIDE)), int(min(max(y, 0), _SIDE))

    place_of = {owner: at for at, owner in enumerate(drawings.texts)}
    layers = [(before, box, before) for before, box, _ in drawings.covers]
    # PDFium gives no characters of a text object that repeats an earlier one.
    copies = drawings.texts.keys() - {glyph.owner for glyph in glyphs}
    layers += [(place_of[owner], drawings.texts[owner], 0) for owner in copies]
    pen = ImageDraw.Draw(texts_under := Image.new("I", (_SIDE + 1, _SIDE + 1)))
    for _, box, count in sorted(layers, key=lambda layer: layer[0]):
        pen.rectangle((pixel(*box[:2]), pixel(*box[2:])), count)
    found, owners = [], set()
    for glyph in (each for each in glyphs if not each.style.is_hidden):
        left, bottom, right, top = glyph.box
        middle = direction.point((left + right) / 2, (top + bottom) / 2)
        under: Any = texts_under.getpixel(pixel(*middle))
        if place_of.get(glyph.owner, under) < under:
            found.append(glyph)
            if place_of.get(glyph.copy, 0) < under:
                owners.add(glyph.owner)
    return [glyph for glyph in found if glyph.owner in owners]


def _ink(page: pypdfium2.PdfPage, glyphs: Sequence[Glyph], drawings: Drawings) -> Iterator[float]:
    """How much the page changes where each is, once its text is not drawn."""
    options = {"scale": _SIDE / max(page.get_size()), "fill_color": _GREY, "grayscale": True}
    bitmap = page.render(**options, draw_annots=False, may_draw_forms=False)
    with _switched_off([drawings.handles[owner] for owner in {each.owner for each in glyphs}]):
        without = page.render(**options, draw_annots=False, may_draw_forms=False)
    changed = ImageChops.difference(bitmap.to_pil(), without.to_pil())
    to_pixel = bitmap.get_posconv(page).to_bitmap
    for glyph in glyphs:
        corners = to_pixel(*glyph.box[:2]), to_pixel(*glyph.box[2:])
        (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
        margin = (right - left) // 4  # its neighbours reach into its box
        box = left + margin, top, max(right - margin, left + 1), max(bottom, top + 1)
        yield ImageStat.Stat(changed.crop(box)).sum[0]


@contextmanager
def _switched_off(objects: Sequence[Any]) -> Iterator[None]:
    for each in objects:
        raw.FPDFPageObj_SetIsActive(each, False)
    yield
    for each in objects:
        raw.FPDFPageObj_SetIsActive(each, True)
