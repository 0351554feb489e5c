"""Web pages, books, OpenDocument texts and slides."""

import pytest

from router_core.types.files import Refusal, Refused
from tests.doubles.files import zipped
from tests.doubles.office import lines_of, office_file, open_document, relations, xml

THIRD = "<math><mfrac><mn>1</mn><mn>3</mn></mfrac><annotation>1 over 3</annotation></math>"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            "<style>p{margin:0}</style><script>a<b</script><p>The fan\n takes&nbsp;<b>25</b> W.",
            ["The fan takes\xa025 W."],
        ),
        ("<title>Lease</title><h2>Rent</h2>a<br>b<!-- c -->", ["Lease", "## Rent", "a", "b"]),
        ("10<sup>6</sup> H<sub>2</sub>O", ["10^6 H_2O"]),
        ("<style>.c1{vertical-align:super}</style>10<span class=c1>6</span>", ["10^6"]),
        ('750<a href="#note">1</a> or 750<sup><a href="#note">2</a></sup>', ["750[^1] or 750[^2]"]),
        ('<s>9</s><del>8</del><i style="text-decoration: line-through">7</i>5', ["5"]),
        ('<p hidden>9</p><p style="display:none">8</p>5', ["5"]),
        (f"2{THIRD} cups", ["2 1/3 cups"]),
        ('<a href="https://a.example/x">terms</a>', ["terms (https://a.example/x)"]),
        (
            "<ol start=4><li><p>a<ol type=a><li>b</ol><li>c</ol><ul><li>d</ul>",
            ["4. a", "a. b", "5. c", "• d"],
        ),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<tr><td><td>4</table><table><td>x<td>y",
            ["| a | b | |", "| a | | 4 |", "", "| x | y |"],
        ),
        ("<table><td><h1>a</h1><table><td>x<td>y</table></table>", ["# a", "| x | y |"]),
        ("<pre>if a:\n    b</pre>", ["if a:", "    b"]),
        (
            "<input type=checkbox checked>Paid<select><option>a<option selected>b</select>",
            ["☒ Paid b"],
        ),
    ],
)
def test_a_page_is_its_text(page, expected):
    assert lines_of("a.html", page.encode()) == expected


@pytest.mark.parametrize("encoding", ["koi8-r", "utf-8"])
def test_a_page_declares_its_encoding_unless_it_was_saved_again(encoding):
    assert lines_of("a.htm", '<meta charset="koi8-r">Щи'.encode(encoding)) == ["Щи"]


def book(**more):
    items = "".join(f'<item id="{name}" href="{name}%20.xhtml"/>' for name in "ab")
    spine = '<itemref idref="b"/><itemref idref="a"/>'
    files = {
        "META-INF/container.xml": xml("container", '<rootfile full-path="x/book.opf"/>'),
        "x/book.opf": xml("package", f"<title>Soups</title>{items}{spine}"),
        "x/a .xhtml": "<html><head><title/></head><body><h1>Two</h1></body></html>",
        "x/b .xhtml": "<h1>One</h1>",
    }
    return zipped(files | more)


def test_a_book_is_read_in_the_order_of_its_spine():
    assert lines_of("a.epub", book()) == ["Soups", "# One", "# Two"]


def test_a_locked_book_is_refused():
    locks = xml("encryption", '<CipherReference URI="x/a%20.xhtml"/>')
    with pytest.raises(Refused) as refused:
        lines_of("a.epub", book(**{"META-INF/encryption.xml": locks}))
    assert refused.value.reason is Refusal.ENCRYPTED


def text_style(name, properties):
    return f'<style:style style:name="{name}"><style:text-properties {properties}/></style:style>'


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def test_an_opendocument_text():
    styles = text_style("up", 'style:text-position="super 58%"')
    styles += text_style("gone", 'style:text-line-through-style="solid"')
    note = (
        "<text:note><text:note-citation>1</text:note-citation>"
        "<text:note-body><text:p>A month</text:p></text:note-body></text:note>"
    )
    formula = '<draw:frame><draw:object xlink:href="./F"/><draw:image/></draw:frame>'
    cell = "<table:table-cell {}><text:p>{}</text:p></table:table-cell>".format
    row = (
        cell('table:number-columns-spanned="2"', "a") + "<table:covered-table-cell/>" + cell("", 4)
    )
    body = (
        "<text:tracked-changes><text:p>Deleted</text:p></text:tracked-changes>"
        '<text:h text:outline-level="2">Rent</text:h>'
        f"<text:p>{span('gone', 900)}750{note}, 10{span('up', 6)}, {formula}</text:p>"
        f"<table:table><table:table-row>{row}</table:table-row></table:table>"
    )
    header = "<style:master-page><style:header><text:p>Lease</text:p></style:header>"
    parts = {"F/content.xml": THIRD, "styles.xml": xml("s", f"{header}</style:master-page>")}
    assert lines_of("a.odt", open_document("text", body, styles, parts)) == [
        "[header] Lease",
        "## Rent",
        "750[^1], 10^6, 1/3",
        "| a | 4 |",
        "",
        "[^1]: A month",
    ]


def test_opendocument_lists_restart_unless_they_continue():
    levels = "".join(
        f'<text:list-level-style-number text:level="{at}" text:display-levels="{at}"'
        ' style:num-format="1" style:num-suffix="."/>'
        for at in (1, 2)
    )
    styles = f'<text:list-style style:name="L">{levels}</text:list-style>'
    items = "<text:list {}><text:list-item><text:p>x</text:p>{}</text:list-item></text:list>".format
    named = 'text:style-name="L"'
    body = items(named, "") + items(f'{named} text:continue-numbering="true"', items("", ""))
    data = open_document("text", body + items(named, ""), styles)
    assert lines_of("a.odt", data) == ["1. x", "2. x", "2.1. x", "1. x"]


def test_an_opendocument_form():
    field = '<text:fieldmark form:type="FORMCHECKBOX">{}</text:fieldmark>'.format
    checked = field('<form:param form:name="Checkbox_Checked" form:value="true"/>')
    forms = '<office:forms><form:form><form:text form:id="a" form:current-value="31904"/>'
    body = f'{forms}</form:form></office:forms><text:p><draw:control draw:control="a"/>'
    data = open_document("text", f"{body} {checked} {field('')}</text:p>")
    assert lines_of("a.odt", data) == ["31904 ☒ ☐"]


def test_opendocument_slides():
    frame = "<draw:frame {}><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>".format
    page = frame("", "Up 5%") + frame('presentation:class="title"', "Sales")
    page += f"<presentation:notes>{frame('', 'Smile')}</presentation:notes>"
    data = open_document("presentation", f"<draw:page>{page}</draw:page>")
    assert lines_of("a.odp", data) == ["# Slide 1: Sales", "Up 5%", "[notes] Smile"]


def run(text, properties=""):
    return f"<a:r><a:rPr {properties}/><a:t>{text}</a:t></a:r>"


def shape(role, *paragraphs):
    body = "".join(f"<a:p>{each}</a:p>" for each in paragraphs)
    kind = f'<p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>'
    return f"<p:sp>{kind}<p:txBody>{body}</p:txBody></p:sp>"


def test_slides_come_in_order_with_their_notes_and_tables():
    def slide(shapes):
        return xml("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>")

    numbered = '<a:pPr><a:buAutoNum type="alphaLcParenR"/></a:pPr>'
    power = numbered + run("10") + run("6", 'baseline="30000"')
    rent = numbered + run("900", 'strike="sngStrike"') + run("750")
    cell = "<a:tc {}><a:txBody><a:p>{}</a:p></a:txBody></a:tc>".format
    first = cell('rowSpan="2"', run("Tea")) + cell("", run("3"))
    second = cell('vMerge="1"', "") + cell("", run("4"))
    order = '<p:sldIdLst><p:sldId id="1" r:id="b"/><p:sldId id="2" r:id="a"/></p:sldIdLst>'
    parts = {
        "ppt/presentation.xml": xml("p:presentation", order),
        "ppt/_rels/presentation.xml.rels": relations(*((n, "slide", f"{n}.xml") for n in "ab")),
        "ppt/a.xml": slide(f"<a:tbl><a:tr>{first}</a:tr><a:tr>{second}</a:tr></a:tbl>"),
        "ppt/b.xml": slide(shape("body", power, rent) + shape("title", run("Costs"))),
        "ppt/_rels/b.xml.rels": relations(("n", "notesSlide", "n.xml")),
        "ppt/n.xml": slide(shape("body", run("Smile")) + shape("sldNum", run("1"))),
    }
    assert lines_of("a.pptx", office_file("ppt/presentation.xml", parts)) == [
        "# Slide 1: Costs",
        "a) 10^6",
        "b) 750",
        "[notes] Smile",
        "# Slide 2",
        "| Tea | 3 |",
        "| Tea | 4 |",
    ]


def test_the_header_of_an_unused_page_style_is_left_out():
    page = '<master-page name="{0}"><header>{0}</header></master-page>'
    parts = {"styles.xml": xml("s", "".join(map(page.format, ("Standard", "Old", "Wide"))))}
    styles = '<style:style style:master-page-name="Wide"/>'
    data = open_document("text", "<text:p>a</text:p>", styles, parts)
    assert lines_of("a.odt", data) == ["[header] Standard", "[header] Wide", "a"]
