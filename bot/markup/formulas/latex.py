"""Reads a formula, finished or not. A command that it does not know stays as written."""

import re
import unicodedata

from bot.markup.formulas import commands
from bot.markup.formulas.notation import Atom, fraction, joined, root, script, table

_MAX_DEPTH = 40
_TOKEN = re.compile(r"\\[A-Za-z]++|\\.|\s++|.", re.DOTALL)
_OPTION = re.compile(r"\[([^\[\]]*+)\]")
_ROW_GAP = re.compile(r"\[-?[\d.]++ ?[a-z]{2}\]")
# TeX would raise only the first character, but nobody who writes 10^12 means that.
_POWER = re.compile(r"-?\d++")
_SPACE_BEFORE_FACTOR = re.compile(r" (?=[^\W_])")
_SPACES = re.compile(r"\s*+")
_CELL_ENDS = ("&", "\\\\", "\\end")
_PREFIXES = "∂∇∠¬∀∃△"


class _TooDeep(Exception):
    pass


def as_text(latex: str, is_display: bool = False) -> str:
    try:
        text = _Reader(latex, is_display).read()
    except _TooDeep:
        return latex
    # A thin space only groups digits.
    text = re.sub(r"(?<!\d)\u202f|\u202f(?!\d)", " ", text)
    text = re.sub(r"(?<=[(\[⟨⌊⌈]) | (?=[)\]⟩⌋⌉])", "", re.sub(" {2,}", " ", text))
    text = "\n".join(filter(None, map(str.strip, text.split("\n"))))
    return re.sub(r"=\n(?!⎧)", "= ", text)


class _Reader:
    def __init__(self, source: str, is_display: bool) -> None:
        self._source, self._at, self._depth = source, 0, 0
        self._is_display, self._in_text = is_display, False

    def read(self) -> str:
        return joined(self._sequence(()))

    def _peek(self) -> str:
        token = _TOKEN.match(self._source, self._at)
        return token[0] if token else ""

    def _take(self) -> str:
        self._at += len(token := self._peek())
        return token

    def _skip(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._source, self._at):
            self._at = found.end()
        return found

    def _sequence(self, ends: tuple[str, ...]) -> list[Atom]:
        atoms: list[Atom] = []
        top = command = ""
        while (token := self._peek()) and token not in ends:
            if token in ("\\over", "\\choose") and not command:
                command, top, atoms = self._take(), joined(atoms).strip(), []
            else:
                atoms += self._next()
        if not command:
            return atoms
        bottom = joined(atoms).strip()
        return [fraction(top, bottom) if command == "\\over" else Atom(f"C({top}, {bottom})")]

    def _next(self) -> list[Atom]:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise _TooDeep
        atoms = self._atoms(self._take())
        self._depth -= 1
        return atoms

    def _atoms(self, token: str) -> list[Atom]:
        if token == "{":
            atoms = self._sequence(("}",))
            self._take()
            return atoms
        if token.isspace():
            # Models put one equation on each line, often without \\ between them.
            return [Atom("\n" if "\n" in token and self._is_display and self._depth == 1 else " ")]
        if token in ("\\\\", "\\newline"):
            self._skip(_ROW_GAP)
            return [Atom("\n" if self._is_display else "; ")]
        if token.startswith("\\"):
            return self._command(token[1:])
        if self._in_text:
            self._in_text = token != "$"
            if token == "$":
                atoms, self._in_text = self._sequence(("$", "}")), True
                self._at += self._peek() == "$"
                return atoms
        elif token in ("^", "_") and self._peek() != "(":
            power = self._skip(_POWER) if token == "^" else None
            return [script(token, power[0] if power else self._text())]
        return [Atom(" " if token == "~" or (token == "&" and not self._in_text) else token)]

    def _argument(self) -> list[Atom]:
        self._skip(_SPACES)
        return [] if self._peek() in ("", "}") else self._next()

    def _text(self) -> str:
        return joined(self._argument()).strip()

    def _command(self, name: str) -> list[Atom]:
        if name in commands.FRACTIONS:
            return [fraction(self._text(), self._text())]
        if name in commands.BINOMIALS:
            return [Atom(f"C({self._text()}, {self._text()})")]
        if name in commands.TEXTS:
            was_in_text, self._in_text = self._in_text, True
            words, self._in_text = joined(self._argument()), was_in_text
            return [Atom(words, "words")]
        if name in commands.STYLES:
            return self._argument()
        if name in commands.ALPHABETS:
            return [Atom("".join(commands.symbol(f"{name}{{{c}}}") or c for c in self._text()))]
        if name in commands.FUNCTIONS:
            return [Atom(" mod " if name.endswith("mod") else name, "name")]
        if name in commands.ACCENTS:
            return [Atom(_accented(self._text(), commands.ACCENTS[name]))]
        if name in commands.SIZES:
            self._at += self._peek() == "."
            return []
        if name in commands.LAYOUT_WITH_ARGUMENT:
            self._argument()
            return [Atom(" ")] if name == "hspace" else []
        return [] if name in commands.LAYOUT else self._special(name)

    def _special(self, name: str) -> list[Atom]:
        match name:
            case "begin":
                return [Atom(self._environment())]
            case "sqrt":
                degree = self._option()
                return [root(degree, self._text())]
            case "operatorname":
                self._at += self._peek() == "*"
                return [Atom(self._text(), "name")]
            case "ket" | "bra":
                return [Atom(f"|{self._text()}⟩" if name == "ket" else f"⟨{self._text()}|")]
            case "pmod":
                return [Atom(f" (mod {self._text()})")]
            case "tag":
                return [Atom(f" ({self._text()})", "words")]
            case "not":
                return [Atom(unicodedata.normalize("NFC", f" {self._text()}\u0338 "))]
            case "substack":
                return [Atom(self._text().replace("\n", ", "))]
            case "overset" | "underset" | "stackrel":
                note = self._text()
                return [Atom(f"{self._text()}[{note}]")]
            case "xrightarrow" | "xleftarrow":
                notes = ", ".join(filter(None, (self._option(), self._text())))
                return [Atom(f"{commands.symbol(name[1:])}[{notes}]")]
            case "underbrace" | "overbrace":
                content = self._text()
                if self._peek() not in ("^", "_"):
                    return [Atom(content)]
                self._take()
                return [Atom(f"({content}) [{self._text()}]")]
        return [self._symbol(name)]

    def _option(self) -> str:
        option = self._skip(_OPTION)
        return as_text(option[1]) if option else ""

    def _symbol(self, name: str) -> Atom:
        if (sign := commands.symbol(name)) is None or unicodedata.combining(sign):
            written = f"\\{name}"
            while self._peek() == "{":
                written += f"{{{self._text()}}}"
            return Atom(written, "name")
        start = self._at - len(name) - 1
        is_spaced = self._source[start - 1 : start].isspace()
        if name.isalpha() and (sign.isalpha() or sign in _PREFIXES or not is_spaced):
            self._skip(_SPACE_BEFORE_FACTOR)  # it only ends the command's name
        return Atom(sign, "name" if sign in "∑∏∫∬∭∮" else "plain")

    def _environment(self) -> str:
        name = self._text().rstrip("*")
        if name in ("array", "subarray", "alignat", "alignedat"):
            self._argument()  # its columns
        rows: list[list[str]] = [[]]
        while True:
            rows[-1].append(joined(self._sequence(_CELL_ENDS)).strip())
            if (end := self._take()) == "\\\\":
                self._skip(_ROW_GAP)
                rows.append([])
            elif end != "&":
                self._argument()
                return table(name, [row for row in rows if any(row)], self._is_display)


def _accented(text: str, mark: str) -> str:
    """A line runs over every character. Another accent is put on the last one."""
    return "".join(char + mark for char in text) if mark in "\u0305\u0336" else text + mark
