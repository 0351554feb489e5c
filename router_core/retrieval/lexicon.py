"""Reads a query's words, and expands each to its other forms, spellings and synonyms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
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
_BYTES_A_STEM, _BYTES_A_PART = 280, 150
_FEWEST_CONSONANTS = 4
_MOST_WITH_ONE_START = 2000
_NAME = re.compile(r"(?<=[^.!?\s] )[A-ZА-ЯЁ]\w+|\b\w*\d[\w.:]*")
_STOP_SOUNDS = frozenset(sound(word) for word in STOP_WORDS if has_cyrillic(word))


class Link(Enum):
    """How two words are related. The value is what a match through this link is worth."""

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


_Candidates = Iterator[tuple[Link, Iterable[str]]]


def query_terms(message: str) -> list[Term]:
    """The words to search for, rarest first."""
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


def expand(term: Term) -> dict[str, Link]:
    """The stems that the term may stand for in any text. A `Lexicon` finds more in its own."""
    return _strongest(_related(term))


def _related(term: Term) -> _Candidates:
    yield Link.SAME, (term.stem,)
    if has_cyrillic(term.word) and len(term.word) >= 4:
        # The stemmer parts "депозит" from "депозита", and "замок" from "замка".
        yield Link.SPELLING, (term.word, *_with_fleeting_vowel(term.stem))
        yield Link.SPELLING, (stem(term.stem),) if len(term.stem) >= 5 else ()
    if term.word.isalpha():
        yield Link.SYNONYM, synonyms(term.stem)
        yield Link.EXAMPLE, examples_of(term.stem)
        yield Link.KIND, kinds_of(term.stem)


def _with_fleeting_vowel(term: str) -> list[str]:
    if re.search(r"..[^аеиоуыэюя][ое][кцлн]$", term):
        return [term[:-2] + term[-1]]
    is_cluster = re.search(r"..[^аеиоуыэюя][кцлн]$", term)
    return [term[:-1] + vowel + term[-1] for vowel in "ое" if is_cluster]


def _strongest(candidates: Iterable[tuple[Link, Iterable[str]]]) -> dict[str, Link]:
    weakest_first = sorted(candidates, key=lambda pair: pair[0].value)
    return {each: link for link, stems in weakest_first for each in stems}


class Lexicon:
    """The words of an index, arranged to find them by a typo or in the other alphabet."""

    def __init__(self) -> None:
        # There is one for each chat. A dict takes half the memory of a set, and most keys have
        # one value, so values are joined by spaces: a tuple for each would outweigh the words.
        self._stems: dict[str, None] = {}
        self._by_sound: dict[str, str] = {}
        self._by_consonants: dict[str, str] = {}
        self._by_part: dict[str, str] = {}
        self._by_start: dict[str, str] = {}
        self._by_length = defaultdict[int, list[str]](list)

    @property
    def size(self) -> int:
        return _BYTES_A_STEM * len(self._stems) + _BYTES_A_PART * len(self._by_part)

    def add(self, word: str, term: str) -> None:
        """`term` is the word's stem."""
        if word == term and term in self._stems:
            return
        self._stems[term] = None
        if word.isdigit():
            return
        if not word.isalpha():
            # An address is also known by its end, and an address with a port by either half.
            for part in {*_halves(word), *re.findall(r"(?=\.(\d+\.[\d.]{1,50}))", word[:100])}:
                _append(self._by_part, part, term)
            return
        for key in {sound(word), sound(term)}:
            if key not in self._by_sound:
                _append(self._by_start, key[:4], key, _MOST_WITH_ONE_START)
                self._by_length[len(key)].append(key)
            is_new = _append(self._by_sound, key, term)
            if is_new and len(skeleton := consonants(key)) >= _FEWEST_CONSONANTS:
                _append(self._by_consonants, skeleton, term)

    def add_pair(self, first: str, second: str) -> None:
        """Two words that may be asked for as one: "homeassistant"."""
        for word in (first, second):
            _append(self._by_part, first + second, stem(word))

    def links(self, term: Term) -> dict[str, Link]:
        """The stems of this index that the term may stand for."""
        candidates = (*_related(term), *self._spelt_alike(term))
        return _strongest((link, self._stems.keys() & stems) for link, stems in candidates)

    def _spelt_alike(self, term: Term) -> _Candidates:
        yield Link.SPELLING, _listed(self._by_part, term.word)
        if not term.word.isalpha():
            yield Link.SPELLING, _halves(term.word)
            return
        for pair in term.with_neighbours:
            yield Link.SPELLING, _listed(self._by_sound, sound(pair)) if len(pair) > 5 else ()
        ordinary, keys = is_ordinary(term.stem), {sound(term.word), sound(term.stem)}
        for key in (key for key in keys if len(key) >= 3):
            alike = _listed(self._by_sound, key)
            yield Link.TYPO if ordinary and len(key) < 5 else Link.SPELLING, alike
            yield Link.DERIVED, self._derived(key)
            if len(skeleton := consonants(key)) >= _FEWEST_CONSONANTS:
                by_ear = _listed(self._by_consonants, skeleton)
                yield Link.TYPO, tuple(s for s in by_ear if s.isascii() != term.stem.isascii())
            if not ordinary and term.stem not in self._stems:
                yield Link.TYPO, self._misspelt(key)

    def _derived(self, key: str) -> tuple[str, ...]:
        """Words that start alike: a stemmer undoes only some of what a language builds."""
        others = (
            other
            for other in _listed(self._by_start, key[:4])
            if abs(len(other) - len(key)) <= 4
            and (size := max(4, min(len(key), len(other)) - 1))
            and other[:size] == key[:size]
        )
        return tuple(each for other in others for each in _listed(self._by_sound, other))

    def _misspelt(self, key: str) -> tuple[str, ...]:
        slips = 0 if len(key) < 4 else 1 if len(key) < 8 else 2
        return tuple(
            each
            for length in range(len(key) - slips, len(key) + slips + 1)
            for other, _, _ in process.extract(
                key, self._by_length.get(length, ()), scorer=OSA.distance, score_cutoff=slips
            )
            for each in _listed(self._by_sound, other)
        )


def _halves(word: str) -> tuple[str, ...]:
    return tuple(word.split(":")) if "." in word and ":" in word else ()


def _listed(index: dict[str, str], key: str) -> list[str]:
    return index.get(key, "").split()


def _append(index: dict[str, str], key: str, value: str, most: int = 50) -> bool:
    """False if the key already has this value."""
    if not (known := index.get(key)):
        index[key] = value
    elif f" {value} " in f" {known} ":
        return False
    elif known.count(" ") + 1 < most:
        index[key] = f"{known} {value}"
    return True
