import json
import tracemalloc
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from router_core.errors import InputError
from router_core.importers import history
from router_core.importers.history import history_batches, read_history
from router_core.text import decoding
from router_core.types import OWNER, Author, ImportedMessage, utc_now
from tests.helpers import strelka

NOON = 1772366400
PERSON, ASSISTANT = Author.PERSON, Author.ASSISTANT


def saved(value, name="export.json"):
    Path(name).write_text(json.dumps(value, indent=1, ensure_ascii=False), "utf-8")
    return Path(name)


def said(path):
    return [(each.author, each.text) for each in read_history(path)]


def telegram(kind="personal_chat", **fields):
    message = {"id": 1, "type": "message", "date_unixtime": str(NOON), "from": "Vera"}
    return saved({"type": kind, "id": 31, "messages": [message | {"from_id": "user31"} | fields]})


@pytest.mark.parametrize(
    "written",
    [
        b'"document_id": video_files/a b.webm',
        b'"document_id": (File not included. Change data exporting settings to download.)',
        rb'"label": "\x02\x1F"',
        b'"data": "\\x00\xfe\x91\\"k"',
    ],
)
def test_what_telegram_writes_beside_json(written):
    file = telegram(text=[r"Gate \x01 — 90 ", {"type": "custom_emoji", "text": "🔑", "x": 0}])
    file.write_bytes(file.read_bytes().replace(b'"x": 0', written))
    assert said(file) == [(PERSON, r"Gate \x01 — 90 🔑")]


def words(text):
    return {"type": "plain", "text": text}


POWER = {"type": "concat", "text": [words("10"), {"type": "superscript", "text": words("6")}]}
BLOCKS = [
    {"type": "heading", "level": 1, "text": POWER},
    {"type": "thinking", "text": words("Hm")},
    {"type": "list", "items": [{"text": words("one")}, {"blocks": [{"formula": "x=2"}]}]},
    {"type": "table", "title": {"type": "empty"}, "rows": [{"cells": [{}, {"text": words("4")}]}]},
]


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (
            {"text": ["See ", {"type": "text_link", "text": "this", "href": "https://a.example"}]},
            "See this (https://a.example)",
        ),
        ({"text": [{"type": "strikethrough", "text": "900"}, " 750"]}, "~~900~~ 750"),
        ({"rich_message": {"blocks": BLOCKS}}, "10^(6)\none\nx=2\n| | 4 |"),
        ({"poll": {"question": "When?", "answers": [{"text": "May"}]}}, "When?\n- May"),
        ({"todo_list": {"title": "Buy", "answers": [{"text": ["tea"]}]}}, "Buy\n- tea"),
        ({"contact_information": {"first_name": "Oleg", "phone_number": "+1 55"}}, "Oleg +1 55"),
        (
            {"place_name": "Dacha", "location_information": {"latitude": 5.5, "longitude": 0}},
            "Dacha, 5.5, 0",
        ),
    ],
)
def test_a_telegram_message_keeps_its_content(fields, text):
    assert said(telegram(**fields)) == [(PERSON, text)]


async def test_a_message_that_was_stored_without_its_markup_is_known(app):
    archive, now = app.store.archive, utc_now()
    at = datetime.fromtimestamp(NOON, UTC)
    stored = ImportedMessage("telegram:31", "31:1", PERSON, "Vera", "Rent 900 750", at)
    await archive.add_imported([stored], OWNER, now)
    link = {"type": "text_link", "text": "Rent", "href": "https://a.example"}
    pieces = [link, " ", {"type": "strikethrough", "text": "900"}]

    for rest, added in ((" 750", 0), (" 700", 1)):
        messages = read_history(telegram(text=[*pieces, rest]))
        assert await archive.add_imported(messages, OWNER, now) == added


def test_a_bots_messages_are_not_a_persons():
    assert said(telegram("bot_chat", text="Hi")) == [(ASSISTANT, "Hi")]
    assert said(telegram("bot_chat", text="Hi", from_id="user9")) == [(PERSON, "Hi")]


def message(role, *parts, kind="text", **more):
    return {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}, **more}


def chatgpt(*messages, name="c"):
    """The messages in a row, and an answer to the first that was regenerated."""
    mapping = {f"{name}0": {"parent": None, "message": None}}
    for number, each in enumerate(messages, 1):
        mapping[f"{name}{number}"] = {"parent": f"{name}{number - 1}", "message": each}
    mapping["old"] = {"parent": f"{name}1", "message": message("assistant", "Regenerated.")}
    current = f"{name}{len(messages)}"
    return {"create_time": NOON, "mapping": mapping, "current_node": current, "id": name}


def test_of_chatgpt_only_what_the_chat_shows_is_taken():
    picture, speech = {"asset_pointer": "file-1"}, {"text": "What is it?"}
    conversation = chatgpt(
        message("user", picture, speech, kind="multimodal_text"),
        message("system", "Be brief."),
        message("user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        message("assistant", "Let me think.", kind="thoughts"),
        message("assistant", "search(fern)", recipient="web.run"),
        message("tool", "Results"),
        message(
            "assistant",
            'A \ue200entity\ue202["plant", "fern"]\ue201.\ue200cite\ue202turn0search1\ue201',
            create_time=NOON + 60.5,
        ),
    )

    messages = read_history(saved([conversation]))

    assert [(each.author, each.text, each.ref, each.at) for each in messages] == [
        (PERSON, "What is it?", "chatgpt:c1", datetime(2026, 3, 1, 12, tzinfo=UTC)),
        (ASSISTANT, "A fern.", "chatgpt:c7", datetime(2026, 3, 1, 12, 1, 0, 500000, tzinfo=UTC)),
    ]


def test_a_tree_with_no_current_node_or_with_a_ring_is_read():
    conversation = chatgpt(message("user", "Hi"), message("assistant", "Hello", create_time=NOON))
    expected = [(PERSON, "Hi"), (ASSISTANT, "Hello")]
    assert said(saved(conversation | {"current_node": None})) == expected
    conversation["mapping"]["c0"]["parent"] = "c2"
    assert said(saved(conversation)) == expected


@pytest.fixture
def archive():
    with zipfile.ZipFile("export.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for number, text in enumerate(["Первый", "Second"]):
            conversations = [chatgpt(message("user", text), name=text)]
            packed.writestr(f"conversations-00{number}.json", json.dumps(conversations))
        packed.writestr("conversations-002.json", "[]")
        packed.writestr("shared_conversations.json", '[{"id": 1}]')
        packed.writestr("__MACOSX/._conversations-000.json", b"\0\5")
    return Path("export.zip")


def test_an_archive_and_its_folder_give_every_part(archive):
    with zipfile.ZipFile(archive) as packed:
        packed.extractall("unpacked")
    assert said(archive) == said(Path("unpacked")) == [(PERSON, "Первый"), (PERSON, "Second")]


def test_a_damaged_or_foreign_archive_is_refused_by_name(archive):
    archive.write_bytes(archive.read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged archive"):
        history_batches(archive)
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("photo.jpg", "")
    with pytest.raises(InputError, match="holds no conversations"):
        history_batches(archive)


def webui(*later):
    notes = '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Hm\n</details>\n'
    tree = {
        "q": {"parentId": None, "role": "user", "content": "Which port?", "timestamp": NOON},
        "a": {"parentId": "q", "role": "assistant", "content": f"{notes}It is 8096."},
        "old": {"parentId": "q", "role": "assistant", "content": "Regenerated."},
    }
    current = "a"
    for number, each in enumerate(later):
        tree[str(number)], current = each | {"parentId": current}, str(number)
    chat = {
        "id": "",
        "title": "Port",
        "messages": [tree["q"], tree["old"]],
        "history": {"messages": tree, "currentId": current},
    }
    return {"id": "w", "title": "Port", "chat": chat, "created_at": NOON - 5}


@pytest.mark.parametrize("export", [[webui()], webui(), [webui()["chat"] | {"id": "w"}]])
def test_of_open_webui_the_current_branch_is_taken_without_reasoning(export):
    assert said(saved(export)) == [(PERSON, "Which port?"), (ASSISTANT, "It is 8096.")]
    assert {each.at.timestamp() for each in read_history(saved(export))} == {NOON}


def test_open_webuis_other_shapes_of_an_answer():
    items = [{"type": kind, "content": [{"text": kind}]} for kind in ("reasoning", "message")]
    html = '<details><summary>A</summary></details>\n```\n<details type="x"></details>\n```'
    export = webui({"role": "assistant", "output": items}, {"role": "assistant", "content": html})
    assert said(saved(export))[2:] == [(ASSISTANT, "message"), (ASSISTANT, html)]
    del export["chat"]["history"]
    assert said(saved(export)) == [(PERSON, "Which port?"), (ASSISTANT, "Regenerated.")]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (webui(), webui({"role": "user", "content": "Which port?"})),
        (chatgpt(*[message("user", "ok")] * 2), chatgpt(*[message("user", "ok")] * 3)),
    ],
)
async def test_a_later_export_adds_only_what_is_new(app, earlier, later):
    added = [
        await app.store.archive.add_imported(read_history(saved([each])), OWNER, utc_now())
        for each in (earlier, earlier, later)
    ]
    assert added == [2, 0, 1]


def test_a_large_export_is_never_held_whole(monkeypatch):
    file = Path("conversations.json")
    file.write_text(json.dumps([chatgpt(message("user", "word " * 4000))] * 200))
    monkeypatch.setattr(history, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(history, "_BATCH", 5)
    monkeypatch.setattr(decoding, "_CHUNK_CHARS", 20_000)
    tracemalloc.start()
    try:
        count, peak = sum(map(len, history_batches(file))), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 200 and peak < file.stat().st_size / 4


async def test_the_command_imports_an_archive_once_and_its_words_are_found(models, archive):
    runs = [await strelka("history", "import", archive) for _ in "12"]
    found = await strelka("history", "search", "--jsonl", saved({"id": 1, "query": "первый"}))

    assert "added: 2. Already known: 0" in runs[0].out and "added: 0." in runs[1].out
    assert json.loads(found.out)["refs"] == ["chatgpt:Первый1"]
