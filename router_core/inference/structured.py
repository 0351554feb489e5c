"""Requests that teach by examples, and whose replies are JSON of a given schema."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jsonschema

from router_core.types import ChatMessage

Json = dict[str, Any]
TEXT: Json = {"type": "string"}
BOOLEAN: Json = {"type": "boolean"}


@dataclass(frozen=True)
class Question:
    examples: Sequence[ChatMessage]
    text: str
    schema: Json
    max_tokens: int


def one_of(*values: object) -> Json:
    return {"enum": [*values]}


def record(fields: Mapping[str, Json]) -> Json:
    return {"type": "object", "properties": fields, "required": [*fields]}


def with_examples(instruction: str, examples: Iterable[tuple[str, Json]]) -> list[ChatMessage]:
    """They are the same for every question, so one request after another finds them cached."""
    # No system message: this may follow a conversation, and qwen3 would move one to its top.
    messages: list[ChatMessage] = []
    for question, reply in examples:
        messages.append(
            ChatMessage("user", question if messages else f"{instruction}\n\n{question}")
        )
        written = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        messages.append(ChatMessage("assistant", written))
    return messages


def parsed(reply: str, schema: Json) -> Json | None:
    """None unless the reply keeps to the schema, which some models ignore."""
    try:
        value: Json = json.loads(reply[reply.find("{") : reply.rfind("}") + 1])
        jsonschema.Draft202012Validator(schema).validate(value)
    except (ValueError, RecursionError, jsonschema.ValidationError):
        return None
    return value
