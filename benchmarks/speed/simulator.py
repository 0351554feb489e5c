"""Ollama on one 8 GB GPU: one model at a time, with the cache rules of one of its engines.

Its speeds, of the order of a GTX 1080's, and its caches' sizes are assumptions. It reports the
seconds that it simulates, and really waits for `time_scale` of them.
"""

import asyncio
import json
import random
import re
from dataclasses import dataclass
from typing import Any, Literal

from aiohttp import web

from benchmarks.speed.caches import CurrentCache, Memory, OldCache
from router_core.text.words import has_cyrillic
from tests.doubles.server import LoopbackServer
from training.routing.corpus import load_corpus

SWAP_SECONDS = 4
_CHUNK_TOKENS = 25
_EMPTY_THOUGHT = ("<think>", "\n\n", "</think>", "\n\n")
_INFO_KEYS = {
    "full": "attention.head_count",
    "window": "attention.sliding_window",
    "recurrent": "ssm.state_size",
}

Engine = Literal["current", "0.24"]


@dataclass(frozen=True)
class _Model:
    read_per_second: float
    write_per_second: float
    memory: Memory
    thinks: bool = False
    template: str = ""


MODELS = {
    "gemma3:4b": _Model(900, 45, Memory("window", token_kib=20, checkpoint_mib=116)),
    "qwen3:8b": _Model(450, 28, Memory("full", token_kib=144), thinks=True, template="/no_think"),
    "qwen3.5:9b": _Model(
        400, 24, Memory("recurrent", token_kib=32, checkpoint_mib=50), thinks=True
    ),
}


class SimulatedGpu(LoopbackServer):  # type: ignore[misc]
    def __init__(
        self, time_scale: float = 0, engine: Engine = "current", answer_tokens: int = 500
    ) -> None:
        self.time_scale = time_scale
        self.reads: list[tuple[dict[str, Any], int]] = []
        """Each request, and the tokens that it had to read."""
        self._answer_tokens = answer_tokens
        self._is_old = engine == "0.24"
        self._loaded: str | None = None
        self._cache: CurrentCache | OldCache
        self._busy = asyncio.Lock()
        self._random = random.Random(0)
        texts = " ".join(turns[0].text for turns in load_corpus()[::20])
        found = (set(re.findall(rf"\b[{letters}]{{4,}}\b", texts)) for letters in ("a-z", "а-я"))
        self._words = [sorted(words) for words in found]

    async def handle(self, request: web.Request) -> web.StreamResponse:
        endpoint = request.path.rpartition("/")[2]
        if endpoint == "chat":
            body = await request.json()
            async with self._busy:
                return await self._chat(request, body)
        if endpoint == "show":
            model = MODELS[(await request.json())["model"]]
            able = ["completion", *["thinking"] * model.thinks]
            return web.json_response(
                {
                    "capabilities": able,
                    "template": model.template,
                    "model_info": {f"model.{_INFO_KEYS[model.memory.kind]}": 1},
                }
            )
        if endpoint == "version":
            return web.json_response({"version": "0.24.0" if self._is_old else "0.34.0"})
        names = MODELS if endpoint == "tags" else filter(None, [self._loaded])
        listing = [{"model": name, "size": 1, "size_vram": 1} for name in names]
        return web.json_response({"models": listing})

    async def _chat(self, request: web.Request, body: dict[str, Any]) -> web.StreamResponse:
        model, load = MODELS[body["model"]], 0
        if body["model"] != self._loaded:
            self._loaded, load = body["model"], SWAP_SECONDS
            self._cache = OldCache(model.memory) if self._is_old else CurrentCache(model.memory)
        prompt = _rendered(body["messages"], model)
        reused = self._cache.read(prompt)
        self.reads.append((body, len(prompt) - reused))
        read = (len(prompt) - reused) / model.read_per_second
        await asyncio.sleep((load + read) * self.time_scale)

        response, tokens = web.StreamResponse(), self._answer(body)
        await response.prepare(request)
        for start in range(0, len(tokens), _CHUNK_TOKENS):
            chunk = tokens[start : start + _CHUNK_TOKENS]
            odds = [{"token": each, "logprob": -self._random.random()} for each in chunk]
            await _send(response, "".join(chunk), logprobs=odds if body.get("logprobs") else None)
            await asyncio.sleep(len(chunk) / model.write_per_second * self.time_scale)
            if len(tokens) > 1:  # the last token is never read
                self._cache.write(chunk)
        seconds = {"load": load, "prompt_eval": read, "eval": len(tokens) / model.write_per_second}
        counts = {
            "prompt_eval_count": len(prompt),
            "eval_count": len(tokens),
            "done_reason": "stop",
        }
        if not self._is_old:
            counts["prompt_eval_cached_count"] = reused
        durations = {f"{name}_duration": int(1e9 * value) for name, value in seconds.items()}
        await _send(response, "", done=True, **counts, **durations)
        return response

    def _answer(self, body: dict[str, Any]) -> list[str]:
        if body.get("format"):
            return _tokens('{"facts": [], "problem": "", "verdict": "ok"}')
        wanted, text = min(self._answer_tokens, body["options"]["num_predict"]), ""
        words = self._words[any(has_cyrillic(each.get("content", "")) for each in body["messages"])]
        while len(_tokens(text)) < wanted - 20 or not text:
            text += " ".join(self._random.sample(words, 7)).capitalize() + ". "
        return _tokens(text.strip())[: body["options"]["num_predict"]]


def _tokens(text: str) -> list[str]:
    return re.findall(r"\s*(?:[A-Za-z]{1,6}|\w{1,3}|\S)", text)


def _rendered(messages: list[dict[str, str]], model: _Model) -> list[str]:
    """As Ollama's templates do it. A last message of the assistant's is left open, and a thinking
    model's last turn has marks that it will not have as history."""
    last_question = max(at for at, each in enumerate(messages) if each["role"] != "assistant")
    tokens: list[str] = []
    for at, each in enumerate(messages):
        mark = [model.template] if at == last_question and model.template else []
        tokens += [f"<{each['role']}>", *_tokens(each.get("content", "")), *mark, "<end>"]
    if messages[-1]["role"] == "assistant":
        return tokens[:-1]
    return [*tokens, "<assistant>", *(_EMPTY_THOUGHT if model.thinks else ())]


async def _send(response: web.StreamResponse, content: str, **more: Any) -> None:
    chunk = {"message": {"role": "assistant", "content": content}, "done": False} | more
    await response.write(json.dumps(chunk).encode() + b"\n")
