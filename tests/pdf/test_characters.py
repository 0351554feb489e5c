import pytest

from router_core.documents.formats.pdf.encodings import finished, symbol
from router_core.documents.formats.pdf.pages import pdf_pages
from tests.doubles.pdfs import document, line, page, text


def read(*drawn, more=()):
    return pdf_pages(document(page(*drawn), more=more))[0].text


@pytest.mark.parametrize(
    ("font", "code", "expected"),
    [
        ("SymbolMT", "m", "μ"),
        ("ABCDEF+Symbol", "\uf0b1", "±"),
        ("Symbol", "×", ""),
        ("SegoeUISymbol", "m", ""),
        ("Wingdings-Regular", "ü", "✓"),
        ("Wingdings2", "\uf052", "☑"),
        ("MT-Extra", "\uf06c", "ℓ"),
        ("ABCDEF+CMR9", "↵", "ff"),
        ("CMMI10", "↵", "\ufffd"),
        ("Arial", "↵", ""),
    ],
)
def test_a_symbol_font_is_known_by_its_name(font, code, expected):
    assert symbol(code, font, True) == expected


def test_an_unknown_dingbat_is_a_bullet_only_before_a_text():
    sign = symbol("h", "Wingdings3", True)
    assert finished(f"{sign} Tea\n| pH | {sign} |") == "• Tea\n| pH | \ufffd |"


def test_glyphs_are_known_by_their_names_and_not_by_their_usual_codes():
    font = (
        "<< /Type /Font /Subtype /Type1 /BaseFont /ABCDEF+CMSY10 /Encoding 7 0 R /FirstChar 5"
        " /LastChar 7 /Widths [500 500 500] >>"
    )
    names = "<< /Differences [5 /epsilon1 /bardbl /prime] >>"
    drawn = text(50, 100, "Let"), "BT /X 10 Tf 70 742 Td <06050706> Tj ET"
    assert read(*drawn, more=[font, names]) == "Let ‖ε′‖"


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ([text(50, 100, "my"), line(60.6, 99.8, 63.6, 99.8), text(63.6, 100, "file")], "my_file"),
        (
            [text(50, 100, "is assi"), text(50, 113, "here"), text(85, 100, "gned")],
            "is assigned\nhere",
        ),
        ([text(50, 100, "Hall"), text(71.1, 100, "of")], "Hall of"),
        ([text(50, 100, "House:"), text(80.5, 97, "48")], "House:48"),
        ([text(50, 100, "Heading"), text(80, 96, "4", 6)], "Heading^4"),
        ([text(50, 100, "Jor"), text(55, 100, "¨"), text(65, 100, "g")], "Jörg"),
        ([text(50, 100, "An"), text(65, 97.5, "´"), text(65, 100, "Ecole")], "An École"),
        ([text(50, 100, "Type `ls`")], "Type `ls`"),
        ([text(50, 100, "54"), "BT /F 10 Tf 65 742 Td [<0035> 1000 <002e>] TJ ET"], "54.5"),
    ],
)
def test_words_are_neither_split_nor_glued(drawn, expected):
    assert read(*drawn) == expected


def test_a_tex_font_with_no_names_has_its_usual_codes():
    font = "<< /Type /Font /Subtype /Type0 /BaseFont /CMSY10 /Encoding /Identity-H /DescendantFonts"
    font += " [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /CMSY10 /DW 500 >>] >>"
    drawn = text(50, 100, "Let x"), text(80, 100, "6", font="X"), text(80, 100, "= 1")
    assert read(*drawn, more=[font]) == "Let x ≠ 1"
