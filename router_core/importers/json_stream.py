"""Reads JSON of any size with ijson, one value at a time, and knows the line of each."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import ijson

from router_core.errors import InputError
from router_core.text.decoding import MAX_FILE_BYTES

MAX_DEPTH = 500
TITLE = r'\s*+[^\n{}\[\]"<]++\n\s*+'
"""A line above the JSON that cannot be a part of it."""
_TITLE = re.compile(TITLE + r"(?=[{\[])")
_PIECE = re.compile(r".{1,1000000}+\n?|\n")
# ijson refuses half of a surrogate pair, or merges it with the next letter.
_ESCAPE = re.compile(r"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w")
_IN_ESCAPES = "\\u0123456789abcdefABCDEF"
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class JsonStream:
    """After each step of `roots`, `items` or `names`, the caller must read the value there."""

    def __init__(self, path: Path, chunks: Iterable[str]) -> None:
        self._path, self._line, self._root_line, self._chars_held = path, 1, 0, 0
        self._events = self._parse(chunks)
        self._scalar: Any = None
        self.event = ""
        """ijson's name for what comes next, such as `start_map`. Empty at the end."""
        self._advance()

    def where(self) -> str:
        return f"{self._path}, line {self._line}"

    def roots(self) -> Iterator[str]:
        """Yields the location of each top-level value, or of its items if it is a list."""
        while self.event:
            yield from self.items("item") if self.event == "start_array" else [self.where()]

    def items(self, noun: str) -> Iterator[str]:
        self._advance()
        number = 0
        while self.event != "end_array":
            number += 1
            yield f"{self.where()}, {noun} {number}"
        self._advance()

    def names(self) -> Iterator[str]:
        self._advance()
        while self.event != "end_map":
            name = self._scalar
            self._advance()
            yield name
        self._advance()

    def value(self) -> Any:
        builder, depth, self._chars_held = ijson.ObjectBuilder(), 0, 0
        while True:
            is_fraction = isinstance(self._scalar, Decimal)
            builder.event(self.event, float(self._scalar) if is_fraction else self._scalar)
            if (depth := depth + _NESTING.get(self.event, 0)) > MAX_DEPTH:
                raise self._too_large()
            self._advance()
            if not depth:
                return builder.value

    def _advance(self) -> None:
        self.event, self._scalar = next(self._events, ("", ""))

    def _parse(self, chunks: Iterable[str]) -> Iterator[tuple[str, Any]]:
        """ijson reports no positions, so it is fed one line at a time."""
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        last, piece, depth = "", "", 0
        try:
            for piece in self._pieces(chunks):
                self._root_line = self._root_line if depth else self._line
                parser.send(_ESCAPE.sub(lambda found: found[1] or "?", piece).encode())
                for event in events:
                    depth += _NESTING.get(event[0], 0)
                    yield event
                events.clear()
                last = last if piece.isspace() else piece
            if last:
                piece = ""
                parser.close()
                yield from events
        except ijson.JSONError as error:
            # The rest of its message quotes the file.
            problem = str(error).partition("\n")[0].partition(": ")[2].rstrip(".")
            if not piece:
                problem = "the file ends too soon; export or copy it again"
            elif re.search(r",\s*+[\]}]", last.rstrip()[-1:] + piece):
                problem = "remove the comma after the last item"
            # A line that was cut short is only noticed on the next one.
            line = self._root_line if self._path.suffix.lower() == ".jsonl" else self._line
            raise InputError(f"{self._path}, line {line}: not valid JSON ({problem}).") from None
        except (SystemError, ArithmeticError):  # how ijson fails on thousands of digits
            raise self._too_large() from None

    def _pieces(self, chunks: Iterable[str]) -> Iterator[str]:
        """Yields and counts the lines. A long one comes in parts, never cut inside an escape."""
        line, rest = 1, ""
        for number, chunk in enumerate(chunks):
            start = title.end() if not number and (title := _TITLE.match(chunk)) else 0
            line += chunk.count("\n", 0, start)
            for found in _PIECE.finditer(chunk, start):
                self._line = line
                line += found[0].endswith("\n")
                self._chars_held += len(found[0])
                if self._chars_held > MAX_FILE_BYTES:
                    raise self._too_large()
                text = rest + found[0].removeprefix("\ufeff")
                piece = text.rstrip(_IN_ESCAPES)
                rest = text[len(piece) :]
                if piece:
                    yield piece
        if rest:
            yield rest

    def _too_large(self) -> InputError:
        return InputError(
            f"{self.where()}: the JSON is too deep or too large. "
            f"One value may have {MAX_DEPTH} levels and {MAX_FILE_BYTES >> 20} MB."
        )
