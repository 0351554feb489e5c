"""Makes a database of documents' stored passages. It is slow, and runs in a process of its own."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, count, groupby, islice
from pathlib import PurePosixPath

from router_core.documents.spans import stored_lines
from router_core.documents.tables import Cells, delimited_records
from router_core.store.scratch_tables import database_of
from router_core.tables.columns import TypedColumn, conventions_of, typed_columns
from router_core.tables.grids import Grid, grids
from router_core.tables.money import by_direction
from router_core.text.file_names import is_workbook
from router_core.text.table_rows import row_cells
from router_core.types.files import Chunk, Document
from router_core.types.tables import Column, Database, TableSchema, Value

MAX_TABLES = 30
MAX_COLUMNS = 200
_NAME_CHARS = 60
_SAMPLE_ROWS = 300


def load(documents: Sequence[tuple[Document, Sequence[Chunk]]]) -> Database:
    found = (
        (document, sheet, grid)
        for document, chunks in documents
        for sheet, records in _sheets(document.name, stored_lines(document.name, chunks))
        for grid in grids(records)
        if len(grid.titles) <= MAX_COLUMNS
    )
    tables, contents = list[TableSchema](), list[list[list[Value]]]()
    for document, sheet, grid in islice(found, MAX_TABLES):
        columns, values = zip(*_columns(grid, is_workbook(document.name)), strict=True)
        name = _identifier(sheet or PurePosixPath(document.name).stem, [t.name for t in tables])
        size, doubts = len(grid.rows), (*grid.doubts,)
        tables.append(TableSchema(name, document.id, document.name, sheet, columns, size, doubts))
        contents.append([*values])
    return Database((*tables,), database_of(tables, contents))


def _sheets(name: str, lines: Sequence[str]) -> Iterator[tuple[str, list[Cells]]]:
    if not is_workbook(name):
        yield "", delimited_records(name, lines)
        return
    sheet = ""
    for is_text, group in groupby(lines, lambda line: bool(line) and line[0] != "|"):
        if is_text:
            sheet = [*group][-1].lstrip("# ")
        else:
            yield sheet, [row_cells(line) for line in group]


def _columns(grid: Grid, in_workbook: bool) -> Iterator[tuple[Column, list[Value]]]:
    sample = {cell for row in grid.rows[:_SAMPLE_ROWS] for cell in row}
    conventions = conventions_of(sample, in_workbook)
    typed = [
        column
        for at, cells in enumerate(zip(*grid.rows, strict=True))
        if any(cells)
        for column in typed_columns(grid.titles[at] or f"column {at + 1}", cells, conventions)
    ]
    if typed[0].kind == "date":  # a diary or a ledger may have each day only on its first row
        days: Iterator[Value] = accumulate(typed[0].cells, lambda above, cell: cell or above)
        typed[0] = replace(typed[0], cells=[*days])
    names = list[str]()
    for column in by_direction(typed):
        names.append(_identifier(column.name, names))
        yield _described(names[-1], column), column.cells


def _described(name: str, column: TypedColumn) -> Column:
    counts = Counter(column.cells)
    has_gaps = counts.pop(None, 0) > 0
    if column.kind == "text":
        values = tuple(value for value, _ in counts.most_common())
    else:
        values = (min(counts), max(counts))  # type: ignore[type-var]
    return Column(name, column.title, column.kind, values, column.unit, has_gaps, column.doubts)


def _identifier(title: str, taken: Collection[str]) -> str:
    """A name that needs no quotation marks, which a small model forgets."""
    name = "_".join(re.findall(r"[^\W_]+", title.lower().replace("№", "no ")))[:_NAME_CHARS]
    if not name[:1].isalpha() or name.upper() in _keywords() or name.startswith("sqlite"):
        name = f"c_{name}"
    numbered = (f"{name}_{number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


@cache
def _keywords() -> set[str]:
    from sqlglot.dialects.sqlite import SQLite  # so that the bot never imports it

    tokens = SQLite.Tokenizer.KEYWORDS
    reserved = {word for word in tokens if tokens[word] not in SQLite.Parser.ID_VAR_TOKENS}
    return reserved | {"ADD", "ALL", "CASE", "CHECK", "DEFAULT", "INDEX", "LIMIT", "ROWID", "TO"}
