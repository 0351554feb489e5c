"""Everything that a person reads in a chat, in English and in Russian. It is all plain text."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from router_core.text.words import has_cyrillic

LANGUAGES = ("en", "ru")
READ_RUSSIAN = ("ru", "be", "kk", "ky")


@cache
def catalogue(language: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for file in Path(__file__).with_name(language).glob("*.toml"):
        for name, section in tomllib.loads(file.read_text(encoding="utf-8")).items():
            texts |= {f"{name}.{key}": text for key, text in section.items()}
    return texts


class _Plurals(Formatter):
    """`{count:file|files}` and `{count:файл|файла|файлов}` give the number with its word."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if len(forms := format_spec.split("|")) == 1:
            return format(value, format_spec)
        if len(forms) == 2:
            return f"{value} {forms[value != 1]}"
        last = 0 if 11 <= value % 100 <= 14 else value % 10
        return f"{value} {forms[0 if last == 1 else 1 if 2 <= last <= 4 else 2]}"


@dataclass(frozen=True)
class Texts:
    language: str = "en"

    @classmethod
    def for_code(cls, code: str | None) -> "Texts":
        """By a Telegram language code, or a locale's name."""
        return cls("ru" if (code or "").lower().startswith(READ_RUSSIAN) else "en")

    @classmethod
    def for_text(cls, text: str) -> "Texts":
        """In the language that the text is written in."""
        return cls("ru" if has_cyrillic(text) else "en")

    def __call__(self, key: str, /, **values: object) -> str:
        return _Plurals().vformat(catalogue(self.language)[key], (), values)
