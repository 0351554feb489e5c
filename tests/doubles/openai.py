"""An OpenAI-compatible engine, streaming as vLLM does."""

import json

from aiohttp import web

from tests.doubles.server import LoopbackServer

KEY = "sk-test-key"


class FakeEngine(LoopbackServer):
    def __init__(self):
        self.requests = []
        self.deltas = [{"reasoning": "hm"}, {"content": "It "}, {"content": "follows."}]
        self.finishes = True
        self.last_chunk = {"usage": {"prompt_tokens": 90, "completion_tokens": 3}}
        self.calls = []
        """The deltas of the next request that has tools. None if it takes no tools."""

    async def handle(self, request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return web.json_response({"error": {"message": "bad key"}}, status=401)
        if request.path == "/v1/models":
            return web.json_response({"data": [{"id": "Org/Big"}]})
        self.requests.append(body := await request.json())
        if body["model"] != "Org/Big":
            return web.json_response({"error": {"message": "no such model"}}, status=404)
        deltas = self.deltas
        if "tools" in body and self.calls is None:
            problem = '"auto" tool choice requires --enable-auto-tool-choice to be set'
            return web.json_response({"error": {"message": problem}}, status=400)
        if "tools" in body and self.calls:
            deltas, self.calls = [{"tool_calls": [part]} for part in self.calls], []
        chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
        if self.finishes:
            chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
            chunks.append({"choices": []} | self.last_chunk)
        lines = [f"data: {json.dumps(chunk)}\n\n" for chunk in chunks]
        return web.Response(text=": ping\n\n" + "".join(lines) + "data: [DONE]\n\n" * self.finishes)
