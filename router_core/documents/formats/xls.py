"""A workbook of Excel 97 to 2003."""

import io
from itertools import pairwise

import xlrd

from router_core.documents.formats.cells import BUILT_IN_FORMATS, number_writer, unit_of
from router_core.documents.formats.lines import Line, finished, note, paragraph
from router_core.documents.formats.sheets import Sheet, cell_text, run_text, styled
from router_core.types.files import Refusal, Refused

_SHIFTS = {1: "superscript", 2: "subscript"}
_FIRST_OWN_FORMAT = 50
# The library has no use for conditional formats, and fails on some that LibreOffice saves.
xlrd.sheet.XL_CF = xlrd.sheet.XL_CONDFMT = None


def xls_lines(data: bytes) -> list[Line]:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Refused(Refusal.ENCRYPTED) from None
        is_other = "find workbook" in str(error)  # an old Word file has the same wrapper
        raise Refused(Refusal.UNKNOWN_TYPE if is_other else Refusal.DAMAGED) from None
    return [line for sheet in book.sheets() for line in _sheet(sheet).lines()]


def _sheet(source: xlrd.sheet.Sheet) -> Sheet:
    sheet = Sheet(source.name, is_hidden=bool(source.visibility))
    for row in range(source.nrows):
        texts = ((column, _text(source, row, column)) for column in range(source.row_len(row)))
        if cells := {column: text for column, text in texts if text}:
            sheet.rows[row] = cells
        for column in cells:
            if source.cell_type(row, column) == xlrd.XL_CELL_NUMBER:
                sheet.add_unit(row, column, unit_of(_format(source, row, column)))
    sheet.merged = [(range(*area[:2]), range(*area[2:])) for area in source.merged_cells]
    for place, comment in source.cell_note_map.items():
        sheet.notes += note(sheet.about("comment", *place), paragraph(comment.text))
    return sheet


def _text(sheet: xlrd.sheet.Sheet, row: int, column: int) -> str:
    book, cell = sheet.book, sheet.cell(row, column)
    if cell.value == "":
        return ""
    style = book.xf_list[cell.xf_index]
    if runs := sheet.rich_text_runlist_map.get((row, column)):
        starts = pairwise([(0, style.font_index), *runs, (len(cell.value), 0)])
        parts = ((cell.value[start:end], book.font_list[at]) for (start, at), (end, _) in starts)
        texts = (run_text(t, f.name, _SHIFTS.get(f.escapement, ""), f.struck_out) for t, f in parts)
        return cell_text(finished("".join(texts)))
    match cell.ctype:
        case xlrd.XL_CELL_TEXT:
            text = cell_text(cell.value)
        case xlrd.XL_CELL_BOOLEAN:
            text = "TRUE" if cell.value else "FALSE"
        case xlrd.XL_CELL_ERROR:
            text = xlrd.error_text_from_code.get(cell.value, "#N/A")
        case _:
            text = number_writer(_format(sheet, row, column), bool(book.datemode))(cell.value)
    font = book.font_list[style.font_index]
    return text and styled(text, font.struck_out, font.name)


def _format(sheet: xlrd.sheet.Sheet, row: int, column: int) -> str:
    key = sheet.book.xf_list[sheet.cell_xf_index(row, column)].format_key
    # For Excel's own currency formats, the library makes up a dollar sign.
    own = sheet.book.format_map.get(key) if key >= _FIRST_OWN_FORMAT else None
    return BUILT_IN_FORMATS.get(key, "") if own is None or not own.format_str else own.format_str
