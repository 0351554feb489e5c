"""Corrects or refuses the values that a query compares its columns with. Pure.

SQLite finds no rows for a misspelt value, or for 3 against '03', and gives no error.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from sqlglot import exp

from router_core.tables.cells import as_day, as_time, is_negated, without_time
from router_core.text.words import normalise, stem, words
from router_core.types.tables import BadQuery, Column

_MAX_STEMMED = 5000
_ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "hour")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def compared_literals(comparison: exp.Expr | None) -> list[exp.Literal]:
    is_plain = isinstance(comparison, (exp.EQ, exp.NEQ, exp.In, *_ORDERING))
    found = comparison.iter_expressions() if comparison and is_plain else ()
    return [each for each in found if isinstance(each, exp.Literal)]


def check_comparisons(query: exp.Query, columns: Mapping[str, Column]) -> None:
    for function in [*query.find_all(exp.TimeToStr, exp.Substring)]:
        for literal in compared_literals(function.parent):
            literal.replace(exp.Literal.string(literal.name))
    for node in [*query.find_all(exp.Column)]:
        if not (column := columns.get(node.name)):
            continue
        user = cast(exp.Expr, node.parent)
        if (part := (user.name if user.key == "anonymous" else user.key).lower()) in _DATE_PARTS:
            _check_date_part(user, part, column)
        elif not compared_literals(user):
            continue
        elif column.kind == "text":
            _check_texts(node, user, column, columns.values())
        else:
            for literal in compared_literals(user):
                _check_figure(literal, user, column)


def _check_date_part(function: exp.Expr, part: str, column: Column) -> None:
    if column.kind != (kind := "time" if part == "hour" else "date"):
        raise BadQuery(f"{part}() needs a {kind}, which {column.name} is not.")
    if isinstance(function.parent, (exp.And, exp.Where)):
        raise BadQuery(f"Compare {part}({column.name}) with a number.")
    for literal in compared_literals(function.parent):
        if not literal.name.isdigit():
            raise BadQuery(f"{part}() is a number, never '{literal.name}'.")
        literal.replace(exp.Literal.number(int(literal.name)))


def _check_figure(literal: exp.Literal, comparison: exp.Expr, column: Column) -> None:
    if column.kind == "number":
        if literal.is_string and not _NUMBER.fullmatch(literal.name):
            raise BadQuery(f"{column.name} is a number, never '{literal.name}'.")
    elif column.kind == "time":
        if not (time := as_time(literal.name)):
            raise BadQuery(f"{column.name} has only HH:MM:SS, and no dates.")
        literal.replace(exp.Literal.string(time))
    else:
        text, time = without_time(literal.name)
        if not (day := as_day(text)) or day.day_first != day.month_first:
            raise BadQuery(f"'{text}' is no date. Use year({column.name}), month({column.name}).")
        ends_a_day = time == "23:59:59" and isinstance(comparison, (exp.LTE, exp.Between))
        if time not in (None, "00:00:00") and not ends_a_day:
            raise BadQuery(f"{column.name} has only days. Compare it with no time.")
        literal.replace(exp.Literal.string(day.day_first))


def _check_texts(
    node: exp.Column, comparison: exp.Expr, column: Column, others: Iterable[Column]
) -> None:
    literals = compared_literals(comparison)
    if isinstance(comparison, _ORDERING):
        if not all(each.is_string for each in literals):
            raise BadQuery(f"{column.name} holds no numbers.")
        return
    condition = exp.or_(*(_equal_to(each.name, node, column, others) for each in literals))
    if isinstance(comparison, exp.NEQ):
        condition = exp.NEQ(**condition.args) if condition.key == "eq" else exp.not_(condition)
        if column.has_gaps:  # a blank is not that value either
            condition = exp.or_(condition, node.is_(exp.null()))
    comparison.replace(exp.paren(condition) if condition.key == "or" else condition)


def _equal_to(text: str, node: exp.Column, column: Column, others: Iterable[Column]) -> exp.Expr:
    if value := _spelled(text, column):
        return node.eq(value)
    if wholes := _having(text, column):
        return node.eq(wholes[0]) if len(wholes) == 1 else node.like(f"%{text}%")
    # Not between columns of one kind, such as a sender and a receiver.
    unlike = (c for c in others if c.kind == "text" and {*c.values}.isdisjoint(column.values))
    for other in unlike:
        if value := _spelled(text, other):
            return exp.column(other.name, quoted=False).eq(value)
    return node.eq(text)


def _spelled(text: str, column: Column) -> str | None:
    """The column's value that the text is, in any case and any grammatical form."""
    values, plain = cast(Sequence[str], column.values), normalise(text)
    if text in values:
        return text
    if same := next((each for each in values if normalise(each) == plain), None):
        return same
    stems = [*map(stem, words(text))]
    alike = [each for each in values[:_MAX_STEMMED] if [*map(stem, words(each))] == stems]
    return alike[0] if stems and len(alike) == 1 else None


def _having(text: str, column: Column) -> list[str]:
    """The values of which it is a whole word or more, as "Lidl" is of "LIDL 0412 BERLIN"."""
    part = re.compile(rf"(?<!\w){re.escape(normalise(text))}(?!\w)")
    found = [each for each in map(str, column.values) if text and part.search(normalise(each))]
    return [] if any(is_negated(text, each) for each in found) else found
