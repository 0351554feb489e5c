"""Facts from notes in plain text or Markdown: one a line, each prefixed with its headings.

markdown-it finds the headings, code blocks and tables. Its lists and quotes are turned off, as they
would take the marks out of `+ 7 900…`, `12. Mai` and `>= 5`. Every guess is logged with its line.
"""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise, zip_longest
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit

from router_core.errors import InputError
from router_core.importers.records import Record, too_long
from router_core.importers.wrapping import WRAP_WIDTH, Break, ends_a_sentence, line_break
from router_core.text.tags import MAX_FACT_CHARS

log = logging.getLogger(__name__)

_MARKDOWN = MarkdownIt("zero").enable(["heading", "fence", "table"]).disable("inline")
_PROPERTIES = re.compile(r"---\n[a-z_-]++:.*+\n(?:(?:[a-z_-]++:| *+- ).*+\n)*+---$", re.MULTILINE)
_RULE = re.compile(r"(?!\* \* \* \* \*$)([-=_*~#—–─═])(?: ?\1){2,}+")
_FRAMED = re.compile(r"\*\*([^*]++)\*\*:?|={2,}+([^=]++)={2,}+|-{2,}+ ([^-]++)-{2,}+|#{2,6}+(.+)")
_QUOTE = re.compile(r"\A(?:> ?)++(?![\d=])")
# Not a cron schedule, and not a telephone number.
_BULLET = re.compile(r"\A(?:[-•◦▪●·‣–—]|\*(?!(?: [\d*/,-]++){4})|\+(?! \d))(?:\s++|$)")
_NUMBER = re.compile(r"\s*+(?:\(?[a-zа-я]\)|\(?([1-9]\d{0,2})[.)])\s++")
_CHECKBOX = re.compile(r"\A(?:\[[ xXхХ✓]?\]|[☐☑☒])(?:\s++|$)")
_TITLE = re.compile(r"(?i)(?:(?:my|our|мои|наши) )?(?:facts|notes|факты|заметки):?")
_TITLE_ABOVE_HEADINGS = re.compile(r"(?i)(?:my|our|мои|наши) \w++ (?:facts|факты)")
_FRAMED_LEVEL = 7
_NESTING = 2
"""The least indent that puts a line beneath another."""
_AS_HEADING = "read as a heading, and put before the facts under it"


class _Kind(Enum):
    BLANK = auto()
    RULE = auto()
    HEADING = auto()
    ITEM = auto()
    TEXT = auto()
    BLOCK = auto()
    """A block of code or a table's row, which no line continues."""


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    kind: _Kind
    text: str = ""
    depth: int = 0
    """A heading's level, or another line's indent."""


_BLANK = _Line(0, _Kind.BLANK)


def outline_records(path: Path, text: str) -> Iterator[Record]:
    lines = _without_title(path, _unwrapped(path, _underlined(path, list(_lines(path, text)))))
    headings: list[_Line] = []
    parents: list[tuple[_Line, _Line]] = []  # each with its first child
    for at, line in enumerate(lines):
        if line.kind is _Kind.BLANK:
            continue
        while parents and not _is_beneath(line, *parents[-1], lines[at - 1]):
            parents.pop()
        following = next((each for each in lines[at + 1 : at + 3] if each.text), _BLANK)
        if line.kind is _Kind.HEADING:
            headings = [*(each for each in headings if each.depth < line.depth), line]
            if following is _BLANK or (
                following.kind is line.kind and following.depth <= line.depth
            ):
                _report(path, line, "left out as a heading with nothing under it")
            elif line.depth == _FRAMED_LEVEL:
                _report(path, line, _AS_HEADING)
        elif _introduces(line, following):
            parents.append((line, following))
            if line.kind is _Kind.TEXT:
                _report(path, line, _AS_HEADING)
        elif line.kind is not _Kind.RULE:
            above = [each.text for each in (*headings, *(parent for parent, _ in parents))]
            prefix = "".join(f"{each} " if each[-1] in ".!?:" else f"{each}: " for each in above)
            yield Record(f"{path}, line {line.number}", prefix + line.text)


def _report(path: Path, line: _Line, what: str) -> None:
    log.warning("%s, line %d: %s.", path, line.number, what)


def _lines(path: Path, text: str) -> Iterator[_Line]:
    if properties := _PROPERTIES.match(text):
        breaks = properties[0].count("\n")
        log.warning("%s, lines 1-%d: left out as the file's properties.", path, breaks + 1)
        text = "\n" * breaks + text[properties.end() :]
    source = text.split("\n")
    for number, line in enumerate(source, 1):
        if len(line.strip()) > 2 * MAX_FACT_CHARS:  # far past it, whatever its markers
            raise too_long(f"{path}, line {number}")
    numbers = {int(found[1]) for found in map(_NUMBER.match, source) if found and found[1]}
    previous_end = 0
    for token, inner in pairwise([*(tokens := _MARKDOWN.parse(text)), *tokens[-1:]]):
        if token.level or not token.map:
            continue
        start, end = token.map
        if start > previous_end:
            yield _BLANK
        previous_end = end
        if token.type == "fence":
            if end - start < 2 or not source[end - 1].lstrip().startswith(token.markup):
                raise InputError(
                    f"{path}, line {start + 1}: this {token.markup} is never closed. "
                    "Close or remove it."
                )
            code = "\n".join([*token.info.split(maxsplit=1)[1:], token.content]).strip()
            yield _Line(start + 1, _Kind.BLOCK, code, _indent(source[start])) if code else _BLANK
        elif token.type == "heading_open":
            title = inner.content.strip("* ")
            yield _Line(start + 1, _Kind.HEADING, title, len(token.markup)) if title else _BLANK
        else:
            is_table = token.type == "table_open"
            for at in range(start + 2 if is_table else start, end):
                if is_table and "|" in source[at]:
                    yield _table_row(at + 1, source[start], source[at])
                else:
                    yield _text_line(at + 1, source[at], numbers)


def _table_row(number: int, header: str, row: str) -> _Line:
    """Each cell after its column's name. markdown-it's own cells stop at the header's last."""
    names, cells = (
        map(str.strip, escapedSplit(line.strip().removeprefix("|"))) for line in (header, row)
    )
    pairs = zip_longest(names, cells)
    text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
    return _Line(number, _Kind.BLOCK, text) if text else _BLANK


def _text_line(number: int, line: str, list_numbers: Collection[int]) -> _Line:
    text = _QUOTE.sub("", line.strip()).lstrip()
    if _RULE.fullmatch(text):
        return _Line(number, _Kind.RULE, text)
    if (framed := _FRAMED.fullmatch(text)) and (title := "".join(framed.groups("")).strip()):
        return _Line(number, _Kind.HEADING, title, _FRAMED_LEVEL)
    bare = _BULLET.sub("", text)
    if found := _NUMBER.match(bare):
        # A number that neither starts a list nor has a neighbour may be a date or an amount.
        count = int(found[1] or 1)
        if count == 1 or count - 1 in list_numbers or count + 1 in list_numbers:
            bare = bare[found.end() :]
    if not (bare := _CHECKBOX.sub("", bare)):
        return _BLANK
    return _Line(number, _Kind.TEXT if bare == text else _Kind.ITEM, bare, _indent(line))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _underlined(path: Path, lines: list[_Line]) -> list[_Line]:
    """Makes a heading of each lone line above a rule, unless rules merely separate the facts."""
    padded = [_BLANK, *lines, _BLANK, _BLANK, _BLANK]
    for at, line in enumerate(lines):
        before, _, rule, following, after = padded[at : at + 5]
        if line.kind is not _Kind.TEXT or rule.kind is not _Kind.RULE:
            continue
        is_fitted = rule.text[0] == "=" or abs(len(rule.text) - len(line.text)) <= 2
        is_separator = (
            before.kind in (_Kind.TEXT, _Kind.ITEM)
            or ends_a_sentence(line.text)
            or rule.text in (before.text, after.text)
        )
        if (following.text or after.text) and (is_fitted or not is_separator):
            if not is_fitted:
                _report(path, line, _AS_HEADING)
            lines[at] = replace(line, kind=_Kind.HEADING, depth=1 if rule.text[0] == "=" else 2)
            lines[at + 1] = _BLANK
    return lines


def _unwrapped(path: Path, lines: Sequence[_Line]) -> list[_Line]:
    """Joins the lines of each wrapped sentence, and leaves one blank line of a run."""
    stop_follows = [ends_a_sentence(line.text) for line in lines]
    for at in reversed(range(len(lines) - 1)):
        if len(lines[at].text) >= WRAP_WIDTH and lines[at + 1].text[:1].islower():
            stop_follows[at] |= stop_follows[at + 1]
    joined = [_BLANK]
    for (above, line), stops in zip(pairwise([_BLANK, *lines]), stop_follows, strict=True):
        fact, found = joined[-1], Break.NEW_FACT
        if line.kind is _Kind.TEXT and fact.kind in (_Kind.TEXT, _Kind.ITEM):
            is_hanging = fact.kind is _Kind.ITEM and line.depth >= fact.depth + _NESTING
            if is_hanging and not above.text.endswith(":"):
                found = Break.WRAP
            else:
                found = line_break(
                    above.text, line.text, is_capitalised=fact.text[0].isupper(), stop_follows=stops
                )
        if found is Break.WRAP:
            _report(path, line, 'joined to the line above; start it with "- " if it is a new fact')
            space = "" if fact.text[-1] == "-" and fact.text[-2:-1].isalpha() else " "
            joined[-1] = replace(fact, text=fact.text + space + line.text)
            if len(joined[-1].text) > MAX_FACT_CHARS:
                raise too_long(f"{path}, line {fact.number}")
        elif line.text or fact.text:
            if found is Break.DOUBTFUL:
                _report(path, line, "kept as a fact of its own, though it may continue the last")
            joined.append(line)
    return joined


def _without_title(path: Path, lines: list[_Line]) -> list[_Line]:
    """Drops a first line that only says that the file holds facts. Any other heading may matter."""
    first, second, *_ = [*(x for x in lines if x.text and x.kind is not _Kind.RULE), _BLANK, _BLANK]
    is_above_headings = first.kind is second.kind is _Kind.HEADING and first.depth < second.depth
    if _TITLE.fullmatch(first.text) or (
        is_above_headings and _TITLE_ABOVE_HEADINGS.fullmatch(first.text)
    ):
        _report(path, first, "left out as the file's title")
        return [_BLANK, *lines[lines.index(first) + 1 :]]
    return lines


def _introduces(line: _Line, following: _Line) -> bool:
    """Whether an indent or a colon puts the next line beneath this one."""
    if line.kind not in (_Kind.ITEM, _Kind.TEXT):
        return False
    if following.kind not in (_Kind.ITEM, _Kind.TEXT, _Kind.BLOCK):
        return False
    if following.depth >= line.depth + _NESTING:
        return line.kind is _Kind.ITEM or not ends_a_sentence(line.text)
    is_label = line.kind is _Kind.TEXT and line.text.endswith(":") and following.depth >= line.depth
    return is_label and (following.number == line.number + 1 or not following.text.endswith(":"))


def _is_beneath(line: _Line, parent: _Line, first_child: _Line, before: _Line) -> bool:
    if line.kind in (_Kind.HEADING, _Kind.RULE):
        return False
    if line is first_child or line.depth >= parent.depth + _NESTING:
        return True
    if first_child.depth >= parent.depth + _NESTING or line.kind is not first_child.kind:
        return False
    # With no indent to show where they end, a list runs to its end and lines to a blank one.
    return line.kind is _Kind.ITEM or (before.kind is line.kind and not line.text.endswith(":"))
