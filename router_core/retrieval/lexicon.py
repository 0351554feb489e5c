"""Finds, among the words that a store holds, those that a word of a message may stand for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from router_core.text.rarity import is_ordinary, rarity
from router_core.text.spelling import consonants, sound
from router_core.text.thesaurus import examples_of, kinds_of, synonyms
from router_core.text.words import STOP_WORDS, ends, has_cyrillic, stem, words

_MAX_TERMS = 40
_NAME = re.compile(r"(?<=[^.!?\s] )[A-ZА-ЯЁ]\w+|\b\w*\d[\w.:]*")
_STOP_SOUNDS = frozenset(sound(word) for word in STOP_WORDS if has_cyrillic(word))


class Link(Enum):
    """How two words are related, by how far the one can be taken for the other."""

    SAME = 1.0
    SPELLING = 0.9
    SYNONYM = 0.8
    TYPO = 0.75
    EXAMPLE = 0.6
    DERIVED = 0.55
    KIND = 0.4


@dataclass(frozen=True)
class Term:
    word: str
    stem: str
    rarity: float
    is_name: bool
    with_neighbours: tuple[str, ...] = ()
    """The word written as one with the words beside it, as "true nas" is "TrueNAS"."""


def query_terms(message: str) -> list[Term]:
    message = ends(message)
    names = _NAME.findall(message)
    if has_cyrillic(message):
        names += re.findall("[A-Za-z]{2,}", message)
    named, found = set(words(" ".join(names))), words(message)
    if len(found) > 4 * _MAX_TERMS:  # a paste: the question stands before it or after it
        found = found[: 2 * _MAX_TERMS] + found[-2 * _MAX_TERMS :]
    joined = defaultdict[str, list[str]](list)
    for pair in pairwise(found):
        for word in pair if "".join(pair).isalpha() else ():
            joined[word].append("".join(pair))
    every = {
        stem(word): Term(word, stem(word), rarity(stem(word)), word in named, (*joined[word],))
        for word in found
        if word not in STOP_WORDS and not _is_russian_in_latin(word)
    }
    return sorted(every.values(), key=lambda term: -term.rarity)[:_MAX_TERMS]


def _is_russian_in_latin(word: str) -> bool:
    return word.isascii() and sound(word) in _STOP_SOUNDS and not is_ordinary(stem(word))


class Lexicon:
    def __init__(self) -> None:
        self.stems: set[str] = set()
        self._words: set[str] = set()
        self._by_sound: dict[str, tuple[str, ...]] = {}
        self._by_consonants: dict[str, tuple[str, ...]] = {}
        self._by_part: dict[str, tuple[str, ...]] = {}
        self._by_start: dict[str, list[str]] = {}
        self._by_length = defaultdict[int, list[str]](list)

    def add(self, word: str, term: str) -> None:
        """`term` is the word's stem."""
        if word in self._words:
            return
        self._words.add(word)
        self.stems.add(term)
        if not word.isalpha():
            # An address is also known by its end, and an address with a port by either half.
            for part in {*_halves(word), *re.findall(r"(?=\.(\d+\.[\d.]{1,50}))", word[:100])}:
                _append(self._by_part, part, term)
            return
        for key in {sound(word), sound(term)}:
            if key not in self._by_sound:
                self._by_start.setdefault(key[:4], []).append(key)
                self._by_length[len(key)].append(key)
            _append(self._by_sound, key, term)
            _append(self._by_consonants, consonants(key), term)

    def add_pair(self, first: str, second: str) -> None:
        """Two words that may be asked for as one: "homeassistant"."""
        for word in (first, second):
            _append(self._by_part, first + second, stem(word))

    def links(self, term: Term) -> dict[str, Link]:
        found: dict[str, Link] = {}
        for link, stems in self._candidates(term):
            for each in self.stems.intersection(stems):
                if each not in found or link.value > found[each].value:
                    found[each] = link
        return found

    def _candidates(self, term: Term) -> Iterator[tuple[Link, frozenset[str] | tuple[str, ...]]]:
        yield Link.SAME, (term.stem,)
        yield Link.SPELLING, self._by_part.get(term.word, ())
        if not term.word.isalpha():
            yield Link.SPELLING, _halves(term.word)
            return
        yield Link.SYNONYM, synonyms(term.stem)
        yield Link.EXAMPLE, examples_of(term.stem)
        yield Link.KIND, kinds_of(term.stem)
        for pair in term.with_neighbours:
            yield Link.SPELLING, self._by_sound.get(sound(pair), ()) if len(pair) > 5 else ()
        ordinary, keys = is_ordinary(term.stem), {sound(term.word), sound(term.stem)}
        for key in (key for key in keys if len(key) >= 3):
            alike = self._by_sound.get(key, ())
            yield Link.TYPO if ordinary and len(key) < 5 else Link.SPELLING, alike
            yield Link.DERIVED, self._derived(key)
            if len(skeleton := consonants(key)) >= 4:
                by_ear = self._by_consonants.get(skeleton, ())
                yield Link.TYPO, tuple(s for s in by_ear if s.isascii() != term.stem.isascii())
            if not ordinary and term.stem not in self.stems:
                yield Link.TYPO, self._misspelt(key)

    def _derived(self, key: str) -> tuple[str, ...]:
        """Words that start alike: a stemmer undoes only some of what a language builds."""
        others = (
            other
            for other in self._by_start.get(key[:4], ())
            if abs(len(other) - len(key)) <= 4
            and (size := max(4, min(len(key), len(other)) - 1))
            and other[:size] == key[:size]
        )
        return tuple(each for other in others for each in self._by_sound[other])

    def _misspelt(self, key: str) -> tuple[str, ...]:
        slips = 0 if len(key) < 4 else 1 if len(key) < 8 else 2
        return tuple(
            each
            for length in range(len(key) - slips, len(key) + slips + 1)
            for other, _, _ in process.extract(
                key, self._by_length.get(length, ()), scorer=OSA.distance, score_cutoff=slips
            )
            for each in self._by_sound[other]
        )


def _halves(word: str) -> tuple[str, ...]:
    return tuple(word.split(":")) if "." in word and ":" in word else ()


def _append(index: dict[str, tuple[str, ...]], key: str, term: str) -> None:
    if term not in (known := index.get(key, ())) and len(known) < 50:
        index[key] = (*known, term)
