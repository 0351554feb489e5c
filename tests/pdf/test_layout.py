import pytest

from router_core.documents.formats.pdf.pages import pdf_pages
from tests.doubles.pdfs import annotation, document, line, lines, page, square, text

LEFT = [
    "The boiler is serviced in",
    "autumn by the engineer who",
    "also checks the chimney and",
    "signs the book in the hall.",
]
RIGHT = [
    "The meters are read on the",
    "first day of every month so",
    "that the bill can be sent to",
    "the tenants before the tenth.",
]


def read(*drawn, more=(), **options):
    [found] = pdf_pages(document(page(*drawn, **options), more=more))
    assert found.unread is None
    return found.text


def cells(rows, xs=(55, 155, 255), top=113, step=20):
    return [
        text(x, top + step * at, cell)
        for at, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=True)
        if cell
    ]


def fraction(x, above, below):
    width = 5 * max(len(above), len(below))
    return " ".join(
        [
            text(x + (width - 5 * len(above)) / 2, 93, above),
            line(x, 97.5, x + width, 97.5),
            text(x + (width - 5 * len(below)) / 2, 107, below),
        ]
    )


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ([text(50, 100, "Up to 10"), text(90, 96, "6", 6), text(98, 100, "W")], "Up to 10^6 W"),
        ([text(50, 100, "10"), text(60, 96, "-3", 6)], "10^-3"),
        ([text(50, 100, "10"), text(60, 96, "6")], "10^6"),
        ([text(50, 100, "2"), text(55, 96, "n + 1", 6)], "2^(n + 1)"),
        ([text(50, 100, "H"), text(55, 102, "2", 6), text(58, 100, "O")], "H₂O"),
        ([text(50, 100, "On the 21"), text(95, 96, "st", 6)], "On the 21st"),
        ([text(50, 96, "1", 6), text(53, 100, "250 with tax")], "^1 250 with tax"),
        ([text(50, 100, "Pay 500"), text(50, 113, "now"), text(85, 96, "2", 6)], "Pay 500^2\nnow"),
        ([text(50, 100, "x ="), fraction(70, "1", "3"), text(80, 100, "cup")], "x = 1/3 cup"),
        ([text(50, 100, "2"), fraction(56, "1", "2")], "2 1/2"),
        ([text(50, 100, "y ="), fraction(70, "a + b", "2")], "y = (a + b)/2"),
        ([fraction(70, "1", "3"), text(50, 80, "Take")], "Take\n1/3"),
        ([text(50, 100, "√"), line(55, 91, 80, 91), text(55, 100, "a + b")], "√(a + b)"),
        ([text(50, 100, "Bold"), text(50.3, 100.2, "Bo"), text(60.3, 100, "ld")], "Bold"),
        ([text(50, 100, "On the page"), text(700, 100, "beyond its edge")], "On the page"),
    ],
)
def test_numbers_and_formulas_keep_their_meaning(drawn, expected):
    assert read(*drawn) == expected


def test_a_sum_under_its_line_is_no_fraction():
    drawn = cells([["Tea", "12", ""], ["Total", "34", ""]], step=14)
    assert read(*drawn, line(155, 117, 165, 117)) == "| Tea | 12 |\n| Total | 34 |"


def test_struck_out_text_is_left_out():
    rent = text(50, 100, "Rent 900750 a month")
    assert read(rent, line(75, 97, 90, 97)) == "Rent 750 a month"
    assert read(rent, annotations=[annotation("StrikeOut", 75, 91, 90, 103)]) == "Rent 750 a month"


@pytest.mark.parametrize("rule", [line(75, 101.5, 90, 101.5), line(20, 97, 400, 97)])
def test_an_underline_or_a_long_line_strikes_nothing_out(rule):
    assert read(text(50, 100, "Rent 900 a month"), rule) == "Rent 900 a month"


def test_a_ruled_table_keeps_values_in_their_columns():
    rows = [["Item", "Count", "Price"], ["Delivery", "", "40"], ["Bolts,", "", "12"]]
    across = [line(50, y, 350, y) for y in (100, 120, 140, 200)] + [line(150, 180, 350, 180)]
    down = [line(x, 100, x, 200) for x in (50, 250, 350)]
    down += [line(150, 100, 150, 120), line(150, 140, 150, 200)]
    more = [text(55, 166, "long"), text(155, 193, "3"), text(255, 193, "15")]

    assert read(*cells(rows), *more, *across, *down).split("\n") == [
        "| Item | Count | Price |",
        "| Delivery | | 40 |",
        "| Bolts, long | | 12 |",
        "| Bolts, long | 3 | 15 |",
    ]


def test_rows_with_no_lines_between_them_stay_apart():
    rows = [["Item", "Count", "Price"], ["Tea", "1", "5"], ["Jam", "2", "8"]]
    rules = [line(50, y, 350, y) for y in (100, 120, 160)]
    rules += [line(x, 100, x, 160) for x in (50, 150, 250, 350)]
    assert read(*cells(rows), *rules).endswith("| Tea | 1 | 5 |\n| Jam | 2 | 8 |")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "Tea A Hot;Jam - Sweet;Ice B Cold",
            "Tea | A | Hot |\n| Jam | - | Sweet |\n| Ice | B | Cold",
        ),
        ("Tea A Hot;with fine and;jam sort sweet", "Tea with jam | A fine sort | Hot and sweet"),
    ],
)
def test_words_with_no_lines_between_them_are_rows_unless_they_wrap(body, expected):
    rows = [["Item", "Kind", "Note"], *map(str.split, body.split(";"))]
    rules = [line(50, y, 350, y) for y in (100, 120, 180)]
    rules += [line(x, 100, x, 180) for x in (150, 250)]
    assert read(*cells(rows), *rules) == f"| Item | Kind | Note |\n| {expected} |"


@pytest.mark.parametrize("by_columns", [False, True])
def test_a_table_without_lines_is_read_by_rows(by_columns):
    rows = [["Месяц", "Доход", "Расход"], ["Январь", "1 200", "300"], ["Февраль", "", "450"]]
    drawn = sorted(cells(rows), key=lambda each: int(each.split()[-6]) if by_columns else 0)
    assert read(*drawn).split("\n") == [
        "| Месяц | Доход | Расход |",
        "| Январь | 1 200 | 300 |",
        "| Февраль | | 450 |",
    ]


def test_text_that_its_cell_cuts_off_stays_out_of_the_next_cell():
    cut = f"q 50 738 100 14 re W n {text(52, 100, 'Paid on invoice 197 of 29.01.2026')} Q"
    rest = [text(157, 100, "1029"), text(52, 114, "Returned"), text(155, 114, "132")]
    assert read(cut, *rest) == "| Paid on invoice 197 of 29.01.2026 | 1029 |\n| Returned | 132 |"


def test_numbers_that_stand_apart_are_not_one_number():
    assert read(text(50, 100, "Total 12"), text(200, 100, "500")) == "Total 12; 500"


@pytest.mark.parametrize("by_rows", [False, True])
def test_two_columns_come_between_the_header_and_the_footer(by_rows):
    columns = [
        [text(x, 100 + 13 * at, row) for at, row in enumerate(rows)]
        for x, rows in ((50, LEFT), (220, RIGHT))
    ]
    drawn = [
        each for group in (zip(*columns, strict=True) if by_rows else columns) for each in group
    ]
    found = read(text(300, 800, "Page 1"), *drawn, text(300, 40, "House rules"))
    assert found.split("\n") == ["House rules", *LEFT, *RIGHT, "Page 1"]


def test_justified_text_and_the_gaps_of_struck_text_make_no_table():
    stretched = [["tenant", "pays", "rent"], ["within", "five", "days"], ["before", "each", "term"]]
    assert "|" not in read(*cells(stretched, xs=(50, 100, 140)))
    prices = lines(50, 100, ["Tea 900 750", "Jam 800 650"])
    assert read(prices, line(70, 97, 85, 97), line(70, 110, 85, 110)) == "Tea 750\nJam 650"


def test_a_list_is_no_table():
    found = read(*cells([["1.", "Open it", ""], ["2.", "Close it", ""], ["3.", "Wait", ""]]))
    assert found == "1. Open it\n2. Close it\n3. Wait"


@pytest.mark.parametrize("rotate", [0, 90])
def test_a_turned_page_is_read_in_order(rotate):
    drawn = [text(100 + 13 * at, 700, row, matrix="0 1 -1 0") for at, row in enumerate(LEFT)]
    assert read(*reversed(drawn), rotate=rotate).split("\n") == LEFT


def test_a_forms_values_stand_beside_their_labels():
    def field(y, entries):
        return annotation("Widget", 125, y - 11, 135, y + 1, f"/T (f{y}) {entries}")

    choice = "/FT /Ch /Ff 131072 /Opt [[(1) (Gas)] [(2) (Water)]] /V (2)"
    box = "/FT /Btn /V /{0} /AS /{0} /AP << /N << /Yes 7 0 R >> >>"
    found = read(
        lines(50, 100, ["Meter reading:", "Kind of meter:", "Seal is whole:", "Wants a visit:"]),
        annotations=[
            annotation("Widget", 125, 89, 200, 101, "/Parent 6 0 R"),
            field(113, choice),
            field(126, box.format("Yes")),
            field(139, box.format("Off")),
            field(300, "/FT /Tx /Ff 8192 /V (secret)"),
            field(400, "/FT /Tx /TU (Remarks) /V (None)"),
            annotation("FreeText", 50, 500, 200, 520, "/Contents (Call before noon)"),
        ],
        more=["<< /T (reading) /FT /Tx /V (73915) >>", "<< /Length 0 >>\nstream\n\nendstream"],
    )
    assert found.split("\n") == [
        "Meter reading: 73915",
        "Kind of meter: Water",
        "Seal is whole: [x]",
        "Wants a visit: [ ]",
        "Remarks: None",
        "Call before noon",
    ]


def test_drawn_check_boxes_say_which_is_ticked():
    boxes = [square(50, 92, 9), square(85, 92, 9), line(85, 92, 94, 101)]
    assert read(text(63, 100, "Yes"), text(98, 100, "No"), *boxes) == "[ ] Yes [x] No"


def test_wrapped_cells_stay_whole_and_tables_side_by_side_stay_apart():
    def table(x, top, rows):
        return [
            lines(x + 90 * column, top + 30 * at, cell.split("/"))
            for at, row in enumerate(rows)
            for column, cell in enumerate(row)
        ]

    left = [["Room", "Who"], ["Great/Hall", "Ann"], ["Attic", "Bob/Lee"], ["Shed", "Cy"]]
    right = [["Day", "Job"], ["Mon", "Wash/Up"], ["Tue", "Cook"], ["Wed", "Rest"]]
    assert read(*table(50, 100, left), *table(250, 100, right)).split("\n") == [
        f"| {' | '.join(row).replace('/', ' ')} |" for row in left + right
    ]


def test_a_note_in_the_margin_is_not_mixed_into_the_text():
    found = read(lines(150, 100, LEFT), text(50, 119, "Ask Bob"))
    assert found.split("\n") == [*LEFT, "Ask Bob"]


def test_bullets_that_were_written_last_stay_with_their_items():
    found = read(lines(62, 100, LEFT), text(50, 100, "•"), text(50, 126, "•"))
    assert found.split("\n") == [f"• {LEFT[0]}", LEFT[1], f"• {LEFT[2]}", LEFT[3]]


def test_ragged_columns_that_were_written_across_are_read_one_by_one():
    left, right = ([*rows, "Note:", "None."] * 4 for rows in (LEFT, RIGHT))
    found = read(*cells(zip(left, right, strict=True), xs=(50, 220), step=13))
    assert found.split("\n") == left + right


def test_a_wide_heading_stands_over_its_value():
    head = [text(50, 100, "Name"), text(150, 100, "Total of the day"), text(300, 100, "Rank")]
    value = cells([["Ann", "49.8", "1"]], xs=(50, 210, 300), top=120)
    marks = cells([["Jump", "1", "2", "3"]] * 3, xs=(50, 155, 215, 300), top=140)
    assert read(*head, *value, *marks).split("\n")[:2] == [
        "| Name | | Total of the day | Rank |",
        "| Ann | | 49.8 | 1 |",
    ]


def test_headings_that_nearly_touch_are_separate_cells():
    head = [text(50, 100, "Name"), text(150, 100, "By mail By hand"), text(300, 100, "All")]
    rows = cells([["Ann", "12", "30", "42"]] * 3, xs=(50, 175, 215, 300), top=120)
    assert read(*head, *rows).startswith("| Name | By mail | By hand | All |\n| Ann | 12 | 30 |")


@pytest.mark.parametrize("matrix", ["-1 0 0 1", "1 0 0 -1", "-1 0 0 -1"])
def test_a_mirrored_or_upside_down_page_starts_with_its_first_line(matrix):
    step = 13 * int(matrix.split()[-1])
    drawn = [text(300, 400 + step * at, row, matrix=matrix) for at, row in enumerate(LEFT)]
    assert read(*drawn).split("\n") == LEFT
