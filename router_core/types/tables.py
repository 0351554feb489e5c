"""A table that can be queried, and the record of a query."""

from dataclasses import dataclass
from typing import Literal

Value = str | float | None
ColumnKind = Literal["number", "date", "time", "text"]


@dataclass(frozen=True)
class Doubt:
    """Something about a table or a column that a computed figure depends on."""

    kind: Literal[
        "unread", "day_first", "month_first", "decimals", "thousands", "totals", "mismatch", "mixed"
    ]
    column: str
    example: str
    count: int = 0
    """Of the cells or the rows that were left out."""


@dataclass(frozen=True)
class Column:
    name: str
    """In a query."""
    title: str
    """In the file."""
    kind: ColumnKind
    values: tuple[Value, ...]
    """Every text, the commonest first. Of any other kind, the least and the greatest."""
    unit: str = ""
    has_gaps: bool = False
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class TableSchema:
    name: str
    """In a query."""
    document_id: int
    file: str
    sheet: str
    columns: tuple[Column, ...]
    rows: int
    doubts: tuple[Doubt, ...]


@dataclass(frozen=True)
class Database:
    tables: tuple[TableSchema, ...]
    image: bytes
    """SQLite's own serialisation."""


@dataclass(frozen=True)
class Hint:
    """A piece of SQL that some words of a question may mean."""

    said: str
    sql: str
    limits: Literal["year", "months"] | None = None
    """Then it is added to a query that has only the other limit."""


@dataclass(frozen=True)
class Computation:
    """The query that an answer came from."""

    source: str
    """The file, with its sheet if it has several."""
    sql: str
    gist: str
    """The query for a person to read, with a field such as `{sum}` for each word to translate."""
    rows: int
    """How many met its conditions."""
    total: int
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class QueryResult:
    computation: Computation
    document_ids: tuple[int, ...]
    titles: tuple[str, ...]
    rows: tuple[tuple[Value, ...], ...]
    """The first few."""
    count: int
    """Of all the rows in the result."""


class BadQuery(Exception):
    """Its text tells the model what to change."""
