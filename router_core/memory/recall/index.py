"""The facts of one place, held in memory for searching by words and by vectors."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from router_core.inference.embedder import Vectors
from router_core.retrieval.lexicon import Lexicon, Term
from router_core.text.rarity import rarity
from router_core.text.words import STOP_WORDS, has_cyrillic, stem, words

Entry = tuple[int, str, bytes | None]
"""A fact's id, its text with its tags, and its vector."""


class FactIndex:
    """A fact has a row and a slot.

    Rows are in the order of the facts' keys, so that ties fall the same way however the shelf was
    filled. Slots are in the order of arrival, so that a new fact moves no vector and no posting.
    Everything public but `vectors` is by row.
    """

    def __init__(self, facts: Sequence[Entry], keys: Sequence[str] = ()) -> None:
        """`keys` are the facts', ascending. Only `extend` needs them."""
        self.ids = [number for number, _, _ in facts]
        self.slots = np.arange(len(facts))
        self.lexicon = Lexicon()
        self._keys = list(keys)
        self._slot_of: dict[int, int] = {}
        self._postings = defaultdict[str, list[int]](list)
        self.weights = np.array([self._index(number, text) for number, text, _ in facts], float)
        self.is_russian = np.array([has_cyrillic(text) for _, text, _ in facts], bool)
        # A model that was replaced under the same name may have left vectors of another size.
        size = next((len(vector) for _, _, vector in reversed(facts) if vector), 0)
        self.has_vector = np.array([len(vector or b"") == size > 0 for _, _, vector in facts], bool)
        self._vectors: Vectors = np.zeros((0, size // 4), np.float32)
        self._make_room()
        for slot, (_, _, vector) in enumerate(facts):
            if vector and len(vector) == size:
                self._vectors[slot] = np.frombuffer(vector, np.float32)

    @property
    def vectors(self) -> Vectors:
        """By slot, with zeros for a fact that has none."""
        return self._vectors[: len(self.ids)]

    def vector_of(self, fact_id: int) -> Vectors | None:
        slot = self._slot_of.get(fact_id)
        return self._vectors[slot] if slot is not None and self._vectors[slot].any() else None

    def holders(self, term: str) -> int:
        return len(self._postings.get(term, ()))

    def matches(self, terms: Sequence[Term]) -> NDArray[np.float64]:
        """For each term and each fact, the value of their best link."""
        found = np.zeros((len(terms), len(self.ids)))
        for by_slot, term in zip(found, terms, strict=True):
            links = self.lexicon.links(term)
            for each in sorted(links, key=lambda each: links[each].value):
                by_slot[self._postings[each]] = links[each].value
        return found.take(self.slots, axis=1)

    def extend(self, facts: Sequence[Entry], keys: Sequence[str]) -> int:
        """Takes the facts and the vectors that it lacks, and gives how many of the two it took."""
        taken = 0
        for (number, text, vector), key in zip(facts, keys, strict=True):
            if number not in self._slot_of:
                self._insert(number, text, key)
                taken += 1
            if vector and self.vector_of(number) is None and self._put_vector(number, vector):
                taken += 1
        return taken

    def _insert(self, number: int, text: str, key: str) -> None:
        row = bisect(self._keys, key)
        self.slots = np.insert(self.slots, row, len(self.ids))
        self.weights = np.insert(self.weights, row, self._index(number, text))
        self.is_russian = np.insert(self.is_russian, row, has_cyrillic(text))
        self.has_vector = np.insert(self.has_vector, row, False)
        self._keys.insert(row, key)
        self.ids.insert(row, number)
        self._make_room()

    def _put_vector(self, number: int, blob: bytes) -> bool:
        """False if it is not of the others' size, or is there already."""
        vector, is_its_row = np.frombuffer(blob, np.float32), self.slots == self._slot_of[number]
        if not self._vectors.shape[1]:
            self._vectors = np.zeros((len(self._vectors), len(vector)), np.float32)
        if len(vector) != self._vectors.shape[1] or self.has_vector[is_its_row].any():
            return False
        self._vectors[self._slot_of[number]] = vector
        self.has_vector[is_its_row] = True
        return True

    def _make_room(self) -> None:
        """With a quarter to spare, so that the vectors are seldom copied."""
        if len(self._vectors) < len(self.ids):
            old = self._vectors
            self._vectors = np.zeros((len(self.ids) * 5 // 4 + 8, old.shape[1]), np.float32)
            self._vectors[: len(old)] = old

    def _index(self, number: int, text: str) -> float:
        """Gives the fact the next slot, and returns the weight of its words."""
        slot = self._slot_of[number] = len(self._slot_of)
        found, stems, weight = _read(text)
        for word in found:
            self.lexicon.add(word, stem(word))
        for first, second in pairwise(found):
            if first.isascii() and (first + second).isalpha() and second.isascii():
                self.lexicon.add_pair(first, second)
        for each in stems:
            self._postings[each].append(slot)
        return 1e-6 + weight


@lru_cache(maxsize=20_000)
def _read(text: str) -> tuple[tuple[str, ...], frozenset[str], float]:
    found = tuple(word for word in words(text) if word not in STOP_WORDS)
    stems = frozenset(map(stem, found))
    return found, stems, sum(map(rarity, stems))
