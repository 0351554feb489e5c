"""Small models fill in every parameter, wanted or not."""

from typing import Any

from router_core.text.words import storable
from router_core.tools.tool import Arguments, text_parameter


def optional_text(description: str) -> dict[str, Any]:
    return text_parameter(description, 100) | {"minLength": 0}


def given(arguments: Arguments, name: str) -> str:
    """Empty if it was left out, or filled with a word for nothing."""
    text = " ".join(storable(str(arguments.get(name) or "")).split())
    return "" if text.lower() in ("none", "null", "n/a") else text
