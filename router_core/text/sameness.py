"""Tells apart two facts whose words agree, where a capital or a sign may be the whole point."""

import re

from router_core.text.relations import Relation, relation
from router_core.text.tags import without_outer_tags

_PLAIN = re.compile(r"[^\W\d_]++(?:['’-][^\W\d_]++)*+|\d++(?:[.,:]\d++)*+")
_SIGN_OF_A_VALUE = re.compile(r"[/\\_@#&*=~^|!?]|\.\.")
_AROUND_A_WORD = "\"'«»“”(),;:"


def compare(new: str, old: str) -> Relation:
    """As `relation`, which reads only words and numbers, but minding signs and tags."""
    stands = relation(new, old)
    if stands in (Relation.SAME, Relation.IMPLIED):
        is_another = _has_own_value(new, old) or (
            stands is Relation.SAME and _has_own_value(old, new)
        )
        return Relation.CONFLICT if is_another else stands
    untagged = without_outer_tags(new), without_outer_tags(old)
    if untagged != (new, old) and relation(*untagged) is Relation.CONFLICT:
        return Relation.CONFLICT
    return stands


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
    """Without the punctuation of the sentence."""
    tokens = (token if token.endswith("..") else token.removesuffix(".") for token in text.split())
    return {token.strip(_AROUND_A_WORD) for token in tokens} - {"", "-", "–", "—"}


def _letters(token: str) -> str:
    return "".join(filter(str.isalnum, token.casefold()))
