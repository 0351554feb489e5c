"""Facts from notes in plain text or Markdown, each under the headings that it stands beneath.

It reads line by line. A Markdown parser would run a list of unmarked lines into one paragraph,
and take all of them for a heading if a rule followed.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby, pairwise
from pathlib import Path

from router_core.errors import InputError
from router_core.importers.records import Record, too_long
from router_core.importers.wrapping import Break, breaks, ends_a_sentence, is_wrapped, joined
from router_core.text.decoding import lines_of
from router_core.text.tags import MAX_FACT_CHARS

log = logging.getLogger(__name__)

_RULE = re.compile(r"([-=_*~#—–─═])(?: ?\1){2,}+")
_FENCE = re.compile(r"(?:`{3,}+)[^`]*+")
_HEADING = re.compile(r"(#{1,6}+) (.+)|(#{2,6}+)(.+)")
_FRAMED = re.compile(r"\*\*([^*]++)\*\*:?|={2,}+([^=]++)={2,}+|-{2,}+ ([^-]++)-{2,}+")
_QUOTE = re.compile(r"(?:> ?)++(?![\d=])")
# Not a cron schedule, and not a telephone number.
_BULLET = re.compile(
    r"(?:[-•◦▪●·‣–—]|\*(?! [\d*/,-]++ [\d*/,-]++ [\d*/,-]++ )|\+(?! \d))(?:\s++|$)"
)
_NUMBER = re.compile(r"(?:\(?(\d{1,3}|[a-zа-я])\)|(\d{1,3})(?:\.\d\d?){0,2}\.)\s++")
_CHECKBOX = re.compile(r"(?:\[[ xXхХ✓]?\]|[☐☑☒])(?:\s++|$)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: ]++")
_PROPERTY = re.compile(r"[a-z_-]++:(?: .*)?|\s*+- .*")
_NAMES_THE_FILE = re.compile(r"(?:\w++ ){0,2}(?:facts|notes|факты|заметки):?", re.IGNORECASE)
_FRAMED_LEVEL = 7
_NESTING = 2
"""The least indent that puts a line beneath another."""


class _Kind(Enum):
    BLANK = auto()
    RULE = auto()
    HEADING = auto()
    ITEM = auto()
    TEXT = auto()
    WHOLE = auto()
    """A block of code or a table's row, which no line continues."""


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    kind: _Kind
    text: str = ""
    depth: int = 0
    """A heading's level, or another line's indent."""
    width: int = 0
    is_underlined: bool = False


_EDGE = _Line(0, _Kind.BLANK)


def outline_records(path: Path, text: str) -> Iterator[Record]:
    lines = _with_underlines(path, list(_with_tables(list(_lines(path, text)))))
    parts = _without_title(path, list(_unwrapped(path, lines)))
    headings: list[_Line] = []
    parents: list[tuple[_Line, _Line]] = []  # each with its first child
    for at, line in enumerate(parts):
        if line.kind is _Kind.BLANK:
            continue
        while parents and not _is_beneath(line, *parents[-1], parts[at - 1]):
            parents.pop()
        following = next((each for each in parts[at + 1 : at + 3] if each.text), _EDGE)
        if line.kind is _Kind.HEADING:
            headings = [*(each for each in headings if each.depth < line.depth), line]
            if not following.text or (
                following.kind is line.kind and following.depth <= line.depth
            ):
                log.warning("%s, line %d: a heading with nothing under it.", path, line.number)
        elif line.kind is _Kind.RULE:
            continue
        elif _introduces(line, following, parts[at - 1] if at else _EDGE):
            parents.append((line, following))
        else:
            above = [*headings, *(parent for parent, _ in parents)]
            context = "".join(map(_as_context, above))
            yield Record(f"{path}, line {line.number}", context + line.text)


def _lines(path: Path, text: str) -> Iterator[_Line]:
    raw = [line.rstrip() for line in lines_of(text)]
    numbered = sum(bool(_NUMBER.match(line.lstrip())) for line in raw)
    rest = iter(enumerate(raw, 1))
    for _ in range(_front_matter(path, raw)):
        next(rest)
    for number, line in rest:
        if len(line.lstrip()) > 2 * MAX_FACT_CHARS:  # far past it, whatever its markers
            raise too_long(f"{path}, line {number}")
        if not _FENCE.fullmatch(line.lstrip()):
            yield _classified(number, line, is_numbered_list=numbered > 1)
            continue
        code = []
        for _, inner in rest:
            if _FENCE.fullmatch(inner.lstrip()):
                break
            code.append(inner)
        else:
            raise InputError(
                f"{path}, line {number}: this ``` is never closed. Close or remove it."
            )
        if block := "\n".join(code).strip():
            yield _Line(number, _Kind.WHOLE, block, _indent(line))


def _front_matter(path: Path, raw: Sequence[str]) -> int:
    """How many lines the properties take that a notes program puts between two rules."""
    end = raw.index("---", 1) if raw[:1] == ["---"] and "---" in raw[1:] else 0
    if end < 2 or raw[1].startswith("-") or not all(map(_PROPERTY.fullmatch, raw[1:end])):
        return 0
    log.warning("%s, lines 1-%d: the file's properties, and no facts.", path, end + 1)
    return end + 1


def _classified(number: int, line: str, *, is_numbered_list: bool) -> _Line:
    text, kind = _after(_QUOTE, line.lstrip()), _Kind.TEXT
    if _RULE.fullmatch(text) and text != "* * * * *":
        return _Line(number, _Kind.RULE, width=len(text), is_underlined=text[0] == "=", text=text)
    if heading := _HEADING.fullmatch(text):
        marks, title = filter(None, heading.groups())
        closed, _, closing = title.rpartition(" ")
        title = title if closing.strip("#") else closed
        return _Line(number, _Kind.HEADING, title.strip(" *") or title, len(marks))
    if framed := _FRAMED.fullmatch(text):
        return _Line(number, _Kind.HEADING, "".join(framed.groups("")).strip(), _FRAMED_LEVEL)
    unmarked = _after(_BULLET, text)
    # A number that stands alone may be a date or an amount.
    if (found := _NUMBER.match(unmarked)) and (is_numbered_list or "1" in found.groups()):
        unmarked = unmarked[found.end() :]
    if (unmarked := _after(_CHECKBOX, unmarked)) != text:
        kind = _Kind.ITEM
    return _Line(number, kind if unmarked else _Kind.BLANK, unmarked, _indent(line), len(line))


def _after(marker: re.Pattern[str], text: str) -> str:
    return text[found.end() :] if (found := marker.match(text)) else text


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _with_tables(lines: Sequence[_Line]) -> Iterator[_Line]:
    """A row becomes its cells, each after the name of its column."""
    names: list[str] = []
    for line, following in pairwise([*lines, _EDGE]):
        if "|" not in line.text:
            names = []
            yield line
        elif _TABLE_RULE.fullmatch(following.text):
            names = _cells(line.text)
        elif not names:
            yield line
        elif not _TABLE_RULE.fullmatch(line.text):
            cells = _cells(line.text)
            pairs = zip([*names, *[""] * len(cells)], cells, strict=False)
            row = "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
            yield replace(line, kind=_Kind.WHOLE if row else _Kind.BLANK, text=row)


def _cells(row: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", row.removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _with_underlines(path: Path, lines: list[_Line]) -> list[_Line]:
    """A line that a rule underlines becomes a heading."""
    padded = [_EDGE, *lines, _EDGE, _EDGE, _EDGE]
    separates = any(
        first.kind is last.kind is _Kind.RULE and middle.kind is _Kind.TEXT and first.number > 1
        for first, middle, last in zip(lines, lines[1:], lines[2:], strict=False)
    )
    for at, line in enumerate(lines):
        before, _, rule, *after = padded[at : at + 5]
        following = next((each for each in after if each.kind is not _Kind.BLANK), _EDGE)
        if line.kind is not _Kind.TEXT or rule.kind is not _Kind.RULE or not following.text:
            continue
        if ends_a_sentence(line.text) or _is_prose(before):
            continue
        if separates and following.kind is _Kind.TEXT and rule.width != line.width:
            continue
        fits = abs(rule.width - line.width) <= 2 or len(line.text.split()) <= 2
        if not (fits or rule.is_underlined or following.kind is not _Kind.TEXT):
            raise InputError(
                f"{path}, line {line.number}: this may be a heading or a fact. "
                'Start it with "# " if it is a heading, or with "- " if it is a fact.'
            )
        level = 1 if rule.is_underlined else 2
        lines[at] = _Line(line.number, _Kind.HEADING, line.text, level, is_underlined=True)
        lines[at + 1] = _EDGE
    return lines


def _unwrapped(path: Path, lines: Sequence[_Line]) -> Iterator[_Line]:
    """With the lines of each wrapped sentence joined, and one blank line for a run of them."""
    groups = [list(group) for _, group in groupby(lines, _is_prose)]
    found = [_breaks(group) if _is_prose(group[0]) else [] for group in groups]
    widths = [
        (line.width, each)
        for group, in_group in zip(groups, found, strict=True)
        for line, each in zip(group, in_group, strict=False)
    ]
    wraps = is_wrapped(widths)
    for group, in_group in zip(groups, found, strict=True):
        if _is_prose(group[0]):
            yield from _paragraph(path, group, in_group, wraps=wraps)
            continue
        for kind, alike in groupby(group, lambda line: line.kind):
            yield from [_EDGE] if kind is _Kind.BLANK else alike


def _is_prose(line: _Line) -> bool:
    return line.kind in (_Kind.TEXT, _Kind.ITEM)


def _breaks(lines: Sequence[_Line]) -> list[Break]:
    return breaks(
        [line.text for line in lines],
        [line.width for line in lines],
        [line.kind is _Kind.ITEM for line in lines],
    )


def _paragraph(
    path: Path, lines: Sequence[_Line], found: Sequence[Break], *, wraps: bool
) -> Iterator[_Line]:
    """A hanging indent settles a doubtful break, and so does a file that `wraps` elsewhere."""
    first, texts = lines[0], [lines[0].text]
    for line, before_it in zip(lines[1:], found, strict=True):
        is_hanging = first.kind is _Kind.ITEM and line.depth >= first.depth + _NESTING
        if before_it is Break.WRAP or (before_it is Break.UNCLEAR and (wraps or is_hanging)):
            texts.append(line.text)
            continue
        if before_it is Break.UNCLEAR:
            raise InputError(
                f"{path}, line {line.number}: this may go on from the line above, or be a new fact."
                ' Join the two lines, or start this one with "- ".'
            )
        yield replace(first, text=joined(texts))
        first, texts = line, [line.text]
    yield replace(first, text=joined(texts))


def _without_title(path: Path, parts: list[_Line]) -> list[_Line]:
    """A first line that names the whole file says nothing about any one fact."""
    filled = [each for each in parts if each.kind not in (_Kind.BLANK, _Kind.RULE)]
    if len(filled) < 2:
        return parts
    first, second = filled[:2]
    if first.kind is _Kind.HEADING:
        levels = [each.depth for each in filled[1:] if each.kind is _Kind.HEADING]
        is_alone = all(level > first.depth for level in levels)
        # "Old server (sold)" is needed to understand what follows, wherever it stands.
        is_bare = not re.search(r"[(,:;—–]| - ", first.text)
        looks_it = levels or (first.is_underlined and first.depth == 1)
        is_title = is_alone and is_bare and (looks_it or _NAMES_THE_FILE.fullmatch(first.text))
    else:
        stands_apart = second.number > first.number + 1 or second.kind is not _Kind.TEXT
        is_title = (
            first.kind is _Kind.TEXT and stands_apart and _NAMES_THE_FILE.fullmatch(first.text)
        )
    if not is_title:
        return parts
    log.warning("%s, line %d: the file's title, and no fact.", path, first.number)
    return [each for each in parts if each is not first]


def _introduces(line: _Line, following: _Line, before: _Line) -> bool:
    """Whether the next line makes sense only after this one."""
    if following.kind not in (_Kind.ITEM, _Kind.TEXT, _Kind.WHOLE) or line.kind is _Kind.WHOLE:
        return False
    if following.depth >= line.depth + _NESTING:
        return line.kind is _Kind.ITEM or not ends_a_sentence(line.text)
    if line.kind is _Kind.ITEM or following.depth < line.depth:
        return False
    if line.text.endswith(":"):
        return following.number == line.number + 1 or not following.text.endswith(":")
    opens_a_list = following.kind is not _Kind.TEXT and not _is_prose(before)
    return opens_a_list and not ends_a_sentence(line.text)


def _is_beneath(line: _Line, parent: _Line, first_child: _Line, before: _Line) -> bool:
    if line.kind in (_Kind.HEADING, _Kind.RULE):
        return False
    if line is first_child or line.depth >= parent.depth + _NESTING:
        return True
    if first_child.depth >= parent.depth + _NESTING or line.kind is not first_child.kind:
        return False
    # With no indent to show where they end, a list runs to its end and lines to a blank one.
    return line.kind is _Kind.ITEM or (before.kind is line.kind and not line.text.endswith(":"))


def _as_context(line: _Line) -> str:
    return f"{line.text} " if line.text.endswith((".", "!", "?", ":")) else f"{line.text}: "
