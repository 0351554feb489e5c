"""Ollama's HTTP API, with scripted answers. A request that nobody scripted fails the test."""

import asyncio
import json
import re
import time
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.doubles.server import LoopbackServer

GB = 10**9
DEFAULTS = {"gemma3:4b": 3.3 * GB, "qwen3:8b": 5.2 * GB, "qwen3.5:9b": 6.6 * GB}
UNREACHABLE = 'pull model manifest: Get "https://library.invalid": Service Unavailable'
TOO_NEW = "pull model manifest: 412: \nThe model requires a newer version of Ollama.\n\n"


@dataclass
class Answer:
    text: str = ""
    end: str = "stop"
    """stop, length, error (a line under HTTP 200), drop, silence (no last chunk) or hang."""
    error: str = "model runner has unexpectedly stopped"
    thinking: str = ""
    calls: tuple = ()
    """Of tools, as (name, arguments)."""
    swallowed_tokens: int = 0
    token: str = r"\s*(?:\w{1,8}|\S)|\s+"
    """The pattern by which the text is cut into pieces."""
    delay: float = 0
    log_probability: float = -0.1
    release: asyncio.Event = field(default_factory=asyncio.Event)
    """Lets an answer that hangs finish."""


def doing(do, quote, **fields):
    return {"do": do, "quote": quote, **fields}


def calling(name, text="", /, **arguments):
    return Answer(text, calls=((name, arguments),))


class FakeOllama(LoopbackServer):
    def __init__(self):
        self.models = dict(DEFAULTS)
        self.loaded = {}
        self.library = {}
        """What can be pulled; None when the library cannot be reached."""
        self.pull_pause = 0
        self.version = "0.40.18"
        self.too_new = set()
        """The library's models that need a newer Ollama."""
        self.embed = None
        self.model_info = {}
        self.template = ""
        self.thinkers, self.seers, self.too_large = set(), set(), set()
        self.tool_callers = set()
        self.durations = None
        """By model: seconds to load, and to write a token. With them, it holds one at a time."""
        self.otherwise = None
        """Writes the answer to a request that comes after the scripted ones."""
        self.count_tokens = lambda text: len(text) // 3
        self.read_per_second = 500
        self.cached = None
        """Given a request and its tokens, how many are in the cache. They take no time to read."""
        self.reports_cached = True
        """Whether it gives that count, as Ollama does since 0.34."""
        self.cache_checks = []
        self.requests, self.pulled, self.created, self.unscripted = [], [], [], []
        self.readings = []
        """The reader's requests, which are scripted apart from the others."""
        self._replies = deque()
        self.sortings, self.comparisons = [], []
        self.same_fault = {"": -0.1}
        """The log-probability of a yes to "is it the same fault?", by a part of the old chat."""
        self.plans = []
        """Parts of the remarks that tell of nothing done."""
        self.queries, self.query_requests = [], []
        """The next queries over tables, and what asked for them. With none, none is needed."""
        self.searches, self.search_readings = [], []
        """The reader's next queries for the web, and what asked. With none, none is needed."""
        self.sorts = {}
        """Replies about a fact, by a part of its text. With none, the guess stands."""
        self.relations = {}
        """What a new fact is to an old one, by a part of each text. With none, it is new."""
        self.disconnects = 0
        self._script = deque()

    def script(self, *answers):
        self._script.extend(Answer(each) if isinstance(each, str) else each for each in answers)

    def reads(self, *actions):
        """The reader's next reply: its actions, or an `Answer`. Unscripted, it finds none."""
        is_raw = actions and isinstance(actions[0], Answer)
        self._replies.append(actions[0] if is_raw else Answer(json.dumps({"actions": actions})))

    def prompt(self, index=-1):
        return "\n".join(message.get("content", "") for message in self.requests[index]["messages"])

    def tools(self, index=-1):
        return [tool["function"]["name"] for tool in self.requests[index].get("tools", ())]

    @property
    def models_asked(self):
        return [request["model"] for request in self.requests]

    async def handle(self, request):
        endpoint = request.path.split("/")[2]
        body = await request.json() if request.method == "POST" and endpoint != "blobs" else {}
        model = body.get("model", "").removesuffix(":latest")
        if endpoint in ("chat", "embed", "show") and model not in self.models:
            return web.json_response({"error": f"model '{model}' not found"}, status=404)
        match endpoint:
            case "chat" if body["messages"]:
                return await self._chat(request, body)
            case "chat":
                self.loaded.setdefault(model, 0)
                reply = {"message": {"role": "assistant"}, "done": True, "done_reason": "load"}
            case "embed":
                reply = {"embeddings": [self.embed(text) for text in body["input"]]}
            case "tags":
                reply = {"models": [_listed(name, size) for name, size in self.models.items()]}
            case "ps":
                loaded = self.loaded.items()
                reply = {"models": [_listed(name, GB, size_vram=vram) for name, vram in loaded]}
            case "show":
                capability = "embedding" if "embed" in model else "completion"
                more = ["thinking"] * (model in self.thinkers) + ["vision"] * (model in self.seers)
                more += ["tools"] * (model in self.tool_callers)
                reply = {
                    "capabilities": [capability, *more],
                    "model_info": self.model_info,
                    "template": self.template,
                }
            case "version":
                reply = {"version": self.version}
            case "pull":
                return await self._pull(request, model)
            case "create":
                self.created.append(body)
                self.models[model] = GB / 4
                reply = {"status": "success"}
            case "blobs":
                await request.read()
                reply = {}
        return web.json_response(reply)

    async def _pull(self, request, model):
        if self.library is None:
            steps = [{"error": UNREACHABLE}]
        elif model in self.too_new:
            steps = [{"error": TOO_NEW}]
        elif model not in self.library:
            steps = [{"error": "pull model manifest: file does not exist"}]
        else:
            self.pulled.append(model)
            self.models[model] = self.library[model]
            layer = {"status": "pulling abc", "digest": "sha256:abc", "total": 100}
            steps = [layer, layer | {"completed": 100}, {"status": "success"}]
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"".join(map(_line, [{"status": "pulling manifest"}, *steps[:-1]])))
        await asyncio.sleep(self.pull_pause)
        await response.write(_line(steps[-1]))
        return response

    async def _chat(self, request, body):
        schema = body.get("format")
        is_reader = isinstance(schema, dict) and "actions" in schema.get("properties", ())
        aside = self._aside(body, json.dumps(schema))
        if not aside:
            (self.readings if is_reader else self.requests).append(body)
        self.asked_at = time.monotonic()
        if body["model"] in self.too_large:
            return web.json_response({"error": "cudaMalloc failed: out of memory"}, status=500)
        if body.get("tools") and body["model"] not in self.tool_callers:
            return web.json_response({"error": "it does not support tools"}, status=400)
        if aside:
            answer = aside
        elif is_reader:
            answer = self._replies.popleft() if self._replies else Answer('{"actions": []}')
        elif body["options"].get("num_predict") == 1:  # reading ahead, which may come at any time
            answer = Answer("…")
        elif self._script or self.otherwise:
            answer = self._script.popleft() if self._script else Answer(self.otherwise(body))
        else:
            self.unscripted.append(body)
            return web.json_response({"error": "unscripted request"}, status=500)
        response = web.StreamResponse()
        await response.prepare(request)
        try:
            await self._stream(request, response, answer, body)
        except (asyncio.CancelledError, ConnectionError):
            self.disconnects += 1
        return response

    def _aside(self, body, schema):
        asked = body["messages"][-1].get("content", "")
        if "You keep a store room" in body["messages"][0].get("content", ""):
            self.cache_checks.append(body)
            return Answer("It holds boxes.")
        if '"look_up"' in schema:
            self.search_readings.append(body)
            query = self.searches.pop(0) if self.searches else None
            fields = query if isinstance(query, dict) else {"query": query}
            return Answer(json.dumps({"kind": "look_up", **fields} if query else {"kind": "talk"}))
        if chat := asked.partition("\nOld chat:\n")[2]:
            odds = next((its for part, its in self.same_fault.items() if part in chat), None)
            return Answer("No" if odds is None else "**Yes**", log_probability=odds or 0)
        if asked.endswith("done, found or fixed?"):
            return Answer("No" if any(part in asked for part in self.plans) else "Yes")
        if '"sql"' in schema:
            self.query_requests.append("\n".join(each["content"] for each in body["messages"]))
            sql = self.queries.pop(0) if self.queries else None
            return sql if isinstance(sql, Answer) else Answer(json.dumps({"sql": sql}))
        if '"subjects"' in schema:
            self.sortings.append(asked)
            reply = next((its for part, its in self.sorts.items() if part in asked), None)
            return reply if isinstance(reply, Answer) else Answer(json.dumps(reply))
        if '"both_true"' in schema:
            self.comparisons.append(asked)
            old, new, _ = asked.split("\n")
            return Answer(
                json.dumps({"both_true": "no" if self._is(old, new, "replaces") else "yes"})
            )
        if '"tells_all"' in schema:
            a, b, _ = asked.split("\n")
            covers = self._is(a, b, "same") or self._is(b, a, "extends")
            return Answer(json.dumps({"tells_all": "yes" if covers else "no"}))
        return None

    def _is(self, old, new, relation):
        return any(
            a in old and b in new and its == relation for (a, b), its in self.relations.items()
        )

    async def _stream(self, request, response, answer, body):
        load, per_token = (self.durations or {}).get(model := body["model"], (0, 0))
        load *= model not in self.loaded
        self.loaded = {model: GB} if self.durations else self.loaded
        for thought in re.findall(r"\S+\s*", answer.thinking):
            await response.write(_chunk("", thinking=thought))
        pieces = re.findall(answer.token, answer.text)
        for piece in pieces:
            odds = [{"token": piece, "logprob": answer.log_probability}]
            await response.write(_chunk(piece, odds if body.get("logprobs") else None))
            await asyncio.sleep(answer.delay)
        for name, arguments in answer.calls:
            call = {"function": {"name": name, "arguments": arguments}}
            await response.write(_chunk("", tool_calls=[call]))
        if answer.end == "hang":
            await answer.release.wait()
        if answer.end == "error":
            await response.write(_line({"error": answer.error}))
        elif answer.end == "drop":
            await asyncio.sleep(0.02)
            request.transport.abort()
        elif answer.end != "silence":
            tokens = sum(
                self.count_tokens(message.get("content", "")) + 5 for message in body["messages"]
            )
            reason = "length" if answer.end == "length" else "stop"
            written = len(pieces) + answer.swallowed_tokens
            done = {"done_reason": reason, "prompt_eval_count": tokens, "eval_count": written}
            cached = self.cached(body, tokens) if self.cached else 0
            if self.cached and self.reports_cached:
                done["prompt_eval_cached_count"] = cached
            if self.durations:
                seconds = {
                    "load": load,
                    "prompt_eval": (tokens - cached) / self.read_per_second,
                    "eval": per_token * len(pieces),
                }
                done |= {f"{name}_duration": int(1e9 * value) for name, value in seconds.items()}
            await response.write(_line({"message": {"role": "assistant"}, "done": True} | done))


def _listed(name, size, **more):
    return {"model": name if ":" in name else f"{name}:latest", "size": int(size), **more}


def _chunk(content, odds=None, **more):
    message = {"role": "assistant", "content": content, **more}
    return _line({"message": message, "done": False, "logprobs": odds})


def _line(value):
    return json.dumps(value).encode() + b"\n"
