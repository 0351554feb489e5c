"""Turns a file of pages into passages."""

import re
import unicodedata
from dataclasses import replace

from router_core.documents import chunking
from router_core.documents.keys import without_keys
from router_core.documents.parsed import clean, parsed_file
from router_core.documents.pdf import pdf_pages
from router_core.types.files import Chunk, ParsedFile, Refusal, Refused

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


def read_pdf(name: str, data: bytes) -> ParsedFile:
    pages, had_key = without_keys([clean(page).translate(_LIGATURES) for page in pdf_pages(data)])
    # A scanner may stamp a page's number as text.
    blank = {at for at, page in enumerate(pages, 1) if not re.search(r"[^\W\d]|\d\D+\d", page)}
    if pages and len(blank) == len(pages):
        raise Refused(Refusal.SCANNED)
    chunks = (
        Chunk(chunk.text, page=number)
        for number, page in enumerate(pages, 1)
        if number not in blank
        for chunk in chunking.by_size(page.split("\n"))
    )
    return replace(
        parsed_file(name, chunks, 0, pages=len(pages)),
        blank_pages=tuple(sorted(blank)),
        had_key=had_key,
    )
