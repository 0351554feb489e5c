"""Cuts the lines of a page where a gap or a vertical line may part columns."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from router_core.documents.formats.pdf.words import Rule, Word, is_number, line_text, lines_of

WIDEST_SPACE = 0.75  # of the font's size


@dataclass(eq=False, slots=True)
class Phrase:
    words: Sequence[Word]
    text: str
    left: float
    right: float
    y: float
    size: float
    order: int
    is_table: bool = False
    """It is a whole table that was read by its lines, and `y` is its top."""

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Phrase":
        first, right = words[0], max(word.right for word in words)
        return cls(words, line_text(words), first.left, right, first.y, first.size, first.order)

    @property
    def bottom(self) -> float:
        return max(word.y for word in self.words)

    def overlaps(self, other: "Phrase") -> bool:
        return self.left < other.right and other.left < self.right


Row = list[Phrase]


def phrases_of(words: Iterable[Word], down: Sequence[Rule]) -> list[Phrase]:
    """`down` is sorted from left to right."""
    phrases, places = [], [rule.at for rule in down]
    for line in lines_of(words):
        run, right = line[:1], line[0].right
        for word in line[1:]:
            between = down[bisect(places, right - 1) : bisect(places, word.left + 1)]
            is_ruled = any(rule.start < word.y - 0.3 * word.size < rule.end for rule in between)
            if is_ruled or word.left - right > _widest_space(run[-1], word):
                phrases.append(Phrase.of(run))
                run = []
            run.append(word)
            right = max(right, word.right)
        phrases.append(Phrase.of(run))
    return phrases


def _widest_space(last: Word, word: Word) -> float:
    """The numbers of a tight table stand closer than that, but not as close as in 12 500."""
    size, gap = min(last.size, word.size), word.left - last.right
    if not (is_number(last.text) and is_number(word.text) and word.edges):
        return WIDEST_SPACE * size
    is_monospaced = abs(gap * len(word.text) / ((word.right - word.left) or 1) - 1) < 0.03
    may_go_on = last.text[-1].isdigit() and len(last.text) < 5 and word.text[:3].isdigit()
    return (WIDEST_SPACE if is_monospaced or may_go_on else 0.4) * size


def rows_of(phrases: Iterable[Phrase]) -> list[Row]:
    rows: list[Row] = []
    for each in sorted(phrases, key=lambda each: each.y):
        first = rows[-1][0] if rows else None
        is_level = first and each.y - first.y < 0.45 * min(each.size, first.size)
        if first and is_level and not (each.is_table or first.is_table):
            rows[-1].append(each)
        else:
            rows.append([each])
    return [sorted(row, key=lambda each: each.left) for row in rows]
