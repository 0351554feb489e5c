import json
from functools import partial
from pathlib import Path

import pytest

from router_core.errors import InputError
from router_core.importers.facts import read_facts
from router_core.types import GLOBAL, OWNER, NewFact, Origin, Source
from router_core.types.chats import guest_scope

imported = partial(NewFact, origin=Origin(Source.IMPORTED))

ROWS = [
    {"fact": "Ключи лежат в ящике; слева", "tags": ["дом", "ключи"], "importance": 0.8},
    {"fact": "Свитч на чердаке"},
]
EXPECTED = [
    imported(ROWS[0]["fact"], OWNER, ("дом", "ключи"), 0.8),
    imported(ROWS[1]["fact"], OWNER),
]
FILES = {
    "a.jsonl": "\n\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS),
    "a.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"facts": ROWS}),
    "a.csv": 'fact,tags,importance\nКлючи лежат в ящике; слева,"дом,ключи",0.8\nСвитч на чердаке,,',
    "excel.csv": 'Заметки;;\n\nВажность;Факт;Теги\n0,8;"Ключи лежат в ящике; слева";Дом, ключи\n'
    ";;\n;Свитч на чердаке;",
    "numbered.csv": "id,fact,tags,importance,remarks\n"
    "1,Ключи лежат в ящике; слева,дом|ключи,0.8,seen\n2,,,,seen\n3,Свитч на чердаке,,,\n4,,,,",
    "excel.txt": "Fact\tTags\tImportance\nКлючи лежат в ящике; слева\t#дом #ключи\t80%\n"
    "Свитч на чердаке",
}


def read(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    return read_facts(Path(name))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_facts(name, encoding):
    assert read(name, FILES[name], encoding) == EXPECTED


@pytest.mark.parametrize("name", FILES)
def test_a_file_copied_from_a_chat_gives_the_same_facts(name):
    copied = FILES[name].replace("Свитч на", "\x1b[1mСвитч\x1b[0m\xa0на")
    assert read(name, f"```text\n{copied}\n```\n") == EXPECTED


@pytest.mark.parametrize(
    "text", ["Кот Том", "Эта команда только для администраторов.", "vega: 10.0.0.7, шкаф", "ИНН 77"]
)
def test_a_short_windows_1251_file(text):
    assert read("a.txt", text, "cp1251") == [imported(text, OWNER)]


def test_plain_lines():
    assert read(
        "notes.txt", "- Milk, not cream #food\n\n[old] text\nfacts\nCall, text, or write"
    ) == [
        imported("Milk, not cream #food", OWNER, ("food",)),
        imported("[old] text", OWNER),
        imported("facts", OWNER),
        imported("Call, text, or write", OWNER),
    ]


def test_a_lone_column_keeps_its_commas():
    assert read("a.csv", 'fact\nMilk, not cream\n"Tea, green"') == [
        imported("Milk, not cream", OWNER),
        imported("Tea, green", OWNER),
    ]


def test_values_as_a_russian_excel_rewrites_them():
    [fact] = read("a.csv", "fact;pinned;use_count;created_at\na;ИСТИНА;1\xa0200;04.03.2026 9:05")
    assert (fact.pinned, fact.use_count) == (True, 1200)
    assert fact.created_at.isoformat() == "2026-03-04T09:05:00+00:00"


@pytest.mark.parametrize(
    "written",
    ["14/03/2026 21:05", "3/14/2026 9:05 PM", "2026/03/14 21:05:00", "14-Mar-2026, 21:05"],
)
def test_a_date_that_has_one_reading_is_taken(written):
    [fact] = read("a.csv", f"fact;created_at\na;{written}")
    assert fact.created_at.isoformat() == "2026-03-14T21:05:00+00:00"


def test_an_unknown_scope_is_the_owners_with_a_tag():
    facts = read("a.jsonl", '{"fact": "a", "scope": "Infra"}\n{"fact": "b", "scope": "global"}')
    assert facts == [imported("a", OWNER, ("infra",)), imported("b", GLOBAL)]


@pytest.mark.parametrize("name", ["Ann B.", "Ann%20B."])
def test_a_guests_fact_stays_that_guests(name):
    [fact] = read("a.jsonl", json.dumps({"fact": "a", "scope": f"guest:{name}"}))
    assert fact == imported("a", guest_scope("Ann B."))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"fact": "a"}\n{"fact": "b"\n{"fact": "c"}', "line 2: not valid JSON"),
        ("a.jsonl", '{"fact": "a"}\n\n{"note": "b"}', 'line 3: .*"fact"'),
        ("a.jsonl", '{"fact": "a", "importance": 5}', "from 0 to 1, not 5"),
        ("a.jsonl", '{"fact": "a", "created_at": "01/02/2024"}', "the day or the month may"),
        ("a.csv", "fact,created_at\na,14.03.2026 25:00", "line 2: created_at must look like"),
        ("a.csv", "", "holds no facts"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.json", '{"facts": [\n"a",\n{"note": 1}]}', "line 3, item 2: expected the text"),
        ("a.json", '[\n"a",\n]', "line 3: .*remove the comma"),
        ("a.json", '[\n"a",\n"b', "line 3: .*ends too soon"),
        ("a.json", "[\n" + "1" * 5000 + "]", "line 2: "),
        ("a.jsonl", '{"fact": "a"}\n{"fact": "b",}', "line 2: .*remove the comma"),
        ("a.txt", "one\ntwo\0", "line 2: not text"),
        ("a.csv", "fact,tags\nMilk, not cream,food", "line 2: more cells than columns"),
        ("a.csv", 'fact,tags\n"Milk,food\nTea,food', "line 2: not valid CSV"),
        ("a.csv", "fact,tags\nMilk,food\n,drink", "line 3: expected the text"),
        ("a.csv", "Milk,food", "no column named fact"),
        ("a.txt", "x" * 2001, "line 1: a fact may have 2000 characters"),
        ("a.txt", "\n \n", "holds no facts"),
        ("a.txt", "PK\3\4\0\0 binary data", "not text"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_its_line_and_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_half_of_a_surrogate_pair_spoils_no_other_character():
    [fact] = read("a.jsonl", r'{"fact": "\ud83d\u0041 \udc00 \ud83d\ude00 \\ud83d"}')
    assert fact.text == "?A ? 😀 \\ud83d"


@pytest.mark.parametrize("note", ["Lunch #cafe\u0301", "Обед #чаи\u0306", "Tea \x1b[1m#hot\x1b[0m"])
def test_a_note_in_json_has_the_tags_that_it_has_on_a_plain_line(note):
    assert read("a.json", json.dumps([note])) == read("a.txt", note)


def test_an_error_does_not_quote_the_json():
    with pytest.raises(InputError) as caught:
        read("a.jsonl", '{"fact": "very-secret" very-secret}')
    assert "secret" not in str(caught.value)
