import zlib

import pytest
from PIL import Image

from router_core.documents.formats.pdf import pages
from router_core.documents.formats.pdf.fonts import is_nonsense
from router_core.documents.formats.pdf.pages import pdf_pages
from router_core.documents.reading import read
from router_core.types.files import Doubt, Page, Refusal, Refused
from tests.doubles.pdfs import document, line, lines, page, picture, sheet, text

ENGLISH = "The tenant pays the rent on the first day of each month and returns the keys in the end"
RUSSIAN = "Арендатор вносит плату в первый день каждого месяца и возвращает ключи в конце срока"
STAMP = text(400, 830, "Made with a scanner app")


def shifted(words, by):
    return "".join(each if each == " " else chr(ord(each) + by) for each in words)


def numbered(words):
    codes = {letter: chr(33 + at) for at, letter in enumerate(dict.fromkeys(words))}
    return "".join(map(codes.get, words))


def first_page(*drawn):
    return pdf_pages(document(page(*drawn)))[0]


@pytest.mark.parametrize(
    "drawn",
    [
        text(50, 100, shifted(ENGLISH, -29), font="N"),
        text(50, 100, shifted(RUSSIAN, -470), font="N"),
        text(50, 100, shifted(ENGLISH, 0xE000)),
        text(50, 100, shifted(ENGLISH, 3)),
        text(50, 100, shifted(ENGLISH, -29)),
        text(50, 100, shifted(RUSSIAN, -470)),
        text(50, 100, numbered(ENGLISH)),
        text(50, 100, RUSSIAN.encode("cp1251").decode("latin-1")),
        text(50, 100, RUSSIAN[:40].encode().decode("latin-1")),
    ],
    ids=range(9),
)
def test_nonsense_from_a_broken_font_is_not_passed_on(drawn):
    assert first_page(drawn) == Page("", Refusal.GARBLED)


def test_a_few_broken_characters_are_marked_and_the_rest_is_read():
    found = first_page(text(50, 100, ENGLISH), text(50, 120, "\x13\x14", font="N"))
    assert found == Page(f"{ENGLISH}\n\ufffd\ufffd", doubts=(Doubt.UNNAMED,))


@pytest.mark.parametrize(
    "words",
    [
        ENGLISH.upper(),
        RUSSIAN.upper(),
        "Strč prst skrz krk, vlk zmrzl a zhltl hrst zrn. Příliš žluťoučký kůň úpěl ďábelské ódy",
        "Người thuê nhà trả tiền vào ngày đầu tiên của mỗi tháng và trả lại chìa khóa",
        "Vuokralainen maksaa vuokran jokaisen kuukauden ensimmäisenä päivänä ja palauttaa avaimet",
        "Ο ενοικιαστής πληρώνει το ενοίκιο την πρώτη ημέρα κάθε μήνα και επιστρέφει τα κλειδιά",
        "Жалға алушы әр айдың бірінші күні жалдау ақысын төлейді және кілттерді қайтарады",
        "承租人应于每月第一天支付租金，并在租期结束时归还钥匙。双方应当遵守本合同的全部条款和条件。",
        'for (i = 0; i < n && !done; i++) { printf("%d\\n", *ptr + buf[i]); } #define CRC $X',
        "sha256 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08 deadbeefcafe",
        "BEGIN OF THE LIST " + "quokka" * 60,
        "MSFT NVDA GOOGL AMZN TSLA BRK JPM XOM PFE CSCO INTC QCOM TXN SBUX NFLX PYPL",
        "1 200,50 (3.4%) -17 $480 2026-03-01 12/31 +7 912 555-01-02 0.0762 0.0785 98.6",
    ],
)
def test_other_languages_code_and_numbers_are_text(words):
    assert not is_nonsense(words)


def test_a_scan_with_a_line_of_real_text_on_it_is_refused():
    with pytest.raises(Refused) as refused:
        read("scan.pdf", document(page(picture(), STAMP)))
    assert refused.value.reason is Refusal.SCANNED


def test_a_long_stamp_in_the_middle_does_not_hide_a_scan_and_a_slide_is_none():
    stamp = lines(200, 600, ["Signed electronically, certificate 0451 2207 valid to 2028"] * 4)
    assert first_page(picture(sheet(*[ENGLISH] * 9)), stamp).unread is Refusal.SCANNED
    slide = first_page(picture(Image.linear_gradient("L")), text(99, 400, "Plans for May"))
    assert slide == Page("Plans for May")


@pytest.mark.parametrize("side", [1, 8])
def test_a_slide_with_rules_on_its_background_is_no_scan(side):
    rules = [line(50, y, 550, y).replace("0.5 w", "2 w") for y in range(450, 750, 30)]
    background = picture(Image.new("L", (side, side), 240))
    assert first_page(background, *rules, text(99, 400, "Plans for May")) == Page("Plans for May")


def test_a_plain_fill_under_a_title_is_no_scan():
    assert first_page(picture(Image.new("L", (1, 1), 240)), text(50, 40, "Plans")) == Page("Plans")


def test_a_slide_that_runs_from_right_to_left_keeps_its_text():
    found = first_page(picture(), text(99, 400, "שלום עולם"))
    assert sorted(found.text) == sorted("שלום עולם") and found.doubts == (Doubt.DIRECTION,)


def test_a_scans_hidden_text_is_read_and_said_to_come_from_ocr():
    assert first_page(picture(), text(50, 100, ENGLISH, mode=3)) == Page(ENGLISH, by_ocr=True)


def test_a_mixed_file_names_each_unread_page_with_its_cause():
    words, nonsense = text(50, 100, RUSSIAN), text(50, 100, shifted(ENGLISH, 3))
    reading = read("a.pdf", document(page(words), page(picture()), page(), page(nonsense)))
    assert [chunk.text for chunk in reading.chunks] == [RUSSIAN]
    assert reading.unread_pages == {Refusal.SCANNED: [2], Refusal.GARBLED: [4]}


def test_pages_are_bounded(monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGES", 1)
    with pytest.raises(Refused) as refused:
        pdf_pages(document(page(), page()))
    assert refused.value.reason is Refusal.TOO_LONG


def test_a_file_that_unpacks_to_too_much_is_refused_before_its_pages_are_read(monkeypatch):
    packed = zlib.compress(b" " * 5000)
    stream = b"\n9 0 obj <<%b>> stream\n" + packed.replace(b"%", b"%%") + b"\nendstream"
    monkeypatch.setattr(pages, "MAX_UNPACKED_BYTES", 9000)
    plain = document(page(text(50, 100, ENGLISH)))
    assert pdf_pages(plain + stream % b"/Width 50" * 2) == [Page(ENGLISH)]
    with pytest.raises(Refused) as refused:
        pdf_pages(plain + stream % b"" * 2)
    assert refused.value.reason is Refusal.TOO_LONG


def test_a_short_page_with_a_few_unnamed_letters_is_read():
    found = first_page(text(50, 100, "Hello, dear"), text(110, 100, "\x13\x14\x15", font="N"))
    assert found == Page("Hello, dear \ufffd\ufffd\ufffd", doubts=(Doubt.UNNAMED,))
