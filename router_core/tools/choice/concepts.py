"""Maps English and Russian words to home-lab concepts, despite typos and transliteration."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from router_core.text.words import CACHED_WORDS, STOP_WORDS, in_latin, stem

ACTION, STATE = "!", "~"
_SHORTEST_WITH_TYPO = 5
_LONGEST_WORD = 24
_SAME_SOUNDS = (("x", "ks"), ("ck", "k"), ("c", "k"), ("ph", "f"), ("w", "v"), ("y", "i"))
_DOUBLED = re.compile(r"(.)\1")

Concepts = tuple[str, ...]


@dataclass(frozen=True)
class _Lexicon:
    implied: dict[str, Concepts]
    by_word: dict[str, Concepts]
    by_stem: dict[str, Concepts]
    by_sound: dict[str, Concepts]
    by_typo: dict[str, Concepts]


def concepts_in(found: Sequence[str]) -> list[Concepts]:
    """The concepts of each word. A phrase's concepts go to its first word."""
    phrases = _lexicon().by_stem
    each = [concepts_of(word) for word in found]
    for at, (first, second) in enumerate(pairwise(map(stem, found))):
        if phrase := phrases.get(f"{first}_{second}"):
            each[at], each[at + 1] = phrase, ()
    return each


def implied_by(concept: str) -> Concepts:
    return _lexicon().implied[concept]


@lru_cache(maxsize=CACHED_WORDS)
def concepts_of(word: str) -> Concepts:
    lexicon = _lexicon()
    if word in STOP_WORDS or len(word) > _LONGEST_WORD:
        return ()
    if exact := lexicon.by_word.get(word):  # "ups" and "up" have one stem
        return exact
    return lexicon.by_stem.get(stem(word)) or lexicon.by_sound.get(sound(word), ())


@lru_cache(maxsize=CACHED_WORDS)
def concepts_if_mistyped(word: str) -> Concepts:
    """The concepts of a word one letter away. It is a guess: the word may be no typo."""
    if not _SHORTEST_WITH_TYPO <= len(word) <= _LONGEST_WORD or word in STOP_WORDS:
        return ()
    return next(filter(None, map(_lexicon().by_typo.get, _with_deletions(word))), ())


@lru_cache(maxsize=CACHED_WORDS)
def sound(word: str) -> str:
    """A phonetic key, equal for "docker" and "докера". Short words are left as they are."""
    spelt = in_latin(stem(word))
    if len(spelt) <= 2:
        return word
    for letters, same in _SAME_SOUNDS:
        spelt = spelt.replace(letters, same)
    return _DOUBLED.sub(r"\1", spelt) if len(spelt) > 4 else stem(word)


def _with_deletions(word: str) -> list[str]:
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]


@cache
def _lexicon() -> _Lexicon:
    implied = {}
    by_word, by_stem, by_sound, by_typo = (defaultdict[str, Concepts](tuple) for _ in range(4))
    text = Path(__file__).with_name("concepts.txt").read_text(encoding="utf-8")
    for line in text.splitlines():
        if line.startswith("#"):
            continue
        head, _, listed = line.partition(":")
        concept, *others = head.replace(">", "").split()
        implied[concept] = tuple(others)
        for word in listed.split():
            entries = [(by_stem, "_".join(map(stem, word.split("_")))), (by_sound, sound(word))]
            entries.append((by_word, word))
            if len(word) >= _SHORTEST_WITH_TYPO:
                entries += ((by_typo, near) for near in _with_deletions(word))
            for index, key in entries:
                if concept not in index[key]:
                    index[key] += (concept,)
    return _Lexicon(implied, dict(by_word), dict(by_stem), dict(by_sound), dict(by_typo))
