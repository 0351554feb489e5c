import csv
import io
import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from router_core.errors import InputError
from router_core.importers.facts import read_facts
from router_core.importers.history import read_history
from router_core.importers.json_stream import JsonStream
from router_core.text.tags import MAX_FACT_CHARS
from tests.fuzz.effort import damaged, examples

PIECES = [
    *'{}[]",;:\\\n\r\t\0#я😀\ufeff',
    "null",
    "1e999",
    "NaN",
    "-1",
    "\\ud800",
    '""',
    "[]",
    "{}",
]
FILES = {
    "a.json": '{"facts": [{"fact": "a #b", "tags": ["c"], "use_count": 1,'
    ' "created_at": 1772355600}]}',
    "a.csv": 'Notes\nfact;tags;importance;updated_at\n"a;b";c,d;0,5;14.03.2026 10:00\n',
    "a.jsonl": '{"text": "a", "time": "2026-03-01"}\n{"turns": [{"user": "b"}], "session_id": 1}',
    "result.json": '{"chats": {"list": [{"id": 1, "messages":'
    ' [{"id": 2, "text": ["a", {"text": 3}]}]}]}}',
}
NAMES = """fact facts text tags importance scope use_count created_at source confidence quote
    chats list messages id type from date date_unixtime turns user time speaker ref""".split()  # noqa: SIM905
values = st.recursive(
    st.sampled_from(
        [None, True, 0, -1, 10**30, 0.5, 1e300, "", "a\nя", "\ud800", "message", '"\\']
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner),
    max_leaves=8,
)
files = st.one_of(
    *(
        st.tuples(st.just(name), damaged(text, PIECES).map(str.encode))
        for name, text in FILES.items()
    ),
    st.tuples(st.just("a.json"), values.map(json.dumps).map(str.encode)),
    st.tuples(st.just("a.txt"), st.binary()),
)
phrases = st.lists(st.sampled_from(["ключи", "лежат", "NAS", "1,5", "a;b", '"ёлка"', "\\", "|"]))
facts = st.lists(phrases.map(lambda more: " ".join(["Запасные ключи", *more])), min_size=1)


@examples(100)
@given(files)
def test_any_file_gives_storable_texts_or_an_error_that_names_it(file):
    name, data = file
    Path(name).write_bytes(data)
    for read, longest in ((read_facts, MAX_FACT_CHARS), (read_history, len(data) * 9)):
        try:
            found = read(Path(name))
        except InputError as error:
            assert str(error).startswith(name)
        else:
            assert found
            assert all(
                0 < len(each.text) <= longest and b"\0" not in each.text.encode() for each in found
            )


@examples(30)
@given(
    facts,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1251"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(",;\t"),
    st.sampled_from(["", "Мои заметки\n\n"]),
)
def test_facts_survive_however_they_are_saved(texts, encoding, line_end, delimiter, title):
    table = io.StringIO()
    rows = [("Fact", "TAGS"), ("", ""), *((text, "дом") for text in texts)]
    csv.writer(table, delimiter=delimiter, lineterminator="\n").writerows(rows)
    lines = "\n\n".join(json.dumps({"FACT": text}, ensure_ascii=False) for text in texts)
    for name, text in (("a.csv", table.getvalue()), ("a.jsonl", lines), ("a.txt", lines)):
        Path(name).write_bytes((title + text).replace("\n", line_end).encode(encoding))
        assert [fact.text for fact in read_facts(Path(name))] == texts


@examples(50)
@given(st.lists(values | st.sampled_from(["😀\\😀", 1.5])), st.integers(1, 40))
def test_json_reads_the_same_wherever_it_is_cut(items, size):
    text = json.dumps(items, indent=1)
    stream = JsonStream(Path("a.json"), [text[at : at + size] for at in range(0, len(text), size)])
    expected = json.loads(text.replace("\\ud800", "?"))
    assert [stream.value() for _ in stream.roots()] == expected
