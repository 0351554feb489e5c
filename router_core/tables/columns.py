"""Decides what a column holds, and converts its cells. Pure."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from router_core.tables.cells import Day, Number, as_day, as_number, as_time, is_date, without_time
from router_core.text.numbers import is_ambiguous, plain_number
from router_core.text.words import has_cyrillic, normalise
from router_core.types.tables import ColumnKind, Doubt, Value

_READABLE_SHARE = 0.8
_MONEY = re.compile(r"(?i)\b(?:amount|sum\b|сумма|руб|rub|usd|eur)|[$€£₽]")
_SAMPLE = 200
_MAX_CATEGORIES = 5000
_EXAMPLE_CHARS = _NAME_CHARS = 30


@dataclass(frozen=True)
class TypedColumn:
    name: str
    """The words of its name in a query."""
    title: str
    kind: ColumnKind
    cells: list[Value]
    unit: str = ""
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class _Converted:
    kind: ColumnKind
    values: Mapping[str, Value]
    """By the cell as it is written. One that is missing is empty, or could not be read."""
    times: Mapping[str, Value] = field(default_factory=dict)
    """Those that came with the dates."""
    unit: str = ""
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class Conventions:
    """How a table writes its numbers and dates, where any of its cells shows that."""

    decimal_mark: str | None
    is_day_first: bool | None
    in_workbook: bool
    """Its own numbers have a point. One with a comma was stored as it was typed."""


def conventions_of(cells: Collection[str], in_workbook: bool) -> Conventions:
    days = (as_day(without_time(cell)[0]) for cell in cells)
    return Conventions(_common_mark(cells), _is_day_first([*filter(None, days)]), in_workbook)


def is_money(title: str, unit: str) -> bool:
    return _MONEY.search(f"{title} {unit}") is not None


def typed_columns(title: str, cells: Sequence[str], table: Conventions) -> Iterator[TypedColumn]:
    counts = Counter(cells)
    counts.pop("", None)
    figures = _with_digits(counts)
    found = (
        _dates(title, figures, counts, table)
        or _times(title, figures, counts)
        or _numbers(title, figures, counts, table)
        or _texts(counts)
    )
    values = [*map(found.values.get, cells)]
    yield TypedColumn(title[:_NAME_CHARS], title, found.kind, values, found.unit, found.doubts)
    if found.times:  # apart, or "up to 31 March" would leave out all of that day
        yield TypedColumn("time of day", title, "time", [*map(found.times.get, cells)])


def _common_mark(cells: Collection[str]) -> str | None:
    """The mark that the numbers among the cells plainly use, if they agree."""
    marks = {_decimal_mark(number.digits) for number in map(as_number, cells) if number} - {None}
    return marks.pop() if len(marks) == 1 else None


def _decimal_mark(digits: str) -> str | None:
    marks = [sign for sign in digits if sign in ".,"]
    if not marks or is_ambiguous(digits):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "," if marks[0] == "." else "."
    return marks[-1]


def _with_digits(counts: Counter[str]) -> list[str]:
    """A dash or "n/a" is no sign of a text column, but words in most of its cells are."""
    found = [cell for cell in counts if cell[0].isdigit() or any(map(str.isdigit, cell))]
    is_worded = len(counts) - len(found) > max(3, len(found) // 4)
    return [] if is_worded else found


def _mostly(read: Collection[str], cells: Collection[str], counts: Counter[str]) -> bool:
    return bool(read) and _total(read, counts) >= _READABLE_SHARE * _total(cells, counts)


def _total(cells: Collection[str], counts: Counter[str]) -> int:
    return sum(counts[cell] for cell in cells)


def _unread(title: str, counts: Counter[str], read: Collection[str]) -> tuple[Doubt, ...]:
    left = [cell for cell in counts if cell not in read and any(map(str.isalnum, cell))]
    return (Doubt("unread", title, left[0][:_EXAMPLE_CHARS], _total(left, counts)),) if left else ()


def _is_day_first(days: Collection[Day]) -> bool | None:
    day_only = any(day.month_first is None for day in days)
    month_only = any(day.day_first is None for day in days)
    return day_only if day_only != month_only else None


def _dates(
    title: str, cells: Sequence[str], counts: Counter[str], table: Conventions
) -> _Converted | None:
    if not any(map(is_date, cells[:_SAMPLE])):
        return None
    parts = {cell: without_time(cell) for cell in cells}
    days = {text: day for text in dict(parts.values()) if (day := as_day(text))}
    shown = [
        each for each in (_is_day_first(days.values()), table.is_day_first) if each is not None
    ]
    is_day_first = shown[0] if shown else has_cyrillic(title)
    values: dict[str, Value] = {
        cell: value
        for cell, (text, _) in parts.items()
        if text in days and (value := days[text][0 if is_day_first else 1])
    }
    if not _mostly(values, cells, counts):
        return None
    doubts = _unread(title, counts, values)
    either = next((text for text, day in days.items() if all(day) and day[0] != day[1]), None)
    if either and not shown:
        doubts += (Doubt("day_first" if is_day_first else "month_first", title, either),)
    times = {cell: time for cell, (_, time) in parts.items() if time}
    return _Converted(
        "date", values, {} if {*times.values()} == {"00:00:00"} else times, "", doubts
    )


def _times(title: str, cells: Sequence[str], counts: Counter[str]) -> _Converted | None:
    values = {cell: time for cell in cells if ":" in cell and (time := as_time(cell))}
    if not _mostly(values, cells, counts):
        return None
    return _Converted("time", values, doubts=_unread(title, counts, values))


def _numbers(
    title: str, cells: Sequence[str], counts: Counter[str], table: Conventions
) -> _Converted | None:
    if not any(map(as_number, cells[:_SAMPLE])):
        return None
    numbers = {cell: number for cell in cells if (number := as_number(cell))}
    if any(cell.isdigit() and cell not in numbers for cell in cells):
        return None  # codes
    units = Counter(number.unit.lower() for number in numbers.values())
    # A word after a few of the numbers may change them, as "k" and "CR" do.
    is_odd = {unit: unit.isalpha() and count <= units[""] for unit, count in units.items()}
    numbers = {cell: each for cell, each in numbers.items() if not is_odd[each.unit.lower()]}
    written = {number.unit.lower(): number.unit for number in numbers.values() if number.unit}
    # Dollars and euros, or grams and kilograms, must not be added up.
    if len(written) > 1 or not _mostly(numbers, cells, counts):
        return None
    mark, doubts = _mark_of_column(title, numbers, table)
    values = {cell: _value(number, mark, table) for cell, number in numbers.items()}
    unit = "".join(written.values())
    # Some banks write income with a plus, and spending with no sign.
    if is_money(title, unit) and min(values.values()) >= 0 and any(c[0] == "+" for c in values):
        values = {cell: each if cell[0] == "+" else -each for cell, each in values.items()}
    return _Converted("number", values, unit=unit, doubts=_unread(title, counts, numbers) + doubts)


def _mark_of_column(
    title: str, numbers: Mapping[str, Number], table: Conventions
) -> tuple[str, tuple[Doubt, ...]]:
    typed = [cell for cell in numbers if "," in cell or not table.in_workbook]
    if not (either := next((cell for cell in typed if is_ambiguous(numbers[cell].digits)), None)):
        return ".", ()
    if mark := _common_mark(typed) or (not table.in_workbook and table.decimal_mark):
        return mark, ()
    mark = "," if has_cyrillic(title) and "," in either else "."
    return mark, (Doubt("decimals" if mark in either else "thousands", title, either),)


def _value(number: Number, decimal_mark: str, table: Conventions) -> float:
    mark = "." if table.in_workbook and "," not in number.digits else decimal_mark
    return number.sign * float(plain_number(number.digits, mark) + number.power)


def _texts(counts: Counter[str]) -> _Converted:
    """Values that differ only in case are one category, spelled as most rows spell it."""
    spellings, values = dict[str, str](), dict[str, Value]()
    for cell, _ in counts.most_common():
        key = " ".join(normalise(cell).split()) if len(counts) <= _MAX_CATEGORIES else cell
        values[cell] = spellings.setdefault(key, cell)
    return _Converted("text", values)
