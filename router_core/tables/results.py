"""Gives a query's result to the model, and checks that its answer keeps to the figures. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from router_core.text.months import ANY_MONTH
from router_core.text.numbers import plain_number
from router_core.text.table_rows import row_line
from router_core.types import Citation, DocumentPassage, DocumentSize, Recalled, Span
from router_core.types.tables import QueryResult, Value

_RESULT_POSITION = -1
_RESULT_CHARS, _CELL_CHARS = 2000, 300
_NUMBER = re.compile(r"\d{1,3}(?:[\s,.]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(
    rf"(?i)\b\d{{4}}-\d\d-\d\d\b|(?<![\d.,])\d\d?[./](?:0\d|1[012])(?:[./]\d{{2,4}})?(?!\d)"
    rf"|\b\d\d? (?:{ANY_MONTH})\b|\b(?:{ANY_MONTH}) \d\d?(?!\d)"
)
_MARKUP = re.compile(r"[][*_`<~$]")
_IN_WORDS = 31


def written(value: Value) -> str:
    """A number has no exponent, and a quotient's endless fraction is rounded."""
    if not isinstance(value, float):
        return "" if value is None else str(value)[:_CELL_CHARS]
    text = f"{value:.15g}"
    if len(text.partition(".")[2]) > 6:
        # Subtraction leaves noise far below the last real digit.
        is_noisy = abs(value - round(value, 4)) < 1e-7
        places = 4 if is_noisy else 2
        text = f"{round(value, places):.15g}" if is_noisy or abs(value) >= 1 else f"{value:.3g}"
    return f"{Decimal(text):f}"


def with_result(recalled: Recalled, result: QueryResult, sizes: Sequence[DocumentSize]) -> Recalled:
    """The result takes the place of the rows of its files, unless it is empty."""
    ids, computation = result.document_ids, result.computation
    size = next(each for each in sizes if each.document_id == ids[0])
    found = _lines(result) if computation.rows else "No rows meet the conditions."
    text = f"Query: {computation.sql}\nResult:\n{found}"
    span = Span(1, size.total if computation.rows else 0)
    citation = Citation(size.document_id, size.name)
    passage = DocumentPassage(citation, text, _RESULT_POSITION, size, span)
    if not computation.rows:
        return replace(recalled, documents=(passage, *recalled.documents), result=result)
    others = (each for each in recalled.documents if each.citation.document_id not in ids)
    in_focus = tuple(each for each in recalled.in_focus if each.document_id not in ids)
    return replace(recalled, documents=(passage, *others), in_focus=in_focus, result=result)


def _lines(result: QueryResult) -> str:
    if len(result.rows) == 1:
        pairs = zip(result.titles, result.rows[0], strict=False)
        named = (f"{title} = {written(value) or 'none'}" for title, value in pairs)
        return "\n".join(named) if len(result.titles) > 1 else written(result.rows[0][0]) or "none"
    return _as_table(result)


def _as_table(result: QueryResult) -> str:
    lines = [row_line(result.titles), row_line("-" for _ in result.titles)]
    for row in result.rows:
        if len(lines) < 3 or sum(map(len, lines)) < _RESULT_CHARS:
            lines.append(row_line(map(written, row)))
    left = result.count - (len(lines) - 2)
    return "\n".join([*lines, f"\n… +{left}"] if left else lines)


def as_answer(result: QueryResult) -> str:
    """The result alone, in Markdown, for when the model's answer has other figures."""
    is_short = len(result.rows) == 1 and len(result.rows[0]) <= 2
    text = ": ".join(map(written, result.rows[0])) if is_short else _as_table(result)
    return _MARKUP.sub(r"\\\g<0>", text)


def keeps_to(answer: str, result: QueryResult, question: str) -> bool:
    """Whether it has a figure of the result, and none that comes from nowhere."""
    computation, stated = result.computation, [*_numbers(answer)]
    columns = [
        [v for v in each if isinstance(v, int | float)] for each in zip(*result.rows, strict=True)
    ]
    figures = [abs(value) for column in columns for value in column]
    figures += [100 * each for each in figures if each < 1]  # a share, in per cent
    cells = " | ".join(written(value) for row in result.rows for value in row)
    sources = f"{question} | {computation.sql} | {computation.source} | {cells}"
    known = [*figures, *(abs(sum(each)) for each in columns), computation.rows, computation.total]
    known += [float(each) for readings in _numbers(sources) for each in readings]
    if len(result.rows) > 1:  # the items of a list are numbered
        known += range(len(result.rows) + 1)
    # A month, a weekday or a small count may be said in words.
    needs_a_figure = len(result.rows) == 1 and len(figures) <= 2
    if needs_a_figure and any(each > _IN_WORDS or each % 1 for each in figures):
        stated_figures = (_is(readings, figure) for readings in stated for figure in figures)
        if not any(stated_figures):
            return False
    return all(
        any(_YEAR.fullmatch(each) for each in readings) or any(_is(readings, k) for k in known)
        for readings in _numbers(_DATE.sub(" ", answer))
    )


def _numbers(text: str) -> Iterator[set[str]]:
    """The readings of each number."""
    for found in _NUMBER.findall(text):
        yield {plain_number(" ".join(found.split()), mark) for mark in ".,"}


def _is(readings: set[str], figure: float) -> bool:
    """It may be rounded, but keeps a decimal."""
    return any(
        abs(float(each) - figure) <= 0.5001 * 10.0 ** -max(1, len(each.partition(".")[2]))
        for each in readings
    )
