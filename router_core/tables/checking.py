"""Checks a model's query against the tables, and corrects its slips. Pure.

SQLite runs nearly anything: it adds up texts, and takes a group's figure from any of its rows.
Either would give a wrong figure and no error.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import sqlglot
from rapidfuzz import fuzz
from sqlglot import exp

from router_core.tables.comparisons import check_comparisons, compared_literals
from router_core.tables.period_checks import complete_period, keep_to_the_year
from router_core.text.words import in_latin
from router_core.types.tables import BadQuery, Column, Hint, TableSchema

_SAME_WORD, _FEWEST_LETTERS = 85, 6
_ARITHMETIC = (exp.Sum, exp.Avg, exp.Median, exp.Abs, exp.Mul, exp.Div, exp.Add, exp.Sub)
_DATE_PARTS = {"%Y": "year", "%m": "month", "%d": "day", "%H": "hour"}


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
    if isinstance(query, exp.Select):
        _complete_select(query, tables)
    used = _resolve_tables(query, tables)
    columns = {column.name: column for table in used for column in table.columns}
    _resolve_columns(query, columns)
    for node in [*query.find_all(exp.Extract, exp.TimeToStr, exp.ILike)]:
        node.replace(_in_our_dialect(node))
    _check_arithmetic(query, columns)
    _drop_needless_windows(query)
    check_comparisons(query, columns)
    for select in query.find_all(exp.Select):
        _check_bare_columns(select, columns)
        _order_groups_by_figure(select, columns)
    for median in [*query.find_all(exp.Median)]:
        median.replace(exp.Anonymous(this="median", expressions=[median.this]))
    keep_to_the_year(query, hints)
    complete_period(query, hints, columns)
    return query, used


def _complete_select(select: exp.Select, tables: Sequence[TableSchema]) -> None:
    """A small model that writes FILTER puts every condition there, and may forget FROM."""
    named = {each.name for each in select.find_all(exp.Column)}
    having = [table for table in tables if named & {each.name for each in table.columns}]
    if not select.find(exp.Table) and len(having) == 1:
        select.from_(exp.table_(having[0].name, quoted=False), copy=False)
    only = select.selects[0].unalias() if len(select.selects) == 1 else None
    if isinstance(only, exp.Filter) and not select.args.get("group"):
        select.where(only.expression.this, copy=False)  # so that the count of rows is of these
        only.replace(only.this)


def _nearest(name: str, names: Iterable[str]) -> str | None:
    """Only a long word may be misspelt: `sales_jan` is not `sales_jun`."""
    parts = re.split("[_ ]", in_latin(name.lower()))  # a model mixes the alphabets

    def is_alike(a: str, b: str) -> bool:
        is_word = a.isalpha() and len(a) >= _FEWEST_LETTERS
        return a == b or (is_word and fuzz.ratio(a, b) >= _SAME_WORD)

    alike = [
        each
        for each in names
        if len(its := in_latin(each).split("_")) == len(parts) and all(map(is_alike, parts, its))
    ]
    return max(alike, key=lambda each: fuzz.ratio(each, name.lower()), default=None)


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
        is_a_value = node.arg_key != "this" and isinstance(node.parent, exp.Predicate)
        if name := _nearest(node.name, columns):
            node.set("this", exp.to_identifier(name, quoted=False))
        elif is_a_value and node.this.quoted:
            node.replace(exp.Literal.string(node.name))
        else:
            raise BadQuery(f"There is no column {node.name}. There are: {', '.join(columns)}.")


def _in_our_dialect(node: exp.Expr) -> exp.Expr:
    """`month(x)` is a number, which is then compared with 3 and '03' alike."""
    if isinstance(node, exp.ILike):
        return exp.Like(**node.args)
    if isinstance(node, exp.Extract):
        return exp.Anonymous(this=node.name.lower(), expressions=[node.expression])
    part, column = _DATE_PARTS.get(node.text("format")), node.find(exp.Column)
    if part and column and compared_literals(node.parent):
        return exp.Anonymous(this=part, expressions=[column])
    return node


def _check_arithmetic(query: exp.Query, columns: Mapping[str, Column]) -> None:
    for node in [*query.find_all(exp.Column, exp.CurrentDate)]:
        column, user = columns.get(node.name), node.parent
        while isinstance(user, (exp.Max, exp.Min, exp.Paren, exp.Cast)):
            user = user.parent
        if not isinstance(user, _ARITHMETIC):
            continue
        if isinstance(node, exp.CurrentDate) or (column and column.kind == "date"):
            raise BadQuery("Count days with julianday().")
        if column and column.kind != "number":
            raise BadQuery(f"{column.name} holds no numbers.")
        is_a_half = node.name.endswith(("_spent", "_received")) and isinstance(user, exp.Sub)
        if column and column.has_gaps and (isinstance(user, exp.Add) or is_a_half):
            node.replace(exp.func("coalesce", node.copy(), 0))  # or a blank would void its row
    for minus in query.find_all(exp.Sub):
        if re.fullmatch(r"\d{4} - \d\d? - \d\d?", minus.sql()):
            raise BadQuery("Compare the date itself, with dates in quotation marks.")
    for division in query.find_all(exp.Div):
        division.set("typed", False)  # 1 / 2 is a half


def _drop_needless_windows(query: exp.Query) -> None:
    """Beside an ordinary sum, `SUM(x) OVER ()` has one arbitrary row to add up."""
    for window in [*query.find_all(exp.Window)]:
        if not (select := window.parent_select) or select.args.get("group"):
            continue
        if any(not each.find_ancestor(exp.Window) for each in select.find_all(exp.AggFunc)):
            window.replace(window.this)


def _check_bare_columns(select: exp.Select, columns: Mapping[str, Column]) -> None:
    """Beside MAX or MIN, SQLite takes them from that very row."""
    found = [each for item in select.selects for each in item.find_all(exp.AggFunc)]
    aggregates = [each for each in found if each.parent_select is select]
    if select.find(exp.Window) or any(isinstance(each, (exp.Max, exp.Min)) for each in aggregates):
        return
    group, where = select.args.get("group"), select.args.get("where")
    fixed = {c.name for clause in (group, where) if clause for c in clause.find_all(exp.Column)}
    for item in select.selects:
        column = columns.get(item.unalias().name) if item.unalias().key == "column" else None
        if column and column.name not in fixed and item.alias not in fixed:
            if group and column.kind == "number" and not group.find(exp.Literal):
                raise BadQuery(f"A group needs a figure such as SUM({column.name}).")
            if aggregates and not group:
                raise BadQuery(f"Add GROUP BY {column.name}, or leave it out.")


def _order_groups_by_figure(select: exp.Select, columns: Mapping[str, Column]) -> None:
    """Sorted by a bare column, groups come in the order of one arbitrary row of each."""
    group, order = select.args.get("group"), select.args.get("order")
    if not (group and order):
        return
    for key in [each.this for each in order.expressions]:
        is_bare = isinstance(key, exp.Column) and key.name in columns
        if not is_bare or key.name in select.named_selects or key in group.find_all(exp.Column):
            continue
        figures = [each.unalias() for each in select.selects if key in each.find_all(exp.Column)]
        if len(figures) != 1:
            raise BadQuery(f"Order the groups by a figure such as SUM({key.name}).")
        key.replace(figures[0].copy())
