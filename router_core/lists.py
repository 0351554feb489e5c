"""Finds the list and the items that a person's words mean. Pure."""

import re
from collections.abc import Sequence
from functools import lru_cache

from router_core.store.lists import ListItem
from router_core.text.words import normalise, stem, terms, words

SHOPPING, TODO = "shopping", "todo"
"""These two have a name in each language, so that a family's Russian and English share them."""
_BUILT_IN = {
    SHOPPING: re.compile(r"(?:grocery )?shopping|grocer(?:y|ies)|покуп\w+|продукт\w*"),
    TODO: re.compile(r"to ?dos?|tasks?|дела?|задач\w?"),
}
_NO_NAME = re.compile(r"\b(?:lists?|my|our|the|a|new|спис\w+|мо[йи]|наш|новый)\b")


def list_named(said: str, existing: Sequence[str]) -> str:
    """The name of the list that is meant, which may be a new one. Empty if none is named."""
    name = " ".join(_NO_NAME.sub("", " ".join(words(said))).split())
    for built_in, pattern in _BUILT_IN.items():
        if pattern.fullmatch(name):
            return built_in
    wanted = set(terms(name))
    alike = [each for each in dict.fromkeys(existing) if wanted and wanted <= set(terms(each))]
    if same := [each for each in alike if wanted == set(terms(each))]:
        return same[0]
    return alike[0] if len(alike) == 1 else name


def items_meant(said: str, items: Sequence[ListItem]) -> list[ListItem]:
    """The item with these words or, failing that, all that hold them or that they hold."""
    if same := [each for each in items if item_key(said) == item_key(each.text)]:
        return same
    wanted = _terms(said)
    pairs = ((each, _terms(each.text)) for each in items)
    return [each for each, own in pairs if wanted and own and (wanted <= own or own <= wanted)]


@lru_cache(maxsize=1000)
def item_key(text: str) -> str:
    """Equal for two ways to write one item."""
    return " ".join(map(stem, words(text))) or normalise(text).strip()


@lru_cache(maxsize=1000)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))
