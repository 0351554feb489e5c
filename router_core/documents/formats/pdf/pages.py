"""The text of a PDF, page by page, and the pages that only OCR can read."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

import pypdfium2
from PIL import Image, ImageChops, ImageFilter
from pypdfium2 import raw

from router_core.documents.formats.pdf import annotations, fonts, marks
from router_core.documents.formats.pdf.drawings import Drawings, check_boxes, drawings_of, joined
from router_core.documents.formats.pdf.glyphs import (
    Direction,
    Glyph,
    by_direction,
    glyphs_of,
    is_in_rows,
    words_of,
)
from router_core.documents.formats.pdf.layout import page_text
from router_core.documents.formats.pdf.phrases import phrases_of
from router_core.documents.formats.pdf.words import Word
from router_core.types.files import MAX_CHARS, Page, Refusal, Refused

MAX_PAGES = 2000
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_STAMP_CHARS, _LONG_STAMP_CHARS = 150, 600
_MARGIN = 0.12
_SIGNS = frozenset("!\"#$%&'()*+,-/")


class _Document(pypdfium2.PdfDocument):  # type: ignore[misc]
    def get_formtype(self) -> int:
        """A form's pages keep their fields when they are copied into a file that declares none."""
        return int(super().get_formtype() or raw.FORMTYPE_ACRO_FORM)


def pdf_pages(data: bytes) -> list[Page]:
    with closing(_opened(data)) as document:
        if len(document) > MAX_PAGES:
            raise Refused(Refusal.TOO_LONG)
        pages, chars = list[Page](), 0
        for page in document:
            with closing(page):
                pages.append(_read(page))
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


def _read(page: pypdfium2.PdfPage) -> Page:
    glyphs = glyphs_of(page)
    is_all_signs = 3 < len(glyphs) < 40 and sum(g.text in _SIGNS for g in glyphs) > 0.7 * len(
        glyphs
    )
    if is_all_signs or _mark_nonsense(glyphs) > 0.15 * len(glyphs):
        return Page("", Refusal.GARBLED)
    upright = (Direction.of(page.get_rotation()), list[Glyph]())
    (direction, main), *others = by_direction(glyphs) or [upright]
    drawings = drawings_of(page, direction)
    if is_in_rows(glyphs):
        turned = [word for each in others for word in _turned(*each, direction)]
        text = _text(page, main, direction, drawings, turned)
    else:
        text = fonts.marked(page.get_textpage().get_text_bounded().replace("\r", ""))
    # PDFium gives a character beyond U+FFFF in two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if _is_recognised(glyphs):
        return Page(text, by_ocr=True)
    return Page(text, Refusal.SCANNED if _is_scan(page, glyphs, drawings) else None)


def _text(
    page: pypdfium2.PdfPage,
    glyphs: Sequence[Glyph],
    direction: Direction,
    drawings: Drawings,
    turned: Sequence[Word],
) -> str:
    struck = annotations.strike_outs(page, direction)
    words, across = marks.without_struck(
        words_of(glyphs, direction), joined(drawings.across, 0.3, 0.3), struck
    )
    words, across = marks.with_fractions(words, across)
    if not _is_recognised(glyphs):  # OCR only guesses at sizes and baselines
        marks.mark_scripts(words)
    words += check_boxes(drawings, words)
    words += annotations.added_words(page, direction, words)
    return page_text(words, joined(across, 1, 3), joined(drawings.down, 1, 3), turned)


def _turned(own: Direction, glyphs: Sequence[Glyph], main: Direction) -> list[Word]:
    """Each phrase as one word, at its middle on the page."""
    marks.mark_scripts(words := words_of(glyphs, own))
    phrases = phrases_of(words, [])
    places = [main.point(*own.point((p.left + p.right) / 2, p.y - 0.3 * p.size)) for p in phrases]
    return [
        Word(each.text, x, x, y + 0.3 * each.size, each.size, each.order)
        for each, (x, y) in zip(phrases, places, strict=True)
    ]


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
    covered = drawings.picture_area / max(1, (right - left) * (top - bottom))
    if not glyphs:
        return covered > 0 or drawings.curves > 2
    if covered < 0.25 and drawings.curves < 100 + len(glyphs):
        return False
    upright = Direction.of(page.get_rotation())
    _, top, _, bottom = upright.box(left, bottom, right, top)
    heights = ((upright.point(each.x, each.y)[1] - top) / (bottom - top) for each in glyphs)
    if len(glyphs) < _STAMP_CHARS and not any(_MARGIN < each < 1 - _MARGIN for each in heights):
        return True
    if 0.25 <= covered < 0.6:
        return False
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
