import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from router_core.documents.chunking import PASSAGE_CHARS, by_size, split_lines
from router_core.documents.formats import package, structured
from router_core.documents.reading import MAX_DOCUMENT_BYTES, read
from router_core.types.files import Refusal, Refused
from tests.doubles.files import docx, pdf, scanned_pdf, zipped
from tests.doubles.office import lines_of, word_file

RUSSIAN = "Договор аренды\nЗалог — 45 000 рублей, её вернут."
NOTE = """---
title: Home server
aliases: [depo]
# not a heading
---
# Storage
## Backups
Restic runs at 02:40.
```sh
# nor is this
```
Power
=====
The UPS lasts 22 minutes.
"""


def refusal(name, data):
    with pytest.raises(Refused) as caught:
        read(name, data)
    return caught.value.reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1251"])
def test_text_is_the_same_in_every_encoding(encoding):
    reading = read("a.txt", f"{RUSSIAN}\n".replace("\n", "\r\n").encode(encoding))
    assert ([chunk.text for chunk in reading.chunks], reading.lines) == ([RUSSIAN], 2)


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "cp866"])
@pytest.mark.parametrize(
    "text",
    [
        "Договор аренды. Залог 45 000 рублей, её вернут.",
        "ОШИБКА: ДИСК ПЕРЕПОЛНЕН, ЗАПИСЬ ОСТАНОВЛЕНА",
        "port = 22 # пароль лежит в сейфе на даче",
        "Ваша мама дома",
    ],
)
def test_russian_code_pages_are_told_apart(text, encoding):
    assert read("a.txt", text.encode(encoding)).chunks[0].text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1251") for text in ("Щука", "ФИО", "ЖКХ", "шеф", "Їжак п’є «чай» — №1")),
        *((text, "cp1252") for text in ("«\xa0à\xa0» l’été… “déjà” •••", "Größe – 5 €")),
    ],
)
def test_short_and_foreign_texts_keep_their_windows_encoding(text, encoding):
    assert read("a.txt", text.encode(encoding)).chunks[0].text == text.replace("\xa0", " ")


def test_a_log_survives_colours_zeros_and_a_cut_letter():
    data = f"\x1b[31m{RUSSIAN}\x1b[0m\n\0\0\0\0конец".encode()[:-1]
    assert read("app.log", data).chunks[0].text == f"{RUSSIAN}\nконе\ufffd"


def test_markdown_is_cut_at_its_real_headings():
    reading = read("server.md", NOTE.encode())
    assert [chunk.heading for chunk in reading.chunks] == ["", "Storage › Backups", "Power"]
    assert reading.chunks[1].text.endswith("# nor is this\n```")
    assert {"depo", "backup", "server"} <= set(reading.index[1][1].split())


@pytest.mark.parametrize("lines", [3, 1995, 1996, 1997, 5000])
def test_a_comment_in_a_long_code_block_is_no_heading(lines):
    text = "# One\nText\n```\n" + "# comment\n" * lines + "```\n\nTwo\n---\nText"
    assert {chunk.heading for chunk in read("a.md", text.encode()).chunks} == {"One", "One › Two"}


@pytest.mark.parametrize("line", ["\n", "a line\n", "x" * 100_000 + "\n"], ids=len)
def test_a_long_text_splits_into_the_same_lines(line):
    text = line * (300_000 // len(line))
    assert split_lines(text) == text.split("\n")


def test_an_aligned_log_is_no_table():
    rows = ["12:00:00  INFO  started", *(f"12:00:01  INFO  job {n} done" for n in range(50))]
    assert read("out.txt", "\n".join(rows).encode()).is_log


def test_docx_keeps_headings_and_table_rows():
    table = [["Услуга", "Цена"], ["Вода & газ", "700"]]
    reading = read("a.docx", docx("Вступление", "# Оплата", "## Счета", table, "# Срок", "Год"))
    assert [(chunk.heading, chunk.text) for chunk in reading.chunks] == [
        ("", "Вступление"),
        ("Оплата › Счета", "Оплата\nСчета\n| Услуга | Цена |\n| Вода & газ | 700 |"),
        ("Срок", "Срок\nГод"),
    ]


def test_pdf_keeps_pages_and_notes_those_without_text():
    reading = read("download", pdf(RUSSIAN, "", "3", "The war-\nranty is void."))
    assert [(chunk.page, chunk.line) for chunk in reading.chunks] == [
        (1, None),
        (3, None),
        (4, None),
    ]
    assert reading.chunks[0].text == RUSSIAN
    assert (reading.pages, reading.unread_pages) == (4, {Refusal.SCANNED: [2]})
    assert "warranti" in reading.index[2][0].split()


def test_a_pdf_that_only_forbids_editing_is_read():
    assert read("a.pdf", pdf("Open to all", password="")).chunks[0].text == "Open to all"


UNREADABLE = {
    "scan.pdf": (scanned_pdf(), Refusal.SCANNED),
    "locked.pdf": (pdf("Secret", password="x"), Refusal.ENCRYPTED),
    "locked.docx": (
        b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
        Refusal.ENCRYPTED,
    ),
    "cut.pdf": (pdf("Text")[:200], Refusal.DAMAGED),
    "cut.docx": (docx("Text")[:200], Refusal.DAMAGED),
    "big.log": (b"a" * (MAX_DOCUMENT_BYTES + 1), Refusal.TOO_LARGE),
    "nothing.pdf": (b"", Refusal.EMPTY),
    "blank.md": (b" \n\n", Refusal.EMPTY),
    "blank.docx": (docx(""), Refusal.EMPTY),
    "old.doc": (b"{\\rtf1 text}", Refusal.UNKNOWN_TYPE),
    "sheet": (zipped({"xl/workbook.xml": "<a/>"}), Refusal.UNKNOWN_TYPE),
    "firmware.bin": (random.Random(1).randbytes(2000), Refusal.UNKNOWN_TYPE),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_has_its_reason(name, caplog):
    data, reason = UNREADABLE[name]
    assert refusal(name, data) is reason
    assert not caplog.records


@pytest.mark.parametrize(
    ("module", "limit"),
    [(package, "MAX_UNPACKED_BYTES"), (structured, "MAX_LINES"), (structured, "MAX_CHARS")],
)
def test_what_a_file_unpacks_to_is_bounded(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(Refused) as refused:
        structured.structured_lines("a.docx", docx("One", "Two"))
    assert refused.value.reason is Refusal.TOO_LONG


def test_a_compression_that_ignores_the_stated_size_is_refused():
    data = zipped({"word/document.xml": "<document/>"}, zipfile.ZIP_BZIP2)
    with pytest.raises(Refused) as refused:
        structured.structured_lines("a.docx", data)
    assert refused.value.reason is Refusal.UNKNOWN_TYPE


def test_a_file_that_a_document_names_is_not_opened(tmp_path):
    (secret := tmp_path / "secret.html").write_text("<p>4711</p>")
    links = [("a", "aFChunk", secret.as_uri()), ("b", "aFChunk", str(secret))]
    body = '<w:p><w:r><w:t>a</w:t></w:r></w:p><w:altChunk r:id="a"/><w:altChunk r:id="b"/>'
    assert lines_of("a.docx", word_file(body, links)) == ["a", *["[embedded object]"] * 2]


def test_a_web_page_is_stored_without_its_markup():
    page = b"<style>.a{margin:0}</style><p>The fan takes&nbsp;<b>25</b> watts.</p>"
    assert [chunk.text for chunk in read("a.html", page).chunks] == ["The fan takes 25 watts."]


@given(st.lists(st.tuples(st.text("ab. ", max_size=8), st.integers(0, 300)), max_size=12))
def test_cutting_loses_nothing_and_cites_the_right_line(parts):
    rows = [text * times for text, times in parts]
    chunks = list(by_size(rows))
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(rows).replace(
        " ", ""
    )
    for chunk in chunks:
        assert 0 < len(chunk.text) < 1.2 * PASSAGE_CHARS
        assert chunk.text.split("\n")[0] in rows[chunk.line - 1]
