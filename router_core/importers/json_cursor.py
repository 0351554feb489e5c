"""Walks through JSON of any size, holding one value at a time and knowing its line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from router_core.errors import InputError
from router_core.text.decoding import MAX_FILE_BYTES

MAX_DEPTH = 500
TITLE = r'\s*+[^\n{}\[\]"<]++\n\s*+'
"""A line above the JSON that cannot be a part of it."""
_TITLE = re.compile(TITLE + r"(?=[{\[])")
_GAP = re.compile(r"[\s\ufeff]*")
_LONGEST_TOKEN = 32
_DECODER = json.JSONDecoder()


class JsonCursor:
    """Whoever is handed a place by `roots`, `items` or `names` must read the value there."""

    def __init__(self, path: Path, chunks: Iterable[str]) -> None:
        self._path, self._chunks = path, iter(chunks)
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0
        self._root_line = 1

    def where(self) -> str:
        self.peek()
        return f"{self._path}, line {self._line_at(self._at)}"

    def peek(self) -> str:
        """The next sign that is not a space; empty at the end."""
        while True:
            self._at = gap.end() if (gap := _GAP.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def roots(self) -> Iterator[str]:
        """The place of each top-level value, on one line or many. A list gives its items."""
        if self.peek() and (title := _TITLE.match(self._text, self._at)):
            self._at = title.end()
        while sign := self.peek():
            self._root_line = self._line_at(self._at)
            yield from self.items("item") if sign == "[" else [self.where()]

    def items(self, noun: str) -> Iterator[str]:
        for number, _ in enumerate(self._members("]"), 1):
            yield f"{self.where()}, {noun} {number}"

    def names(self) -> Iterator[str]:
        for _ in self._members("}"):
            if self.peek() != '"':
                raise self._invalid("expected a name in double quotes", self._at)
            name = self.value()
            self._take(":")
            yield name

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if may_go_on and self._read_more():
                    continue
                raise self._invalid(error.msg, error.pos) from error
            except (RecursionError, ValueError) as error:
                raise self._too_much() from error
            if not (self._is_near_end(end) and self._read_more()):  # a number may be cut in two
                break
        if end - self._at > 2 * MAX_DEPTH and _is_too_deep(value):
            raise self._too_much()
        self._at = end
        return value

    def _members(self, closer: str) -> Iterator[None]:
        self._at += 1
        if self.peek() == closer:
            self._at += 1
            return
        while True:
            yield
            if self._take("," + closer) == closer:
                return
            if self.peek() == closer:
                raise self._invalid("remove the comma after the last item", self._at)

    def _take(self, signs: str) -> str:
        if not (sign := self.peek()) or sign not in signs:
            raise self._invalid(f"expected {' or '.join(map(repr, signs))}", self._at)
        self._at += 1
        return sign

    def _is_near_end(self, position: int) -> bool:
        return len(self._text) - position < _LONGEST_TOKEN

    def _read_more(self) -> bool:
        """At least doubles what is held, so that a long value is parsed only a few times."""
        held, more, size = len(self._text) - self._at, list[str](), 0
        for chunk in self._chunks:
            if held > MAX_FILE_BYTES:
                raise self._too_much()
            more.append(chunk)
            if (size := size + len(chunk)) > held:
                break
        if size:
            self._line_at(self._at)
            self._text, self._at, self._counted = "".join([self._text[self._at :], *more]), 0, 0
        return size > 0

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line

    def _invalid(self, problem: str, position: int) -> InputError:
        if position >= len(self._text):
            problem = "the file ends too soon; export or copy it again"
        elif self._text.startswith(("//", "/*", "#"), position):
            problem = "remove the comment"
        # A line that was cut short is only noticed on the next one.
        is_lines = self._path.suffix.lower() == ".jsonl"
        line = self._root_line if is_lines else self._line_at(position)
        return InputError(f"{self._path}, line {line}: not valid JSON ({problem}).")

    def _too_much(self) -> InputError:
        return InputError(
            f"{self._path}, line {self._line_at(self._at)}: the JSON is too deep or too large. "
            f"One value may have {MAX_DEPTH} levels and {MAX_FILE_BYTES >> 20} MB."
        )


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (nests := [each for each in level if isinstance(each, list | dict)]):
            return False
        level = [x for nest in nests for x in (nest.values() if isinstance(nest, dict) else nest)]
    return True
