"""Reads what a model wrote as a call, and checks it against the tool's schema. Pure."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from router_core.errors import BadArguments
from router_core.tools.tool import Arguments
from router_core.types import ToolCall, ToolSchema

MAX_ARGUMENT_CHARS = 3000
UNREADABLE = ToolCall("unreadable", "{}")
_BARE = re.compile(
    r'(?:```\w*)?\s*+(\[?\s*\{\s*"name"\s*:.*"(?:arguments|parameters)".*?)(?:```)?', re.DOTALL
)
_NAME = re.compile(r'"name"\s*:\s*"([^"]*)"')


def calls_in_text(text: str, tagged: Sequence[str] = ()) -> tuple[ToolCall, ...]:
    """The calls that a server failed to parse: those that stood in tags, or the text itself."""
    if not tagged and (bare := _BARE.fullmatch(text.strip())):
        tagged = [bare[1]]
    return tuple(call for each in tagged for call in _read_calls(each))


def checked(call: ToolCall, schema: ToolSchema) -> Arguments:
    # They take a tenth of a second to import.
    from jsonschema import Draft202012Validator, exceptions
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    if len(call.arguments) > MAX_ARGUMENT_CHARS:
        raise BadArguments(f"The arguments are longer than {MAX_ARGUMENT_CHARS} characters.")
    if (given := call.as_object) is None:
        raise BadArguments("The arguments are not a JSON object.")
    known, required = schema.parameters.get("properties", {}), schema.parameters.get("required", ())
    arguments = {
        name: _as_declared(value, known.get(name))
        for name, value in given.items()
        # Small models fill in every blank, and make up arguments for a tool that has none.
        if name in required or value not in (None, "")
        if known or schema.parameters.get("additionalProperties") is not False
    }
    # With an empty registry, a `$ref` in a server's schema is never fetched.
    validator = Draft202012Validator(schema.parameters, registry=Registry())
    try:
        error = exceptions.best_match(validator.iter_errors(arguments))
    except (RecursionError, Unresolvable):
        raise BadArguments("The arguments cannot be checked against its schema.") from None
    if error:
        where = "".join(f"{step}: " for step in error.absolute_path)
        raise BadArguments(f"{where}{error.message}.")
    return arguments


def as_shown(arguments: Arguments) -> str:
    return visible(json.dumps(arguments, ensure_ascii=False, sort_keys=True))


def visible(text: str) -> str:
    """The text, with escapes for characters that could hide or reorder others on a screen."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def one_line(text: str, chars: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= chars else line[: chars - 1] + "…"


def _read_calls(written: str) -> list[ToolCall]:
    try:
        value = json.loads(written)
        return [
            ToolCall(
                str(each["name"]),
                json.dumps(each.get("arguments", each.get("parameters")), ensure_ascii=False),
            )
            for each in (value if isinstance(value, list) else [value])
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        name = _NAME.search(written)
        return [ToolCall(name[1] if name else UNREADABLE.name, written.strip() or "?")]


def _as_declared(value: Any, declared: object) -> Any:
    """Converts the value to its declared type, since models often write "5" for 5 and back."""
    kind = _declared_type(declared)
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if kind in ("integer", "number", "boolean", "array", "object") and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value.lower() if kind == "boolean" else value)
    return value


def _declared_type(declared: object) -> object:
    match declared:
        case {"anyOf": [{"type": kind}, {"type": "null"}]} | {"type": [kind, "null"] | kind}:
            return kind
    return None
