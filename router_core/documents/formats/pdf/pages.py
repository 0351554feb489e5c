"""The text of a PDF, page by page, and the pages that only OCR can read."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import pairwise

import pypdfium2
from PIL import Image, ImageChops, ImageFilter
from pypdfium2 import raw

from router_core.documents.formats.lines import PICTURE
from router_core.documents.formats.pdf import annotations, doubts, fonts, marks
from router_core.documents.formats.pdf.covered import uncovered
from router_core.documents.formats.pdf.drawings import (
    Drawings,
    area,
    check_boxes,
    drawings_of,
    joined,
)
from router_core.documents.formats.pdf.encodings import GlyphNames, finished
from router_core.documents.formats.pdf.glyphs import (
    Direction,
    Glyph,
    by_direction,
    glyphs_of,
    is_in_rows,
)
from router_core.documents.formats.pdf.layout import page_text
from router_core.documents.formats.pdf.phrases import phrases_of
from router_core.documents.formats.pdf.spacing import words_of
from router_core.documents.formats.pdf.words import Rule, Word
from router_core.types.files import MAX_CHARS, Doubt, Page, Refusal, Refused

MAX_PAGES = 2000
MAX_UNPACKED_BYTES = 400 * 2**20
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_STAMP_CHARS, _LONG_STAMP_CHARS = 150, 600
_MARGIN = 0.12
_LARGE_PICTURE = 0.1  # of the page
_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_SIGNS = frozenset("!\"#$%&'()*+,-/")


class _Document(pypdfium2.PdfDocument):  # type: ignore[misc]
    def get_formtype(self) -> int:
        """A form's pages keep their fields when they are copied into a file that declares none."""
        return int(super().get_formtype() or raw.FORMTYPE_ACRO_FORM)


def pdf_pages(data: bytes) -> list[Page]:
    with closing(_opened(data)) as document:
        if len(document) > MAX_PAGES or _unpacks_to_too_much(data):
            raise Refused(Refusal.TOO_LONG)
        pages, chars, names = list[Page](), 0, GlyphNames(document)
        for page in document:
            with closing(page):
                pages.append(_read(page, names))
            if (chars := chars + len(pages[-1].text)) > MAX_CHARS:
                raise Refused(Refusal.TOO_LONG)
        # Its one page only tells the reader to get Adobe's program.
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL and len(pages) == 1:
            raise Refused(Refusal.DYNAMIC_FORM)
    return pages


def page_picture(data: bytes, index: int, *, with_text: bool, side: int) -> Image.Image:
    """At 300 dots an inch, or fewer if its longer side would have more than `side`."""
    with closing(_opened(data)) as document:
        page = document[index]
        # A scan from a phone may take each of its pixels for a point, or be as small as a stamp.
        scale = min(max(300 / 72, 2000 / max(page.get_size())), side / max(page.get_size()))
        return _rendered(page, scale, with_text=with_text)


def _opened(data: bytes) -> pypdfium2.PdfDocument:
    try:
        document = _Document(data)
    except pypdfium2.PdfiumError as error:
        raise Refused(Refusal.ENCRYPTED if error.err_code in _LOCKED else Refusal.DAMAGED) from None
    document.init_forms()
    return document


def _unpacks_to_too_much(data: bytes) -> bool:
    """Pictures do not count: they are not unpacked to read the text."""
    left = MAX_UNPACKED_BYTES
    for before, stream in pairwise(_STREAM.split(data)):
        if b"/Width" not in before.rpartition(b" obj")[2]:
            unpacker = zlib.decompressobj()
            with suppress(zlib.error):
                while left > 0 and (part := unpacker.decompress(stream, 2**22)):
                    left, stream = left - len(part), unpacker.unconsumed_tail
    return left <= 0


def _read(page: pypdfium2.PdfPage, names: GlyphNames) -> Page:
    if _is_garbled(glyphs := glyphs_of(page, names)):
        return Page("", Refusal.GARBLED)
    upright = (Direction.of(page.get_rotation()), list[Glyph]())
    (direction, main), *others = by_direction(glyphs) or [upright]
    drawings = drawings_of(page, direction)
    if (shown := uncovered(page, names, glyphs, drawings, direction)) is not glyphs:
        _mark_nonsense(glyphs := shown)
        (direction, main), *others = by_direction(glyphs) or [upright]
        drawings = drawings_of(page, direction)
    by_ocr = _is_recognised(glyphs)
    # Taken first, since the search for a scan switches the text off.
    unordered = None if is_in_rows(glyphs) else page.get_textpage().get_text_bounded()
    is_scan = not by_ocr and _is_scan(page, glyphs, drawings)
    if unordered is None:
        turned = [word for each in others for word in _turned(*each, direction)]
        words, across = _words(page, main, direction, drawings)
        pictures = [] if by_ocr or is_scan else _pictures(page, drawings, words)
        down = joined(drawings.down, 1, 3)
        text = page_text(words + pictures, joined(across, 1, 3), down, turned)
        found = [*doubts.layout_doubts(words, drawings, text), *[Doubt.PICTURE] * bool(pictures)]
        if doubts.has_right_to_left(glyphs):
            found.insert(0, Doubt.DIRECTION)
    else:
        text = fonts.marked(unordered.replace("\r", ""))
        found = [Doubt.DIRECTION]
    text = "\n".join(filter(None, [text, *annotations.comments(page)]))
    # PDFium gives a character beyond U+FFFF in two halves.
    text = finished(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if is_scan:
        return Page(text, Refusal.SCANNED)
    found += doubts.character_doubts(glyphs, text)
    if doubts.has_dropped(glyphs, drawings, direction.box(*page.get_bbox())):
        found.append(Doubt.DROPPED)
    return Page(text, by_ocr=by_ocr, doubts=tuple(found))


def _words(
    page: pypdfium2.PdfPage, glyphs: Sequence[Glyph], direction: Direction, drawings: Drawings
) -> tuple[list[Word], list[Rule]]:
    """With the horizontal lines that are no part of them."""
    struck = annotations.strike_outs(page, direction)
    words, across = marks.without_struck(
        words_of(glyphs, direction), joined(drawings.across, 0.3, 0.3), drawings.down, struck
    )
    words, across = marks.with_fractions(words, across)
    if not _is_recognised(glyphs):  # OCR only guesses at sizes and baselines
        marks.mark_scripts(words)
    words += marks.underscores(words, across) + check_boxes(drawings, words)
    return words + annotations.added_words(page, direction, words), across


def _pictures(page: pypdfium2.PdfPage, drawings: Drawings, words: Sequence[Word]) -> list[Word]:
    """A mark for each large one, unless it is the background of the text."""
    found = []
    for left, top, right, bottom in drawings.pictures:
        if (right - left) * (bottom - top) > _LARGE_PICTURE * area(page.get_bbox()):
            covered = sum(left < word.middle < right and top < word.y < bottom for word in words)
            if covered < min(20, len(words) / 2):
                middle, order = (top + bottom) / 2, max(w.order for w in words) + 1
                found.append(Word(PICTURE, left, left + 40, middle, 10, order))
    return found


def _turned(own: Direction, glyphs: Sequence[Glyph], main: Direction) -> list[Word]:
    """Each phrase as one word, at its middle on the page."""
    marks.mark_scripts(words := words_of(glyphs, own))
    phrases = phrases_of(words, [])
    places = [main.point(*own.on_page((p.left + p.right) / 2, p.y - 0.3 * p.size)) for p in phrases]
    return [
        Word(each.text, x, x, y + 0.3 * each.size, each.size, each.order)
        for each, (x, y) in zip(phrases, places, strict=True)
    ]


def _is_garbled(glyphs: Sequence[Glyph]) -> bool:
    if 3 < len(glyphs) < 40 and sum(g.text in _SIGNS for g in glyphs) > 0.7 * len(glyphs):
        return True
    return _mark_nonsense(glyphs) > max(0.15 * len(glyphs), min(20, len(glyphs) / 2))


def _mark_nonsense(glyphs: Sequence[Glyph]) -> int:
    """Puts a mark in place of each character that cannot be trusted. Returns their number."""
    by_font = defaultdict[int, list[Glyph]](list)
    for glyph in glyphs:
        by_font[glyph.style.font].append(glyph)
    for own in by_font.values():
        text = "".join(f" {glyph.text}" if glyph.gap else glyph.text for glyph in own)
        is_mapped = sum(glyph.is_mapped for glyph in own) > len(own) / 2
        is_nonsense = fonts.is_nonsense(text, is_mapped=is_mapped)
        for glyph in own:
            is_lost = is_nonsense or (is_mapped and not glyph.is_mapped)
            if is_lost or not glyph.text.isalnum():
                glyph.text = "\ufffd" if is_lost else fonts.marked(glyph.text)
    return sum(glyph.text == "\ufffd" for glyph in glyphs)


def _is_recognised(glyphs: Sequence[Glyph]) -> bool:
    return sum(glyph.style.is_hidden for glyph in glyphs) > max(10, len(glyphs) / 2)


def _is_scan(page: pypdfium2.PdfPage, glyphs: Sequence[Glyph], drawings: Drawings) -> bool:
    """Whether what the page says is in a picture or in outlines, and its text is only a stamp."""
    if len(glyphs) > _LONG_STAMP_CHARS:
        return False
    left, bottom, right, top = page.get_bbox()
    covered = sum(map(area, drawings.pictures)) / max(1, (right - left) * (top - bottom))
    if not glyphs:
        return covered > 0 or drawings.curves > 2
    has_outlines = drawings.curves >= 100 + len(glyphs)
    if covered < 0.25 and not has_outlines:
        return False
    upright = Direction.of(page.get_rotation())
    _, top, _, bottom = upright.box(left, bottom, right, top)
    heights = ((upright.point(each.x, each.y)[1] - top) / (bottom - top) for each in glyphs)
    if len(glyphs) < _STAMP_CHARS and not any(_MARGIN < each < 1 - _MARGIN for each in heights):
        return True
    if 0.25 <= covered < 0.6:
        return False
    if not has_outlines:  # the rules and frames of a slide are strokes too
        for each in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
            raw.FPDFPageObj_SetIsActive(each, False)
    return _shows_writing(_rendered(page, 700 / max(page.get_size()), with_text=False))


def _shows_writing(picture: Image.Image) -> bool:
    """Whether it is thin dark strokes on paper, unlike a photo or the background of a slide."""
    strokes = ImageChops.subtract(picture.filter(ImageFilter.BoxBlur(4)), picture)
    pixels = picture.width * picture.height
    is_paper = sum(picture.histogram()[140:]) > 0.7 * pixels
    return is_paper and sum(strokes.histogram()[30:]) > 0.004 * pixels


def _rendered(page: pypdfium2.PdfPage, scale: float, *, with_text: bool) -> Image.Image:
    if not with_text:
        for each in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFPageObj_SetIsActive(each, False)
    bitmap = page.render(scale, draw_annots=with_text, may_draw_forms=with_text)
    picture: Image.Image = bitmap.to_pil().convert("L")
    return picture
