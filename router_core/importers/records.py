"""Reads JSON, JSON Lines and CSV as records that know their place in the file."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from router_core.errors import InputError
from router_core.importers.json_stream import JsonStream
from router_core.text.decoding import lines_of, tidy
from router_core.text.tags import MAX_FACT_CHARS
from router_core.text.words import normalise, storable

TABLE_SUFFIXES = (".csv", ".tsv")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20
_LONGEST_HEADER = 100_000
_SHOWN_CHARS = 60
# As spreadsheets rewrite a date. With points, the day always comes first.
_DAYS = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y")
_CLOCKS = ("", "%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_BEFORE_CLOCK = re.compile(r",? (?=\d\d?:)")
_WORDS = re.compile(r"[%\w]+")


@dataclass(frozen=True)
class Record:
    where: str
    value: Any

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}.")

    def fields(self) -> dict[str, Any]:
        if not isinstance(self.value, dict):
            raise self.error("expected an object in {braces}")
        return {field_name(name): value for name, value in self.value.items()}

    def within(self, value: Any) -> dict[str, Any]:
        """The fields of an object inside it, which may be absent."""
        return {} if value in (None, "") else Record(self.where, value).fields()


def too_long(where: str) -> InputError:
    return InputError(f"{where}: a fact may have {MAX_FACT_CHARS} characters; split this one.")


@lru_cache(maxsize=1024)
def field_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def field_names(stream: JsonStream, where: str) -> Iterator[str]:
    if stream.event != "start_map":
        Record(where, stream.value()).fields()  # says what is wrong with it
    return map(field_name, stream.names())


def text_of(record: Record, value: Any) -> str:
    if isinstance(value, list | dict):
        raise record.error("expected a text, not a list or an object")
    return "" if value is None else clean(str(value)).strip()


def id_of(record: Record, value: Any) -> str:
    return text_of(record, int(value) if isinstance(value, float) and value.is_integer() else value)


def word_of(value: Any) -> str:
    """A value that names a kind, in any case."""
    return normalise(str(value)).strip(" .")


def clean(text: str) -> str:
    """JSON's escapes hide from `read_text` what it would have tidied."""
    return tidy(storable(text).replace("\0", ""))


def shown(value: object) -> str:
    """Short enough for a message."""
    text = repr(value)
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}…"


def read_time(record: Record, fields: dict[str, Any], name: str) -> datetime | None:
    """ISO 8601, a spreadsheet's date, or Unix time in s or ms. In UTC unless it says otherwise."""
    if fields.get(name) is None or not (text := str(fields[name]).strip()):
        return None
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{9,13}(?:\.\d*)?", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    day, *clock = _BEFORE_CLOCK.split(" ".join(text.split()), maxsplit=1)
    days, clocks = _readings(day, _DAYS), _readings("".join(clock), _CLOCKS)
    if len(days) == len(clocks) == 1:
        return datetime.combine(days.pop().date(), clocks.pop().time(), UTC)
    doubt = ", in which either the day or the month may come first" if len(days) > 1 else ""
    raise record.error(f"{name} must look like 2026-03-01T10:00:00Z, not {shown(text)}{doubt}")


def _readings(text: str, forms: Collection[str]) -> set[datetime]:
    found, signs = set(), _WORDS.sub("", text)
    # strptime keeps only five forms compiled, so trying every one on each row would be slow.
    for form in (each for each in forms if _WORDS.sub("", each) == signs):
        with suppress(ValueError):
            found.add(datetime.strptime(text, form).replace(tzinfo=UTC))
    return found


def json_records(path: Path, text: str) -> Iterator[Record]:
    """Each top-level value, whether it takes one line or many. A list gives its items."""
    stream = JsonStream(path, [text])
    return (Record(where, stream.value()) for where in stream.roots())


def table_records(
    path: Path, text: str, key_names: Collection[str], other_names: Collection[str]
) -> Iterator[Record] | None:
    """The rows under the header that has one of `key_names`; None if there is no such header."""
    is_table = path.suffix.lower() in TABLE_SUFFIXES
    headers = []
    for number, line in enumerate(islice(lines_of(text), _HEADER_WITHIN)):
        line = line[:_LONGEST_HEADER].removesuffix("\n")
        for delimiter in _DELIMITERS:
            cells = [field_name(cell.strip(' "')) for cell in line.split(delimiter)]
            known = sum(cell in key_names or cell in other_names for cell in cells)
            # In any other file, a line that merely has the word "text" in it is somebody's note.
            if set(cells) & set(key_names) and (is_table or 1 < known == len(cells)):
                headers.append((known, -number, len(cells), delimiter))
    if not headers:
        return None
    _, negated_line, columns, delimiter = max(headers)
    if columns == 1:  # a lone column has no delimiter, so its commas are text
        delimiter = "\x1f"
    return _rows(path, text, delimiter, -negated_line)


def _rows(path: Path, text: str, delimiter: str, skipped: int) -> Iterator[Record]:
    lines = islice(lines_of(text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        header = [field_name(cell) for cell in next(reader)]
        named = [name for name in header if name]
        if len(set(named)) < len(named):
            raise InputError(f"{path}, line {line}: two columns have the same name. Rename one.")
        line = skipped + reader.line_num + 1
        for row in reader:
            record = Record(f"{path}, line {line}", dict(zip(header, row, strict=False)))
            if any(cell.strip() for cell in row[len(header) :]):
                raise record.error(f'more cells than columns; put text with {delimiter!r} in "…"')
            if any(cell.strip() for cell in row) and list(map(field_name, row)) != header:
                yield record
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: not valid CSV ({error}). Check its quotes."
        ) from error
