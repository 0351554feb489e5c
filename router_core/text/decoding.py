"""Reads a text file in whichever encoding an editor or a spreadsheet saved it."""

import codecs
import re
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from router_core.errors import InputError
from router_core.text.unicode import composed

MAX_FILE_BYTES = 64 * 2**20
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_WHOLLY_FENCED = re.compile(r"```\w*(\n.*)```\s*", re.DOTALL)
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_CYRILLIC = ["cp1251", "koi8_r", "cp866"]
# Three letters in Windows-1251 or KOI8-R, or a word in CP866. Western accents stand alone.
_CYRILLIC_WORD = re.compile(
    rb"[\xc0-\xff]{3}|(?<![A-Za-z\x80-\xff])(?!(.)\1)[\x80-\xaf\xe0-\xf1]{3,}+(?![A-Za-z\x80-\xff])"
)
_ANY_CHAOS = 100.0
_WINDOWS_LEAD = 0.4
_SAMPLE_WORDS = 400
_SAMPLE_BYTES = 2**15
_CHUNK_CHARS = 2**20


def read_text(path: Path) -> str:
    """Returns the file's tidied text, without a code fence around the whole of it."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB. Split it.")
    try:
        text = tidy(decode(data))
    except UnicodeDecodeError as error:
        before = tidy(error.object[: error.start].decode(_encoding(data), "replace"))
        raise _not_text(path, before.count("\n") + 1) from error
    if "\0" in text:
        raise _not_text(path, text.count("\n", 0, text.index("\0")) + 1)
    fenced = _WHOLLY_FENCED.fullmatch(text)
    return fenced[1] if fenced and "\n```" not in fenced[1] else text


def read_chunks(path: Path, file: IO[bytes], mend: Callable[[str], str]) -> Iterator[str]:
    """The text of a Unicode file too large to hold, tidied as by `read_text`.

    `mend` sees each chunk first, and may remove bytes that are known not to be text.
    """
    line, encoding = 1, _encoding(file.read(_SAMPLE_BYTES))
    file.seek(0)
    encoding = encoding if encoding.startswith("utf") else "utf-8-sig"
    try:
        with TextIOWrapper(file, encoding, errors="surrogateescape") as text:
            while chunk := mend(text.read(_CHUNK_CHARS) + text.readline(_CHUNK_CHARS)):
                if damage := re.search("[\0\udc80-\udcff]", chunk):
                    raise _not_text(path, line + chunk.count("\n", 0, damage.start()))
                line += chunk.count("\n")
                yield tidy(chunk)
    except UnicodeError as error:
        raise _not_text(path, line) from error


def lines_of(text: str) -> Iterator[str]:
    """Yields each line with its end, without copying the whole text."""
    return (line[0] for line in re.finditer(r".++\n?|\n", text))


def decode(data: bytes, errors: str = "strict") -> str:
    return data.decode(_encoding(data), errors)


def tidy(text: str) -> str:
    """Returns the text with `\\n` line ends, plain spaces, composed letters and no colour codes."""
    text = _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return composed(text.replace("\N{NO-BREAK SPACE}", " "))


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}. Check the path.")


def _not_text(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: not text in a known encoding. Save it as UTF-8 text.")


def _encoding(data: bytes) -> str:
    for encoding, marks in _BYTE_ORDER_MARKS.items():
        if data.startswith(marks):
            return encoding
    if b"\0" in data:
        # UTF-16 without a mark: the high byte of Latin is 0, and of Cyrillic 4.
        even, odd = (half.count(0) + half.count(4) for half in (data[::2], data[1::2]))
        if max(even, odd) * 4 > len(data):
            return "utf-16-le" if odd > even else "utf-16-be"
    lenient = data.decode("utf-8", errors="ignore")
    # Damaged UTF-8 must fail where it is damaged, and not be read as noise in a code page.
    if len(lenient.encode()) == len(data) or re.search("[а-я]{2}", lenient):
        return "utf-8-sig"
    return _cyrillic_code_page(data) if _CYRILLIC_WORD.search(data) else "cp1252"


def _cyrillic_code_page(data: bytes) -> str:
    """charset-normalizer's choice. Left to itself, it misreads most short Windows-1251 files."""
    # Only the Russian words, repeated: the library ranks no letters in a text of a few words.
    words = islice(re.finditer(rb"[\x80-\xff]{1,40}", data), _SAMPLE_WORDS)
    sample = b"".join(word[0] + b" " for word in words)
    repeated = sample * (1 + _SAMPLE_WORDS // len(sample))
    matches = from_bytes(repeated, cp_isolation=_CYRILLIC, threshold=_ANY_CHAOS)
    scores = {match.encoding: match.coherence - match.chaos for match in matches}
    # KOI8-R read as Windows-1251 comes out in capitals; a few words say too little.
    as_windows = sample.decode("cp1251", errors="replace")
    is_usual = sum(map(str.islower, as_windows)) > len(sample) / 2 or len(sample) < 25
    if is_usual and "cp1251" in scores:
        scores["cp1251"] += _WINDOWS_LEAD
    return max(scores, key=scores.__getitem__, default="cp1251")
