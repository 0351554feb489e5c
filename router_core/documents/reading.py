"""Turns a file's bytes into passages. It is slow, so call it off the event loop."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

from router_core.documents import chunking
from router_core.documents.docx import docx_lines
from router_core.documents.keys import without_keys
from router_core.documents.markdown import heading_levels, other_names
from router_core.documents.pdf import pdf_pages
from router_core.documents.spans import find_spans
from router_core.documents.tables import find_table
from router_core.documents.terms import indexed
from router_core.text.decoding import decode, tidy
from router_core.text.file_names import title_of
from router_core.text.words import storable
from router_core.types.files import MAX_CHARS, MAX_LINES, Chunk, ParsedFile, Refusal, Refused

MAX_DOCUMENT_BYTES = 20 * 2**20
MAX_PASSAGES = 50_000
_OTHER_TYPE = re.compile(
    r"(?i)\.(?:doc|rtf|xls[xm]?|pptx?|od[tsp]|epub|djvu|zip|rar|7z|t?gz|xz|zst|tar|iso|exe|apk"
    r"|jpe?g|png|gif|webp|heic|svg|tiff?|mp[34]|m4a|ogg|wav|flac|mov|mkv|avi|webm)$"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\xad\ufeff]")
# A search keeps the GIL until it ends, so a long text is cleaned in slices that end with a line.
_SLICE = re.compile(r"(?s:.{1,100000})[^\n]{0,1000}\n?")
_HYPHENATED = re.compile(r"(?<=[^\W\d])-\n(?=[^\W\d])")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


def check(name: str, size: int) -> None:
    """Refuses a file by its name or its size, before it is opened."""
    if _OTHER_TYPE.search(name):
        raise Refused(Refusal.UNKNOWN_TYPE)
    if size > MAX_DOCUMENT_BYTES:
        raise Refused(Refusal.TOO_LARGE)
    if not size:
        raise Refused(Refusal.EMPTY)


def read(name: str, data: bytes) -> ParsedFile:
    check(name, len(data))
    suffix = PurePosixPath(name).suffix.lower()
    if data.startswith(b"%PDF-") or suffix == ".pdf":
        parsed = _read_pdf(name, data)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):  # old Office files, and new ones with a password
        is_locked = "EncryptedPackage".encode("utf-16-le") in data
        raise Refused(Refusal.ENCRYPTED if is_locked else Refusal.UNKNOWN_TYPE)
    elif data.startswith(b"PK\x03\x04") or suffix == ".docx":
        parsed = _read_word(name, data)
    else:
        [text], had_key = without_keys([_text(data)])
        parsed = replace(_read_text(name, suffix, text), had_key=had_key)
    return replace(parsed, digest=hashlib.sha256(data).hexdigest())


def _read_word(name: str, data: bytes) -> ParsedFile:
    found = docx_lines(data)
    lines, had_key = without_keys([_clean(text) for text, _ in found])
    levels = {at: level for at, (_, level) in enumerate(found) if level}
    return replace(_parsed(name, chunking.by_headings(lines, levels), len(lines)), had_key=had_key)


def _read_text(name: str, suffix: str, text: str) -> ParsedFile:
    rows = chunking.split_lines(text)
    if suffix in (".md", ".markdown", ".mdx"):
        chunks = chunking.by_headings(rows, heading_levels(text, rows))
        return _parsed(name, chunks, len(rows), other_names(text))
    if table := find_table(name, rows):
        return _parsed(name, chunking.by_rows(rows, table), len(rows))
    if chunking.is_log(name, rows):
        return replace(_parsed(name, chunking.by_errors(rows), len(rows)), is_log=True)
    return _parsed(name, chunking.by_size(rows), len(rows))


def plain_name(name: str) -> str:
    """The name on one line, with composed letters and no control characters."""
    return " ".join(_clean(name).split()) or "file"


def _clean(text: str) -> str:
    return _CONTROLS.sub("", tidy(storable(text)))


def _text(data: bytes) -> str:
    # A log that was cut mid-letter, or padded with zeros by a crash, is still worth reading.
    slices = [tidy(each[0]) for each in _SLICE.finditer(decode(data, errors="replace"))]
    decoded, text = "".join(slices), "".join(_CONTROLS.sub("", each) for each in slices)
    noise = len(decoded) - len(text) - decoded.count("\0") + text.count("\ufffd")
    if noise > 1 + len(text) / 30 or decoded.count("\0") > len(text) / 2 or "\0" in decoded[:16]:
        raise Refused(Refusal.UNKNOWN_TYPE)
    if text.count("\n") > MAX_LINES:
        raise Refused(Refusal.TOO_LONG)
    return text.rstrip()


def _read_pdf(name: str, data: bytes) -> ParsedFile:
    pages, had_key = without_keys([_clean(page).translate(_LIGATURES) for page in pdf_pages(data)])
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
        _parsed(name, chunks, 0, pages=len(pages)),
        blank_pages=tuple(sorted(blank)),
        had_key=had_key,
    )


def _parsed(
    name: str, found: Iterable[Chunk], lines: int, aliases: str = "", pages: int | None = None
) -> ParsedFile:
    chunks = list(islice(found, MAX_PASSAGES + 1))
    if not chunks:
        raise Refused(Refusal.EMPTY)
    if len(chunks) > MAX_PASSAGES or sum(len(chunk.text) for chunk in chunks) > MAX_CHARS:
        raise Refused(Refusal.TOO_LONG)
    subject = f"{title_of(name)} {aliases}"
    index = [
        (indexed(_searchable(chunk.text)), indexed(f"{subject} {chunk.heading}"))
        for chunk in chunks
    ]
    return ParsedFile(name, chunks, index, find_spans(name, chunks, lines, pages), lines, pages)


def _searchable(text: str) -> str:
    """A hyphen at the end of a line may or may not belong to the word, so it is read both ways."""
    return text + " " + _HYPHENATED.sub("", text) if "-\n" in text else text
