"""What the classifier sees of a message. Changing this means retraining.

`make model` does it for the router, and `make recall-model` for extraction.
"""

import re
from functools import lru_cache
from itertools import pairwise

from router_core.text.addresses import IPV4
from router_core.text.words import CACHED_WORDS, in_latin, normalise, stem

_MAX_CHARS = 1200
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[^\w\s]|_|\n")
_SHAPES = {
    "address": re.compile(rf"\b{IPV4}\b"),
    "path": re.compile(r"(?<![\w/])/\w+/\w"),
    "option": re.compile(r"(?<!\S)--?[a-z]"),
    "call": re.compile(r"\w\(.{0,60}\)"),
    "formula": re.compile(r"[\da-z)]\s?[+*^=<>]\s?[\da-z(]"),
    "both_scripts": re.compile(r"[а-я]{2}\W+[a-z]{2}|[a-z]{2}\W+[а-я]{2}"),
}


def tokens(text: str) -> list[str]:
    if len(text) > _MAX_CHARS:  # a paste: the request stands before it or after it
        text = f"{text[: _MAX_CHARS // 2]} {text[-_MAX_CHARS // 2 :]}"
    return _TOKEN.findall(normalise(text).strip())


def features(text: str) -> list[str]:
    """Distinct features, each starting with a letter that names its group."""
    found = tokens(text)
    stems = ["^", *map(_stem, found), "$"]
    numbers = sum(token.isdigit() for token in found)
    sentences = sum(token in ".?!" for token in found)
    start = normalise(text[:_MAX_CHARS])
    every = [
        *(feature for token in found for feature in token_features(token)),
        *(f"b{first} {second}" for first, second in pairwise(stems)),
        f"slength{len(found).bit_length()}",
        f"snumbers{min(numbers, 4)}",
        f"ssentences{min(sentences, 4)}",
        *(f"s{name}" for name, shape in _SHAPES.items() if shape.search(start)),
    ]
    return list(dict.fromkeys(every))


@lru_cache(maxsize=CACHED_WORDS)
def token_features(token: str) -> tuple[str, ...]:
    """The stem, and letter runs in Latin: those survive typos and tie "прокса" to "Proxmox"."""
    if not token.isalpha():
        return (f"w{_stem(token)}",)
    spelt = f"<{in_latin(token[:24])}>".replace("x", "ks").replace("ck", "k")
    runs = (spelt[at : at + size] for size in (3, 4, 5) for at in range(len(spelt) - size + 1))
    return (f"w{stem(token)}", *(f"c{run}" for run in runs))


def _stem(token: str) -> str:
    if token.isdigit():
        return "0" * min(len(token), 4)
    return "⏎" if token == "\n" else stem(token)
