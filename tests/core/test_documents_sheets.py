"""A workbook is a heading and rows for each sheet, whatever its format."""

import struct

import pytest

from router_core.documents.formats.sheets import NO_VALUE
from router_core.documents.formats.xls import xls_lines
from router_core.documents.reading import read
from tests.doubles.office import lines_of, open_document, relations, sheet, workbook, xml


def excel(content, **options):
    return lines_of("a.xlsx", workbook({"Costs": content}, **options))[1:]


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        ("0.30000000000000004", 0, "0.3"),
        ("1234567.5", "#,##0", "1234567.5"),
        ("1E+21", 11, "1000000000000000000000"),
        ("1234567890123451", 0, "1234567890123451"),
        ("1.234567890123451E+15", 0, "1234567890123451"),
        ("40817810099910004312", 1, "40817810099910004312"),
        ("9999888877776667", "0000\\ 0000\\ 0000\\ 0000", "9999 8888 7777 6667"),
        ("1200", "#,##0.00 USD", "1200"),
        ("1.5E-7", 0, "0.00000015"),
        ("0.07", 9, "7%"),
        ("15", '0"%"', "15%"),
        ("46086", 14, "2026-03-05"),
        ("46086", "[$-F800]dddd\\, mmmm\\ dd", "2026-03-05"),
        ("46086.604166666664", "dd.mm.yyyy hh:mm", "2026-03-05 14:30:00"),
        ("0.604166666666666", 20, "14:30:00"),
        ("1.5", "[h]:mm", "36:00:00"),
        ("-3", 14, "-3"),
        ("420", "00000", "00420"),
        ("1234567", "000\\-00\\-00", "123-45-67"),
        ("2.5", "[Red]0.0", "2.5"),
    ],
)
def test_a_number_is_written_in_one_way(value, code, expected):
    assert excel(sheet([f'<c s="1"><v>{value}</v></c>']), formats=[code]) == [f"| {expected} |"]


def test_dates_may_count_from_1904():
    content = sheet(['<c s="1"><v>44624</v></c>'])
    assert excel(content, formats=[14], settings='<workbookPr date1904="1"/>') == ["| 2026-03-05 |"]


def test_sheets_keep_their_titles_gaps_and_merged_cells():
    rows = [[], [None, "Report"], [], [], [None, "Food", "Tea", 3, None], [None, None, "Jam", 4]]
    merged = '<mergeCells><mergeCell ref="B2:D2"/><mergeCell ref="B5:B6"/></mergeCells>'
    data = workbook({"Costs": sheet(*rows) + merged, "Unused": sheet(), "More": sheet([1])})
    assert lines_of("a.xlsx", data) == [
        "# Costs",
        "| Report | | |",
        "",
        "| Food | Tea | 3 |",
        "| Food | Jam | 4 |",
        "",
        "# More",
        "| 1 |",
    ]


def test_a_formula_without_a_value_is_no_empty_cell():
    cells = ["<c><f>A2</f><v/></c>", '<c t="str"><f>""</f><v/></c>', "<c><f>A2</f><v>0</v></c>"]
    cells += ['<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', '<c t="b"><v>1</v></c>']
    assert excel(sheet(cells)) == [f"| {NO_VALUE} | 0 | #DIV/0! | TRUE |"]
    by_script = excel(sheet([0, cells[2]]), settings='<calcPr fullCalcOnLoad="1"/>')
    assert by_script == [f"| 0 | {NO_VALUE} |"]


def test_a_text_keeps_its_powers_and_loses_what_is_struck_out():
    runs = (
        '<r><rPr><strike/></rPr><t>9</t></r><r><t>10</t></r><r><rPr><vertAlign val="superscript"/>'
    )
    strings = f"<si>{runs}</rPr><t>6</t></r></si><si><t>1_x000D_\n2</t><rPh><t>x</t></rPh></si>"
    content = sheet([f'<c t="s"><v>{at}</v></c>' for at in (0, 1)])
    assert excel(content, strings=strings) == ["| 10^6 | 1; 2 |"]


def test_a_currency_that_only_the_format_shows_is_not_lost():
    roubles, dollars = (f'<c s="{style}"><v>5</v></c>' for style in (1, 2))
    content = sheet(["Price", "Paid"], [roubles, roubles], [roubles, dollars])
    assert excel(content, formats=['0.00\\ "₽"', "[$$-409]0.00"])[1:] == [
        "| 5 | 5 ₽ |",
        "| 5 | 5 $ |",
        "",
        "[amounts in ₽, under: Price]",
    ]


def test_comments_and_links_follow_the_rows():
    links = [("c", "comments", "c.xml"), ("l", "hyperlink", "https://shop.example")]
    parts = {
        "xl/_rels/s0.xml.rels": relations(*links),
        "xl/c.xml": xml("comments", '<comment ref="B1"><text><t>Unpaid</t></text></comment>'),
    }
    content = sheet(["Tea", 3]) + '<hyperlinks><hyperlink ref="A1" r:id="l"/></hyperlinks>'
    notes = ["[comment on Tea, 3] Unpaid", "[link on Tea] https://shop.example"]
    assert excel(content, parts=parts) == ["| Tea | 3 |", "", *notes]


def ods_cell(kind, name, value, shown="", more=""):
    typed = f'office:value-type="{kind}" office:{name}="{value}" {more}'
    return f"<table:table-cell {typed}><text:p>{shown}</text:p></table:table-cell>"


def test_an_opendocument_sheet():
    first = ods_cell("string", "x", "", "Food", 'table:number-rows-spanned="2"')
    first += ods_cell("float", "value", "1234.5", "1 234,50", 'table:number-columns-repeated="2"')
    first += ods_cell("percentage", "value", "0.15") + ods_cell("float", "value", "42", "0042")
    second = "<table:covered-table-cell/>" + ods_cell("date", "date-value", "2026-03-05")
    second += (
        ods_cell("time", "time-value", "PT14H30M00S") + '<table:table-cell table:formula="1"/>'
    )
    rest = '<table:table-row table:number-rows-repeated="1048000">'
    rest += '<table:table-cell table:number-columns-repeated="16384"/></table:table-row>'
    rows = "".join(f"<table:table-row>{each}</table:table-row>" for each in (first, second))
    data = open_document("spreadsheet", f'<table:table table:name="A">{rows}{rest}</table:table>')
    assert lines_of("a.ods", data) == [
        "# A",
        "| Food | 1234.5 | 1234.5 | 15% | 0042 |",
        f"| Food | 2026-03-05 | 14:30:00 | {NO_VALUE} | |",
    ]


def test_an_old_workbook():
    def record(kind, layout="", *values):
        return struct.pack(f"<HH{layout}", kind, struct.calcsize(f"<{layout}"), *values)

    font = record(0x31, "14xBB5s", 5, 0, b"Arial")
    styles = b"".join(record(0xE0, "HH16x", 0, number) for number in (0, 9, 14))
    start = record(0x809, "HH12x", 0x600, 5) + font + styles
    start += record(0x85, "IHBB1s", len(start) + 17, 0, 1, 0, b"A") + record(0x0A)
    cells = (record(0x203, "HHHd", 0, at, at, n) for at, n in enumerate((2.5, 0.15, 46086)))
    data = start + record(0x809, "HH12x", 0x600, 16) + b"".join(cells)
    data += record(0x1B1, "6x") + record(0x0A)  # a conditional format that is too short
    assert [line.text for line in xls_lines(data)] == ["A", "| 2.5 | 15% | 2026-03-05 |", ""]


XML_ROWS = (
    '<Row><Cell ss:Index="2"><Data>Чай</Data></Cell>'
    '<Cell><Data ss:Type="Number">3.0</Data></Cell></Row>'
)


@pytest.mark.parametrize(
    "text",
    [
        "<html><table><tr><td>Чай<td>3</table>",
        "MIME-Version: 1.0\nContent-Type: text/html\n\n<table><tr><td>Чай<td>3</table>",
        "Чай\t3\r\n",
        '<?xml version="1.0" encoding="windows-1251"?><Workbook xmlns:ss="urn:ss">'
        f'<Worksheet ss:Name="Sheet1"><Table>{XML_ROWS}</Table></Worksheet></Workbook>',
    ],
    ids=["html", "mhtml", "tabs", "xml"],
)
def test_what_a_bank_calls_xls(text):
    assert lines_of("a.xls", text.encode("cp1251")) == ["# Sheet1", "| Чай | 3 |"]


def test_a_workbook_is_counted_in_rows_and_its_passages_have_whole_rows_and_the_header():
    rows = [
        [f"item {number}", number, "long " * 200 if number == 9 else ""] for number in range(99)
    ]
    content = sheet(["Report"], [], ["Item", "Sum", "Note"], *rows[:50], [], *rows[50:])
    parsed = read("a.xlsx", workbook({"Costs": content}))
    assert (parsed.spans.unit, parsed.spans.total) == ("rows", 99)
    assert all(chunk.text.endswith("|") and chunk.heading == "Costs" for chunk in parsed.chunks)
    assert set(parsed.spans.headers[1:]) == {"| Item | Sum | Note |"}


def test_a_merged_amount_is_there_once_and_unused_columns_are_not():
    merged = "".join(f'<mergeCell ref="{area}"/>' for area in ("A1:B2", "C1:D2"))
    content = sheet([2026, None, 500, None, "Tea"], [None, None, 500, None, "Jam"])
    found = excel(f"{content}<mergeCells>{merged}</mergeCells>")
    assert found == ["| 2026 | 500 | Tea |", "| 2026 | | Jam |"]


def test_a_header_that_is_switched_off_is_left_out():
    margins = "".join(f"<{kind}Header>{kind}</{kind}Header>" for kind in ("odd", "even", "first"))
    content = f'{sheet([1])}<headerFooter differentFirst="1">{margins}</headerFooter>'
    assert excel(content)[2:] == ["[header] odd", "[header] first"]


def test_a_picture_in_a_cell_is_no_error():
    blocks = '<rvb i="1"/><rvb i="0"/><valueMetadata><bk><rc v="0"/></bk><bk><rc v="1"/></bk>'
    kinds = {
        "sheetMetadata": f"{blocks}</valueMetadata>",
        "rdRichValue": '<rv s="0"/><rv s="1"/>',
        "rdRichValueStructure": '<s t="_linkedentity"/><s t="_localImage"/>',
    }
    links = [("s0", "worksheet", "s0.xml"), *((kind, kind, kind) for kind in kinds)]
    parts = {f"xl/{kind}": xml("x", content) for kind, content in kinds.items()}
    parts["xl/_rels/workbook.xml.rels"] = relations(*links)
    cells = [f'<c t="e" vm="{at}"><v>#VALUE!</v></c>' for at in (1, 2)]
    assert excel(sheet(cells), parts=parts) == ["| [picture] | #VALUE! |"]
