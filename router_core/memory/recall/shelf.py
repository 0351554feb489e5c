"""The facts of one place, held in memory for searching by words and by vectors."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from router_core.inference.embedder import Vectors
from router_core.memory.lexicon import Lexicon, Term, rarity
from router_core.memory.words import STOP_WORDS, has_cyrillic, stem, words


class Shelf:
    def __init__(self, facts: Sequence[tuple[int, str, bytes | None]]) -> None:
        """Each fact's id, its text with its tags, and its vector."""
        self.ids = [number for number, _, _ in facts]
        self.lexicon = Lexicon()
        self.is_russian = np.array([has_cyrillic(text) for _, text, _ in facts], bool)
        self._rows = defaultdict[str, list[int]](list)
        self.weights = np.full(len(facts), 1e-6)
        for row, (_, text, _) in enumerate(facts):
            found, stems, weight = _read(text)
            self.weights[row] += weight
            for word in found:
                self.lexicon.add(word, stem(word))
            for first, second in pairwise(found):
                if first.isascii() and (first + second).isalpha() and second.isascii():
                    self.lexicon.add_pair(first, second)
            for each in stems:
                self._rows[each].append(row)
        # A model that was replaced under the same name may have left vectors of another size.
        size = next((len(vector) for _, _, vector in reversed(facts) if vector), 0)
        self.has_vector = np.array([len(vector or b"") == size > 0 for _, _, vector in facts], bool)
        blobs = (each[2] if has else None for each, has in zip(facts, self.has_vector, strict=True))
        joined = b"".join(blob or bytes(size) for blob in blobs)
        self.vectors: Vectors = np.frombuffer(joined, np.float32).reshape(len(facts), size // 4)

    def holders(self, term: str) -> int:
        return len(self._rows.get(term, ()))

    def matches(self, terms: Sequence[Term]) -> NDArray[np.float64]:
        """For each term and each fact, the value of their best link."""
        found = np.zeros((len(terms), len(self.ids)))
        for row, term in zip(found, terms, strict=True):
            links = self.lexicon.links(term)
            for each in sorted(links, key=lambda each: links[each].value):
                row[self._rows[each]] = links[each].value
        return found


@lru_cache(maxsize=20_000)
def _read(text: str) -> tuple[tuple[str, ...], frozenset[str], float]:
    found = tuple(word for word in words(text) if word not in STOP_WORDS)
    stems = frozenset(map(stem, found))
    return found, stems, sum(map(rarity, stems))
