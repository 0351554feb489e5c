"""Chooses what a prompt quotes, within a number of tokens. Pure."""

from collections.abc import Iterable, Sequence

from router_core.prompt.tokens import TokenScale
from router_core.types import DocumentPassage

_LABEL_TOKENS = 8


class Selection:
    def __init__(self, tokens: int) -> None:
        self.left = tokens
        self.taken: list[DocumentPassage] = []

    def take_all(self, passages: Sequence[DocumentPassage]) -> bool:
        """All of them, or none."""
        if (cost := _cost(passages)) > self.left:
            return False
        self.left -= cost
        self.taken += passages
        return True

    def take(
        self, passages: Iterable[DocumentPassage], tokens: float | None = None, most: int = 100
    ) -> None:
        """In order, those that fit and say something new. The first may go over `tokens`."""
        floor, before = 0 if tokens is None else self.left - tokens, len(self.taken)
        texts = {each.text for each in self.taken}
        for passage in passages:
            count = len(self.taken) - before
            fits = count < most and (not count or self.left - _cost([passage]) >= floor)
            if fits and passage.text not in texts and self.take_all([passage]):
                texts.add(passage.text)

    def take_from_log(
        self,
        matches: Sequence[DocumentPassage],
        errors: Sequence[DocumentPassage],
        ends: Sequence[DocumentPassage],
    ) -> None:
        """Each kind has its share, so that none crowds out the start and the end."""
        reserved = min(_cost(ends[:2]), self.left // 2)
        self.left -= reserved
        self.take(matches, self.left * (0.4 if errors else 1))
        self.take(errors)
        self.left += reserved
        self.take([*ends[:2], *errors, *matches, *ends[2:]])


def spread(count: int, most: int) -> list[int]:
    """Positions, in an order in which any first few cover the document evenly."""
    fractions = [0.0, 1.0]
    fractions += (odd / 2**depth for depth in range(1, 8) for odd in _scattered(depth))
    return list(dict.fromkeys(round(each * (count - 1)) for each in fractions))[:most]


def _scattered(depth: int) -> list[int]:
    return sorted(range(1, 2**depth, 2), key=lambda odd: f"{odd:0{depth}b}"[::-1])


def _cost(passages: Sequence[DocumentPassage]) -> int:
    """Rows that follow each other share one header."""
    shown, count = {(each.extent, each.position) for each in passages}, TokenScale().count
    starts = (each for each in passages if (each.extent, each.position - 1) not in shown)
    headers = sum(count(each.header) for each in starts if each.header)
    return headers + sum(count(each.text) + _LABEL_TOKENS for each in passages)
