"""Checks a client's JSON Schema, and an answer against it. No reference is ever fetched."""

import json
import re
from contextlib import suppress
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from router_core.errors import InputError

MAX_SCHEMA_CHARS = 100_000
_PROBLEM_CHARS = 200
_FENCED = re.compile(r"```(?:json)?\s(.*)```", re.DOTALL | re.IGNORECASE)


def check_schema(schema: dict[str, Any]) -> None:
    if len(json.dumps(schema, ensure_ascii=False)) > MAX_SCHEMA_CHARS:
        raise InputError(f"A schema may have {MAX_SCHEMA_CHARS:,} characters.")
    try:
        if not isinstance(schema.get("$schema", ""), str):
            raise SchemaError("$schema is not a string")
        validator = validators.validator_for(schema, Draft202012Validator)
        validator.check_schema(schema)
        root = Resource.from_contents(schema, DRAFT202012)
        _resolve_references(root, Registry().resolver_with_root(root))
    except SchemaError as error:
        problem = f"{error.json_path}: {error.message[:_PROBLEM_CHARS]}"
        raise InputError(f"The schema is not valid JSON Schema. {problem}.") from None
    except Unresolvable:
        raise InputError("A $ref must point inside the schema. No other is fetched.") from None
    except (RecursionError, OverflowError, ValueError, TypeError, AttributeError):
        raise InputError("The schema is not valid JSON Schema.") from None


def without_fence(answer: str) -> str:
    fenced = _FENCED.fullmatch(answer.strip())
    return (fenced[1] if fenced else answer).strip()


def mismatch(answer: str, schema: dict[str, Any]) -> str | None:
    """What keeps the answer from being JSON of this schema. It may quote the answer."""
    try:
        value = json.loads(answer, parse_constant=_refuse)
    except (ValueError, RecursionError):
        return "it is not JSON"
    validator = validators.validator_for(schema, Draft202012Validator)
    with suppress(RecursionError, Unresolvable, ArithmeticError, re.error):
        # The default registry would download a reference.
        error = best_match(validator(schema, registry=Registry()).iter_errors(value))
        return error and f"{error.json_path}: {error.message}"[:_PROBLEM_CHARS]
    return "it cannot be checked against this schema"


def _resolve_references(resource: Resource[Any], resolver: Any) -> None:
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(resource.contents, dict) and keyword in resource.contents:
            target = resolver.lookup(resource.contents[keyword]).contents
            if target is resource.contents or not isinstance(target, dict | bool):
                raise SchemaError(f"a {keyword} points to no other schema")
    for inner in resource.subresources():
        _resolve_references(inner, resolver.in_subresource(inner))


def _refuse(constant: str) -> NoReturn:
    """Python reads NaN and Infinity, which JSON does not have."""
    raise ValueError(constant)
