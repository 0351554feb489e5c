"""Optional arguments of a tool. Small models fill in every one, if only with "" or "none"."""

from typing import Any

from router_core.text.words import storable
from router_core.tools.tool import Arguments, text_parameter


def optional_text(description: str) -> dict[str, Any]:
    return text_parameter(description, 100) | {"minLength": 0}


def given(arguments: Arguments, name: str) -> str:
    """Returns the argument, or "" if it was left out or is a word such as "none"."""
    text = " ".join(storable(str(arguments.get(name) or "")).split())
    return "" if text.lower() in ("none", "null", "n/a") else text
