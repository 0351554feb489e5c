"""An OpenDocument spreadsheet, read a row at a time."""

import re
from datetime import datetime
from itertools import product
from xml.etree.ElementTree import Element, iterparse

from router_core.documents.formats.cells import moment, number, number_writer, percentage, stored
from router_core.documents.formats.grid import span
from router_core.documents.formats.lines import Line, note, one_line
from router_core.documents.formats.odf import TextReader
from router_core.documents.formats.odf_styles import is_struck
from router_core.documents.formats.package import Package, holding, local, plain
from router_core.documents.formats.sheets import NO_VALUE, Sheet, styled
from router_core.types.files import MAX_CHARS, MAX_LINES, Refusal, Refused

_DURATION = re.compile(r"(-)?P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_UNITS_A_DAY = (1, 24, 24 * 60, 24 * 3600)


def ods_lines(package: Package) -> list[Line]:
    reader, lines, sheet, at = TextReader(package), list[Line](), Sheet(""), 0
    with package.open("content.xml") as file:
        for _, element in iterparse(file):
            match local(element.tag):
                case "automatic-styles":
                    reader.styles.add([plain(element)])
                case "table-row":
                    at += _add_row(sheet, at, plain(element), reader)
                    element.clear()
                case "shapes":
                    sheet.add_drawn(reader.lines(plain(element)))
                case "table":
                    sheet.name = plain(element).get("name", "")
                    lines += sheet.lines()
                    sheet, at = Sheet(""), 0
                    element.clear()
    return lines


def _add_row(sheet: Sheet, at: int, row: Element, reader: TextReader) -> int:
    """Returns how many rows it stands for."""
    cells, column, height = dict[int, str](), 0, span(row.get("number-rows-repeated"))
    sheet.rows[at] = cells
    for cell in row:
        width = span(cell.get("number-columns-repeated"))
        if cell.tag == "table-cell" and (text := _text(cell, reader)):
            if at + height > 2 * MAX_LINES or height * width > MAX_CHARS:
                raise Refused(Refusal.TOO_LONG)
            cells.update(dict.fromkeys(range(column, column + width), text))
            if currency := cell.get("currency"):
                for place in product(range(at, at + height), range(column, column + width)):
                    sheet.add_unit(*place, currency)
            if (down := span(cell.get("number-rows-spanned"))) > 1:
                sheet.merged.append((range(at, at + down), range(column, column + 1)))
        for child in cell:
            if child.tag == "annotation":
                texts = [line for each in child.findall("p") for line in reader.lines(each)]
                sheet.notes += note(sheet.about("comment", at, column), texts)
            elif child.tag != "p":
                sheet.add_drawn(reader.lines(holding(child)))
        column += width
    if cells:
        sheet.rows.update({each: dict(cells) for each in range(at + 1, at + height)})
    return height


def _text(cell: Element, reader: TextReader) -> str:
    shown = one_line(
        line.text
        for each in cell.findall("p")
        for line in (reader.lines(each) if len(each) else [Line(each.text or "")])
    )
    if not (text := _value(cell, shown)):
        is_unknown = cell.get("formula") and not len(cell) and "string-value" not in cell.attrib
        return NO_VALUE if is_unknown else ""
    style = cell.get("style-name")
    return styled(text, is_struck(reader.styles.text_properties(style)), "") if style else text


def _value(cell: Element, shown: str) -> str:
    match cell.get("value-type"):
        case "float" if re.fullmatch(r"0\d[-\d /]*", shown):  # a code
            return shown
        case "float" | "currency" if value := cell.get("value"):
            return number(stored(value))
        case "percentage" if value := cell.get("value"):
            return percentage(stored(value))
        case "date" if re.match(r"(?!0000)\d{4}-", value := cell.get("date-value", "")):
            return moment(datetime.fromisoformat(value))
        case "time" if found := _DURATION.fullmatch(cell.get("time-value", "")):
            units = zip(found.groups()[1:], _UNITS_A_DAY, strict=True)
            days = sum(float(count or 0) / unit for count, unit in units)
            return number_writer("h")(-days if found[1] else days)
        case "boolean":
            return cell.get("boolean-value", shown).upper()
    return shown or cell.get("string-value", "")
