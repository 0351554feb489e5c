from router_core.documents.formats.pdf.pages import pdf_pages
from tests.doubles.pdfs import document, line, lines, page, text


def prose(word, count=4):
    return [f"and the {word} text goes on in line {at}" for at in range(count)]


def read(*drawn):
    [found] = pdf_pages(document(page(*drawn)))
    assert not found.doubts
    return found.text.split("\n")


def ruled(xs, ys, rows):
    rules = [line(xs[0], y, xs[-1], y) for y in ys] + [line(x, ys[0], x, ys[-1]) for x in xs]
    placed = zip(ys, rows, strict=False)
    cells = [text(x + 4, y + 12, c) for y, row in placed for x, c in zip(xs, row, strict=False)]
    return " ".join(rules + cells)


def test_a_mark_that_hangs_into_the_gutter_does_not_join_the_columns():
    left, upper, lower = prose("left", 9), prose("upper"), prose("lower")
    hanging = "“a quotation starts on this line"
    drawn = lines(50, 100, left), lines(250, 100, upper), text(245, 152, hanging)
    assert read(*drawn, lines(250, 165, lower)) == [*left, *upper, hanging, *lower]


def test_each_section_has_its_own_two_columns():
    a, b, c, d = map(prose, ("first", "second", "third", "fourth"))
    upper, lower = (lines(50, 100, a), lines(250, 100, b)), (lines(50, 185, c), lines(250, 185, d))
    assert read(*upper, text(50, 168, "Outlook"), *lower) == [*a, *b, "Outlook", *c, *d]


def test_a_footnote_that_was_written_first_stays_whole():
    left, right, note = prose("left"), prose("right", 8), prose("small", 6)
    drawn = lines(50, 170, note), lines(50, 100, left), lines(250, 100, right)
    assert read(*drawn) == [*left, *note, *right]


def test_an_article_goes_on_around_a_box():
    article, rest = prose("main", 6), "and below the box it runs across the whole width of the page"
    box = ruled((250, 300, 350), (95, 125, 155), [["Born", "1901"], ["Died", "1980"]])
    found = read(box, lines(50, 100, article), text(50, 178, rest))
    assert found == [*article, rest, "| Born | 1901 |", "| Died | 1980 |"]


def test_lines_that_run_through_sentences_make_no_table():
    rules = ruled((130, 170, 300), (90, 116, 145), [])
    assert read(rules, lines(50, 100, prose("main"))) == prose("main")


def test_a_legend_that_touches_a_table_is_a_table_of_its_own():
    rows = [["Ann", "12"], ["Bob", "9"], ["Cy", "7"]]
    legend = [["Gold", "Won"], ["Red", "Out"], ["Blue", "Late"]]
    table = ruled((50, 100, 150), (100, 130, 160, 190), rows)
    found = read(table, ruled((152, 200, 250), (100, 118, 136, 154), legend))
    assert found == [f"| {a} | {b} |" for a, b in rows + legend]


def test_a_full_cell_does_not_take_in_the_next():
    rows = [["1", "Acme", "Peru", "20"]] * 4 + [["2", "Copper Mines Ltd", "Chile", "40"]]
    drawn = [
        text(x, 100 + 20 * at, cell)
        for at, row in enumerate(rows)
        for x, cell in zip((50, 100, 186, 260), row, strict=True)
    ]
    assert read(*drawn)[-1] == "| 2 | Copper Mines Ltd | Chile | 40 |"
