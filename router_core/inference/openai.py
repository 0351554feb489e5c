"""A server that speaks OpenAI's chat protocol, such as vLLM or llama.cpp."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import httpx
from pydantic import BaseModel

from router_core.errors import ModelError, StreamBroken, ToolsRefused
from router_core.inference.backend import Capabilities, Done, Stream, Thought
from router_core.inference.client import (
    CONNECT_SECONDS,
    http_options,
    model_error,
    translating_errors,
)
from router_core.inference.thinking import ThinkingFilter
from router_core.settings import RoleConfig
from router_core.settings.servers import ServerConfig
from router_core.types import ChatMessage, TokenOdds, ToolCall, ToolSchema

_SAMPLING = {"temperature", "top_p", "top_k", "min_p", "seed", "stop"}
_SAMPLING |= {"presence_penalty", "frequency_penalty"}
# vLLM needs --enable-auto-tool-choice, and llama.cpp needs --jinja.
_NO_TOOLS = re.compile(r"tool.choice|tool.call.parser|jinja|support\w{0,9} tools", re.IGNORECASE)


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _CallPart(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()


class _Delta(BaseModel):
    tool_calls: list[_CallPart] | None = None
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Token(BaseModel):
    token: str
    logprob: float | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Choice(BaseModel):
    delta: _Delta = _Delta()
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None


class _PromptDetails(BaseModel):
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class _Timings(BaseModel):
    """llama.cpp's own addition."""

    prompt_ms: float = 0
    predicted_ms: float = 0
    cache_n: int | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] = []
    usage: _Usage | None = None
    timings: _Timings | None = None
    error: dict[str, Any] | str | None = None


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_Listed]


class OpenAIServer:
    def __init__(self, config: ServerConfig) -> None:
        self.url = config.url
        self._key = config.api_key.get_secret_value() if config.api_key else ""
        self._without_tools: set[str] = set()
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._client = httpx.AsyncClient(
            base_url=self.url, headers=headers, **http_options(self.url, None)
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def chat(
        self,
        role: RoleConfig,
        messages: Sequence[ChatMessage],
        max_tokens: int,
        *,
        odds: bool = False,
        schema: dict[str, Any] | None = None,
        tools: Sequence[ToolSchema] = (),
    ) -> Stream:
        body = _request(role, messages, max_tokens, odds, schema)
        if tools:
            body["tools"] = [each.as_sent for each in tools]
        parts: list[_CallPart] = []
        thinking, ending, usage, timings = ThinkingFilter(), None, _Usage(), _Timings()
        with translating_errors(self.url, role.model):
            async with self._client.stream("POST", "chat/completions", json=body) as response:
                if tools and response.is_error and _NO_TOOLS.search(str(await response.aread())):
                    self._without_tools.add(role.model)
                    raise ToolsRefused(role.model, "its server is not set up to call tools")
                await self._check(response, role.model)
                async for line in response.aiter_lines():
                    field, _, data = line.partition(":")
                    if field == "error":
                        raise self._model_error(role.model, 500, data)
                    if field != "data" or data.strip() == "[DONE]":
                        continue
                    chunk = _Chunk.model_validate_json(data)
                    if chunk.error:
                        raise self._model_error(role.model, 500, data)
                    usage, timings = chunk.usage or usage, chunk.timings or timings
                    for choice in chunk.choices[:1]:
                        ending, delta = choice.finish_reason or ending, choice.delta
                        tokens = (choice.logprobs and choice.logprobs.content) or ()
                        chances = tuple(TokenOdds(each.token, each.logprob or 0) for each in tokens)
                        parts += delta.tool_calls or ()
                        if thought := delta.reasoning_content or delta.reasoning:
                            yield Thought(thought)
                        for part in thinking.parts(delta.content or "", chances, bool(ending)):
                            yield part
        if ending is None:
            raise StreamBroken(role.model)
        cached = (usage.prompt_tokens_details or _PromptDetails()).cached_tokens
        yield Done(
            ending == "length",
            usage.prompt_tokens,
            usage.completion_tokens,
            read_seconds=timings.prompt_ms / 1000 or None,
            write_seconds=timings.predicted_ms / 1000 or None,
            calls=_joined(parts),
            cached_tokens=timings.cache_n if cached is None else cached,
        )

    async def load(self, role: RoleConfig) -> None:
        """Its models are always loaded."""

    async def loaded(self) -> None:
        return None

    async def offered(self) -> set[str]:
        with translating_errors(self.url):
            response = await self._client.get("models", timeout=CONNECT_SECONDS)
            await self._check(response, "")
            return {each.id for each in _Listing.model_validate(response.json()).data}

    async def capabilities(self, model: str) -> Capabilities:
        """Thinking is always claimed, since a template without it ignores the request."""
        return Capabilities(thinks=True, calls_tools=model not in self._without_tools)

    async def _check(self, response: httpx.Response, model: str) -> None:
        if not response.is_success:
            text = (await response.aread()).decode(errors="replace")
            raise self._model_error(model, response.status_code, text)

    def _model_error(self, model: str, status: int, text: str) -> ModelError:
        try:
            error = _Chunk.model_validate_json(text).error
        except ValueError:
            error = None
        message = str(error.get("message") if isinstance(error, dict) else error or text or status)
        return model_error(model, status, message.replace(self._key, "…") if self._key else message)


def _request(
    role: RoleConfig,
    messages: Sequence[ChatMessage],
    max_tokens: int,
    odds: bool,
    schema: dict[str, Any] | None,
) -> dict[str, Any]:
    body = {
        "model": role.model,
        "messages": [_as_sent(message) for message in messages],
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_tokens": min(max_tokens, role.options.get("num_predict", max_tokens)),
        "chat_template_kwargs": {"enable_thinking": role.think},
        **{name: role.options[name] for name in role.options if name in _SAMPLING},
    }
    if odds:
        body |= {"logprobs": True, "top_logprobs": 1}
    if schema:
        shape = {"name": "reply", "schema": schema}
        body["response_format"] = {"type": "json_schema", "json_schema": shape}
    return body


def _joined(parts: Sequence[_CallPart]) -> tuple[ToolCall, ...]:
    """Joins the parts that share an index. Some servers send whole calls with no index."""
    calls: dict[int, ToolCall] = {}
    for part in parts:
        if (index := part.index) is None:
            index = len(calls) if part.function.name else len(calls) - 1
        so_far, more = calls.get(index, ToolCall("", "")), part.function.arguments or ""
        calls[index] = ToolCall(
            so_far.name or part.function.name or "",
            so_far.arguments + (more if isinstance(more, str) else json.dumps(more)),
            so_far.id or part.id or "",
        )
    return tuple(calls.values())


def _as_sent(message: ChatMessage) -> dict[str, Any]:
    sent = {"role": message.role, "content": _content(message)}
    if message.role == "tool":
        return sent | {"tool_call_id": message.calls[0].id}
    calls = [
        # A server parses these for its template, so malformed ones would fail the request.
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.as_object or {})},
        }
        for call in message.calls
    ]
    return sent | {"tool_calls": calls} if calls else sent


def _content(message: ChatMessage) -> str | list[dict[str, Any]]:
    if not message.images:
        return message.content
    urls = (f"data:image/jpeg;base64,{b64encode(image).decode()}" for image in message.images)
    images = ({"type": "image_url", "image_url": {"url": url}} for url in urls)
    return [*images, {"type": "text", "text": message.content}]
