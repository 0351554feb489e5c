import pytest

from router_core.documents.formats.pdf.pages import pdf_pages
from router_core.types.files import Doubt
from tests.doubles.pdfs import HEIGHT, annotation, document, page, picture

FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /Courier >>"
PATCH = f"q 1 g 45 {HEIGHT - 705} 200 18 re f Q"


def typed(x, y, words):
    """In a font that PDFium can draw. Each character is 6 points wide."""
    return f"BT /X 10 Tf {x} {HEIGHT - y} Td ({words}) Tj ET"


def read(*drawn, **options):
    title = typed(50, 100, "The terms of the lease")
    [found] = pdf_pages(document(page(title, *drawn, **options), more=[FONT]))
    return found.text.split("\n")[1:], found.doubts


OLD = typed(50, 700, "Rent 900")


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ([OLD, PATCH], []),
        ([OLD, PATCH, typed(50, 700, "Rent 950")], ["Rent 950"]),
        ([OLD, PATCH.replace("45 ", "78 "), typed(80, 700, "750")], ["Rent 750"]),
        ([OLD, PATCH, OLD], ["Rent 900"]),
        ([f"q 1 G 48 {HEIGHT - 697} 52 18 re S Q", OLD], ["Rent 900"]),
        ([PATCH, OLD], ["Rent 900"]),
        ([OLD, f"q 0 0 9 9 re W n {PATCH} Q"], ["Rent 900"]),
        ([OLD, picture(height=160)], ["[picture]"]),
    ],
    ids=[
        "covered",
        "replaced",
        "in part",
        "drawn again",
        "edge",
        "background",
        "clipped",
        "picture",
    ],
)
def test_covered_text_is_left_out(drawn, expected):
    found, doubts = read(*drawn)
    assert found == expected and set(doubts) <= {Doubt.PICTURE}


def test_text_under_a_whole_scan_is_its_recognised_text():
    [found] = pdf_pages(document(page(typed(50, 100, "Rent 900 a month"), picture()), more=[FONT]))
    assert found.text == "Rent 900 a month" and found.by_ocr


def test_one_overprinted_word_names_the_page():
    assert read(typed(50, 200, "Due Monday"), typed(76, 200, "Friday"))[1] == (Doubt.OVERLAP,)


def test_a_sticky_note_is_read_after_the_page():
    notes = [annotation("Text", 50, 50, 70, 70, each) for each in ("/Contents (Too\\rhigh)", "")]
    assert read(OLD, annotations=notes) == (["Rent 900", "[comment: Too high]"], ())
