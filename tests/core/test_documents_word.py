"""A Word file is read as it is shown."""

import pytest

from router_core.documents.formats import package
from router_core.types.files import Refusal, Refused
from tests.doubles.office import lines_of, office_file, relations, sheet, word_file, workbook, xml

RAISED, LOWERED = (f'<w:vertAlign w:val="{where}script"/>' for where in ("super", "sub"))


def word(body, links=(), **parts):
    return lines_of("a.docx", word_file(body, links, **parts))


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def p(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def cell(content, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content if '<' in content else p(content)}</w:tc>"


def table(*rows):
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("10",), ("6", RAISED), (" cells",)], "10^6 cells"),
        ([("10",), ("-", RAISED), ("12", RAISED)], "10^-12"),
        ([("2",), ("n+1", RAISED)], "2^(n+1)"),
        ([("10",), ("2", RAISED), ("5",)], "10^(2)5"),
        ([("10",), ("3", '<w:position w:val="8"/>')], "10^3"),
        ([("10",), ("3", '<w:rStyle w:val="Power"/>')], "10^3"),
        ([("H",), ("2", LOWERED), ("O",)], "H_2O"),
        ([("the 1",), ("st", RAISED)], "the 1st"),
        ([("Rent ",), ("900", "<w:strike/>"), ("750",)], "Rent 750"),
        ([("Rent ",), ("900", '<w:dstrike w:val="true"/>'), ("750",)], "Rent 750"),
        ([("Rent ",), ("900", "<w:vanish/>"), ("750",)], "Rent 750"),
        ([("Rent ",), ("900", '<w:strike w:val="0"/>')], "Rent 900"),
        ([("900", "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>")], "900"),
        ([("5 ",), ("m\uf057\xb1", '<w:rFonts w:ascii="Symbol"/>')], "5 μΩ±"),
        ([("5 \uf0b3",)], "5 [symbol]"),
    ],
)
def test_formatting_that_changes_the_meaning(runs, expected):
    styles = f'<w:style w:styleId="Up"><w:rPr>{RAISED}</w:rPr></w:style>'
    styles += '<w:style w:styleId="Power"><w:basedOn w:val="Up"/></w:style>'
    assert word(p("".join(run(*each) for each in runs)), styles=styles) == [expected]


def test_tracked_changes_give_the_text_as_it_stands():
    changes = "<w:del><w:r><w:delText>900</w:delText></w:r></w:del>"
    changes += f"<w:moveFrom>{run('800')}</w:moveFrom><w:ins>{run('750')}</w:ins>"
    rows = table(cell("a") + cell("1"), "<w:trPr><w:del/></w:trPr>" + cell("b") + cell("2"))
    body = p("Rent ", "<w:rPr><w:del/></w:rPr>") + p(changes) + rows
    assert word(body) == ["Rent 750", "| a | 1 |"]


def math(tag, **parts):
    inner = (f"<m:{name}>{t if '<' in t else sign(t)}</m:{name}>" for name, t in parts.items())
    return f"<m:{tag}>{''.join(inner)}</m:{tag}>"


def sign(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


THIRD = math("f", num="1", den="3")


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        (THIRD, "1/3"),
        (sign("2") + THIRD, "2 1/3"),
        (THIRD + sign("x"), "(1/3)x"),
        (math("f", num="a+b", den="2c"), "(a+b)/(2c)"),
        (math("f", num=THIRD, den="2"), "(1/3)/2"),
        (math("sSup", e=THIRD, sup="2"), "(1/3)^2"),
        (math("sSup", e="e", sup="x+1") + sign("y"), "e^(x+1)y"),
        (math("rad", deg="", e="x+1"), "√(x+1)"),
        (math("rad", deg="3", e="8"), "(8)^(1/3)"),
        (math("nary", naryPr='<m:chr m:val="∑"/>', sub="i=1", sup="n", e="i"), "∑_(i=1)^n i"),
        (math("func", fName="sin", e="x"), "sin(x)"),
    ],
)
def test_an_equation_keeps_its_value(equation, expected):
    assert word(p(f"<m:oMath>{equation}</m:oMath>")) == [expected]


def test_what_cannot_be_read_is_named():
    formula = '<w:r><w:object><o:OLEObject ProgID="Equation.3"/></w:object></w:r>'
    photo = "<w:r><w:drawing><a:blip/></w:drawing></w:r>"
    assert word(p(run("x = ") + formula) + p(photo)) == ["x = [equation]", "[picture]"]


def test_every_value_stays_under_its_title():
    rows = table(
        cell("Item") + cell("Count") + cell("Price"),
        cell("Delivery", '<w:gridSpan w:val="2"/>') + cell("40"),
        cell("Tiles", '<w:vMerge w:val="restart"/>') + cell(p("100") + p("200")) + cell("a|b"),
        cell("", "<w:vMerge/>") + cell("") + cell("7"),
        '<w:trPr><w:gridBefore w:val="1"/></w:trPr>' + cell("3"),
    )
    assert word(rows + table(cell("x") + cell("y"))) == [
        "| Item | Count | Price |",
        "| Delivery | | 40 |",
        "| Tiles | 100; 200 | a\\|b |",
        "| Tiles | | 7 |",
        "| | 3 | |",
        "",
        "| x | y |",
    ]


def test_a_nested_table_follows_its_outer_one():
    outer = table(cell("Sizes") + cell(table(cell("S") + cell("44"))), cell("Price") + cell("9"))
    assert word(outer) == ["| Sizes | [table 1] |", "| Price | 9 |", "", "[table 1]:", "| S | 44 |"]


def level(at, number_format, text, more=""):
    return (
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{number_format}"/>'
        f'<w:lvlText w:val="{text}"/>{more}</w:lvl>'
    )


NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + level(0, "upperRoman", "%1.")
    + level(1, "decimal", "%1.%2.", '<w:isLgl/><w:pStyle w:val="Clause"/>')
    + level(2, "russianLower", "%3)")
    + level(3, "bullet", "\uf0b7")
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>'
)
CLAUSE = (
    '<w:style w:styleId="Clause"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
)


def item(depth, number=1, text="x"):
    return p(text, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>')


def test_numbering_has_its_real_labels():
    by_style = p("x", '<w:pStyle w:val="Clause"/>')
    body = [item(0), item(1), item(0), by_style, item(2), item(2), item(3), by_style, item(2)]
    body += [item(0, 0), item(0, 2), item(0, 2), table(cell(item(0, 2, "")) + cell("y"))]
    labels = ["I.", "1.1.", "II.", "2.1.", "а)", "б)", "•", "2.2.", "а)", "", "IX.", "X."]
    expected = [*(f"{label} x".strip() for label in labels), "| XI. | y |"]
    assert word("".join(body), numbering=NUMBERING, styles=CLAUSE) == expected


def test_what_stands_around_the_body():
    box = f"<w:txbxContent>{p('Call first')}</w:txbxContent>"
    drawn = (
        f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )
    mark = f'<w:r><w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id="7"/></w:r>'
    margins = '<w:headerReference r:id="header"/><w:footerReference r:id="footer"/>'
    found = word(
        p(run("Pay 750") + mark + drawn) + f"<w:sectPr>{margins}</w:sectPr>" * 2,
        header=p("Lease 12"),
        footer=p("Draft"),
        footnotes=f'<w:footnote w:id="7">{p("A month")}</w:footnote>',
    )
    assert found == [
        "[header] Lease 12",
        "Pay 750[^1]",
        "Call first",
        "[^1]: A month",
        "[footer] Draft",
    ]


def field(instruction, result="", data=""):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
        for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


CHOICES = '<w:listEntry w:val="cash"/><w:listEntry w:val="card"/>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('31904')}</w:sdtContent></w:sdt>", "31904"),
        (field("FORMTEXT", "31904"), "31904"),
        (field("FORMCHECKBOX", data="<w:checkBox><w:checked/></w:checkBox>"), "☒"),
        (field("FORMCHECKBOX", data='<w:checkBox><w:default w:val="0"/></w:checkBox>'), "☐"),
        (
            field("FORMDROPDOWN", data=f'<w:ddList><w:result w:val="1"/>{CHOICES}</w:ddList>'),
            "card",
        ),
        (field(r"EQ \f(1;3)"), "1/3"),
        (field('HYPERLINK "https://a.example"', "terms"), "terms (https://a.example)"),
        (f'<w:hyperlink r:id="a">{run("terms")}</w:hyperlink>', "terms (https://b.example)"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "☑"),
    ],
)
def test_forms_fields_and_links(content, expected):
    assert word(p(content), [("a", "hyperlink", "https://b.example")]) == [expected]


def test_a_chart_gives_its_values_and_smartart_its_text():
    def points(tag, value):
        return f'<c:{tag}><c:pt idx="0"><c:v>{value}</c:v></c:pt></c:{tag}>'

    found = word(
        p('<w:r><w:drawing><c:chart r:id="chart"/><a:relIds r:dm="data"/></w:drawing></w:r>'),
        chart=f"<c:ser>{points('tx', 'Gas')}{points('cat', 'May')}{points('val', 12)}</c:ser>",
        data="<a:pt><a:t><a:p><a:r><a:t>Plan</a:t></a:r></a:p></a:t></a:pt>",
    )
    assert found == ["[chart] series: Gas", "| | Gas |", "| May | 12 |", "", "Plan"]


def test_a_drop_cap_joins_its_paragraph():
    letter = p(run("O", '<w:position w:val="-12"/>'), '<w:framePr w:dropCap="drop"/>')
    assert word(letter + p("nce more.") + p("Next")) == ["Once more.", "Next"]


def across(text, columns):
    return cell(text, f'<w:gridSpan w:val="{columns}"/>')


def test_slivers_of_the_grid_make_no_columns():
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in (70, 900, 40, 900, 500, 900))
    rows = table(
        '<w:trPr><w:gridBefore w:val="1"/></w:trPr>'
        + (cell("Count") + across("Price", 2) + cell("") + cell("Item")),
        across("2", 3) + cell("40") + cell("") + cell("Tea"),
        across("", 2) + across("7", 2) + across("", 2),
    ).replace("<w:tbl>", f"<w:tbl><w:tblGrid>{grid}</w:tblGrid>")
    assert word(rows) == ["| Count | Price | Item |", "| 2 | 40 | Tea |", "| | 7 | |"]


@pytest.mark.parametrize(
    ("text", "below"),
    [
        *((amount, "") for amount in ("2000", "1 200,50 руб.", "-$5", "15%", "USD 40")),
        *((label, f"{label} ") for label in ("Tea", "05.03.2026", "5 марта", "007", "№ 5")),
    ],
)
def test_a_merged_label_is_repeated_and_an_amount_is_not(text, below):
    top, rest = '<w:vMerge w:val="restart"/>', cell("", "<w:vMerge/>")
    rows = table(cell("2026", top) + cell(text, top) + cell("a"), rest * 2 + cell("b"))
    assert word(rows) == [f"| 2026 | {text} | a |", f"| 2026 | {below}| b |"]


def test_a_link_in_pieces_gives_its_address_once():
    def link(key, text):
        return f'<w:hyperlink r:id="{key}">{run(text)}</w:hyperlink>'

    links = [(key, "hyperlink", f"https://{key[0]}.example") for key in ("a1", "a2", "b")]
    pieces = link("a1", "te") + link("a2", "r") + field('HYPERLINK "https://a.example"', "ms")
    body = p(pieces + link("b", " more")) + p(link("a1", "a.exa") + link("a2", "mple"))
    assert word(body, links) == ["terms (https://a.example) more (https://b.example)", "a.example"]
    apart = p(link("b", "x") + run(" or ") + link("b", "y"))
    assert word(apart, links) == ["x (https://b.example) or y (https://b.example)"]


def test_a_first_page_header_needs_the_switch_of_its_own_section():
    first = '<w:sectPr><w:headerReference w:type="first" r:id="header"/></w:sectPr>'
    switched = "<w:sectPr><w:titlePg/></w:sectPr>"
    assert word(p("a", switched) + first, header=p("Old")) == ["a"]
    assert word(p("a", first) + switched, header=p("Old")) == ["[header] Old", "a"]


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("https://a.example/x", "[picture]"),
        ("Описание: C:\\My files\\x", "[picture]"),
        ("/home/ann/x", "[picture]"),
        ("IMG 12.JPG", "[picture]"),
        ("A view of https://a.example", "[picture: A view of https://a.example]"),
    ],
)
def test_where_a_picture_came_from_is_no_description(description, expected):
    drawn = f'<a:inline><a:docPr descr="{description}"/><a:blip/></a:inline>'
    assert word(p(f"<w:r><w:t>a</w:t><w:drawing>{drawn}</w:drawing></w:r>")) == [f"a{expected}"]


def around(data):
    body = p("Costs:") + p('<w:r><w:object><o:OLEObject r:id="a"/></w:object></w:r>')
    parts = {
        "word/document.xml": xml("w:document", body),
        "word/_rels/document.xml.rels": relations(("a", "package", "inner")),
        "word/inner": data,
    }
    return office_file("word/document.xml", parts)


def test_an_embedded_file_is_read_in_place_one_level_deep():
    def inside(data):
        return lines_of("a.docx", around(data))[1:]

    start, end = "[embedded file]", "[end of embedded file]"
    book = workbook({"May": sheet(["Tea", 3])})
    assert inside(book) == [start, "May", "| Tea | 3 |", "", end]
    assert inside(around(book)) == [start, "Costs:", "[embedded object]", end]
    assert inside(book[:-30]) == ["[embedded object]"]


def test_an_embedded_file_shares_the_limit(monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 20_000)
    inner = word_file(p("a" * 16_500))
    assert lines_of("a.docx", inner) == ["a" * 16_500]
    with pytest.raises(Refused) as refused:
        lines_of("a.docx", around(inner))
    assert refused.value.reason is Refusal.TOO_LONG
