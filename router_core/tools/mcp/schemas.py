"""What the model is told about a server's tools: safe names, and schemas that fit a prompt."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from router_core.settings.tools import BUILT_IN_TOOLS, ToolSettings
from router_core.tools.arguments import one_line

NAME_CHARS = 64
DESCRIPTION_CHARS = 400
PARAMETER_DESCRIPTION_CHARS = 160
SCHEMA_CHARS = 4000

_DROPPED = {"title", "examples", "$schema", "$id", "$comment"}
_MAP_KEYWORDS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_SCHEMA_KEYWORDS = {"items", "prefixItems", "contains", "unevaluatedItems"}
_SCHEMA_KEYWORDS |= {"additionalProperties", "propertyNames", "unevaluatedProperties"}
_SCHEMA_KEYWORDS |= {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}


@dataclass(frozen=True)
class ListedTool:
    """A tool as its server lists it."""

    description: str
    parameters: Mapping[str, Any]


class UnusableSchema(Exception):
    """Its text continues "its schema…"."""


def public_names(settings: ToolSettings) -> dict[str, dict[str, str]]:
    """The name that the model sees, by server and tool. It depends on the settings alone."""
    taken = {*BUILT_IN_TOOLS, *settings.commands}
    names: dict[str, dict[str, str]] = {server: {} for server in settings.mcp}
    for server, table in settings.mcp.items():
        for tool in table.allow:
            name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}_{tool}")
            while name in taken or len(name) > NAME_CHARS:
                mark = hashlib.sha256(f"{server} {tool} {name}".encode()).hexdigest()[:6]
                name = f"{name[: NAME_CHARS - len(mark) - 1]}_{mark}"
            taken.add(name)
            names[server][tool] = name
    return names


def slim_all(listed: Mapping[str, ListedTool]) -> tuple[dict[str, ListedTool], dict[str, str]]:
    """The usable tools, and what is wrong with each of the rest."""
    usable, refused = {}, {}
    for name, tool in listed.items():
        try:
            description = one_line(tool.description, DESCRIPTION_CHARS)
            usable[name] = ListedTool(description, slim_schema(tool.parameters))
        except UnusableSchema as error:
            refused[name] = str(error)
        except RecursionError:
            refused[name] = "is nested too deeply"
    return usable, refused


def slim_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, SchemaError

    references: list[object] = []
    slimmed = {"type": "object", "properties": {}, **_slim(schema, references)}
    if (size := len(json.dumps(slimmed, ensure_ascii=False))) > SCHEMA_CHARS:
        raise UnusableSchema(f"has {size} characters, and the limit is {SCHEMA_CHARS}")
    try:
        Draft202012Validator.check_schema(slimmed)
    except (SchemaError, OverflowError):
        raise UnusableSchema("is not valid JSON Schema") from None
    # A validator would fetch whatever address a reference names.
    if not all(_points_inside(slimmed, str(reference)) for reference in references):
        raise UnusableSchema("refers to something outside itself")
    return slimmed


def fits(arguments: Mapping[str, Any], schema: Mapping[str, Any]) -> bool:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(schema).is_valid(dict(arguments))


def _slim(schema: Any, references: list[object]) -> Any:
    if isinstance(schema, list):
        return [_slim(each, references) for each in schema]
    if not isinstance(schema, Mapping):
        return schema
    slimmed = {key: value for key, value in schema.items() if key not in _DROPPED}
    for key, value in slimmed.items():
        if key in _MAP_KEYWORDS and isinstance(value, Mapping):
            slimmed[key] = {name: _slim(each, references) for name, each in value.items()}
        elif key in _SCHEMA_KEYWORDS:
            slimmed[key] = _slim(value, references)
        elif key == "description" and isinstance(value, str):
            slimmed[key] = one_line(value, PARAMETER_DESCRIPTION_CHARS)
        elif key in ("$ref", "$dynamicRef"):
            references.append(value)
    return slimmed


def _points_inside(schema: Any, reference: str) -> bool:
    """Whether it points at a subschema that `_slim` visited, where no reference can hide."""
    start, *steps = unquote(reference).split("/")
    try:
        while start == "#" and steps:
            keyword = steps.pop(0)
            if keyword not in _MAP_KEYWORDS | _SCHEMA_KEYWORDS:
                return False
            schema = schema[keyword]
            if isinstance(schema, list):
                schema = schema[int(steps.pop(0))]
            elif keyword in _MAP_KEYWORDS:
                schema = schema[steps.pop(0).replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return False
    return start == "#"
