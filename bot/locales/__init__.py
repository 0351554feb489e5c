"""Everything that a person reads in a chat, in English and in Russian. It is all plain text."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "ru")
_READ_RUSSIAN = ("ru", "be", "kk", "ky")


@cache
def catalogue(language: str) -> dict[str, str]:
    source = Path(__file__).with_name(f"{language}.toml").read_text(encoding="utf-8")
    sections = tomllib.loads(source)
    return {f"{name}.{key}": text for name in sections for key, text in sections[name].items()}


@dataclass(frozen=True)
class Texts:
    language: str = "en"

    @classmethod
    def for_code(cls, code: str | None) -> "Texts":
        """By a Telegram language code, or a locale's name."""
        return cls("ru" if (code or "").lower().startswith(_READ_RUSSIAN) else "en")

    def __call__(self, key: str, /, **values: object) -> str:
        return catalogue(self.language)[key].format(**values)
