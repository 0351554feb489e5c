import pytest

from bot.commands.documents import page_notes
from bot.locales import Texts
from router_core.documents.formats.pdf.doubts import has_dropped, layout_doubts
from router_core.documents.formats.pdf.drawings import Drawings
from router_core.documents.formats.pdf.pages import pdf_pages
from router_core.documents.formats.pdf.words import Word
from router_core.documents.reading import read
from router_core.types.files import Doubt
from tests.doubles.pdfs import document, lines, page, picture, text

PROSE = lines(50, 100, ["The tenant pays the rent on the first day of each month."] * 3)
ARROWS = [f"{x} 740 m {x + 6} 743 l {x} 746 l h f" for x in (40, 150, 340)]
FORM = [
    text(50 + 50 * column, 200 + 20 * row, str(column))
    for row in range(10)
    for column in range(row % 2, 10, 2)
]


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ([PROSE], None),
        ([PROSE, text(50, 150, "\x13", font="N"), text(60, 150, "A bullet")], None),
        ([picture(), PROSE * 4], None),
        ([PROSE, text(50, 150, "20"), text(65, 150, "\x13", font="N")], Doubt.UNNAMED),
        ([PROSE, lines(53, 100, ["Cancelled yesterday"] * 3)], Doubt.OVERLAP),
        ([text(50, 100, "שלום עולם")], Doubt.DIRECTION),
        ([PROSE, text(50, 150, "שלום עולם")], Doubt.DIRECTION),
        ([PROSE, text(50, 150, "The letter א")], None),
        ([PROSE, text(50, 150, "∑ x")], Doubt.FORMULA),
        ([PROSE, text(50, 150, "M ⁄ K − 1")], Doubt.FORMULA),
        ([PROSE, *ARROWS], Doubt.DIAGRAM),
        ([PROSE, *FORM], Doubt.LAYOUT),
        ([PROSE, picture(height=200)], Doubt.PICTURE),
    ],
    ids=range(13),
)
def test_a_page_that_may_be_misread_says_why(drawn, expected):
    [found] = pdf_pages(document(page(*drawn)))
    assert found.unread is None and found.doubts == ((expected,) if expected else ())


def test_drawn_text_that_gave_no_characters_is_noticed_unless_it_is_off_the_page():
    drawings = Drawings(texts={b"1": (50, 90, 200, 100)})
    assert has_dropped([], drawings, (0, 0, 595, 842))
    assert not has_dropped([], drawings, (300, 0, 595, 842))


@pytest.mark.parametrize(("language", "words"), [("en", "misread: 2. "), ("ru", "неверно: 2. ")])
def test_the_receipt_names_the_page_and_the_cause(language, words):
    reading, say = (
        read("a.pdf", document(page(PROSE), page(PROSE, picture(height=200)))),
        Texts(language),
    )
    [note] = page_notes(reading, say)
    assert words + say("doubt.picture") in note
    assert reading.chunks[1].text.endswith("\n[picture]")
    assert len({say(f"doubt.{each}") for each in Doubt}) == len(Doubt)


def test_sentences_that_were_parted_are_noticed():
    rows = [["pay", "the"], ["rent", "and"], ["keep", "all"], ["bills", "safe"]]
    words = [
        Word(word, 22 * at, 22 * at + 19, 13 * y, 10, 0)
        for y, row in enumerate(rows)
        for at, word in enumerate(row)
    ]
    for joint, expected in (("\n", []), (" Note\n", [Doubt.LAYOUT])):
        assert list(layout_doubts(words, Drawings(), joint.join(map(" ".join, rows)))) == expected


def test_one_parted_line_of_prose_is_enough():
    rows = ["the tenant pays the rent on the first day", "of each month"]
    words = [
        Word(word, 22 * at, 22 * at + 19, 13 * y, 10, 0)
        for y, row in enumerate(rows)
        for at, word in enumerate(row.split())
    ]
    assert list(layout_doubts(words, Drawings(), " Note\n".join(rows))) == [Doubt.LAYOUT]
