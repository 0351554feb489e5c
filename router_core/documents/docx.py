"""The paragraphs, headings, table rows and footnotes of a Word file."""

import io
import re
import time
import zipfile
import zlib
from collections.abc import Iterator
from xml.parsers import expat

from router_core.types.files import MAX_CHARS, MAX_LINES, MAX_SECONDS, Refusal, Refused

MAX_PART_BYTES = 64 * 2**20
_MAX_TAG_BYTES = 4 * 2**20
_MAX_DEPTH = 200
_PARAGRAPH_END = re.compile(rb"</(?:\w{1,20}:)?p>")
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A second copy of a text box, text that was moved away, former styles, and tab stops.
_IGNORED = frozenset(("Fallback", "moveFrom", "pPrChange", "rPrChange", "tcPrChange", "tabs"))
_SHIFTS = {"superscript": "^", "subscript": "_"}
_MAX_COLUMNS = 63

Paragraph = tuple[str, int]
"""A text, and its level if it is a heading or else 0. A row of a table is one paragraph."""
_Event = tuple[str, dict[str, str] | str | None]
"""A tag with its attributes as it opens, with text that is in it, or with None as it closes."""


def docx_lines(data: bytes) -> list[Paragraph]:
    deadline = time.monotonic() + MAX_SECONDS
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            body = [name for name in names if re.fullmatch(r"word/document\d*\.xml", name)]
            if not body:
                raise Refused(Refusal.UNKNOWN_TYPE)
            levels = _heading_levels(_events(archive, "word/styles.xml", deadline))
            parts = (body[0], "word/footnotes.xml", "word/endnotes.xml")
            return _within_limits(
                line for part in parts for line in _lines(_events(archive, part, deadline), levels)
            )
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, OSError, ValueError):
        raise Refused(Refusal.DAMAGED) from None
    except (RuntimeError, LookupError):  # a password, or a compression or encoding nobody uses
        raise Refused(Refusal.UNKNOWN_TYPE) from None


def _within_limits(found: Iterator[Paragraph]) -> list[Paragraph]:
    lines, chars = list[Paragraph](), 0
    for line in found:
        lines.append(line)
        if (chars := chars + len(line[0])) > MAX_CHARS or len(lines) > MAX_LINES:
            raise Refused(Refusal.TOO_LONG)
    return lines


def _check_size(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> None:
    # Word uses no other method, and zipfile would unpack bzip2 or LZMA without any limit.
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused(Refusal.UNKNOWN_TYPE)
    if part.file_size > MAX_PART_BYTES:  # zipfile unpacks no more than this
        raise Refused(Refusal.TOO_LONG)
    with archive.open(part) as file:  # unpacking is far quicker than parsing
        chunks = iter(lambda: file.read(2**20), b"")
        if sum(len(_PARAGRAPH_END.findall(chunk)) for chunk in chunks) > MAX_LINES:
            raise Refused(Refusal.TOO_LONG)


def _events(archive: zipfile.ZipFile, part: str, deadline: float) -> Iterator[_Event]:
    if part not in archive.namelist():
        return
    _check_size(archive, archive.getinfo(part))
    events, path = list[_Event](), list[str]()

    def emit(content: dict[str, str] | str | None) -> None:
        if _IGNORED.isdisjoint(path):
            events.append((path[-1], content))

    def start(tag: str, attributes: dict[str, str]) -> None:
        path.append(tag.rpartition(":")[2])
        if len(path) > _MAX_DEPTH:
            refuse()
        emit({name.rpartition(":")[2]: value for name, value in attributes.items()})

    def end(_: str) -> None:
        emit(None)
        path.pop()

    def refuse(*_: object) -> None:
        raise Refused(Refusal.DAMAGED)

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = emit
    parser.StartDoctypeDeclHandler = refuse  # Word writes none, and entities can only be in one
    with archive.open(part) as file:
        while chunk := file.read(2**20):
            parser.Parse(chunk)
            is_endless_tag = file.tell() - parser.CurrentByteIndex > _MAX_TAG_BYTES
            if is_endless_tag or time.monotonic() > deadline:
                raise Refused(Refusal.TOO_LONG)
            yield from events
            events.clear()
    parser.Parse(b"", True)


def _heading_levels(events: Iterator[_Event]) -> dict[str, int]:
    """By style id, which Word translates: "Heading1" is "1" in a Russian one."""
    levels, style = {f"Heading{level}": level for level in range(1, 10)}, ""
    for event in events:
        match event:
            case "style", {"styleId": str(style)}:
                pass
            case "name", {"val": str(name)} if re.fullmatch(r"(?i)heading [1-9]", name):
                levels[style] = int(name[-1])
            case "outlineLvl", {"val": str(outline)}:
                levels[style] = _level(outline)
    return levels


def _level(outline: str) -> int:
    return (int(outline) + 1) % 10  # 9 is ordinary text


def _formatted(events: Iterator[_Event]) -> Iterator[_Event]:
    """Drops struck-out text, and marks raised or lowered numbers: 10^6 is not 106."""
    is_struck, shift, last_shift = False, "", ""
    for event in events:
        match event:
            case "r", dict():
                is_struck, shift = False, ""
            case "strike" | "dstrike", dict(attributes):
                is_struck |= attributes.get("val") not in ("0", "false", "off")
            case "vertAlign", {"val": str(position)}:
                shift = _SHIFTS.get(position, "")
            case "t", str(text):
                if not is_struck:
                    is_marked = shift != last_shift and not text[:1].isalpha()
                    yield "t", shift + text if is_marked else text
                    last_shift = shift
            case _:
                yield event


def _lines(events: Iterator[_Event], levels: dict[str, int]) -> Iterator[Paragraph]:
    parts, level, rows_open, after_table = list[str](), 0, 0, False
    merged_cells = 0
    for event in _formatted(events):
        match event:
            case "t", str(text):
                parts.append(text)
            case tag, dict() if tag in _SIGNS:
                parts.append(" " if rows_open else _SIGNS[tag])
            case "pStyle", {"val": str(style)}:
                level = levels.get(style, 0)
            case "outlineLvl", {"val": str(outline)}:
                level = _level(outline)
            case "tbl", dict() if after_table and not rows_open:
                yield "", 0  # or the two tables would read as one
            case "tr", dict():
                rows_open += 1
            case "tc", dict():
                parts.append("| ")
            case "gridBefore", {"val": str(count)}:
                parts.append("| " * min(int(count), _MAX_COLUMNS))
            case "gridSpan", {"val": str(count)}:
                merged_cells = min(int(count), _MAX_COLUMNS) - 1
            case "tc", None:
                parts.append("| " * merged_cells)
                merged_cells = 0
            case "p", None if rows_open:
                parts.append(" ")
            case "tr", None if rows_open > 1:
                rows_open -= 1
            case "tr", None:
                yield "".join(parts) + "|", 0
                parts, level, rows_open, after_table = [], 0, 0, True
            case "p", None:
                if text := "".join(parts).strip():
                    yield text, level
                    after_table = False
                parts, level = [], 0
