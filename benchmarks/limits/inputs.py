"""Synthetic inputs: ordinary ones of any size, and ones made to exhaust a reader."""

import io
import json
import random
import sqlite3
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, islice
from pathlib import Path

MB = 2**20
_ALPHABETS = ("abcdefghiklmnoprstuvy", "абвгдежзиклмнопрстуя")


def sentences(count: int) -> Iterator[str]:
    """Of about 100 characters, from 20,000 made-up words with Zipf's frequencies."""
    rng = random.Random(1)
    words = ["".join(rng.choices(_ALPHABETS[n % 2], k=rng.randint(3, 9))) for n in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(count):
        yield f"{' '.join(rng.choices(words, cum_weights=weights, k=13)).capitalize()} {number}."


def prose(count: int) -> bytes:
    return "\n".join(sentences(count)).encode()


def markdown(count: int) -> bytes:
    shapes = ("## {}\n", "**{}** and `code`\n", "- {}", "- [{}](https://example.org)\n")
    shapes_and_more = (*shapes, "```sh\n{}\n```\n", "| a | b |\n|-|-|\n| {} | 1 |\n")
    rows = (shapes_and_more[n % 6].format(text) for n, text in enumerate(sentences(count)))
    return "\n".join(rows).encode()


def facts(count: int) -> bytes:
    return "\n".join(
        json.dumps({"fact": each, "tags": ["a"]}) for each in sentences(count)
    ).encode()


def write_export(path: Path, count: int) -> None:
    """A whole account, laid out as Telegram Desktop does, with 5,000 messages in a chat."""
    texts = enumerate(sentences(count), 1)
    with path.open("w", encoding="utf-8") as file:
        file.write('{"chats": {"list": [')
        for chat, part in enumerate(iter(lambda: list(islice(texts, 5000)), []), 1):
            messages = [
                {
                    **{"id": number, "type": "message", "date": "2026-03-01T12:00:00"},
                    **{"date_unixtime": str(1772355600 + number), "from": "Anna"},
                    **{"text": text, "text_entities": [{"type": "plain", "text": text}]},
                }
                for number, text in part
            ]
            whole = json.dumps({"id": chat, "messages": messages}, ensure_ascii=False, indent=3)
            file.write(f",{whole}" if chat > 1 else whole)
        file.write("]}}")


def write_ramba(path: Path, count: int) -> None:
    """With 20 messages in a session."""
    said = [
        {"role": ("user", "assistant")[number % 2], "content": text}
        for number, text in enumerate(sentences(count))
    ]
    rows = [(f"s{start}", json.dumps(said[start : start + 20])) for start in range(0, count, 20)]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE sessions (session_id, messages_json)")
        db.executemany("INSERT INTO sessions VALUES (?, ?)", rows)


def word_file(*body: bytes, method: int = zipfile.ZIP_DEFLATED) -> bytes:
    data = io.BytesIO()
    with (
        zipfile.ZipFile(data, "w", method) as zipped,
        zipped.open("word/document.xml", "w") as part,
    ):
        for piece in (b"<document>", *body, b"</document>"):
            part.write(piece)
    return data.getvalue()


def packed_pdf(pages: int, content: bytes) -> bytes:
    """Each page has its own compressed copy of the content."""
    packed = zlib.compress(content)
    kids = b" ".join(b"%d 0 R" % (3 + 2 * page) for page in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, pages),
    ]
    for page in range(pages):
        objects += [
            b"<</Type/Page/Parent 2 0 R/Resources<</Font<<>>>>/Contents %d 0 R>>" % (4 + 2 * page),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(packed), packed),
        ]
    parts = [b"%PDF-1.4\n", *(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))]
    *starts, end = accumulate(map(len, parts))
    table = b"".join(b"%010d 00000 n \n" % start for start in starts)
    head = b"xref\n0 %d\n0000000000 65535 f \n" % len(parts)
    tail = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (len(parts), end)
    return b"".join([*parts, head, table, tail])


def black_png(side: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    rows = zlib.compress(bytes((1 + (side + 7) // 8) * side))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
