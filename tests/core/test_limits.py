import io
import json
import re
import unicodedata
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.limits.inputs import black_png, packed_pdf, word_file, write_export
from bot.cli.data import _queries
from router_core import images
from router_core.documents import docx, pdf
from router_core.documents.reading import read
from router_core.errors import InputError
from router_core.importers import facts, history
from router_core.settings import Settings
from router_core.text import decoding
from router_core.text.unicode import composed
from router_core.types.files import Refusal, Refused
from tests.helpers import strelka

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
UNITS = {"MB": 2**20, "GB": 2**30, "million": 10**6, "minutes": 60}
ROWS = re.findall(
    r"^\| [^|]+ \| ([\d,]+) ?(\w*)[^|]*\|[^|]+\| `([\w.]+)` \|$", PAGE.read_text(), re.M
)


def test_the_table_states_the_limits_that_the_code_has():
    def actual(name):
        if name.startswith("STRELKA_"):
            return Settings.model_fields[name.removeprefix("STRELKA_").lower()].default
        module, _, constant = name.rpartition(".")
        return getattr(import_module(module), constant)

    table = PAGE.read_text().partition("\n## ")[0]
    assert len(ROWS) == table.count("\n| ") - 2
    stated = [(name, int(n.replace(",", "")) * UNITS.get(unit, 1)) for n, unit, name in ROWS]
    assert stated == [(name, actual(name)) for name, _ in stated]


@pytest.fixture
def export(monkeypatch):
    """Counts as too large to hold."""
    write_export(file := Path("result.json"), 25)
    monkeypatch.setattr(history, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(history, "_BATCH", 10)
    monkeypatch.setattr(decoding, "_CHUNK_CHARS", 70)
    return file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_large_export_comes_in_batches(export, encoding):
    whole = history.read_history(export)
    export.write_text(export.read_text(), encoding, newline="\r\n")
    assert list(history.history_batches(export)) == [whole[:10], whole[10:20], whole[20:]]


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda data: data[:-1], "line {last}: .*ends too soon"),
        (lambda data: data[:-2] + b"\xff}}", "line {last}: not text"),
        (lambda _: json.dumps({"text": "a" * 200}).encode(), "line 1: only a Telegram export"),
    ],
)
def test_a_large_export_is_checked_to_its_end_before_any_of_it_is_taken(export, damage, problem):
    export.write_bytes(data := damage(export.read_bytes()))
    with pytest.raises(InputError, match=problem.format(last=data.count(b"\n") + 1)):
        history.history_batches(export)


def test_an_export_may_list_messages_before_the_id_and_spell_them_otherwise():
    chat = {"Messages": [{"id": 2.0, "type": "Message", "text": "Hi"}], "ID": 7.0}
    (file := Path("a.json")).write_text(json.dumps({"chats": {"list": [chat]}}))
    assert [(each.ref, each.text) for each in history.read_history(file)] == [("7:2", "Hi")]


@pytest.mark.parametrize(
    ("module", "limit", "reader", "problem"),
    [
        (facts, "MAX_FACTS", facts.read_facts, "more than 2 facts"),
        (decoding, "MAX_FILE_BYTES", facts.read_facts, "is larger than"),
        (history, "MAX_EXPORT_BYTES", history.history_batches, "Export fewer chats"),
    ],
)
def test_an_import_past_a_limit_is_refused(monkeypatch, export, module, limit, reader, problem):
    monkeypatch.setattr(module, limit, 2)
    (file := Path("a.txt")).write_text("A fact\n" * 20)
    with pytest.raises(InputError, match=problem):
        reader(file)


def test_json_may_be_as_deep_as_the_limit_and_no_deeper():
    file = Path("a.jsonl")
    file.write_text('{"fact": "a", "more": ' + "[" * 500 + "]" * 500 + "}")
    assert [fact.text for fact in facts.read_facts(file)] == ["a"]
    file.write_text('{"fact": "a", "more": ' + "[" * 501 + "]" * 501 + "}")
    with pytest.raises(InputError, match="line 1: the JSON is too deep"):
        facts.read_facts(file)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: packed_pdf(1, b" " * (pdf.MAX_STREAM_BYTES + 1)), Refusal.TOO_LONG),
        (lambda: packed_pdf(3, b" " * 400), Refusal.TOO_LONG),
        (lambda: word_file(b"<p><t>a</t></p>" * 3), Refusal.TOO_LONG),
        (lambda: word_file(b"<", b"a" * 5 * 2**20), Refusal.TOO_LONG),
        (lambda: word_file(b"<p><t>a</t></p>", method=zipfile.ZIP_BZIP2), Refusal.UNKNOWN_TYPE),
    ],
    ids=["a stream", "all pages", "paragraphs", "a tag", "bzip2"],
)
def test_a_document_that_unpacks_to_too_much_is_refused(monkeypatch, make, reason):
    data = make()
    monkeypatch.setattr(docx, "MAX_LINES", 2)
    if len(data) < 2000:
        monkeypatch.setattr(pdf, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(Refused) as refused:
        read("a", data)
    assert refused.value.reason is reason


def test_too_many_paragraphs_are_refused_before_they_are_parsed(monkeypatch):
    monkeypatch.setattr(docx, "MAX_LINES", 2)
    with pytest.raises(Refused) as refused:
        read("a", word_file(b"<<", b"<w:p></w:p>" * 3))
    assert refused.value.reason is Refusal.TOO_LONG


def test_a_query_is_tidied_as_what_it_searches_was():
    (file := Path("a.jsonl")).write_text(json.dumps({"id": 1, "query": "\x1b[1mzpool\ud800"}))
    assert _queries(file) == [(1, "zpool?")]


def test_a_camera_may_have_more_pixels_than_a_png(monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 99)
    Image.new("RGB", (10, 10)).save(photo := io.BytesIO(), "JPEG")
    assert images.as_jpeg(photo.getvalue()) == photo.getvalue()
    assert images.as_jpeg(black_png(10)) is None


def test_a_long_text_is_composed_and_an_endless_run_of_marks_is_sorted_in_parts():
    text = unicodedata.normalize("NFD", "Ёлки, мой " * 200)
    assert composed(text) == "Ёлки, мой " * 200
    assert composed("\u0301\u0316" * 640) == ("\u0316" * 32 + "\u0301" * 32) * 20


async def test_a_line_past_the_limit_stops_a_piped_chat_after_those_before_it(models):
    models.script("Paris.")
    done = await strelka("chat", stdin="The capital of France?\n" + "\n" * 40 + "я" * 1_000_001)
    assert (done.status, done.out) == (2, "Paris.\n")
    assert "Line 42 of the input has more than 1,000,000 characters" in done.err
