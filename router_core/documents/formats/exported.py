"""What a bank or an accounting program calls an Excel file: HTML, XML, or text with tabs."""

import csv
import io
import re
from datetime import datetime
from xml.etree.ElementTree import Element, fromstring

from router_core.documents.formats.cells import is_number, moment, number_writer, stored
from router_core.documents.formats.html import html_lines
from router_core.documents.formats.lines import Line
from router_core.documents.formats.package import attribute, plain
from router_core.documents.formats.sheets import NO_VALUE, Sheet, cell_text
from router_core.text.decoding import decode
from router_core.types.files import Refusal, Refused

_NAME = "Sheet1"


def exported_lines(data: bytes) -> list[Line]:
    text = decode(data, errors="replace").lstrip("\ufeff \r\n")
    if re.search(r"<(?:\w+:)?Workbook\b", text[:2000]):
        root = plain(fromstring(text))
        codes = {s.get("ID"): attribute(s, "NumberFormat", "Format") for s in root.iter("Style")}
        return [line for each in root.iter("Worksheet") for line in _xml_sheet(each, codes).lines()]
    if text.lstrip().startswith(("<", "MIME-Version:")) and re.search("(?i)<table", text):
        return [Line(_NAME, 1), *(Line(line.text) for line in html_lines(data))]
    if "\0" in text or text.count("\t") <= text.count("\n") / 2:
        raise Refused(Refusal.DAMAGED)
    rows = {
        at: {column: cell_text(cell) for column, cell in enumerate(row) if cell.strip()}
        for at, row in enumerate(csv.reader(io.StringIO(text, None), delimiter="\t"))
    }
    return Sheet(_NAME, rows).lines()


def _xml_sheet(node: Element, codes: dict[str | None, str]) -> Sheet:
    sheet, at = Sheet(node.get("Name", "")), 0
    for row in node.findall("Table/Row"):
        at, column = int(row.get("Index") or at + 1), 0
        for cell in row.findall("Cell"):
            column = int(cell.get("Index") or column + 1)
            if text := _xml_text(cell, codes.get(cell.get("StyleID"), "")):
                sheet.rows.setdefault(at, {})[column] = text
            if down := int(cell.get("MergeDown", 0)):
                sheet.merged.append((range(at, at + down + 1), range(column, column + 1)))
            column += int(cell.get("MergeAcross", 0))
    return sheet


def _xml_text(cell: Element, code: str) -> str:
    if (data := cell.find("Data")) is None:
        return NO_VALUE if cell.get("Formula") else ""
    text = cell_text("".join(data.itertext()))
    if text and data.get("Type") == "DateTime":
        return moment(datetime.fromisoformat(text)).removeprefix("1899-12-31 ")
    if data.get("Type") == "Number" and is_number(text):
        code = "0%" if code == "Percent" else code if "0" in code else ""  # the rest are names
        return number_writer(code)(stored(text))
    return text
