"""Phonetic keys, which are equal for "проксмокс" and "Proxmox"."""

import re
from functools import lru_cache

from router_core.text.words import CACHED_INDEX_WORDS, in_latin

_SAME_SOUND = (
    (r"'", ""),
    (r"dzh|dj|zh", "j"),
    (r"shch|sch|sh", "š"),
    (r"t?ch", "č"),
    (r"x", "ks"),
    (r"ts", "c"),
    (r"ph", "f"),
    (r"(?<=[ktgw])h", ""),
    (r"qu", "kv"),
    (r"ck|q|c(?![eiy])", "k"),
    (r"[cz]", "s"),
    (r"w", "v"),
    (r"oo|yu", "u"),
    (r"ya", "a"),
    (r"y[oe]", "e"),
    (r"ee|y", "i"),
    (r"(.)\1+", r"\1"),
)
_RULES = [(re.compile(letters), sound) for letters, sound in _SAME_SOUND]


@lru_cache(maxsize=CACHED_INDEX_WORDS)
def sound(word: str) -> str:
    """Returns the phonetic key, without final vowels: Russian changes those with every case."""
    key = in_latin(word[:40])
    for letters, replacement in _RULES:
        key = letters.sub(replacement, key)
    return key[:3] + key[3:].rstrip("aeiou")


def consonants(key: str) -> str:
    """English vowels are the least predictable part of a name that is written by ear."""
    return re.sub("[aeiou]", "", key).replace("j", "g")
