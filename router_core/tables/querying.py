"""Runs a model's query. It may take any time and memory, so it has a process of its own."""

from collections.abc import Iterator, Sequence
from itertools import islice

from sqlglot import exp

from router_core.store.scratch_tables import MARK_ROW, select
from router_core.tables.cells import is_failure
from router_core.tables.checking import checked
from router_core.tables.gist import gist
from router_core.types.tables import Computation, Database, Doubt, Hint, QueryResult, TableSchema

_MAX_STATES = 10
_CURRENCIES = ("USD", "EUR", "RUB", "GBP", "CNY", "KZT")


def run_query(database: Database, sql: str, hints: Sequence[Hint] = ()) -> QueryResult:
    """Raises `BadQuery`."""
    query, tables = checked(sql, database.tables, hints)
    columns = [column for table in tables for column in table.columns]
    titles = {column.name: column.title for column in columns}
    selected = select(database.image, _marking_rows(query, tables).sql("sqlite", identify=True))
    computation = Computation(
        source=", ".join(_source(table, database.tables) for table in tables),
        sql=query.sql(),
        gist=gist(query, titles),
        rows=selected.marked,
        total=sum(table.rows for table in tables),
        doubts=tuple(dict.fromkeys(_doubts(query, tables))),
    )
    headings = [
        title
        for each in query.selects
        for title in (
            [column.title for column in columns]
            if each.is_star
            else [titles.get(each.alias_or_name, each.alias) if _is_named(each) else each.sql()]
        )
    ]
    ids = tuple(dict.fromkeys(table.document_id for table in tables))
    return QueryResult(computation, ids, (*headings,), selected.rows, selected.count)


def _doubts(query: exp.Query, tables: Sequence[TableSchema]) -> Iterator[Doubt]:
    named = {each.name for each in query.find_all(exp.Column)}
    takes_all = any(each.is_star for each in query.selects)
    adds_up = query.find(exp.Sum, exp.Avg) is not None
    for table in tables:
        yield from table.doubts if query.find(exp.AggFunc) else ()
        for column in table.columns:
            if column.name in named or takes_all:
                yield from column.doubts
            elif adds_up and len(values := column.values) > 1 and len(values) <= _MAX_STATES:
                rarer = (v for v in map(str, values[1:]) if v in _CURRENCIES or is_failure(v))
                yield from (Doubt("mixed", column.title, each) for each in islice(rarer, 1))


def _is_named(selected: exp.Expr) -> bool:
    return isinstance(selected, exp.Alias | exp.Column)


def _source(table: TableSchema, tables: Sequence[TableSchema]) -> str:
    has_others = sum(each.document_id == table.document_id for each in tables) > 1
    return f"{table.file} › {table.sheet}" if table.sheet and has_others else table.file


def _marking_rows(query: exp.Query, tables: Sequence[TableSchema]) -> exp.Query:
    """The query, made to mark each row of a table that meets its conditions."""
    query, names = query.copy(), {table.name for table in tables}
    for each in [*query.find_all(exp.Select)]:
        source = each.args.get("from_")
        if source and isinstance(table := source.this, exp.Table) and table.name in names:
            row = exp.column("rowid", table.alias_or_name)
            mark: exp.Expr = exp.func(MARK_ROW, exp.Literal.string(table.name), row)
            if where := each.args.get("where"):  # AND would not fix the order
                mark = exp.Case(ifs=[exp.If(this=where.this, true=mark)])
            each.set("where", exp.Where(this=mark))
    return query
