"""Suggests the setting that a misspelt name was meant to be."""

import difflib
import re
from collections.abc import Iterable
from typing import Any, get_args, get_origin

from router_core.settings.model import Settings, variable_name

_LONGEST_NAME = 60
# Other programs use these names too, so in the environment they are no sign of a typo.
_COMMON = re.compile(r"log_level|data_dir|timezone|parallel|(?:http|backup|retention|rate)_\w+")


def field_name(name: str) -> str:
    return name.lower().replace("-", "_").removeprefix("strelka_")


def meant_field(name: str, *, in_environment: bool = False) -> str | None:
    """Returns the setting that an unknown name most likely means, if any."""
    if (rest := _without_prefix(name)) is not None:
        return closest(rest, Settings.model_fields)
    key = field_name(name)
    if in_environment and key in Settings.model_fields:
        return None if _COMMON.fullmatch(key) else key
    # Ollama and Telegram's other tools have many variables of their own.
    fields = [each for each in Settings.model_fields if variable_name(each).lower() == each]
    if key in ("telegram_token", "ollama_url") or (key == "bot_token" and not in_environment):
        return closest(key, fields)
    return closest(key, fields if in_environment else Settings.model_fields, cutoff=0.88)


def closest(name: str, names: Iterable[str], cutoff: float = 0.7) -> str | None:
    close = difflib.get_close_matches(field_name(name)[:_LONGEST_NAME], list(names), 1, cutoff)
    return close[0] if close else None


def fields_under(key: Iterable[str]) -> list[str]:
    """Returns the names that the table at `key` may hold."""
    kind: Any = Settings
    for name in key:
        kind = get_args(kind)[1] if get_origin(kind) is dict else kind.model_fields[name].annotation
    return list(kind.model_fields)


def _without_prefix(name: str) -> str | None:
    key = re.sub(r"[\W_]+", "_", name[:_LONGEST_NAME].lower()).strip("_").removeprefix("env_")
    if key.startswith("strelka"):
        return key.removeprefix("strelka").lstrip("_")
    first, _, rest = key.partition("_")
    return rest if rest and closest(first, ["strelka"], cutoff=0.75) else None
