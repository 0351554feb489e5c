"""Formatting that changes what a number says."""

import io

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject, TextStringObject

from router_core.documents.reading import read
from router_core.types.files import Refusal, Refused
from tests.doubles.files import pdf


def text_of(name, data):
    return "\n".join(chunk.text for chunk in read(name, data).chunks)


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
