"""A sheet of any workbook as a heading and rows of equal width. Pure."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from router_core.documents.formats.grid import is_label
from router_core.documents.formats.lines import GAP, Line, one_line, shifted
from router_core.documents.formats.symbols import in_font
from router_core.text.table_rows import is_row, row_line
from router_core.types.files import MAX_CHARS, Refusal, Refused

NO_VALUE = "[formula without a saved value]"
_QUOTED_CHARS = 60


@dataclass
class Sheet:
    name: str
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    """The text of the cells that have any, by row and column."""
    merged: list[tuple[range, range]] = field(default_factory=list)
    """The rows and the columns of each merged cell."""
    notes: list[Line] = field(default_factory=list)
    """Comments, text boxes and the like, which follow the rows."""
    is_hidden: bool = False
    _units: dict[int, dict[int, str]] = field(default_factory=dict)

    def lines(self) -> list[Line]:
        units = list(self._unit_notes())
        self._merge()
        body = [*self._row_lines(), *units, *self.notes]
        if body and self.is_hidden:
            body.append(Line("[this sheet is hidden]"))
        return [Line(self.name.strip() or "Sheet", 1), *body] if body else []

    def add_unit(self, row: int, column: int, unit: str) -> None:
        """The currency or the unit that only the cell's format shows."""
        if unit:
            self._units.setdefault(column, {})[row] = unit

    def add_drawn(self, lines: Iterable[Line]) -> None:
        """A chart's rows are left out: they repeat the sheet's, and would be counted with them."""
        self.notes += (Line(line.text) for line in lines if line.text and not is_row(line.text))

    def about(self, kind: str, row: int, column: int) -> str:
        """The label of a cell's comment or link. No line shows addresses, so it quotes cells."""
        cells = self.rows.get(row, {})
        texts = dict.fromkeys([next(iter(cells.values()), ""), cells.get(column, "")])
        quoted = ", ".join(" ".join(text.split())[:_QUOTED_CHARS] for text in texts if text)
        return f"[{kind} on {quoted}]" if quoted else f"[{kind}]"

    def _unit_notes(self) -> Iterator[Line]:
        """Names a column's unit once. Where a column has several, each cell is given its own."""
        titles = dict[str, list[str]]()
        for column, units in sorted(self._units.items()):
            if len(set(units.values())) > 1:
                for row, unit in units.items():
                    self.rows[row][column] += f" {unit}"
                continue
            first, unit = min(units.items())
            above = (self.rows.get(at, {}).get(column, "") for at in range(first - 1, -1, -1))
            title = next((text for text in above if text[:1].isalpha()), "")
            titles.setdefault(unit, []).append(title[:_QUOTED_CHARS])
        for unit, names in titles.items():
            under = ", ".join(filter(None, dict.fromkeys(names)))
            yield Line(f"[amounts in {unit}, under: {under}]" if under else f"[amounts in {unit}]")

    def _merge(self) -> None:
        last = max(self.rows, default=0)
        firsts = {at: min(cells) for at, cells in self.rows.items() if cells} if self.merged else {}
        for rows, columns in self.merged:
            if not (text := self.rows.get(rows.start, {}).get(columns.start)):
                continue
            is_repeated = is_label(text, starts_row=columns.start == firsts[rows.start])
            for at in range(rows.start, min(rows.stop, last + 1)):
                cells = self.rows.get(at, {})
                for covered in columns if len(columns) < len(cells) else list(cells):
                    if covered in columns:
                        cells.pop(covered, None)
                if at == rows.start or (is_repeated and cells):  # alone, it makes no more rows
                    cells[columns.start] = text

    def _row_lines(self) -> Iterator[Line]:
        if not (rows := sorted((at, cells) for at, cells in self.rows.items() if cells)):
            return
        columns, before = sorted({column for _, cells in rows for column in cells}), rows[0][0]
        if 2 * len(columns) * len(rows) > MAX_CHARS:
            raise Refused(Refusal.TOO_LONG)
        for at, cells in rows:
            if at > before + 1:
                yield GAP
            yield Line(row_line([cells.get(column, "") for column in columns]))
            before = at
        yield GAP


def cell_text(text: str) -> str:
    return one_line(text.splitlines()) if "\n" in text else text.strip()


def run_text(text: str, font: str, shift: str, is_struck: bool) -> str:
    """A part of a cell's text that has a font of its own."""
    return "" if is_struck else shifted(in_font(text, font), shift)


def styled(text: str, is_struck: bool, font: str) -> str:
    """A whole cell is often struck out to mark it as done, so it is named and not dropped."""
    text = in_font(text, font)
    return f"[struck out: {text}]" if is_struck else text


def margin_lines(kind: str, code: str) -> list[Line]:
    """A printed page's header or footer, unless it only numbers the pages or names the sheet."""
    code = re.sub(r'&(?:"[^"]*"|\d+|K\w{2}[\w+-]\w{3}|[BIUESXY])', "", code.replace("&&", "\0"))
    parts = [part for part in re.split("&[LCR]", code) if not re.search("&[PN]", part)]
    text = " ".join(re.sub("&.", "", " ".join(parts)).replace("\0", "&").split())
    return [Line(f"[{kind}] {text}")] if text else []
