"""Words and lines on a page. Lengths are in points, and `y` grows downwards."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

_PLAIN_SCRIPT = re.compile(r"[-−+]?\d+|\S|\([^()]*\)")
_NEEDS_NO_MARK = re.compile(r"st|nd|rd|th|er|[ºª°®™©*†‡′″'’]+|TM")
_NUMBER = re.compile(r"\W*\d[\d\W]*")
_DOTS = re.compile(r"(?:\. ?){5,}")


@dataclass(eq=False, slots=True)
class Word:
    text: str
    left: float
    right: float
    y: float
    """Its baseline."""
    size: float
    order: int
    """Its place in the file, which mostly is the order in which it was written."""
    edges: list[float] = field(default_factory=list)
    """Where each character starts, if that is known."""
    is_spaced: bool = True
    """A space comes before it, however close the last word is."""
    script: str = ""
    """`^` for a superscript and `_` for a subscript."""

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def without(self, left: float, right: float) -> list["Word"]:
        """What remains when the characters between the two are taken out."""
        edges, parts = [*self.edges, self.right], list[Word]()
        for is_out, run in groupby(
            range(len(self.edges)), lambda at: left < (edges[at] + edges[at + 1]) / 2 < right
        ):
            if not is_out:
                start, end = (places := list(run))[0], places[-1] + 1
                part = replace(self, text=self.text[start:end], edges=edges[start:end])
                part.left, part.right = edges[start], edges[end]
                part.is_spaced = self.is_spaced and not parts
                parts.append(part)
        return parts


@dataclass(frozen=True, slots=True)
class Rule:
    """A horizontal line at the height `at`, or a vertical one at the distance `at`."""

    at: float
    start: float
    end: float


class ByHeight:
    """Finds words by their baselines."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._words = sorted(words, key=lambda word: word.y)
        self._heights = [word.y for word in self._words]

    def between(self, top: float, bottom: float) -> list[Word]:
        return self._words[bisect_left(self._heights, top) : bisect_right(self._heights, bottom)]


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def lines_of(words: Iterable[Word]) -> list[list[Word]]:
    """From top to bottom, each from left to right."""
    lines: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.y):
        if lines and word.y - lines[-1][0].y < 0.45 * min(word.size, lines[-1][0].size):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: (word.left, word.order)) for line in lines]


def line_text(line: Sequence[Word]) -> str:
    parts, before = list[str](), None
    for script, group in groupby(line, lambda word: word.script):
        run, text = list(group), ""
        gap = _gap(before, run[0]) if before else ""
        for last, word in zip([None, *run], run, strict=False):
            text += (_gap(last, word) if last else "") + word.text
        if before and before.script and not script and text[0].isalnum():
            # H₂O is one word, but nothing may seem to continue an exponent.
            gap = gap if before.script == "_" and text[0].isalpha() else " "
        parts += [gap, _marked(script, text) if script else text]
        before = run[-1]
    return _DOTS.sub("… ", "".join(parts))


def text_of(words: Iterable[Word]) -> str:
    """All of them on one line."""
    return " ".join(map(line_text, lines_of(words)))


def _gap(last: Word, word: Word) -> str:
    distance = (word.left - last.right) / max(word.size, last.size)
    if word.script and not last.script:
        return "" if distance < 0.2 else " "
    return " " if word.is_spaced or not -0.5 < distance < 0.15 else ""


def _marked(script: str, text: str) -> str:
    if script == "^" and _NEEDS_NO_MARK.fullmatch(text):
        return text
    if script == "_" and text.isascii() and text.isdigit():
        return text.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
    return script + (text if _PLAIN_SCRIPT.fullmatch(text) else f"({text})")
