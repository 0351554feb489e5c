"""Formatting that changes what a number says."""

import io

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject, TextStringObject

from router_core.documents.reading import read
from router_core.types.files import Refusal, Refused
from tests.doubles.files import pdf, zipped


def text_of(name, data):
    return "\n".join(chunk.text for chunk in read(name, data).chunks)


def word(body):
    document = f'<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'
    return text_of("a.docx", zipped({"word/document.xml": document}))


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


RAISED, LOWERED = (f'<w:vertAlign w:val="{where}script"/>' for where in ("super", "sub"))


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("10",), ("6", RAISED), (" cells",)], "10^6 cells"),
        ([("10",), ("-", RAISED), ("12", RAISED)], "10^-12"),
        ([("101",), ("2", LOWERED), (" is 5",)], "101_2 is 5"),
        ([("the 1",), ("st", RAISED)], "the 1st"),
        ([("Rent ",), ("900", "<w:strike/>"), ("750",)], "Rent 750"),
        ([("Rent ",), ("900", '<w:dstrike w:val="true"/>'), ("750",)], "Rent 750"),
        ([("Rent ",), ("900", '<w:strike w:val="0"/>')], "Rent 900"),
        ([("900", "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>")], "900"),
    ],
)
def test_raised_lowered_and_struck_text(runs, expected):
    assert word(f"<w:p>{''.join(run(*each) for each in runs)}</w:p>") == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ('<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{}</w:tc>', "| Delivery | | 40 |"),
        ('<w:trPr><w:gridBefore w:val="1"/></w:trPr><w:tc>{}</w:tc>', "| | Delivery | 40 |"),
    ],
)
def test_a_cell_stays_under_its_heading(row, expected):
    cells = row.format(f"<w:p>{run('Delivery')}</w:p>") + f"<w:tc><w:p>{run('40')}</w:p></w:tc>"
    assert word(f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>") == expected


def saved(writer):
    writer.write(data := io.BytesIO())
    return data.getvalue()


def test_a_filled_in_form_is_read():
    writer = PdfWriter(clone_from=io.BytesIO(pdf("Gas meter")))
    field = {"/Subtype": NameObject("/Widget"), "/T": TextStringObject("reading")}
    field["/V"] = TextStringObject("31904")
    writer.add_annotation(0, DictionaryObject({NameObject(k): v for k, v in field.items()}))
    assert "reading: 31904" in text_of("a.pdf", saved(writer))


def over_a_picture(text):
    writer = PdfWriter(clone_from=io.BytesIO(pdf(text, "")))
    words, picture = (page.get_contents().get_data() for page in writer.pages)
    (content := ContentStream(None, writer)).set_data(b"q " + picture + b" Q " + words)
    writer.pages[0].replace_contents(content)
    writer.remove_page(1)
    return saved(writer)


def test_a_scan_with_a_stamp_is_refused_and_a_recognised_one_is_read():
    with pytest.raises(Refused) as refused:
        read("a.pdf", over_a_picture("Made with a scanner app"))
    assert refused.value.reason is Refusal.SCANNED
    assert "boiler" in text_of("a.pdf", over_a_picture("The boiler is serviced in autumn.\n" * 9))
