"""Long runs of one kind of character, and runs that are made to fit a given pattern."""

import importlib
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

_PARSER = importlib.import_module("re._parser")  # `re` has no public parser
_ALPHABET = f"aя1 \nA.,-{string.punctuation}Я\t\r…—²\u0301😀中"
UNITS = (
    *dict.fromkeys(_ALPHABET),
    "3fa9c07be1d2",
    "aGVsbG8+Zm9v/Q9x",
    *(letter + mark for letter in "aя1" for mark in " \n.,-/:_"),
    *(mark + " " for mark in "-*.,|#>`\n"),
    *("aA", "a1", "()", "[]", "{}", "**a", "ab ", "1+", "1=", "\r\n", "`a", "A. "),
)


@dataclass(frozen=True)
class Run:
    unit: str
    before: str = ""
    after: str = ""

    def text(self, length: int) -> str:
        return self.before + self.unit * (length // len(self.unit)) + self.after

    def __str__(self) -> str:
        return f"{self.before!r} + {self.unit!r} × n + {self.after!r}"


def runs_for(pattern: re.Pattern[Any]) -> list[Run]:
    """The common runs; then each repeat's own text, behind what leads to it and in turn with it."""
    runs = [Run(unit, after="\0") for unit in UNITS]
    tree = _PARSER.parse(pattern.pattern, pattern.flags)
    tails = ["", "\0", "\nx\0", *list(dict.fromkeys(_excluded(tree)))[:4]]
    for before, unit in dict.fromkeys(_repeats(tree, "")):
        runs += (Run(unit, before, after) for after in tails)
        for each in filter(None, (before, before + unit, f"{before}{unit} ", unit + before)):
            runs += (Run(each, after="\0"), Run(each, "x. ", " x\0"))
    return list(dict.fromkeys(runs))


def _repeats(items: Any, before: str) -> Iterator[tuple[str, str]]:
    """For each open-ended repeat: a text that leads up to it, and one that it repeats."""
    for kind, value in items:
        if kind.name.endswith("_REPEAT") and value[1] > 100:
            yield from ((before, unit) for unit in _examples(value[2]) if unit)
        for inner in _parts(kind.name, value):
            yield from _repeats(inner, before)
        before += _examples_of(kind.name, value)[0]


def _excluded(items: Any) -> Iterator[str]:
    """The characters that the pattern rules out by name, which make good failing tails."""
    for kind, value in items:
        if kind.name == "NOT_LITERAL":
            yield chr(value)
        elif kind.name == "IN" and value[0][0].name == "NEGATE":
            yield from (chr(code) for member, code in value if member.name == "LITERAL")
        for inner in _parts(kind.name, value):
            yield from _excluded(inner)


def _parts(kind: str, value: Any) -> list[Any]:
    if kind == "BRANCH":
        return list(value[1])
    if kind == "ATOMIC_GROUP":
        return [value]
    return [value[-1]] if kind.endswith(("REPEAT", "SUBPATTERN", "ASSERT", "ASSERT_NOT")) else []


def _examples(items: Any) -> list[str]:
    """The plainest text that matches, then those that differ from it in one place."""
    choices = [_examples_of(kind.name, value) for kind, value in items]
    plain = [each[0] for each in choices]
    varied = (
        "".join([*plain[:at], other, *plain[at + 1 :]])
        for at, each in enumerate(choices)
        for other in each[1:]
    )
    return list(dict.fromkeys(["".join(plain), *varied]))[:16]


def _examples_of(kind: str, value: Any) -> list[str]:
    if kind == "LITERAL":
        return [chr(value)]
    if kind in ("ANY", "NOT_LITERAL"):
        return list("a1 \n.")
    if kind == "IN":
        return _members(tuple(value))
    if kind.endswith("_REPEAT"):
        units = _examples(value[2])
        return [units[0] * value[0], *(unit * max(value[0], 1) for unit in units)]
    if kind.startswith("ASSERT"):
        is_before = kind == "ASSERT" and value[0] < 0
        return _examples(value[1])[:1] if is_before else [""]
    found = [_examples(inner) for inner in _parts(kind, value)]
    return [*(each[0] for each in found), *(text for each in found for text in each[1:])] or [""]


@cache
def _members(items: tuple[tuple[Any, Any], ...]) -> list[str]:
    categories = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
    source, named = "", ""
    for kind, value in items:
        if kind.name == "NEGATE":
            source += "^"
        elif kind.name == "CATEGORY":
            escape = categories[value.name.rpartition("_")[2]]
            source += escape.upper() if "NOT" in value.name else escape
        else:
            ends = value if kind.name == "RANGE" else (value,)
            source += "-".join(re.escape(chr(end)) for end in ends)
            named += chr(ends[0])
    return re.findall(f"[{source}]", "".join(dict.fromkeys(f"a1 \n.{named}я-")))[:8] or [""]
