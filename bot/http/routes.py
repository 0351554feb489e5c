"""The routes. The server and its OpenAPI description are both made from this table."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

from aiohttp import web
from pydantic.json_schema import models_json_schema

from bot.http.alerts import post_alerts, post_message
from bot.http.bodies import json_reply, read_body
from bot.http.chat import chat
from bot.http.memory import add_fact, delete_fact, list_facts
from bot.http.monitoring import health, metrics
from bot.http.openai.completions import complete, get_model, list_models
from bot.http.schemas import Error, Schema
from router_core import __version__

_SCHEMAS = "#/components/schemas/{model}"
_TEXT = {"schema": {"type": "string"}}
_ID = {"name": "id", "in": "path", "required": True, **_TEXT}


@dataclass(frozen=True)
class Route:
    """The annotations of its handler name the schemas of the `body` and of the reply."""

    method: str
    path: str
    handler: Callable[..., Awaitable[Schema | web.StreamResponse]]
    summary: str
    streams: bool = False

    @cached_property
    def body(self) -> type[Schema] | None:
        return get_type_hints(self.handler).get("body")

    @property
    def reply(self) -> type[Schema] | None:
        """None for plain text."""
        returned = get_type_hints(self.handler)["return"]
        return next(
            (each for each in get_args(returned) or [returned] if issubclass(each, Schema)), None
        )

    async def handle(self, request: web.Request) -> web.StreamResponse:
        arguments = {"body": await read_body(request, self.body)} if self.body else {}
        reply = await self.handler(request, **arguments)
        return json_reply(reply) if isinstance(reply, Schema) else reply


ALERT_ROUTES = (
    Route("POST", "/alerts", post_alerts, "Take an alert, or with `?job=NAME` a job's report"),
    Route("POST", "/message", post_message, "Take an alert by Gotify's protocol"),
)
ROUTES = (
    Route("POST", "/chat", chat, "Answer a message"),
    Route("POST", "/memory", add_fact, "Save a fact"),
    Route("GET", "/memory", list_facts, "List the owner's and the global facts"),
    Route("DELETE", "/memory/{id}", delete_fact, "Forget a fact"),
    Route("GET", "/health", health, "Say what works"),
    Route("GET", "/metrics", metrics, "Prometheus metrics"),
    Route("GET", "/v1/models", list_models, "List `auto` and the roles"),
    Route("GET", "/v1/models/{id}", get_model, "Describe one of them"),
    Route("POST", "/v1/chat/completions", complete, "Answer by OpenAI's protocol", streams=True),
    *ALERT_ROUTES,
)


def describe() -> dict[str, Any]:
    """Returns the API as OpenAPI 3.1. `make docs` writes it to docs/openapi.json."""
    models = [model for route in ROUTES for model in (route.body, route.reply, Error) if model]
    _, schemas = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)], ref_template=_SCHEMAS
    )
    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Strelka", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas["$defs"],
        },
    }


def _operation(route: Route) -> dict[str, Any]:
    content = _json(route.reply) if route.reply else {"text/plain": _TEXT}
    content |= {"text/event-stream": _TEXT} if route.streams else {}
    operation: dict[str, Any] = {"operationId": route.handler.__name__, "summary": route.summary}
    if "{id}" in route.path:
        operation["parameters"] = [_ID]
    if route.body:
        operation["requestBody"] = {"required": True, "content": _json(route.body)}
    operation["responses"] = {
        "200": {"description": "Done.", "content": content},
        "default": {"description": "Refused, or failed.", "content": _json(Error)},
    }
    return operation


def _json(model: type[Schema]) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": _SCHEMAS.format(model=model.__name__)}}}
