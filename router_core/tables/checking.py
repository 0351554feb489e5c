"""Checks a model's query against the tables, and corrects its slips. Pure.

SQLite runs nearly anything: it compares a text with a number, and finds no rows for a misspelt
value. Either would give a wrong figure and no error.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import sqlglot
from rapidfuzz import fuzz, process
from sqlglot import exp

from router_core.tables.cells import as_day, as_time, without_time
from router_core.text.words import normalise, terms
from router_core.types.tables import BadQuery, Column, Hint, TableSchema

_SAME_NAME = 85
_MAX_STEMMED = 5000
_ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_ARITHMETIC = (exp.Sum, exp.Avg, exp.Median, exp.Abs, exp.Mul, exp.Div, exp.Add, exp.Sub)
_DATE_PARTS = {"%Y": "year", "%m": "month", "%d": "day", "%H": "hour"}

_LIMITS = {"year": r"\b(?:19|20)\d\d\b", "months": r"(?i)\b(?:month|quarter)\(|\d{4}-\d\d"}


def checked(
    sql: str, tables: Sequence[TableSchema], hints: Sequence[Hint]
) -> tuple[exp.Query, list[TableSchema]]:
    """The corrected query, and the tables that it reads."""
    try:
        statements = [each for each in sqlglot.parse(sql, "sqlite") if each]
    except sqlglot.errors.SqlglotError:
        raise BadQuery("That is not valid SQL.") from None
    if len(statements) != 1 or not isinstance(query := statements[0], exp.Query):
        raise BadQuery("Write one SELECT.")
    used = _resolve_tables(query, tables)
    columns = {column.name: column for table in used for column in table.columns}
    _resolve_columns(query, columns)
    for node in [*query.find_all(exp.Extract, exp.TimeToStr, exp.Median, exp.ILike)]:
        node.replace(_in_our_dialect(node))
    for node in [*query.find_all(exp.Column)]:
        if column := columns.get(node.name):
            _check_use(node, column, columns.values())
    for select in query.find_all(exp.Select):
        _order_groups_by_figure(select, columns)
    _add_forgotten_period(query, hints, columns)
    for division in query.find_all(exp.Div):
        division.set("typed", False)  # 1 / 2 is a half
    return query, used


def _order_groups_by_figure(select: exp.Select, columns: Mapping[str, Column]) -> None:
    """Sorted by a bare column, groups come in the order of one arbitrary row of each."""
    group, order = select.args.get("group"), select.args.get("order")
    for ordered in order.expressions if group and order else ():
        key = ordered.this
        if not isinstance(key, exp.Column) or key.name not in columns:
            continue
        if key.name in select.named_selects or (group and key in group.find_all(exp.Column)):
            continue
        figures = [each.unalias() for each in select.selects if key in each.find_all(exp.Column)]
        if len(figures) != 1:
            raise BadQuery(f"Order the groups by a figure such as SUM({key.name}).")
        key.replace(figures[0].copy())


def _add_forgotten_period(
    query: exp.Query, hints: Sequence[Hint], columns: Mapping[str, Column]
) -> None:
    """If the question names one year, or one part of a year, and the query names none."""
    sql = query.sql()
    # "Spring" may be a product's name, which the query then has.
    unused = [hint for hint in hints if set(terms(hint.said)).isdisjoint(terms(sql))]
    for kind, sign in _LIMITS.items():
        named = {hint.sql for hint in unused if hint.limits == kind}
        if len(named) != 1 or re.search(sign, sql):
            continue
        condition = exp.condition(named.pop())
        selects = [*query.find_all(exp.Select)]
        if len(selects) == 1 and all(c.name in columns for c in condition.find_all(exp.Column)):
            selects[0].where(condition, copy=False)


def _nearest(name: str, names: Iterable[str]) -> str | None:
    name = "_".join(name.lower().split())
    found = process.extractOne(name, [*names], scorer=fuzz.ratio, score_cutoff=_SAME_NAME)
    # q1_sales is no misspelling of q2_sales.
    return found[0] if found and _digits(found[0]) == _digits(name) else None


def _digits(text: str) -> list[str]:
    return [sign for sign in text if sign.isdigit()]


def _resolve_tables(query: exp.Query, tables: Sequence[TableSchema]) -> list[TableSchema]:
    by_name, used = {table.name: table for table in tables}, dict[str, TableSchema]()
    its_own = {each.alias for each in query.find_all(exp.CTE)}
    for node in query.find_all(exp.Table):
        if node.name not in its_own:
            if not (name := _nearest(node.name, by_name)):
                raise BadQuery(f"There is no table {node.name}.")
            node.set("this", exp.to_identifier(name, quoted=False))
            used[name] = by_name[name]
    if not used:
        raise BadQuery("Select from a table.")
    return [*used.values()]


def _resolve_columns(query: exp.Query, columns: Mapping[str, Column]) -> None:
    aliases = {each.alias for each in query.find_all(exp.Alias)}
    for node in [*query.find_all(exp.Column)]:
        if node.is_star or node.name in columns or node.name in aliases:
            continue
        if name := _nearest(node.name, columns):
            node.set("this", exp.to_identifier(name, quoted=False))
        elif node.this.quoted and node.arg_key in ("expression", "expressions") and _compares(node):
            node.replace(exp.Literal.string(node.name))
        else:
            raise BadQuery(f"There is no column {node.name}. There are: {', '.join(columns)}.")


def _compares(node: exp.Expr) -> bool:
    return isinstance(node.parent, exp.Predicate)


def _in_our_dialect(node: exp.Expr) -> exp.Expr:
    """`month(x)` is a number, which equals 3 and '03' alike once `_check_use` has seen it."""
    if isinstance(node, exp.ILike):
        return exp.Like(**node.args)
    if isinstance(node, exp.Median):
        return exp.Anonymous(this="median", expressions=[node.this])
    if isinstance(node, exp.Extract):
        return exp.Anonymous(this=node.name.lower(), expressions=[node.expression])
    if (part := _DATE_PARTS.get(node.text("format"))) and (column := node.find(exp.Column)):
        return exp.Anonymous(this=part, expressions=[column])
    return node


def _literals(comparison: exp.Expr | None) -> list[exp.Literal]:
    is_plain = isinstance(comparison, (exp.EQ, exp.NEQ, exp.In, *_ORDERING))
    found = comparison.iter_expressions() if comparison and is_plain else ()
    return [each for each in found if isinstance(each, exp.Literal)]


def _check_use(node: exp.Column, column: Column, others: Iterable[Column]) -> None:
    parent = cast(exp.Expr, node.parent)
    if column.kind != "number" and isinstance(parent, _ARITHMETIC):
        raise BadQuery(f"{column.name} holds no numbers.")
    if isinstance(parent, (exp.Year, exp.Quarter, exp.Month, exp.Day, exp.Hour, exp.Anonymous)):
        for literal in _literals(parent.parent):
            if not literal.name.replace(".", "").isdigit():
                raise BadQuery(f"{parent.sql()} is a number, never '{literal.name}'.")
            literal.replace(exp.Literal.number(literal.name.lstrip("0") or 0))
    for literal in _literals(parent):
        if column.kind == "text":
            _check_text(node, literal, column, others)
        elif column.kind != "number":
            literal.replace(exp.Literal.string(_moment(literal.name, column)))
        elif literal.is_string and not literal.name.lstrip("-").replace(".", "", 1).isdigit():
            raise BadQuery(f"{column.name} is a number, never '{literal.name}'.")


def _moment(text: str, column: Column) -> str:
    if column.kind == "time":
        if time := as_time(text):
            return time
        raise BadQuery(f"{column.name} has only HH:MM:SS, and no dates.")
    if (day := as_day(without_time(text)[0])) and day.day_first == day.month_first:
        return str(day.day_first)
    raise BadQuery(f"'{text}' is no date. Use year({column.name}) and month({column.name}).")


def _check_text(
    node: exp.Column, literal: exp.Literal, column: Column, others: Iterable[Column]
) -> None:
    comparison = cast(exp.Expr, node.parent)
    if isinstance(comparison, _ORDERING):
        if not literal.is_string:
            raise BadQuery(f"{column.name} holds no numbers.")
    elif value := _spelled(literal.name, column):
        literal.replace(exp.Literal.string(value))
    elif isinstance(comparison, exp.EQ) and (found := _elsewhere(literal.name, others)):
        comparison.replace(exp.column(found[0], quoted=False).eq(found[1]))
    elif isinstance(comparison, exp.EQ) and _is_a_part(literal.name, column):
        comparison.replace(node.like(f"%{literal.name}%"))


def _spelled(text: str, column: Column) -> str | None:
    """The column's value that the text is, in any case and any grammatical form."""
    values, plain = cast(Sequence[str], column.values), normalise(text)
    if text in values:
        return text
    if same := next((each for each in values if normalise(each) == plain), None):
        return same
    stems = terms(text)
    alike = [each for each in values[:_MAX_STEMMED] if stems and terms(each) == stems]
    return alike[0] if len(alike) == 1 else None


def _elsewhere(text: str, columns: Iterable[Column]) -> tuple[str, str] | None:
    found = [(c.name, value) for c in columns if c.kind == "text" and (value := _spelled(text, c))]
    return found[0] if len(found) == 1 else None


def _is_a_part(text: str, column: Column) -> bool:
    """Whether it is a whole word or more of some value, as "Lidl" is of "LIDL 0412 BERLIN"."""
    part = f" {normalise(text)} "
    return any(part in f" {normalise(str(value))} " for value in column.values)
