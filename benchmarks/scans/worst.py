"""The messages and the answers that cost the most, at any length."""

import base64
import random
from itertools import count, islice

from benchmarks.limits.inputs import markdown, prose
from benchmarks.scans.growth import Text


def _run(unit: str, before: str = "What is ", after: str = " this?") -> Text:
    return lambda length: before + (unit * (length // len(unit) + 1))[: length - 30] + after


def _numbered(line: str, before: str = "") -> Text:
    def text(length: int) -> str:
        return (before + "".join(map(line.format, islice(count(), length // 4))))[:length]

    return text


def _code(language: str) -> Text:
    lines = _numbered("a{0} = [{0}]\n")
    return lambda length: f"```{language}\n{lines(length - 20)}\n(\n```"


def _noise(length: int) -> bytes:
    return random.Random(1).randbytes(length)


MESSAGES: dict[str, Text] = {
    "hex": lambda length: _noise(length).hex()[:length],
    "base64": lambda length: base64.b64encode(_noise(length)).decode()[:length],
    "prose": lambda length: prose(length // 80).decode()[:length],
    "errors": _numbered("12:00:{0} kernel: error {0} on sda\n"),
    "numbers": _numbered("{} "),
    "letters": _run("a"),
    "Cyrillic": _run("я"),
    "digits": _run("1"),
    "an address": _run("1."),
    "spaces": _run(" "),
    "blank lines": _run("\n"),
    "short lines": _run("a\n"),
    "short sentences": _run("A. "),
    "marks": _run("<[(*`'\"#"),
    "combining marks": _run("\u0301\u0316"),
    "ligatures": _run("\ufdfa\u3316\u3316"),  # 18 and 6 characters when normalised
    "dates": _run("May 5 "),
}

ANSWERS: dict[str, Text] = {
    **{name: MESSAGES[name] for name in ("hex", "base64", "prose", "letters", "digits")},
    **{name: MESSAGES[name] for name in ("spaces", "blank lines", "short lines", "marks")},
    "Markdown": lambda length: markdown(length // 80).decode()[:length],
    "emphasis": _numbered("*{}* "),
    "backticks": lambda length: "".join(f"{'`' * n} " for n in range(1, length // 80))[:length],
    "a list": _numbered("- {}\n"),
    "a table": _numbered("|{0}|{0}|\n", "|a|b|\n|-|-|\n"),
    "sums": _numbered("{0} + 0 = {0}\n"),
    **{language: _code(language) for language in ("python", "json", "yaml", "toml", "bash")},
}

FILES: dict[str, Text] = {
    "prose.txt": MESSAGES["prose"],
    "table.csv": _numbered("{0},host-{0},{0}.50\n", "id,name,price\n"),
    "keys.txt": _run("-----BEGIN PRIVATE KEY-----\n", before="", after=""),
}
