"""Asks a model for a query: describes the tables, and reads the reply. Pure."""

import re
from collections.abc import Sequence
from datetime import date
from typing import cast

from router_core.inference.structured import Json, one_of, record, with_examples
from router_core.prompt.escaping import escape_name, escape_quote
from router_core.tables.results import written
from router_core.text.words import terms
from router_core.types import ChatMessage
from router_core.types.tables import Column, Hint, TableSchema

SCHEMA: Json = record({"sql": {"type": ["null", "string"]}})
"""All of a reply that code reads."""
_ROWS = "(count rows)"
REPLY_TOKENS = 250
_LISTED_IN_FULL, _FULL_LIST_CHARS = 30, 500
_EXAMPLES_OF_MANY = 3
_VALUE_CHARS = 60
_DESCRIPTION_CHARS = 5000

_INSTRUCTION = (
    "Name the column that the figure comes from, then write one SQLite query for it. Use every "
    "condition that the question has, and no other. Take the figure from one column, with no "
    "formula of your own unless the question needs it. If the message needs no data from the "
    "table, give null."
)
_TABLE = """Table farm, 900 rows:
- день: date, 2024-01-02 to 2025-11-30
- товар: 'Мёд', 'Яйца', 'Сыр'
- buyer: text, such as 'Cafe Luna 2', 'School 5'
- штук: number, 1 to 40
- выручка: number, 90 to 8000
- скидка: number, 5 to 50
- оплата: 'карта', 'наличные'"""
_EXAMPLES = (
    (
        f"{_TABLE}\n\nQuestion: how much did honey bring in Q3 2024?\n"
        "Hints: honey: товар = 'Мёд'; q3: quarter(день) = 3; 2024: year(день) = 2024",
        "SELECT SUM(выручка) FROM farm WHERE товар = 'Мёд' AND quarter(день) = 3"
        " AND year(день) = 2024",
    ),
    (
        "Question: сколько сыров продали с марта по май, оплата любая\n"
        "Hints: сыров: товар = 'Сыр'; how many сыров: SUM(штук)",
        "SELECT SUM(штук) FROM farm WHERE товар = 'Сыр' AND month(день) BETWEEN 3 AND 5",
    ),
    ("Question: how long does cheese keep?\nHints: cheese: товар = 'Сыр'", None),
    (
        "Question: кто чаще всех брал по пятницам и сколько раз",
        "SELECT buyer, COUNT(*) FROM farm WHERE weekday(день) = 5 GROUP BY buyer"
        " ORDER BY COUNT(*) DESC LIMIT 1",
    ),
    (
        "Question: на сколько больше штук купили за наличные в мае, чем в апреле\n"
        "Hints: наличные: оплата = 'наличные'; на сколько: SUM(…) FILTER (WHERE …) - SUM(…) FILTER"
        " (WHERE …); в апреле: month(день) = 4; в мае: month(день) = 5",
        "SELECT SUM(штук) FILTER (WHERE month(день) = 5) - SUM(штук) FILTER (WHERE month(день) = 4)"
        " FROM farm WHERE оплата = 'наличные'",
    ),
    (
        "Question: what percent of all pieces from 3 to 9 June 2025 went to Luna?\n"
        "Hints: luna: buyer LIKE '%luna%'; 3 to 9 june 2025: день BETWEEN '2025-06-03' AND"
        " '2025-06-09'",
        "SELECT 100 * SUM(штук) FILTER (WHERE buyer LIKE '%luna%') / SUM(штук) FROM farm"
        " WHERE день BETWEEN '2025-06-03' AND '2025-06-09'",
    ),
)


def request(
    tables: Sequence[TableSchema],
    question: str,
    hints: Sequence[Hint],
    today: date,
    last: tuple[str, str] | None,
) -> list[ChatMessage]:
    """`last` is the question before this one and its query, which "and in April?" needs."""
    opening = f"Now another file.\n{_described(tables, question)}\nToday is {today}.\n\n"
    examples = [(text, _reply(sql)) for text, sql in _EXAMPLES]
    if last:
        examples.append((opening + _asked(last[0], ()), _reply(last[1])))
    message = ChatMessage("user", ("" if last else opening) + _asked(question, hints))
    return [*with_examples(_INSTRUCTION, examples), message]


def schema(tables: Sequence[TableSchema]) -> Json:
    """A model that has named one column first makes up no formula of several."""
    names = {column.name for each in tables for column in each.columns if column.kind == "number"}
    return record({"column": one_of(None, _ROWS, *sorted(names)), **SCHEMA["properties"]})


def _reply(sql: str | None) -> Json:
    figure = re.search(r"(?:SUM|AVG|MAX|MIN)\((\w+)", sql or "")
    return {"column": sql and (figure[1] if figure else _ROWS), "sql": sql}


def second_try(reply: str, problem: str) -> list[ChatMessage]:
    again = f"{escape_quote(problem)} Write the query again, corrected."
    return [ChatMessage("assistant", reply), ChatMessage("user", again)]


def _asked(question: str, hints: Sequence[Hint]) -> str:
    listed = "; ".join(f"{hint.said}: {hint.sql}" for hint in hints)
    return escape_quote(f"Question: {question}" + (listed and f"\nHints: {listed}"))


def _described(tables: Sequence[TableSchema], question: str) -> str:
    """As many as fit, and first those that have the question's words."""
    stems = {*terms(question)}
    texts = sorted(map(_table, tables), key=lambda text: -len(stems.intersection(terms(text))))
    return "\n".join([*texts, ""])[:_DESCRIPTION_CHARS].rpartition("\n")[0]


def _table(table: TableSchema) -> str:
    lines = (f"- {column.name}: {_contents(column)}" for column in table.columns)
    return "\n".join([f"Table {table.name}, {table.rows} rows:", *lines])


def _contents(column: Column) -> str:
    gaps = ", or NULL" if column.has_gaps else ""
    if column.kind != "text":
        least, greatest = map(written, column.values)
        unit = column.unit and f" ({escape_name(column.unit)})"
        return f"{column.kind}{unit}, {least} to {greatest}"
    values = cast(Sequence[str], column.values)
    if len(values) <= _LISTED_IN_FULL and sum(map(len, values)) <= _FULL_LIST_CHARS:
        return _quoted(values) + gaps
    return f"text, such as {_quoted(values[:_EXAMPLES_OF_MANY])}{gaps}"


def _quoted(values: Sequence[str]) -> str:
    return ", ".join(f"'{escape_quote(value[:_VALUE_CHARS])}'" for value in values)
