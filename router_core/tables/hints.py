"""Finds what a question's words mean in the tables, in any form and either language. Pure.

A small model does not see that «в озоне» is 'OZON 12', least of all among values it is not shown.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import cast

from router_core.retrieval.lexicon import Link, expand, query_terms
from router_core.tables.cells import is_negated
from router_core.tables.periods import periods
from router_core.text.months import month_number
from router_core.text.words import in_latin, normalise, stem, words
from router_core.types.tables import Column, Hint, TableSchema

_MAX_VALUES, _MAX_STATES = 6, 30
_MAX_SEARCHED, _VALUE_CHARS = 20_000, 100
_LINKS = (Link.SAME, Link.SPELLING, Link.SYNONYM)
_YES = ("yes", "true", "y", "да", "истина")
_QUANTITY = re.compile(r"(?i)\b(?:qty|quantity|units|pcs|кол-во|количество|шт)\b")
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
    found = [hint for each in texts for hint in _values(each, meant)][:_MAX_VALUES]
    found += _items(columns, question, found)
    found += (hint for each in texts for hint in _flag(each, meant))
    # With several dates, only the model can tell which one is meant.
    if dates := {column.name for column in columns if column.kind == "date"}:
        named = periods(question, min(dates) if len(dates) == 1 else "…", today)
        found += (hint if len(dates) == 1 else Hint(hint.said, hint.sql) for hint in named)
    return found


def _said(word: str, meant: Mapping[str, str]) -> str | None:
    return meant.get(in_latin(word)) or meant.get(in_latin(stem(word)))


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


def _items(columns: Sequence[Column], question: str, values: Sequence[Hint]) -> list[Hint]:
    """A quantity is added up for "how many chairs", but not for "how many chair orders"."""
    quantities = [c.name for c in columns if c.kind == "number" and _QUANTITY.search(c.title)]
    if len(quantities) != 1 or not (asked := _HOW_MANY.search(normalise(question))):
        return []
    named = {word for hint in values for word in hint.said.split()}
    following = asked[1].split()
    if following[0].isascii():
        following = [word for word in following if word.endswith("s")]
    if named.isdisjoint(following[:1]):
        return []
    return [Hint(f"how many {following[0]}", f"SUM({quantities[0]})")]
