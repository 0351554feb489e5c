"""A linear model of whether a message wants a tool, and which.

Changing `features` or its word lists means retraining: `make tool-model`.
"""

import math
import re
from functools import cache, lru_cache
from itertools import combinations, groupby, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from router_core.linear import SparseRow, softmax
from router_core.text.addresses import LOOSE_IPV4
from router_core.text.features import token_features
from router_core.text.words import CACHED_WORDS, STOP_WORDS, has_cyrillic, stem
from router_core.tools.choice.concepts import ACTION, STATE, concepts_in
from router_core.tools.choice.rules import (
    LARGE_NUMBER,
    SMALL_NUMBER,
    bare_request,
    is_bare_arithmetic,
    is_possible,
    is_writing_task,
)

_TOKEN = re.compile(r"[^\W\d_]+|\d+(?:[.,:]\d+)*|[^\w\s']|\n")
_ADDRESS = re.compile(LOOSE_IPV4)
_THING, _OTHER_WORD = "@", "*"
_INFINITIVE = re.compile(r"(?:ть|ться|ти)$")
_PAST = re.compile(r"(?:[аиеуя]л[аио]?|лся|л[аио]сь|ed)$")
MODEL_FILE = Path(__file__).with_name("model.npz")
NONE, OUTSIDE = "none", "outside"
BUILT_IN_INTENTS = (
    "calculate",
    "subnet",
    "current_time",
    "date_math",
    "set_reminder",
    "list_reminders",
    "cancel_reminder",
    "search_facts",
    "search_history",
    "search_documents",
)
"""Each is the name of a tool."""
INTENTS = (OUTSIDE, *BUILT_IN_INTENTS)
_LETTER_RUN_WEIGHT = 0.4
_NEGLIGIBLE = 0.02
_SURE_WITHOUT_CONTEXT = 0.8


def tokens(text: str) -> list[str]:
    """`text` is normalised. A number in words becomes a figure of about its size."""
    return [_as_figure(token) for token in _TOKEN.findall(text)]


@lru_cache(maxsize=CACHED_WORDS)
def _as_figure(token: str) -> str:
    return "5" if SMALL_NUMBER.fullmatch(token) else "50" if LARGE_NUMBER.match(token) else token


def features(found: list[str]) -> list[str]:
    """Distinct features. Besides the words, their pattern: "is nginx up" is "is @ ~"."""
    found = found[:-1] if found[-1:] in (["."], ["!"]) else found
    is_asked = found[-1:] == ["?"]
    found = found[:-1] if is_asked else found
    concepts = concepts_in(found)
    plain = ["^", *map(_plain, found), "$"]
    masks = ["^", *map(_mask, found, concepts), "$"]
    masks = [mask for mask in masks if mask not in ("#filler", "the", ",", "'")]
    pattern = [mask for mask, _ in groupby(masks)]
    opener = masks[1] if masks[1] != _OTHER_WORD else plain[1]
    kinds = dict.fromkeys(mask for mask in pattern if mask[0] in "@~!#0")
    marks = [*kinds, f"asked{is_asked}", f"length{len(found).bit_length()}"]
    marks.append(f"others{min(masks.count(_OTHER_WORD), 4)}")
    marks.append(f"numbers{min(sum(token[0].isdigit() for token in found), 3)}")
    beside_things = [
        _THING if each and not each[0].startswith((ACTION, STATE)) else word
        for word, each in zip(plain[1:-1], concepts, strict=True)
    ]
    every = [
        *(feature for token in found if token.isalpha() for feature in token_features(token)),
        *(f"t{token}" for token in found if not token[0].isdigit()),
        *(f"k{concept}" for each in concepts for concept in each),
        *(f"b{first} {second}" for first, second in pairwise(plain)),
        *(f"p{first} {second}" for first, second in pairwise(pattern)),
        *(f"p{' '.join(pattern[at : at + 3])}" for at in range(len(pattern) - 2)),
        *(f"m{first} {second}" for first, second in pairwise(["^", *beside_things, "$"])),
        f"a{' '.join(pattern)}",
        *(f"s{mark}" for mark in marks),
        *(f"o{opener} {mark}" for mark in marks),
        *(f"x{one} {other}" for one, other in combinations(sorted(marks), 2)),
    ]
    return list(dict.fromkeys(every))


def _plain(token: str) -> str:
    if not token[0].isdigit():
        return token if token in STOP_WORDS else stem(token)
    if _ADDRESS.fullmatch(token):
        return "0.0.0.0"
    return "0:0" if ":" in token else "0" * min(len(token), 3)


@lru_cache(maxsize=CACHED_WORDS)
def _mask(token: str, concepts: tuple[str, ...]) -> str:
    if kind := _kinds().get(token):
        return f"#{kind}"
    if not concepts:
        return _OTHER_WORD if token.isalpha() and token not in STOP_WORDS else _plain(token)
    if concepts[0].startswith(ACTION):  # a stem is the same for "restart it" and "I restarted it"
        is_infinitive = has_cyrillic(token) and _INFINITIVE.search(token)
        return "!to" if is_infinitive else "!did" if _PAST.search(token) else ACTION
    return STATE if concepts[0].startswith(STATE) else _THING


@cache
def _kinds() -> dict[str, str]:
    lines = Path(__file__).with_name("kinds.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(":") for line in lines if not line.startswith("#"))
    return {word: kind for kind, listed in entries for word in listed.split()}


def intent_chances(text: str) -> dict[str, float]:
    """The probability of each intent that is not negligible. `text` comes from `own_words`."""
    if not any(map(str.isalnum, text)) or is_writing_task(text):
        return {}
    if is_bare_arithmetic(text):
        return {"calculate": 1.0}
    found = _predict(text)
    if request := bare_request(text):
        for intent, chance in _predict(request).items():
            if chance >= _SURE_WITHOUT_CONTEXT:
                found[intent] = max(chance, found.get(intent, 0))
    return found


def _predict(text: str) -> dict[str, float]:
    columns, weights = _shipped_model()
    known, values = sparse_row(features(tokens(text)), columns)
    logits = values @ weights[known] + weights[-1]
    chances = (softmax(logits[1:]) / (1 + math.exp(-logits[0]))).tolist()
    return {
        intent: chance
        for intent, chance in zip(INTENTS, chances, strict=True)
        if chance >= _NEGLIGIBLE and is_possible(intent, text)
    }


def sparse_row(seen: list[str], columns: dict[str, int]) -> SparseRow:
    known = [name for name in seen if name in columns]
    values = np.array([_LETTER_RUN_WEIGHT if name[0] == "c" else 1.0 for name in known])
    return np.array([columns[name] for name in known], np.intp), values / len(seen) ** 0.5


@cache
def _shipped_model() -> tuple[dict[str, int], NDArray[np.float32]]:
    with np.load(MODEL_FILE) as saved:
        names = saved["names"].tobytes().decode().split("\0")
        return {name: at for at, name in enumerate(names)}, saved["weights"].astype(np.float32)
