"""An in-memory database of a file's tables, in which a model's query can only read them."""

import re
import sqlite3
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice

from router_core.text.words import normalise
from router_core.types.tables import BadQuery, TableSchema, Value

ROWS_KEPT = 30
MARK_ROW = "mark_row"
"""A function for a query to call with a table's name and a row's id. It returns 1."""
_MAX_VALUE_BYTES = 2**20
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
_LIKE_AS_GLOB = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})


@dataclass(frozen=True)
class Selected:
    rows: tuple[tuple[Value, ...], ...]
    count: int
    marked: int
    """How many of the tables' rows the query marked."""


def database_of(tables: Sequence[TableSchema], contents: Sequence[Sequence[list[Value]]]) -> bytes:
    """`contents` has the cells of each table, column by column."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("PRAGMA user_version = 1")  # an empty database cannot be serialised
        for table, columns in zip(tables, contents, strict=True):
            # With a declared type, the number 3 equals the text '3'.
            kinds = (
                f"[{c.name}] {'REAL' if c.kind == 'number' else 'TEXT'}" for c in table.columns
            )
            db.execute(f"CREATE TABLE [{table.name}] ({', '.join(kinds)})")
            insert = f"INSERT INTO [{table.name}] VALUES ({', '.join('?' * len(columns))})"
            db.executemany(insert, zip(*columns, strict=True))
        db.commit()
        return db.serialize()


def select(image: bytes, sql: str) -> Selected:
    """It has no limit on time or memory, so call it in a process that has."""
    marked = set[tuple[str, int]]()

    def mark(table: str, row: int) -> int:
        marked.add((table, row))
        return 1

    with closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(image)
        db.execute("PRAGMA temp_store = MEMORY")
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        _add_functions(db)
        db.create_function(MARK_ROW, 2, mark)
        db.set_authorizer(_authorise)
        try:
            cursor = db.execute(sql)
            rows = tuple(islice(cursor, ROWS_KEPT))
            return Selected(rows, len(rows) + sum(1 for _ in cursor), len(marked))
        except sqlite3.Error as error:
            raise BadQuery(f"SQLite says: {error}.") from None


def _authorise(action: int, _: str | None, name: str | None, *_where: object) -> int:
    loads_code = action == sqlite3.SQLITE_FUNCTION and name == "load_extension"
    return sqlite3.SQLITE_OK if action in _READING and not loads_code else sqlite3.SQLITE_DENY


def _add_functions(db: sqlite3.Connection) -> None:
    """SQLite's own know only ASCII letters, and add up fractions inexactly."""
    for name, function in _scalars():
        db.create_function(name, 1, cache(_unless_null(function)), deterministic=True)
    db.create_function("like", 2, _like, deterministic=True)
    for name, aggregate in (("sum", _Sum), ("total", _Sum), ("avg", _Mean), ("median", _Median)):
        db.create_window_function(name, 1, aggregate)


def _scalars() -> Iterator[tuple[str, Callable[[str], Value]]]:
    yield from (("lower", str.lower), ("upper", str.upper))
    yield "year", lambda text: date.fromisoformat(text).year
    yield "quarter", lambda text: (date.fromisoformat(text).month + 2) // 3
    yield "month", lambda text: date.fromisoformat(text).month
    yield "day", lambda text: date.fromisoformat(text).day
    yield "weekday", lambda text: date.fromisoformat(text).isoweekday()
    yield "hour", lambda text: int(re.findall(r"(\d+):", text)[0])


def _unless_null(function: Callable[[str], Value]) -> Callable[[Value], Value]:
    return lambda value: None if value is None else function(str(value))


def _like(pattern: Value, value: Value) -> bool | None:
    if pattern is None or value is None:
        return None
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    return fnmatchcase(normalise(text), normalise(str(pattern)).translate(_LIKE_AS_GLOB))


class _Sum:
    def __init__(self) -> None:
        self._total, self._count = Decimal(0), 0

    def step(self, value: float | None, sign: int = 1) -> None:
        if value is not None:  # a text fails here, where SQLite's own would take it for 0
            self._total += sign * Decimal(f"{value:.15g}")
            self._count += sign

    def inverse(self, value: float | None) -> None:
        self.step(value, -1)

    def value(self) -> float | None:
        return float(self._total) if self._count else None

    def finalize(self) -> float | None:
        return self.value()


class _Mean(_Sum):
    def value(self) -> float | None:
        return float(self._total / self._count) if self._count else None


class _Median:
    def __init__(self) -> None:
        self._values: list[float] = []

    def step(self, value: float | None) -> None:
        if value is not None:
            self._values.append(float(value))

    def inverse(self, value: float | None) -> None:
        if value is not None:
            self._values.remove(value)

    def value(self) -> float | None:
        return statistics.median(self._values) if self._values else None

    def finalize(self) -> float | None:
        return self.value()
