"""Chooses what a prompt quotes, within a number of tokens. Pure."""

from collections.abc import Iterable, Sequence

from router_core.prompt.tokens import TokenScale
from router_core.types import DocumentPassage

_LABEL_TOKENS = 8


class Selection:
    """The passages taken so far, and the tokens that are left."""

    def __init__(self, tokens: int) -> None:
        self.left = tokens
        self.taken: list[DocumentPassage] = []

    def take_all(self, passages: Sequence[DocumentPassage]) -> bool:
        """Takes all of the passages if they fit, or else none. Returns whether they did."""
        if (cost := _cost(passages)) > self.left:
            return False
        self.left -= cost
        self.taken += passages
        return True

    def take(
        self, passages: Iterable[DocumentPassage], tokens: float | None = None, most: int = 100
    ) -> None:
        """Takes the new passages that fit, in order. The first may go over `tokens`."""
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
        """Takes matches and errors, and reserves tokens for the log's start and end."""
        reserved = min(_cost(ends[:2]), self.left // 2)
        self.left -= reserved
        self.take(matches, self.left * (0.4 if errors else 1))
        self.take(errors)
        self.left += reserved
        self.take([*ends[:2], *errors, *matches, *ends[2:]])


def spread(count: int, most: int) -> list[int]:
    """Positions, in an order in which any first few cover the document evenly."""
    # Counting with the bits reversed gives 0, 1/2, 1/4, 3/4, 1/8 and so on.
    fractions = [0, 1, *(int(f"{number:07b}"[::-1], 2) / 128 for number in range(128))]
    return list(dict.fromkeys(round(each * (count - 1)) for each in fractions))[:most]


def _cost(passages: Sequence[DocumentPassage]) -> int:
    """The tokens of the passages. Rows that follow each other share one header."""
    shown, count = {(each.document, each.position) for each in passages}, TokenScale().count
    starts = (each for each in passages if (each.document, each.position - 1) not in shown)
    headers = sum(count(each.header) for each in starts if each.header)
    return headers + sum(count(each.text) + _LABEL_TOKENS for each in passages)
