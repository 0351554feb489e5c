"""The two doubles, breaking at random and recording each break."""

import asyncio
import json
import time
from collections import Counter
from dataclasses import dataclass

from aiohttp import web

from tests.doubles.ollama import Answer, FakeOllama, calling
from tests.doubles.telegram import FakeTelegram, Refused
from tests.faults.traffic import TICKET

_TELEGRAM_FAULTS = {"5xx": 10, "429": 1, "dropped before": 10, "dropped after": 10}
_OLLAMA_FAULTS = ("HTTP 500", "error line", "dropped stream", "dropped mid-answer")


@dataclass
class Write:
    """A message or an edit that Telegram accepted."""

    chat: int
    message_id: int
    is_new: bool
    at: float
    doubt: str | None = None
    """Why the bot may not know that it was accepted."""


class Breaking:
    def __init__(self, chance, rate):
        super().__init__()
        self.chance, self.rate = chance, rate
        self.faults, self.outages = Counter(), []

    async def go_away_at_times(self, stop):
        while not stop.is_set():
            await asyncio.sleep(0.1)
            if self.chance.random() < self.rate / 2:
                self.faults["outage"] += 1
                began = time.monotonic()
                await self.stop()
                await asyncio.sleep(self.chance.uniform(0.02, 0.3))
                await self.start()
                self.outages.append((began, time.monotonic()))


class BreakingTelegram(Breaking, FakeTelegram):
    def __init__(self, chance, rate):
        super().__init__(chance, rate)
        self.writes = []
        self.watcher = lambda moment: None
        self._unconfirmed = {}

    def _note_a_new_run(self):
        """Only the last write to each chat can have gone unrecorded.

        At the kill it would be too soon to tell, since a request may still lie in a socket.
        """
        for write in self._unconfirmed.values():
            write.doubt = write.doubt or "kill"
        self._unconfirmed.clear()

    async def stop(self):
        began = len(self.writes)
        await super().stop()
        for write in self.writes[began:]:
            write.doubt = "connection"

    async def handle(self, request):
        fault = None
        if self.chance.random() < self.rate:
            [fault] = self.chance.choices(list(_TELEGRAM_FAULTS), _TELEGRAM_FAULTS.values())
            self.faults[fault] += 1
        if fault == "5xx":
            return web.Response(status=self.chance.choice((500, 502, 504)), text="<html>")
        if fault == "429":
            refusal = Refused(429, "Too Many Requests: retry after 1", retry_after=1)
            return web.json_response(refusal.body, status=429)
        await request.post()
        before = len(self.writes)
        response = web.Response() if fault == "dropped before" else await super().handle(request)
        if fault and request.transport:
            request.transport.abort()
            if request.path.endswith(("/sendMessage", "/editMessageText")):
                for write in self.writes[before:]:
                    write.doubt = "connection"
        return response

    async def _result(self, method, fields):
        result = await super()._result(method, fields)
        if method in ("sendMessage", "editMessageText"):
            chat, is_new = fields["chat_id"], method == "sendMessage"
            write = Write(chat, result["message_id"], is_new, time.monotonic())
            self.writes.append(write)
            self._unconfirmed[chat] = write
            self.watcher("accepted")
        elif method == "getUpdates" and result:
            self.watcher("handed over")
        elif method == "getMe":
            self._note_a_new_run()
            self.watcher("started")
        return result


class BreakingOllama(Breaking, FakeOllama):
    def __init__(self, chance, rate, letters):
        super().__init__(chance, rate)
        self.tool_callers = set(self.models)
        self.spoilt = set()
        """The numbers of the messages whose requests were broken."""
        self._letters = letters

    async def _chat(self, request, body):
        self.requests.clear()
        self._script.clear()
        if reply := side_reply(body):
            self.script(reply)
            return await super()._chat(request, body)
        asked = "\n".join(each["content"] for each in body["messages"] if each["role"] == "user")
        letter = self._letters[int(TICKET.findall(asked)[-1])]
        answer = Answer(letter.answer(), delay=0.002 * (letter.parts == 1))
        if letter.kind == "tool" and body["messages"][-1]["role"] != "tool":
            answer = calling("append_line", number=letter.number)
        if self.chance.random() < self.rate:
            self.faults[fault := self.chance.choice(_OLLAMA_FAULTS)] += 1
            self.spoilt.add(letter.number)
            if fault == "HTTP 500":
                return web.json_response({"error": "the runner has stopped"}, status=500)
            begun = letter.answer()[:40] * (fault == "dropped mid-answer")
            answer = Answer(begun, end="error" if fault == "error line" else "drop")
        self.script(answer)
        return await super()._chat(request, body)

    async def handle(self, request):
        try:
            return await super().handle(request)
        except ConnectionResetError:  # the bot has just been killed
            return web.Response()


def side_reply(body):
    """To an extraction, a summary or a reading ahead. None for a person's question."""
    if body.get("format"):
        return json.dumps({"facts": []})
    return "They talked about several things." if body["options"].get("temperature") == 0 else None
