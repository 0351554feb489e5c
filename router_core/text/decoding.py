"""Reads a text file in whichever encoding an editor or a spreadsheet saved it."""

import codecs
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from router_core.errors import InputError
from router_core.text.unicode import composed

MAX_FILE_BYTES = 64 * 2**20
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_WHOLLY_FENCED = re.compile(r"```\w*(\n.*)```\s*", re.DOTALL)
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Per thousand letters of Russian. Ukrainian and Belarusian letters and signs get a share too.
_FREQUENCIES = {
    **dict(zip("оеаинтсрвлк", (110, 85, 80, 74, 67, 63, 55, 47, 45, 44, 35), strict=True)),
    **dict(zip("мдпуяыьгзбч", (32, 30, 28, 26, 20, 19, 17, 17, 16, 16, 14), strict=True)),
    **dict(zip("йхжшюцщэфъё", (12, 10, 9, 7, 6, 5, 4, 3, 3, 0.4, 2), strict=True)),
    **dict.fromkeys("іїєґў«»—–…№“”„’•°\N{NO-BREAK SPACE}─│═║", 5),
}
_UNLIKELY = 0.05
_CLEARLY = 4
"""The lead in log-likelihood that beats Windows-1251, which a word or two leaves in doubt."""
_SAMPLE_BYTES = 2**15
_CHUNK_CHARS = 2**20


def read_text(path: Path) -> str:
    """The file's text with `\\n` line ends, less what copying from a page or a terminal adds."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise _unreadable(path, error) from error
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


def read_chunks(path: Path) -> Iterator[str]:
    """The text of a Unicode file too large to hold, tidied as by `read_text`."""
    line = 1
    try:
        with path.open("rb") as start:
            encoding = _encoding(start.read(_SAMPLE_BYTES))
        encoding = encoding if encoding.startswith("utf") else "utf-8-sig"
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            while chunk := file.read(_CHUNK_CHARS) + file.readline(_CHUNK_CHARS):
                if damage := re.search("[\0\udc80-\udcff]", chunk):
                    raise _not_text(path, line + chunk.count("\n", 0, damage.start()))
                line += chunk.count("\n")
                yield tidy(chunk)
    except OSError as error:
        raise _unreadable(path, error) from error
    except UnicodeError as error:
        raise _not_text(path, line) from error


def lines_of(text: str) -> Iterator[str]:
    """With their ends, and without a copy of the whole."""
    return (line[0] for line in re.finditer(r".++\n?|\n", text))


def decode(data: bytes, errors: str = "strict") -> str:
    return data.decode(_encoding(data), errors)


def tidy(text: str) -> str:
    """With `\\n` line ends, plain spaces, composed letters and no colour codes."""
    text = _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return composed(text.replace("\N{NO-BREAK SPACE}", " "))


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}. Check the path.")


def _not_text(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: not text in a known encoding. Save it as UTF-8 text.")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if b"\0" in data:
        # UTF-16 without a mark: the high byte of Latin is 0, and of Cyrillic 4.
        even, odd = (half.count(0) + half.count(4) for half in (data[::2], data[1::2]))
        if max(even, odd) * 4 > len(data):
            return "utf-16-le" if odd > even else "utf-16-be"
    lenient = data.decode("utf-8", errors="ignore")
    # Any well-formed letter beyond ASCII means UTF-8: damage to it must fail, not turn to noise.
    if len(lenient.encode()) == len(data) or re.search("[а-я]{2}", lenient):
        return "utf-8-sig"
    # Russian has whole words of high bytes; Western languages have lone accented letters.
    high = re.search(rb"[\x80-\xff]", data)
    start = max(0, high.start() - 1) if high else 0
    sample = re.sub(rb"(?<=[\0-\x7f])[\0-\x7f]+(?=[\0-\x7f])", b" ", data[start:][: 2**21])
    sample = sample[:_SAMPLE_BYTES]
    if not re.search(rb"[\xc0-\xff]{3}", data) and not _has_dos_words(sample):
        return "cp1252"
    scores = {each: _likelihood(sample.decode(each, "replace")) for each in ("koi8-r", "cp866")}
    best = max(scores, key=scores.__getitem__)
    is_clear = scores[best] > _likelihood(sample.decode("cp1251", "replace")) + _CLEARLY
    if is_clear:
        return best
    return "cp1251" if re.search(rb"[\xc0-\xff]{3}", data) else "cp1252"


def _has_dos_words(sample: bytes) -> bool:
    """Most CP866 letters are Western punctuation, which never makes up varied words."""
    letter = rb"[\x80-\xaf\xe0-\xf1]"
    words = b"".join(re.findall(rb"(?<![A-Za-z])%b{3,}(?![A-Za-z])" % letter, sample))
    return len(set(words)) > 4 and 2 * len(words) > len(re.findall(letter, sample))


def _likelihood(text: str) -> float:
    """Its logarithm, for Russian. The wrong one of KOI8-R and Windows-1251 also swaps the case."""
    counts = Counter(sign for sign in text.lower() if not sign.isascii())
    letters = sum(n * math.log(_FREQUENCIES.get(sign, _UNLIKELY)) for sign, n in counts.items())
    return letters - _CLEARLY * len(re.findall(r"\b[а-я][А-Я]{2}", text))
