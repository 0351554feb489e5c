"""The facts of some scopes, kept in memory for searching by words and by vectors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from router_core.inference.embedder import Vectors
from router_core.linear import Floats
from router_core.retrieval.lexicon import Lexicon, Term
from router_core.retrieval.scoring import Scores, match_matrix
from router_core.text.rarity import rarity
from router_core.text.words import STOP_WORDS, has_cyrillic, stem, words

Entry = tuple[int, str, bytes | None]
"""A fact's id, its text with its tags, and its vector."""
_BYTES_A_POSTING = 150


class FactIndex:
    """`ids` and each array have one row for each fact, oldest first."""

    def __init__(self, facts: Sequence[Entry] = ()) -> None:
        self.ids: list[int] = []
        self.weights: Floats = np.zeros(0)
        self.is_russian, self.has_vector = np.zeros(0, bool), np.zeros(0, bool)
        self._lexicon = Lexicon()
        self._row_of: dict[int, int] = {}
        self._postings = defaultdict[str, list[int]](list)
        self._vectors: Vectors = np.zeros((0, 0), np.float32)
        self.extend(facts)

    @property
    def size(self) -> int:
        return self._vectors.nbytes + self._lexicon.size + _BYTES_A_POSTING * len(self._postings)

    @property
    def vectors(self) -> Vectors:
        """With zeros for a fact that has none."""
        return self._vectors[: len(self.ids)]

    def count_with(self, term: str) -> int:
        """The number of facts that have this stem."""
        return len(self._postings.get(term, ()))

    def matches(self, terms: Sequence[Term]) -> Scores:
        """For each term and each fact, the value of their best link."""
        postings = (
            (number, link.value, self._postings[each])
            for number, term in enumerate(terms)
            for each, link in self._lexicon.links(term).items()
        )
        return match_matrix(postings, len(terms), len(self.ids))

    def extend(self, facts: Sequence[Entry]) -> int:
        """Adds the facts and the vectors that it lacks, and returns how many of both it added."""
        facts = sorted(facts)
        new = {number: text for number, text, _ in facts if number not in self._row_of}
        self.weights = np.append(self.weights, [self._add(*each) for each in new.items()])
        self.is_russian = np.append(
            self.is_russian, np.fromiter(map(has_cyrillic, new.values()), bool)
        )
        self.has_vector = np.append(self.has_vector, np.zeros(len(new), bool))
        return len(new) + self.add_vectors({number: blob for number, _, blob in facts if blob})

    def add_vectors(self, vectors: Mapping[int, bytes]) -> int:
        """Adds those that its facts lack, by fact id, and returns how many."""
        blobs = {self._row_of[n]: blob for n, blob in vectors.items() if n in self._row_of}
        # A model that was replaced under the same name may have left vectors of another size.
        width = self._vectors.shape[1] or len(next(reversed(blobs.values()), b"")) // 4
        if len(self._vectors) < len(self.ids) or width != self._vectors.shape[1]:
            # With a quarter to spare, so that the vectors are seldom copied.
            old = self._vectors
            self._vectors = np.zeros((len(self.ids) * 5 // 4 + 8, width), np.float32)
            self._vectors[: len(old), : old.shape[1]] = old
        rows = [row for row in blobs if len(blobs[row]) == 4 * width and not self.has_vector[row]]
        for row in rows:
            self._vectors[row], self.has_vector[row] = np.frombuffer(blobs[row], np.float32), True
        return len(rows)

    def _add(self, number: int, text: str) -> float:
        """Gives the fact the next row, and returns the weight of its words."""
        row = self._row_of[number] = len(self.ids)
        self.ids.append(number)
        found, stems, weight = _read(text)
        for word in found:
            self._lexicon.add(word, stem(word))
        for first, second in pairwise(found):
            if first.isascii() and (first + second).isalpha() and second.isascii():
                self._lexicon.add_pair(first, second)
        for each in stems:
            self._postings[each].append(row)
        return 1e-6 + weight


@lru_cache(maxsize=20_000)
def _read(text: str) -> tuple[tuple[str, ...], tuple[str, ...], float]:
    found = tuple(word for word in words(text) if word not in STOP_WORDS)
    stems = tuple(set(map(stem, found)))
    return found, stems, sum(map(rarity, stems))
