from hypothesis import given
from hypothesis import strategies as st

from router_core.documents.reading import read
from router_core.types.files import Refusal, Refused
from tests.doubles.files import docx, pdf
from tests.fuzz.effort import examples

FILES = {
    "a.pdf": pdf("Spare keys", "Запасные ключи"),
    "a.docx": docx("# Keys", "Spare keys", [["a", "b"]]),
    "a.md": b"---\ntitle: [a, b]\n---\n# Keys\n```\ncode\n```\nText\n===\n",
    "a.csv": b'Title\n\nitem;sum\n"a\nb";1,5\n;\nc;2\n',
    "a.log": b"10:00:00 error: one\n  at two\n\n10:00:01 fatal\n",
}


@examples(40)
@given(
    st.sampled_from(list(FILES)),
    st.lists(st.tuples(st.integers(0, 2000), st.binary(max_size=2)), min_size=1, max_size=4),
)
def test_a_damaged_file_gives_storable_passages_or_a_reason(name, edits):
    data = bytearray(FILES[name])
    for at, noise in edits:
        at %= len(data)
        data[at : at + 1] = noise
    try:
        reading = read(name, bytes(data))
    except Refused as refusal:
        assert refusal.reason in Refusal
    else:
        assert len(reading.index) == len(reading.chunks)
        assert all(chunk.text.encode() for chunk in reading.chunks)


@examples(60)
@given(
    st.sampled_from(["a.csv", "a.md", "a.txt"]),
    st.lists(st.tuples(st.text('a1,;"|- \t\n', max_size=8), st.integers(1, 400)), max_size=6),
)
def test_the_passages_cover_every_row_or_line_once(name, parts):
    reading = read(name, ("a" + "".join(text * times for text, times in parts)).encode())
    covered = [
        number
        for span in reading.spans.spans
        for number in range(span.first + span.starts_inside, span.last + 1)
    ]
    assert covered == list(range(1, reading.spans.total + 1))
