"""Turns a file's bytes into passages. It is slow, so call it off the event loop."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from router_core.documents import chunking
from router_core.documents.formats.lines import Line
from router_core.documents.keys import without_keys
from router_core.documents.markdown import heading_levels, other_names
from router_core.documents.paged import read_pdf, read_picture
from router_core.documents.parsed import CONTROLS, clean, parsed_file, within_limits
from router_core.documents.tables import find_table
from router_core.text.decoding import decode, tidy
from router_core.text.file_names import is_picture, is_structured
from router_core.types.files import MAX_LINES, ParsedFile, Refusal, Refused

MAX_DOCUMENT_BYTES = 20 * 2**20
_REVISION = ":2"
"""Raise it when PDF or a structured format is read differently: stored files are then stale."""
_WRAPPERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and an old Office file
_OTHER_TYPE = re.compile(
    r"(?i)\.(?:doc|rtf|xlsb|ppt|djvu|zip|rar|7z|t?gz|xz|zst|tar|iso|exe|apk"
    r"|heic|svg|mp[34]|m4a|ogg|wav|flac|mov|mkv|avi|webm)$"
)
# A search keeps the GIL until it ends, so a long text is cleaned in slices that end with a line.
_SLICE = re.compile(r"(?s:.{1,100000})[^\n]{0,1000}\n?")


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
        parsed = read_pdf(name, data)
    elif is_picture(name):
        parsed = read_picture(name, data)
    elif data.startswith(_WRAPPERS) or is_structured(name):
        parsed = _read_structured(name, data)
    else:
        [text], had_key = without_keys([_text(data)])
        parsed = replace(_read_text(name, suffix, text), had_key=had_key)
    return replace(parsed, digest=hashlib.sha256(data).hexdigest() + revision(name))


def revision(name: str) -> str:
    """Ends a file's digest and signature, so that what an earlier reader stored is read again."""
    return _REVISION if is_structured(name) or name.lower().endswith(".pdf") else ""


def _read_structured(name: str, data: bytes) -> ParsedFile:
    from router_core.documents.formats.structured import in_own_process  # slow, and seldom needed

    return from_lines(name, within_limits(partial(in_own_process, name, data)))


def from_lines(name: str, found: Sequence[Line]) -> ParsedFile:
    lines, had_key = without_keys([clean(line.text) for line in found])
    levels = {at: line.level for at, line in enumerate(found) if line.level}
    parsed = parsed_file(name, chunking.by_headings(lines, levels), len(lines))
    return replace(parsed, had_key=had_key)


def _read_text(name: str, suffix: str, text: str) -> ParsedFile:
    rows = chunking.split_lines(text)
    if suffix in (".md", ".markdown", ".mdx"):
        chunks = chunking.by_headings(rows, heading_levels(text, rows))
        return parsed_file(name, chunks, len(rows), other_names(text))
    if table := find_table(name, rows):
        return parsed_file(name, chunking.by_rows(rows, table), len(rows))
    if chunking.is_log(name, rows):
        return replace(parsed_file(name, chunking.by_errors(rows), len(rows)), is_log=True)
    return parsed_file(name, chunking.by_size(rows), len(rows))


def plain_name(name: str) -> str:
    """The name on one line, with composed letters and no control characters."""
    return " ".join(clean(name).split()) or "file"


def _text(data: bytes) -> str:
    # A log that was cut mid-letter, or padded with zeros by a crash, is still worth reading.
    slices = [tidy(each[0]) for each in _SLICE.finditer(decode(data, errors="replace"))]
    decoded, text = "".join(slices), "".join(CONTROLS.sub("", each) for each in slices)
    noise = len(decoded) - len(text) - decoded.count("\0") + text.count("\ufffd")
    if noise > 1 + len(text) / 30 or decoded.count("\0") > len(text) / 2 or "\0" in decoded[:16]:
        raise Refused(Refusal.UNKNOWN_TYPE)
    if text.count("\n") > MAX_LINES:
        raise Refused(Refusal.TOO_LONG)
    return text.rstrip()
