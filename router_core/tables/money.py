"""Parts a ledger's amounts into money spent and money received. Pure.

Otherwise a small model adds the salary to the spending, and takes the greatest of the negative
amounts for the dearest purchase.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from router_core.tables.columns import TypedColumn, is_money
from router_core.types.tables import Value

_OUT = re.compile(r"(?i)expense|debit|withdrawal|расход|списание")
_IN = re.compile(r"(?i)income|credit|deposit|доход|приход|зачисление|пополнение")


def by_direction(columns: Sequence[TypedColumn]) -> Iterator[TypedColumn]:
    """The direction is in an amount's sign, as in a bank's statement, or in a column of its own."""
    stated = next(filter(None, map(_directions, columns)), None)
    for column in columns:
        is_amount = column.kind == "number" and is_money(column.title, column.unit)
        amounts = [each if isinstance(each, float) else 0 for each in column.cells if is_amount]
        signs = [(each > 0) - (each < 0) for each in amounts]
        if sum(signs) < 0:
            yield from _halves(column, amounts, signs)
        elif amounts and stated and min(signs) >= 0:
            yield from _halves(column, amounts, stated)
        else:
            yield column


def _directions(column: TypedColumn) -> list[int] | None:
    """-1 or 1 for each row, if the column says nothing but which way the money went."""
    if column.kind != "text" or len(values := {*column.cells}) != 2:
        return None
    signs = {v: bool(_IN.fullmatch(str(v))) - bool(_OUT.fullmatch(str(v))) for v in values}
    return [*map(signs.__getitem__, column.cells)] if {*signs.values()} == {-1, 1} else None


def _halves(
    column: TypedColumn, amounts: Sequence[float], signs: Sequence[int]
) -> Iterator[TypedColumn]:
    for sign, suffix, mark in ((-1, "spent", "−"), (1, "received", "+")):
        pairs = zip(amounts, signs, strict=True)
        cells: list[Value] = [abs(each) if each and its == sign else None for each, its in pairs]
        if any(cells):
            title = f"{column.title} ({mark})"
            yield replace(column, name=f"{column.name} {suffix}", title=title, cells=cells)
