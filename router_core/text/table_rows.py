"""A table's row as one line of text, `| cell | cell |`, and back."""

import re
from collections.abc import Iterable

_BAR = re.compile(r"(?<!\\)\|")


def row_line(cells: Iterable[str]) -> str:
    """An empty cell is kept, so that every value stays in its column."""
    return "".join(f"| {' '.join([*_escaped(cell).split(), ''])}" for cell in cells) + "|"


def is_row(line: str) -> bool:
    return line.startswith("| ") and line.endswith("|")


def row_cells(line: str) -> list[str]:
    """It reads a row of Markdown too, whose outer bars are optional."""
    inner = line.strip().removeprefix("|")
    cells = _BAR.split(inner) if "\\" in inner else inner.split("|")
    return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] else cells[:-1])]


def _escaped(cell: str) -> str:
    return cell.replace("|", "\\|")
