"""The values in RAMBA's columns. Their encodings are not published, so each likely one is read."""

import ast
import codecs
import json
import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from router_core.errors import InputError
from router_core.importers.records import Record, clean, read_time

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_JULIAN_DAY = 2440587.5
_LATEST_ZONE = timedelta(hours=14)
_MAX_LITERAL_CHARS = 10**6  # Python's parser takes hundreds of bytes for each
_MAX_COUNT = 10**12
_NOTHING = ("", "null", "none")


@dataclass
class Cells:
    """Reads one row, and lists what it had to mend. No remark quotes a value."""

    row: dict[str, Any]
    now: datetime
    corrections: list[str] = field(default_factory=list)

    def text(self, name: str) -> str:
        value = self.row.get(name)
        if isinstance(value, bytes):
            value = self._decoded(name, value)
        return "" if value is None else clean(str(value))

    def tags(self, name: str) -> list[str]:
        value: Any = self._given(name)
        if value.startswith(("[", "(", "{", '"')):
            with suppress(ValueError):
                value = structure(value)
        if isinstance(value, dict):
            value = value.get(name, [f"{key}:{each}" for key, each in value.items()])
        if not isinstance(value, list | tuple | set):
            value = re.split(r"[,;|\n]|\s(?=#)", str(value).strip("[]{} "))
        words = [tag for tag in value if isinstance(tag, str | int | float)]
        if len(words) < sum(tag is not None for tag in value):
            self.corrections.append(f"those of its {name} that are not words are left out")
        found = [clean(str(tag)).strip().strip("#\"' ").lower() for tag in words]
        return list(filter(None, sorted(found) if isinstance(value, set) else found))

    def share(self, name: str, default: float) -> float:
        return self._within(name, default, 1)

    def count(self, name: str) -> int:
        number = self._within(name, 0, _MAX_COUNT)
        if number != round(number):
            self.corrections.append(f"{name} is not a whole number, so it is {round(number)}")
        return round(number)

    def time(self, name: str) -> datetime | None:
        """In UTC, unless it names a zone."""
        if not (text := self._given(name)):
            return None
        moment = _moment(text)
        if moment is None or not _EPOCH < moment < self.now + _LATEST_ZONE:
            self.corrections.append(f"{name} is not a date in the past, so it is ignored")
            return None
        return min(moment, self.now)

    def _given(self, name: str) -> str:
        text = self.text(name).strip()
        return "" if text.lower() in _NOTHING else text

    def _within(self, name: str, default: float, most: int) -> float:
        if not (text := self._given(name).replace(",", ".")):
            return default
        number = math.nan
        with suppress(ValueError):
            number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        mended = default if math.isnan(number) else min(max(number, 0), most)
        if mended != number:
            self.corrections.append(f"{name} is not a number from 0 to {most}, so it is {mended}")
        return mended

    def _decoded(self, name: str, data: bytes) -> str:
        with suppress(UnicodeDecodeError):
            is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            return data.decode("utf-16" if is_wide else "utf-8-sig")
        if data.decode(errors="ignore").isascii() and re.search(rb"[\xe0-\xfd]{3}", data):
            self.corrections.append(f"{name} is not UTF-8, so it is read as Windows-1251")
            return data.decode("cp1251", errors="replace")
        self.corrections.append(f"{name} has bytes that are not UTF-8, which are replaced")
        return data.decode("utf-8-sig", errors="replace")


def structure(text: str) -> Any:
    """JSON, which may be encoded twice, or what Python's `str` makes of a list."""
    try:
        value = json.loads(text, strict=False)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        if len(text) <= _MAX_LITERAL_CHARS:
            refusals = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
            with suppress(*refusals), warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(text)
        raise ValueError(f"it breaks at character {error.pos} of {len(text)}") from None
    return structure(value) if isinstance(value, str) and value.startswith("[") else value


def _moment(text: str) -> datetime | None:
    if re.fullmatch(r"24\d{5}(?:\.\d*)?", text):
        return _EPOCH + timedelta(days=float(text) - _EPOCH_JULIAN_DAY)
    if re.fullmatch(r"\d{16}(?:\d{3})?", text):  # microseconds or nanoseconds
        text = text[:13]
    text = re.sub(r"(?i) ?(?:UTC|GMT)$| (?=[+-]\d\d:?\d\d$)", "", text)
    try:
        return read_time(Record("", text), {"time": text}, "time")
    except InputError:
        return None
