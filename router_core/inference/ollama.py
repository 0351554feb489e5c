"""Chat and embedding calls to one Ollama."""

import json
import re
from base64 import b64encode
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager
from typing import Any, cast

from router_core.errors import MalformedCall, StreamBroken
from router_core.inference.backend import Capabilities, Done, Stream, Thought
from router_core.inference.client import http_options, ollama, translating_errors
from router_core.inference.models import ModelManager
from router_core.inference.ollama_tools import for_ollama
from router_core.inference.thinking import ThinkingFilter
from router_core.settings import RoleConfig, Settings
from router_core.settings.servers import ServerConfig
from router_core.types import ChatMessage, TokenOdds, ToolCall, ToolSchema

# Metadata keys of sliding-window and recurrent models, which cannot rewind their cache.
_CANNOT_REWIND = re.compile(r"sliding_window|\.(?:ssm|shortconv|wkv)\.")
# A template that loops over the messages closes them all, unless it looks for the last.
_FINDS_THE_LAST = re.compile(r"\blen\b")
# For qwen3.5, Ollama passes on the bare words of Go's XML parser; other parsers name the call.
_CALL_NOT_PARSED = re.compile(
    r"XML syntax error|^xml: |expected element type|^EOF$|tool call|failed to parse (?:JSON|XML)"
    r"|empty function name"
)


class _Chunk(ollama.ChatResponse):
    prompt_eval_cached_count: int | None = None


class _Client(ollama.AsyncClient):
    async def stream_chat(self, body: dict[str, Any]) -> AsyncGenerator[_Chunk]:
        """Sends the body as it is. `chat` drops nested tool schemas and the cached count."""
        chunks = await self._request(_Chunk, "POST", "/api/chat", json=body, stream=True)
        return cast(AsyncGenerator[_Chunk], chunks)


class OllamaServer:
    def __init__(self, settings: Settings, config: ServerConfig | None = None) -> None:
        self.url = config.url if config else settings.ollama_host
        options = http_options(self.url, settings.model_timeout_seconds)
        if config and config.api_key:
            options["headers"] = {"Authorization": f"Bearer {config.api_key.get_secret_value()}"}
        self._client = _Client(self.url, **options)
        self._context_tokens = settings.context_tokens
        self._keep_alive = f"{settings.keep_alive_minutes}m"
        self._capabilities: dict[str, Capabilities] = {}
        self.models = ModelManager(self._client, self.url)

    async def aclose(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]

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
        thinking, last, calls = ThinkingFilter(messages), None, list[ToolCall]()
        options = {**role.options, "num_ctx": self._context_tokens}
        options["num_predict"] = min(max_tokens, options.get("num_predict", max_tokens))
        body = {
            "model": role.model,
            "messages": [_as_sent(message) for message in messages],
            "stream": True,
            # Left out, `think` is on for qwen and `num_ctx` is too small to hold the prompt.
            "think": role.think,
            "options": options,
            "keep_alive": self._keep_alive,
        }
        body |= _given(format=schema, tools=[for_ollama(each) for each in tools], logprobs=odds)
        with translating_errors(self.url, role.model), _noticing_malformed_calls(role.model):
            async with aclosing(await self._client.stream_chat(body)) as chunks:
                async for chunk in chunks:
                    if chunk.message.thinking:
                        yield Thought(chunk.message.thinking)
                    tokens = tuple(TokenOdds(t.token, t.logprob) for t in chunk.logprobs or ())
                    for part in thinking.parts(chunk.message.content or "", tokens, chunk.done):
                        yield part
                    calls += map(_call, chunk.message.tool_calls or ())
                    # No `break`: the connection is reused only if it is read to its end.
                    last = chunk if chunk.done else last
        if last is None:
            raise StreamBroken(role.model)
        yield _done(last, tuple(calls))

    async def loaded(self) -> set[str]:
        return {model.name for model in await self.models.loaded()}

    async def offered(self) -> set[str]:
        return set(await self.models.installed())

    async def capabilities(self, model: str) -> Capabilities:
        if model not in self._capabilities:
            shown = await self.models.show(model)
            able = shown.capabilities or ()
            metadata, template = shown.modelinfo or {}, shown.template or ""
            self._capabilities[model] = Capabilities(
                thinks="thinking" in able,
                marks_last_question="/no_think" in template,
                rewinds=bool(metadata) and not any(map(_CANNOT_REWIND.search, metadata)),
                sees="vision" in able,
                calls_tools="tools" in able,
                writes_on=".Messages" not in template or bool(_FINDS_THE_LAST.search(template)),
            )
        return self._capabilities[model]

    async def load(self, role: RoleConfig) -> None:
        with translating_errors(self.url, role.model):
            options = {**role.options, "num_ctx": self._context_tokens}
            await self._client.chat(role.model, [], options=options, keep_alive=self._keep_alive)

    async def embed(self, model: str, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        with translating_errors(self.url, model):
            # On the CPU and kept for ever, the embedder neither evicts a chat model nor is evicted.
            reply = await self._client.embed(model, texts, options={"num_gpu": 0}, keep_alive=-1)
        return reply.embeddings


@contextmanager
def _noticing_malformed_calls(model: str) -> Iterator[None]:
    try:
        yield
    except ollama.ResponseError as error:
        if _CALL_NOT_PARSED.search(str(error.error)):  # it may quote the model's text
            raise MalformedCall(model, "it wrote a malformed call to a tool") from None
        raise


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _as_sent(message: ChatMessage) -> dict[str, Any]:
    sent = _given(role=message.role, content=message.content)
    if message.images:
        sent["images"] = [b64encode(image).decode() for image in message.images]
    if message.role == "tool":
        sent["tool_name"] = message.calls[0].name
    elif message.calls:
        sent["tool_calls"] = [_call_as_sent(call) for call in message.calls]
    return sent


def _call_as_sent(call: ToolCall) -> dict[str, Any]:
    return {"function": {"name": call.name, "arguments": call.as_object or {}}}


def _call(made: ollama.Message.ToolCall) -> ToolCall:
    return ToolCall(made.function.name, json.dumps(made.function.arguments, ensure_ascii=False))


def _done(last: _Chunk, calls: tuple[ToolCall, ...]) -> Done:
    durations = (last.load_duration, last.prompt_eval_duration, last.eval_duration)
    load, read, write = (nanoseconds / 1e9 if nanoseconds else None for nanoseconds in durations)
    return Done(
        out_of_tokens=last.done_reason == "length",
        prompt_tokens=last.prompt_eval_count,
        answer_tokens=last.eval_count,
        load_seconds=load,
        read_seconds=read,
        write_seconds=write,
        calls=calls,
        cached_tokens=last.prompt_eval_cached_count,
    )
