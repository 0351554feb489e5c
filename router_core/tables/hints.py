"""Finds what a question's words mean in the tables, in any form and either language. Pure.

A small model does not see that «в озоне» is 'OZON 12', least of all among values it is not shown.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import cast

from rapidfuzz.distance import Levenshtein

from router_core.retrieval.lexicon import Link, expand, query_terms
from router_core.tables.cells import is_failure, is_negated
from router_core.tables.periods import periods
from router_core.text.months import month_number
from router_core.text.spelling import consonants, sound
from router_core.text.words import in_latin, normalise, stem, words
from router_core.types.tables import Column, Hint, TableSchema

_MAX_VALUES, _MAX_STATES = 6, 30
_MAX_SEARCHED, _VALUE_CHARS = 20_000, 100
_FEWEST_LETTERS = 5
_LINKS = (Link.SAME, Link.SPELLING, Link.SYNONYM)
_YES = ("yes", "true", "y", "да", "истина")
_QUANTITY = re.compile(r"(?i)\b(?:qty|quantity|units|pcs|кол-во|количество|шт)\b")
_COMPARES = re.compile(r"\bна ?сколько\b(?=.*\bчем\b)|\bhow (?:much|many) (?:more|less|fewer)\b")
_HOW_MANY = re.compile(r"\b(?:how many|сколько(?: всего| штук)*)((?: \w+){1,3})")


def hints(tables: Sequence[TableSchema], question: str, today: date) -> list[Hint]:
    columns = [column for table in tables for column in table.columns]
    meant = {
        in_latin(form): term.word
        for term in query_terms(question)
        if term.word.isalpha() and len(term.word) > 2 and not month_number(term.word)
        for form, link in expand(term).items()
        if link in _LINKS
    }
    texts = [column for column in columns if column.kind == "text"]
    found = _without_repeats([hint for each in texts for hint in _values(each, meant)])
    found += _items(columns, question, found) or _measures(columns, meant)
    found += (hint for each in texts for hint in _flag(each, meant))
    unnamed = [each for each in texts if not any(h.sql.startswith(each.name) for h in found)]
    found += (hint for each in unnamed for hint in _success(each))
    if said := _COMPARES.search(normalise(question)):
        found.append(Hint(said[0], "SUM(…) FILTER (WHERE …) - SUM(…) FILTER (WHERE …)"))
    # With several dates, only the model can tell which one is meant.
    if dates := {column.name for column in columns if column.kind == "date"}:
        named = periods(question, min(dates) if len(dates) == 1 else "…", today)
        found += (hint if len(dates) == 1 else Hint(hint.said, hint.sql) for hint in named)
    return found


def _said(word: str, meant: Mapping[str, str]) -> str | None:
    """The question's word that means this one, perhaps with a typo or by its sound."""
    root = in_latin(stem(word))
    if said := meant.get(in_latin(word)) or meant.get(root):
        return said
    return next((said for form, said in meant.items() if _is_alike(word, root, said, form)), None)


def _is_alike(word: str, root: str, said: str, form: str) -> bool:
    if len(word) < _FEWEST_LETTERS or root[0] != form[0]:
        return False
    if word.isascii() != said.isascii():  # "eclair" and «эклер»
        key = consonants(sound(root))
        return len(key) > 2 and key == consonants(sound(stem(said)))
    return len(root) > _FEWEST_LETTERS and Levenshtein.distance(form, root) == 1


def _without_repeats(found: Sequence[Hint]) -> list[Hint]:
    """Words that name a whole category need not be looked for in other columns too."""

    def is_covered(hint: Hint, other: Hint) -> bool:
        its, others = {*hint.said.split()}, {*other.said.split()}
        return its < others or (its == others and " LIKE " in hint.sql and " = " in other.sql)

    few = found[: 4 * _MAX_VALUES]
    return [each for each in few if not any(is_covered(each, b) for b in few)][:_MAX_VALUES]


def _measures(columns: Sequence[Column], meant: Mapping[str, str]) -> list[Hint]:
    """The columns of numbers that the question names, unless one word names several."""
    named = defaultdict[str, list[str]](list)
    for column in (each for each in columns if each.kind == "number"):
        for said in {_said(word, meant) for word in words(column.title)}:
            named[said or ""].append(column.name)
    return [Hint(said, names[0]) for said, names in named.items() if said and len(names) == 1]


def _values(column: Column, meant: Mapping[str, str]) -> Iterator[Hint]:
    having = defaultdict[str, set[str]](set)
    for value in cast(Sequence[str], column.values[:_MAX_SEARCHED]):
        for word in words(value[:_VALUE_CHARS]):
            having[word].add(value)
    pairs = [(said, word) for word in having if word.isalpha() and (said := _said(word, meant))]
    # The very word wins over its other forms. Whether "not paid" is meant, only the model sees.
    found = {
        said: word
        for said, word in sorted(pairs, key=lambda pair: pair[0] == pair[1])
        if not any(is_negated(word, str(each)) for each in column.values[:_MAX_STATES])
    }
    # "Red wine" names one value, though each of its words is in several.
    common = set.intersection(*(having[word] for word in found.values())) if found else set()
    conditions = defaultdict[str, list[str]](list)
    for said, word in found.items():
        values = common if len(common) == 1 else having[word]
        if len(values) == 1 and len(value := min(values)) <= _VALUE_CHARS:
            conditions["{} = '{}'".format(column.name, value.replace("'", "''"))].append(said)
        elif len(values) < len(column.values):
            conditions[f"{column.name} LIKE '%{word}%'"].append(said)
    return (Hint(" ".join(said), sql) for sql, said in conditions.items())


def _flag(column: Column, meant: Mapping[str, str]) -> Iterator[Hint]:
    """A column of yes and no is named by its title, and not by a value."""
    yes = next((v for v in column.values[:2] if normalise(str(v)) in _YES), None)
    if yes and (said := next(filter(None, (_said(w, meant) for w in words(column.title))), None)):
        yield Hint(said, f"{column.name} = '{yes}'")


def _success(column: Column) -> Iterator[Hint]:
    """A declined payment is no spending, and there are many ways to say "those that passed"."""
    states = [str(each) for each in column.values[:3]]
    if len(states) == 2 and is_failure(states[1]) and "'" not in states[0]:
        yield Hint("unless failed ones are asked for", f"{column.name} = '{states[0]}'")
        yield Hint("if they are", f"{column.name} = '{states[1]}'")


def _items(columns: Sequence[Column], question: str, values: Sequence[Hint]) -> list[Hint]:
    """A quantity is added up for "how many chairs", but not for "how many chair orders"."""
    quantities = [c.name for c in columns if c.kind == "number" and _QUANTITY.match(c.title)]
    if len(quantities) != 1 or not (asked := _HOW_MANY.search(normalise(question))):
        return []
    named = {word for hint in values for word in hint.said.split()}
    following = asked[1].split()
    if following[0].isascii():
        following = [word for word in following if word.endswith("s")]
    if named.isdisjoint(following[:1]):
        return []
    return [Hint(f"how many {following[0]}", f"SUM({quantities[0]})")]
