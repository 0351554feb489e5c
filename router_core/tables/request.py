"""Asks a model for a query: describes the tables, and reads the reply. Pure."""

from collections.abc import Sequence
from datetime import date
from typing import cast

from router_core.inference.structured import Json, record, with_examples
from router_core.prompt.escaping import escape_name, escape_quote
from router_core.tables.results import written
from router_core.text.words import in_latin, normalise, terms
from router_core.types import ChatMessage
from router_core.types.tables import Column, TableSchema

SCHEMA: Json = record({"sql": {"type": ["null", "string"]}})
REPLY_TOKENS = 250
_LISTED_IN_FULL, _FULL_LIST_CHARS = 30, 500
_EXAMPLES_OF_MANY, _MATCHES = 3, 6
_VALUE_CHARS = 60
_MAX_SEARCHED = 20_000
_DESCRIPTION_CHARS = 5000

_INSTRUCTION = (
    "Write one SQLite query that answers the question from the table. Use only its columns, and "
    "its values as they are spelled there. Add no condition that the question lacks. Dates have "
    "year(), month(), day() and weekday() (Monday is 1). If the message needs no data from the "
    "table, give null."
)
_TABLE = """Table farm, 900 rows:
- день: date, 2024-01-02 to 2025-11-30
- товар: 'Мёд', 'Яйца', 'Сыр'
- buyer: text, such as 'Cafe Luna 2', 'School 5'
- кг: number, 0.5 to 40
- сумма: number, 90 to 8000"""
_EXAMPLES = (
    (
        f"{_TABLE}\n\nQuestion: how much did honey bring in May 2024?",
        "SELECT SUM(сумма) FROM farm WHERE товар = 'Мёд' AND year(день) = 2024 AND month(день) = 5",
    ),
    (
        "Question: кто чаще всех брал больше 10 кг и сколько раз",
        "SELECT buyer, COUNT(*) FROM farm WHERE кг > 10 GROUP BY buyer"
        " ORDER BY COUNT(*) DESC LIMIT 1",
    ),
    ("Question: how long does cheese keep?", None),
    (
        "Question: на сколько кг сыра продано больше, чем яиц",
        "SELECT SUM(кг) FILTER (WHERE товар = 'Сыр') - SUM(кг) FILTER (WHERE товар = 'Яйца')"
        " FROM farm",
    ),
    (
        "Question: what percent of the sales from 3 to 9 June 2025 went to Luna?",
        "SELECT 100 * COUNT(*) FILTER (WHERE buyer LIKE '%Luna%') / COUNT(*) FROM farm"
        " WHERE день BETWEEN '2025-06-03' AND '2025-06-09'",
    ),
)


def request(
    tables: Sequence[TableSchema], question: str, today: date, last: tuple[str, str] | None
) -> list[ChatMessage]:
    """`last` is the question before this one and its query, which "and in April?" needs."""
    described = _described(tables, f"{last[0]}\n{question}" if last else question)
    opening = f"Today is {today}. Now another file.\n{described}\n\n"
    examples = [(text, {"sql": sql}) for text, sql in _EXAMPLES]
    if last:
        examples.append((opening + _asked(last[0]), {"sql": last[1]}))
    asked = _asked(question) if last else opening + _asked(question)
    return [*with_examples(_INSTRUCTION, examples), ChatMessage("user", asked)]


def second_try(reply: str, problem: str) -> list[ChatMessage]:
    again = f"{escape_quote(problem)} Write the query again, corrected."
    return [ChatMessage("assistant", reply), ChatMessage("user", again)]


def _asked(question: str) -> str:
    return f"Question: {escape_quote(question)}"


def _described(tables: Sequence[TableSchema], question: str) -> str:
    """As many as fit, and first those that have the question's words."""
    stems = {in_latin(stem) for stem in terms(question) if len(stem) > 2}
    texts = [_table(table, stems) for table in tables]
    shared = {text: len(stems.intersection(map(in_latin, terms(text)))) for text in texts}
    whole = "\n".join(sorted(texts, key=lambda text: -shared[text]))
    return f"{whole}\n"[:_DESCRIPTION_CHARS].rpartition("\n")[0]


def _table(table: TableSchema, stems: set[str]) -> str:
    lines = (f"- {column.name}: {_contents(column, stems)}" for column in table.columns)
    return "\n".join([f"Table {table.name}, {table.rows} rows:", *lines])


def _contents(column: Column, stems: set[str]) -> str:
    gaps = ", or NULL" if column.has_gaps else ""
    if column.kind != "text":
        least, greatest = map(written, column.values)
        unit = column.unit and f" ({escape_name(column.unit)})"
        return f"{column.kind}{unit}, {least} to {greatest}{gaps}"
    values = cast(Sequence[str], column.values)
    if len(values) <= _LISTED_IN_FULL and sum(map(len, values)) <= _FULL_LIST_CHARS:
        return _quoted(values) + gaps
    shown = dict.fromkeys([*_matching(values, stems), *values[:_EXAMPLES_OF_MANY]])
    return f"text, such as {_quoted([*shown])}{gaps}"


def _matching(values: Sequence[str], stems: set[str]) -> list[str]:
    """Those that have most of the question's words, in either alphabet."""
    plain = {value: in_latin(normalise(value[:_VALUE_CHARS])) for value in values[:_MAX_SEARCHED]}
    shared = {value: sum(stem in text for stem in stems) for value, text in plain.items()}
    return sorted(filter(shared.get, shared), key=lambda value: -shared[value])[:_MATCHES]


def _quoted(values: Sequence[str]) -> str:
    return ", ".join(f"'{escape_quote(value[:_VALUE_CHARS])}'" for value in values)
