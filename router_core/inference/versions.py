"""Ollama's version numbers, and what an old one does to a model."""

import re
from typing import NamedTuple, Self


class Version(NamedTuple):
    major: int
    minor: int
    patch: int

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Returns None for anything else, and for the 0.0.0 of a build from source."""
        found = re.match(r"v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})", text)
        version = cls(*map(int, found.groups())) if found else None
        return version if version and any(version) else None

    def __str__(self) -> str:
        return ".".join(map(str, self))


LLAMA_SERVER_ENGINE = Version(0, 30, 0)
QWEN35_OBEYS_FORMAT = Version(0, 31, 2)


def is_oversized(model: str, version: Version | None) -> bool:
    """Whether this Ollama needs a third more memory for the model, and rereads its prompts."""
    return _is_qwen35(model) and version is not None and version < LLAMA_SERVER_ENGINE


def ignores_format(model: str, version: Version | None) -> bool:
    return _is_qwen35(model) and version is not None and version < QWEN35_OBEYS_FORMAT


def _is_qwen35(model: str) -> bool:
    return "qwen3.5" in model.lower()
