"""Tells apart two facts whose words agree, where a capital or a sign may be the whole point."""

import re

from router_core.text.relations import Relation, relation
from router_core.text.tags import without_outer_tags

_PLAIN = re.compile(r"[^\W\d_]++(?:['’-][^\W\d_]++)*+|\d++(?:[.,:]\d++)*+")
_SIGN_OF_A_VALUE = re.compile(r"[/\\_@#&*=~^|!?]|\.\.")
_AROUND_A_WORD = "\"'«»“”(),;:"
_WITHOUT_YO = str.maketrans("ёЁ", "еЕ")


def compare(new: str, old: str) -> Relation:
    """The `relation` of two facts, corrected for the signs and tags that it does not read."""
    # Only words with the same letters are compared for case, so "ё" must not hide a capital.
    new, old = new.translate(_WITHOUT_YO), old.translate(_WITHOUT_YO)
    found = relation(new, old)
    if found in (Relation.SAME, Relation.IMPLIED):
        differs = _has_own_value(new, old) or (found is Relation.SAME and _has_own_value(old, new))
        return Relation.CONFLICT if differs else found
    untagged = without_outer_tags(new), without_outer_tags(old)
    if untagged != (new, old) and relation(*untagged) is Relation.CONFLICT:
        return Relation.CONFLICT
    return found


def _has_own_value(text: str, other: str) -> bool:
    """Whether it has a password, a path or the like that the other lacks or spells otherwise."""
    others = _tokens(other)
    letters = set(map(_letters, others))
    return any(
        _SIGN_OF_A_VALUE.search(token)
        or (_letters(token) in letters and not _PLAIN.fullmatch(token))
        for token in _tokens(text) - others
    )


def _tokens(text: str) -> set[str]:
    """The words between spaces, without the punctuation of the sentence."""
    tokens = (token if token.endswith("..") else token.removesuffix(".") for token in text.split())
    return {token.strip(_AROUND_A_WORD) for token in tokens} - {"", "-", "–", "—"}


def _letters(token: str) -> str:
    return "".join(filter(str.isalnum, token.casefold()))
