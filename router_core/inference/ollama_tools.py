"""Rewrites a tool's JSON Schema in the few keywords that Ollama passes on to the model. Pure.

The server keeps only `type`, `description`, `enum`, `items`, `anyOf`, `properties` and `required`
of a parameter. So references are inlined, and any other keyword goes into the description.
"""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from router_core.types import ToolSchema

_KEPT = {"type", "description", "enum", "items", "anyOf", "properties", "required"}
_KEPT_AT_THE_TOP = {"type", "properties", "required", "$defs"}
_DEFINITIONS = ("$defs", "definitions")
_INLINED_CHARS = 4000  # definitions that each use the next one twice would grow exponentially


def for_ollama(tool: ToolSchema) -> dict[str, Any]:
    inliner = _Inliner(tool.parameters)
    definitions = {key: tool.parameters[key] for key in _DEFINITIONS if key in tool.parameters}
    schema = inliner.inlined({k: v for k, v in tool.parameters.items() if k not in definitions})
    if inliner.left_some:
        schema |= definitions
    schema = _rewritten(schema) | {"type": "object"}
    parameters, description = _split(schema, _KEPT_AT_THE_TOP, tool.description)
    return ToolSchema(tool.name, description, parameters).as_sent


class _Inliner:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root = root
        self._chars = 0
        self.left_some = False
        """A reference was recursive or over the limit, so its definition is still needed."""

    def inlined(self, part: Any, inside: tuple[str, ...] = ("#",)) -> Any:
        if isinstance(part, list):
            return [self.inlined(each, inside) for each in part]
        if not isinstance(part, Mapping):
            return part
        own = {key: self.inlined(value, inside) for key, value in part.items()}
        if not isinstance(reference := own.get("$ref"), str):
            return own
        target = None if reference in inside else self._target(reference)
        self._chars += len(json.dumps(target, ensure_ascii=False))
        if not isinstance(target, Mapping) or self._chars > _INLINED_CHARS:
            self.left_some = True
            return own
        del own["$ref"]
        return _merged(self.inlined(target, (*inside, reference)), own)

    def _target(self, reference: str) -> Any:
        part: Any = self._root
        try:
            for step in unquote(reference).split("/")[1:]:
                name = step.replace("~1", "/").replace("~0", "~")
                part = part[int(name) if isinstance(part, list) else name]
        except (LookupError, TypeError, ValueError):
            return None
        return part


def _parameter(schema: Any) -> dict[str, Any]:
    if isinstance(schema, bool):  # Ollama would refuse the whole request
        schema = {} if schema else {"not": {}}
    schema = _rewritten(schema)
    kept, description = _split(schema, _KEPT, schema.get("description", ""))
    return kept | {"description": description} if description else kept


def _rewritten(schema: Mapping[str, Any]) -> dict[str, Any]:
    own = _without_all_of(schema)
    if "const" in own:
        own["enum"] = [own.pop("const")]
    if "oneOf" in own and "anyOf" not in own:
        own["anyOf"] = own.pop("oneOf")
    if own.get("additionalProperties") is False:  # not worth its tokens in every description
        del own["additionalProperties"]
    if "anyOf" in own:
        own["anyOf"] = [_parameter(each) for each in own["anyOf"]]
    if "items" in own:
        own["items"] = _parameter(own["items"])
    if "properties" in own:
        own["properties"] = {name: _parameter(each) for name, each in own["properties"].items()}
    return own


def _without_all_of(schema: Mapping[str, Any]) -> dict[str, Any]:
    whole: dict[str, Any] = {}
    for part in schema.get("allOf", ()):
        if isinstance(part, Mapping):
            whole = _merged(whole, _without_all_of(part))
    return _merged(whole, {key: value for key, value in schema.items() if key != "allOf"})


def _merged(base: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    whole = {**base, **own}
    if "properties" in base and "properties" in own:
        whole["properties"] = {**base["properties"], **own["properties"]}
    if "required" in base and "required" in own:
        whole["required"] = list(dict.fromkeys([*base["required"], *own["required"]]))
    return whole


def _split(
    schema: Mapping[str, Any], keywords: set[str], description: str
) -> tuple[dict[str, Any], str]:
    """The keywords that Ollama keeps, and the description with the others added."""
    kept = {key: value for key, value in schema.items() if key in keywords}
    rest = [
        f"{key}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in schema.items()
        if key not in keywords
    ]
    return kept, f"{description} ({', '.join(rest)})".lstrip() if rest else description
