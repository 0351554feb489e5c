"""Turns a PDF or pictures into passages, with OCR for the pages that need it."""

import hashlib
import logging
import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from router_core.documents import chunking
from router_core.documents.formats.ocr.tesseract import find_tesseract
from router_core.documents.keys import without_keys
from router_core.documents.parsed import MAX_MEGABYTES, clean, parsed_file, within_limits
from router_core.isolation.parent import isolated
from router_core.types.files import MAX_SECONDS, Chunk, Doubt, Page, ParsedFile, Refusal, Refused

log = logging.getLogger(__name__)

MAX_OCR_PAGES = 50
MAX_OCR_SECONDS = 300
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_Reader = Callable[[str, int], Callable[[], str]]
"""From Tesseract's path and the index of a page to the call that reads that page."""


def read_pdf(name: str, data: bytes) -> ParsedFile:
    from router_core.documents.formats.ocr import recognition  # slow, and seldom needed
    from router_core.documents.formats.pdf.pages import pdf_pages

    pages = within_limits(partial(pdf_pages, data))

    def reader(program: str, at: int) -> Callable[[], str]:
        # Without its stamp, so that the stamp cannot pass for the text of an illegible scan.
        with_text = pages[at].unread is Refusal.GARBLED
        return partial(recognition.read_pdf_page, program, data, at, with_text=with_text)

    return _parsed(name, _with_ocr(pages, reader))


def read_picture(name: str, data: bytes) -> ParsedFile:
    """A TIFF may have many pages."""
    from router_core.documents.formats.ocr import pictures, recognition

    pages = [Page("", Refusal.SCANNED)] * within_limits(partial(pictures.count_pages, data))
    read = _with_ocr(
        pages, lambda program, at: partial(recognition.read_picture, program, data, at)
    )
    return _parsed(name, read)


def read_photos(photos: Sequence[bytes]) -> ParsedFile:
    """As the pages of one file."""
    from router_core.documents.formats.ocr import recognition

    pages = _with_ocr(
        [Page("", Refusal.SCANNED)] * len(photos),
        lambda program, at: partial(recognition.read_picture, program, photos[at], 0),
    )
    digest = hashlib.sha256(b"".join(photos)).hexdigest()
    return replace(_parsed(f"photo-{digest[:6]}.jpg", pages), digest=digest)


def _with_ocr(pages: Sequence[Page], reader: _Reader) -> list[Page]:
    read, waiting = list(pages), [at for at, page in enumerate(pages) if page.unread]
    if not waiting or not (program := find_tesseract()):
        return read
    deadline = time.monotonic() + MAX_OCR_SECONDS
    for done, at in enumerate(waiting):
        seconds = min(MAX_SECONDS, int(deadline - time.monotonic()))
        if done < MAX_OCR_PAGES and seconds > 0:
            read[at] = _recognised(pages[at], reader(program, at), seconds)
        else:
            read[at] = replace(pages[at], unread=Refusal.OCR_LIMIT)
    return read


def _recognised(page: Page, call: Callable[[], str], seconds: int) -> Page:
    try:
        text = isolated(call, seconds=seconds, megabytes=MAX_MEGABYTES)
    except (TimeoutError, MemoryError):
        return replace(page, unread=Refusal.OCR_LIMIT)
    except Exception as error:  # a bad picture fails in many ways, and costs only its own page
        log.warning("OCR failed on a page (%s).", type(error).__name__)
        return replace(page, unread=Refusal.DAMAGED)
    if not text:
        return replace(page, unread=Refusal.ILLEGIBLE)
    return Page(f"{text}\n{page.text}".strip(), by_ocr=True)


def _parsed(name: str, pages: Sequence[Page]) -> ParsedFile:
    unread = defaultdict[Refusal, list[int]](list)
    doubtful = defaultdict[Doubt, list[int]](list)
    for number, page in enumerate(pages, 1):
        for doubt in page.doubts:
            doubtful[doubt].append(number)
        if page.unread:
            unread[page.unread].append(number)
    # A page's number alone does not make a file worth reading.
    if unread and not any(re.search(r"[^\W\d]|\d\D+\d", p.text) for p in pages if not p.unread):
        raise Refused(max(unread, key=lambda reason: len(unread[reason])))
    texts, had_key = without_keys([clean(page.text).translate(_LIGATURES) for page in pages])
    chunks = (
        Chunk(chunk.text, page=number)
        for number, text in enumerate(texts, 1)
        for chunk in chunking.by_size(text.split("\n"))
    )
    return replace(
        parsed_file(name, chunks, 0, pages=len(pages)),
        unread_pages=dict(unread),
        ocr_pages=[number for number, page in enumerate(pages, 1) if page.by_ocr],
        doubtful_pages=dict(doubtful),
        had_key=had_key,
    )
