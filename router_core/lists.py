"""Finds the list and the items that a person's words mean. Pure."""

import re
from collections.abc import Sequence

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


def is_same_item(one: str, other: str) -> bool:
    return _stems(one) == _stems(other)


def items_meant(said: str, items: Sequence[ListItem]) -> list[ListItem]:
    """The item with these words or, failing that, all that hold them or that they hold."""
    if same := [each for each in items if is_same_item(said, each.text)]:
        return same
    wanted = set(terms(said))
    pairs = ((each, set(terms(each.text))) for each in items)
    return [each for each, own in pairs if wanted and own and (wanted <= own or own <= wanted)]


def _stems(text: str) -> list[str]:
    return list(map(stem, words(text))) or [normalise(text).strip()]
