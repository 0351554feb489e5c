import io
import json
import re
import unicodedata
from importlib import import_module
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.limits.inputs import black_png, write_export
from bot.cli.data import _queries
from router_core import images
from router_core.errors import InputError
from router_core.importers import exports, facts, history
from router_core.settings import Settings
from router_core.text import decoding
from router_core.text.unicode import composed
from tests.helpers import strelka

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
UNITS = {"MB": 2**20, "GB": 2**30, "million": 10**6, "minutes": 60}
DEFINED_BY = {
    "Message in Telegram": "bot.telegram.batching._MAX_PARTS",
    "Message in the terminal": "bot.cli.screen.MAX_MESSAGE_CHARS",
    "Message over HTTP": "bot.http.schemas.MAX_MESSAGE_CHARS",
    "What the model sees at once": "STRELKA_CONTEXT_TOKENS",
    "Rate per person, in Telegram": "STRELKA_RATE_LIMIT",
    "Queue of one model server": "STRELKA_QUEUE_LIMIT",
    "Fact": "router_core.text.tags.MAX_FACT_CHARS",
    "Own instructions in `/settings`": "router_core.usecases.preferences._MAX_INSTRUCTION_CHARS",
    "Reminders per person": "router_core.store.reminders.MAX_PER_PERSON",
    "Text of a reminder": "router_core.usecases.reminders.MAX_SUBJECT_CHARS",
    "Tasks and digests per person": "router_core.store.reminders.MAX_TASKS_PER_PERSON",
    "Watches per admin": "router_core.usecases.watches.MAX_WATCHES",
    "Alerts in one request": "router_core.watch.formats.MAX_ALERTS",
    "Body of an alert request": "bot.http.alerts.MAX_ALERT_BYTES",
    "Text of an alert": "router_core.watch.formats._TEXT_TOKENS",
    "Stored alerts": "router_core.store.alerts.MAX_KEPT",
    "Actions in one message": "router_core.actions.reader.request.MAX_ACTIONS",
    "Items in a chat's lists": "router_core.usecases.lists.MAX_ITEMS",
    "Text of a list's item": "router_core.usecases.lists.MAX_ITEM_CHARS",
    "File sent in Telegram": "bot.telegram.downloads.MAX_DOWNLOAD_BYTES",
    "File that the bot sends": "bot.telegram.replies._MAX_UPLOAD_BYTES",
    "Voice message or audio": "router_core.speech.MAX_SPEECH_SECONDS",
    "Images in a message": "router_core.images.MAX_IMAGES",
    "Image: a baseline JPEG": "router_core.images.MAX_CAMERA_PIXELS",
    "Image: any other": "router_core.images.MAX_PIXELS",
    "Document: the file": "router_core.documents.reading.MAX_DOCUMENT_BYTES",
    "Document: its text": "router_core.types.files.MAX_CHARS",
    "Document: lines or paragraphs": "router_core.types.files.MAX_LINES",
    "Document: passages": "router_core.documents.parsed.MAX_PASSAGES",
    "Document: time to read": "router_core.types.files.MAX_SECONDS",
    "PDF: pages": "router_core.documents.formats.pdf.pages.MAX_PAGES",
    "PDF: unpacked content": "router_core.documents.formats.pdf.pages.MAX_UNPACKED_BYTES",
    "OCR: pages of a file": "router_core.documents.paged.MAX_OCR_PAGES",
    "OCR: time for a file": "router_core.documents.paged.MAX_OCR_SECONDS",
    "Office file or EPUB: unpacked": "router_core.documents.formats.package.MAX_UNPACKED_BYTES",
    "Table: files in one query": "router_core.tables.catalogue.MAX_FILES",
    "Table: columns": "router_core.tables.loading.MAX_COLUMNS",
    "Table: time for a query": "router_core.tables.catalogue.QUERY_SECONDS",
    "Table: memory for a query": "router_core.tables.catalogue.QUERY_BYTES",
    "Import, `--jsonl` or settings file": "router_core.text.decoding.MAX_FILE_BYTES",
    "Export of another program": "router_core.importers.exports.MAX_EXPORT_BYTES",
    "Facts in one import": "router_core.importers.facts.MAX_FACTS",
    "JSON nesting in a file": "router_core.importers.json_stream.MAX_DEPTH",
    "Nesting in `strelka.toml`": "router_core.settings.files.MAX_DEPTH",
    "HTTP body": "bot.http.bodies.MAX_BODY_BYTES",
    "Messages in a completion request": "bot.http.openai.schemas.MAX_MESSAGES",
    "JSON values in an HTTP body": "bot.http.bodies.MAX_VALUES",
    "JSON nesting in an HTTP body": "bot.http.bodies.MAX_DEPTH",
}
"""The constant or setting behind each row of the documented limits."""


def defined_limit(name):
    if name.startswith("STRELKA_"):
        return Settings.model_fields[name.removeprefix("STRELKA_").lower()].default
    module, _, constant = name.rpartition(".")
    return getattr(import_module(module), constant)


def test_the_table_states_the_limits_that_the_code_has():
    table = PAGE.read_text().partition("| What | Limit | Past it |\n")[2].partition("\n\n")[0]
    stated = {}
    for row in table.splitlines()[1:]:
        what, number, unit = re.match(r"\| ([^|]+) \| ([\d,]+) ?(\w*)", row).groups()
        stated[what] = int(number.replace(",", "")) * UNITS.get(unit, 1)
    assert stated == {what: defined_limit(name) for what, name in DEFINED_BY.items()}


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
        (lambda _: json.dumps({"text": "a" * 200}).encode(), "line 1: only a program"),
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
        (exports, "MAX_EXPORT_BYTES", history.history_batches, "Export fewer chats"),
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
