"""Chat and embedding calls to one Ollama."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any, cast

from router_core.errors import StreamBroken
from router_core.inference.client import connect, ollama, translated
from router_core.inference.library import ModelLibrary
from router_core.inference.thinking import ThinkingFilter
from router_core.settings import RoleConfig, Settings
from router_core.types import ChatMessage, TokenOdds


@dataclass(frozen=True)
class Piece:
    text: str
    odds: tuple[TokenOdds, ...] = ()


@dataclass(frozen=True)
class Done:
    out_of_tokens: bool
    prompt_tokens: int | None
    answer_tokens: int | None


class ModelServer:
    def __init__(self, settings: Settings) -> None:
        self.url = settings.ollama_host
        self._client = connect(self.url, settings.model_timeout_seconds)
        self._context_tokens = settings.context_tokens
        self._keep_alive = f"{settings.keep_alive_minutes}m"
        self.library = ModelLibrary(self._client, self.url)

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
    ) -> AsyncGenerator[Piece | Done]:
        """The answer's pieces and then `Done`, or a `ModelError`. Closing it stops the model."""
        thinking = ThinkingFilter()
        options = {**role.options, "num_ctx": self._context_tokens}
        options["num_predict"] = min(max_tokens, options.get("num_predict", max_tokens))
        with translated(self.url, role.model):
            stream = await self._client.chat(
                role.model,
                [{"role": message.role, "content": message.content} for message in messages],
                stream=True,
                # Left out, `think` is on for qwen and `num_ctx` is too small to hold the prompt.
                think=role.think,
                options=options,
                format=schema,
                logprobs=odds or None,
                keep_alive=self._keep_alive,
            )
            async with aclosing(cast(AsyncGenerator[ollama.ChatResponse], stream)) as chunks:
                async for chunk in chunks:
                    text = thinking.feed(chunk.message.content or "")
                    if text := text + (thinking.flush() if chunk.done else ""):
                        tokens = chunk.logprobs or ()
                        yield Piece(text, tuple(TokenOdds(t.token, t.logprob) for t in tokens))
                    if chunk.done:
                        out_of_tokens = chunk.done_reason == "length"
                        yield Done(out_of_tokens, chunk.prompt_eval_count, chunk.eval_count)
                        return
        raise StreamBroken(role.model)

    async def reply(
        self,
        role: RoleConfig,
        messages: Sequence[ChatMessage],
        max_tokens: int,
        schema: dict[str, Any] | None = None,
    ) -> str:
        """A whole reply that no person reads as it is written, so it is sober and unthinking."""
        options = {**role.options, "temperature": 0, "num_predict": max_tokens}
        sober = replace(role, options=options, think=False)
        async with aclosing(self.chat(sober, messages, max_tokens, schema=schema)) as stream:
            return "".join([each.text async for each in stream if isinstance(each, Piece)])

    async def load(self, role: RoleConfig) -> None:
        with translated(self.url, role.model):
            options = {**role.options, "num_ctx": self._context_tokens}
            await self._client.chat(role.model, [], options=options, keep_alive=self._keep_alive)

    async def embed(self, model: str, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        with translated(self.url, model):
            # On the CPU and kept for ever, the embedder neither evicts a chat model nor is evicted.
            reply = await self._client.embed(model, texts, options={"num_gpu": 0}, keep_alive=-1)
        return reply.embeddings
