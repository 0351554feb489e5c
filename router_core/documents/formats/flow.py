"""Collects lines from markup in which paragraphs, lists and tables may nest in any way. Pure."""

from collections.abc import Callable, Iterable

from router_core.documents.formats.lines import BULLET, Line, finished, paragraph

Position = tuple[int, int]


class Flow:
    def __init__(self) -> None:
        self._lines, self._parts, self._label = list[Line](), list[str](), ""
        self._beside = list[Line]()

    def add(self, text: str) -> None:
        if text:
            self._parts.append(text)

    def add_words(self, text: str) -> None:
        """Adds no space after a space."""
        self.add(text.lstrip(" ") if self._parts and self._parts[-1][-1] == " " else text)

    def add_beside(self, lines: Iterable[Line]) -> None:
        """Lines that follow the present paragraph, such as those of a text box."""
        self._beside += lines

    def position(self) -> Position:
        return len(self._lines), len(self._parts)

    def rewrite(self, start: Position, change: Callable[[str], str]) -> None:
        """Changes the text of this paragraph that was added since `start`."""
        at = start[1] if start[0] == len(self._lines) else 0
        text = "".join(self._parts[at:])
        del self._parts[at:]
        self.add(change(text))

    def start_item(self, label: str) -> None:
        """The label goes before the next text."""
        self.end()
        self._end_item()
        self._label = label

    def end(self, level: int = 0) -> None:
        if (text := "".join(self._parts)).strip():
            self._lines += paragraph(text, level, self._label)
            self._label = ""
        self._lines += self._beside
        self._parts, self._beside = [], []

    def extend(self, lines: Iterable[Line]) -> None:
        self.start_item("")
        self._lines += lines

    def ended(self, *, keeps_indents: bool = False) -> list[Line]:
        if keeps_indents:
            texts, self._parts = finished("".join(self._parts)).split("\n"), []
            self._lines += (Line(text.rstrip()) for text in texts if text.strip())
        self.start_item("")
        return self._lines

    def _end_item(self) -> None:
        if self._label not in ("", BULLET):
            self._lines.append(Line(self._label))
