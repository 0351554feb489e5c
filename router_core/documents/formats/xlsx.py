"""An Excel workbook. Its sheets are read a row at a time, since they may be very long."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from xml.etree.ElementTree import Element, iterparse

from router_core.documents.formats.cells import (
    BUILT_IN_FORMATS,
    moment,
    number,
    number_writer,
    stored,
    unit_of,
)
from router_core.documents.formats.drawings import embedded, graphic_lines
from router_core.documents.formats.lines import (
    PICTURE,
    Line,
    adds_to,
    check_box,
    finished,
    note,
    paragraph,
)
from router_core.documents.formats.package import Part, attribute, is_on, local, plain
from router_core.documents.formats.sheets import (
    NO_VALUE,
    Sheet,
    cell_text,
    margin_lines,
    run_text,
    styled,
)
from router_core.documents.formats.symbols import in_font

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_THREAD_NOTICE = re.compile(r"^.{0,400}linkid=870924\S*")  # for an Excel without threads
_MARGIN_SWITCHES = {"first": "differentFirst", "even": "differentOddEven"}
_DIGITS = "0123456789"


def xlsx_lines(main: Part) -> list[Line]:
    root = main.xml()
    book = _Workbook(main, root)
    return [
        line
        for each in root.findall("sheets/sheet")
        if main.target(each.get("r:id"))  # a module of macros has none
        for line in book.sheet(each, main.by_id(each.get("r:id"))).lines()
    ]


class _Workbook:
    def __init__(self, main: Part, root: Element) -> None:
        is_1904 = attribute(root, "workbookPr", "date1904") in ("1", "true")
        # A script that cannot calculate saves 0 for each formula, and leaves the rest to Excel.
        self._is_uncalculated = attribute(root, "calcPr", "fullCalcOnLoad") in ("1", "true")
        self._strings = [_string(each) for each in main.related_xml("sharedStrings")]
        self._pictures = _pictures(main)
        styles = main.related_xml("styles")
        codes = BUILT_IN_FORMATS | {
            int(each.get("numFmtId", 0)): each.get("formatCode", "")
            for each in styles.findall("numFmts/numFmt")
        }
        formats = {str(at): each for at, each in enumerate(styles.findall("cellXfs/xf"))}
        used = {at: codes.get(int(each.get("numFmtId", 0)), "") for at, each in formats.items()}
        self._writers = {at: number_writer(code, is_1904) for at, code in used.items()}
        self._units = {at: unit_of(code) for at, code in used.items() if unit_of(code)}
        fonts = {str(at): each for at, each in enumerate(styles.findall("fonts/font"))}
        self._fonts = {
            at: (is_on(font.find("strike")), attribute(font, "name"))
            for at, each in formats.items()
            if (font := fonts.get(each.get("fontId", ""))) is not None
            and (is_on(font.find("strike")) or in_font("a", attribute(font, "name")) != "a")
        }
        """Of the styles that change what a cell says: whether it is struck out, and its font."""

    def sheet(self, entry: Element, part: Part) -> Sheet:
        sheet = Sheet(entry.get("name", ""), is_hidden=entry.get("state", "visible") != "visible")
        at = 0
        with part.package.open(part.name) as file:
            for _, element in iterparse(file):
                if local(element.tag) == "row":
                    at = int(element.get("r") or at + 1)
                    self._add_row(sheet, at, element)
                    element.clear()
        root = plain(element)
        sheet.merged = [_area(each.get("ref", "")) for each in root.iter("mergeCell")]
        sheet.notes = list(_notes(sheet, root, part))
        for drawing in part.related("drawing"):
            sheet.add_drawn(graphic_lines(drawing.xml(), drawing))
        for each in root.iter("oleObject"):
            label, *lines = embedded(each, part)
            # Under a heading of its own, its rows are not counted with the sheet's.
            sheet.notes += [Line(label.text, 1), *lines] if lines else [label]
        return sheet

    def _add_row(self, sheet: Sheet, at: int, row: Element) -> None:
        cells, column, value_tag = sheet.rows.get(at, {}), 0, row.tag.removesuffix("row") + "v"
        for cell in row:
            address = cell.get("r")
            column = _column(address.rstrip(_DIGITS)) if address else column + 1
            kind, style, value = cell.get("t", "n"), cell.get("s", "0"), cell.findtext(value_tag)
            if not value or (kind == "inlineStr" and len(cell) > 1):
                text = _without_value(cell, kind, value)
            elif value == "0" and self._is_uncalculated and local(cell[0].tag) == "f":
                text = NO_VALUE
            elif kind == "n":
                text = self._writers.get(style, number)(stored(value))
                if style in self._units:
                    sheet.add_unit(at, column, self._units[style])
            elif kind == "s":
                text = self._strings[int(value)]
            elif cell.get("vm") in self._pictures:
                text = PICTURE
            else:
                text = _typed(value, kind)
            if text:
                cells[column] = styled(text, *self._fonts[style]) if style in self._fonts else text
        if cells:
            sheet.rows[at] = cells


def _without_value(cell: Element, kind: str, value: str | None) -> str:
    for child in reversed(cell):
        if local(child.tag) == "is":
            return _string(plain(child))
        if local(child.tag) == "f" and not (kind == "str" and value == ""):
            return NO_VALUE
    return ""


def _typed(value: str, kind: str) -> str:
    if kind == "b":
        return "TRUE" if value in ("1", "true") else "FALSE"
    if kind == "d" and re.match(r"\d{4}-", value):
        return moment(datetime.fromisoformat(value))
    return cell_text(_unescaped(value))


def _string(item: Element) -> str:
    text = _unescaped(item.findtext("t", ""))
    if runs := item.findall("r"):
        text = finished(text + "".join(map(_run, runs)))
    return cell_text(text)


def _run(run: Element) -> str:
    font, shift = attribute(run, "rPr/rFont"), attribute(run, "rPr/vertAlign")
    return run_text(_unescaped(run.findtext("t", "")), font, shift, is_on(run.find("rPr/strike")))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _notes(sheet: Sheet, root: Element, part: Part) -> Iterator[Line]:
    for comment in part.related_xml("comments").iter("comment"):
        rows, columns = _area(comment.get("ref", ""))
        text = _THREAD_NOTICE.sub("", " ".join(map(_string, comment.findall("text"))))
        yield from note(sheet.about("comment", rows.start, columns.start), paragraph(text))
    for link in root.iter("hyperlink"):
        rows, columns = _area(link.get("ref", ""))
        text = sheet.rows.get(rows.start, {}).get(columns.start, "")
        if text and adds_to(text, address := part.target(link.get("r:id"))):
            yield Line(f"{sheet.about('link', rows.start, columns.start)} {address}")
    yield from _check_boxes(root, part)
    for margins in root.findall("headerFooter"):
        for margin in margins:
            switch = _MARGIN_SWITCHES.get(margin.tag[:-6])
            if not switch or margins.get(switch) in ("1", "true"):
                yield from margin_lines(margin.tag[-6:].lower(), margin.text or "")


def _pictures(main: Part) -> set[str]:
    """The `vm` of each cell that holds a picture. Its value is an error, for older programs."""
    metadata = main.related_xml("sheetMetadata")
    kinds = [each.get("t", "") for each in main.related_xml("rdRichValueStructure")]
    values = enumerate(main.related_xml("rdRichValue"))
    images = {str(at) for at, kind in enumerate(kinds) if kind.endswith("Image")}
    pictures = {str(at) for at, each in values if each.get("s") in images}
    blocks = {str(at) for at, each in enumerate(metadata.iter("rvb")) if each.get("i") in pictures}
    cells = enumerate(metadata.findall("valueMetadata/bk"), 1)
    return {str(at) for at, each in cells if attribute(each, "rc", "v") in blocks}


def _check_boxes(root: Element, part: Part) -> Iterator[Line]:
    if not (controls := list(root.iter("control"))):
        return
    shapes = part.related_xml("drawing").iter("sp")
    labels = {attribute(each, "*/cNvPr", "id"): each.findall(".//t") for each in shapes}
    for control in controls:
        state = part.package.optional_xml(part.target(control.get("r:id")))
        if state.get("objectType") in ("CheckBox", "Radio"):
            label = "".join(each.text or "" for each in labels.get(control.get("shapeId", ""), ()))
            yield from paragraph(label, label=check_box(state.get("checked") == "Checked"))


def _area(reference: str) -> tuple[range, range]:
    """The rows and the columns of "B2:C5" or of "B2"."""
    corners = re.findall(r"([A-Za-z]+)\$?(\d+)", reference) or [("A", "0")]
    (left, top), (right, bottom) = corners[0], corners[-1]
    return range(int(top), int(bottom) + 1), range(_column(left), _column(right) + 1)


@cache
def _column(letters: str) -> int:
    return _column(letters[:-1]) * 26 + ord(letters[-1].upper()) - 64 if letters else 0
