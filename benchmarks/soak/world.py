"""People who talk to the bot, and a model that answers them, all in lines of the corpora."""

import asyncio
import json
import random
import time
import zlib
from collections import Counter, defaultdict
from types import SimpleNamespace
from typing import Any

from aiohttp import web

from router_core.retrieval.calibration import _PROBES
from router_core.text.words import has_cyrillic
from router_core.waiting import wait_for
from tests.doubles.ollama import GB, FakeOllama
from tests.doubles.telegram import ME, FakeTelegram
from training.recall.corpus import load_households
from training.routing.corpus import load_corpus

EMBEDDER = "embed"
PEOPLE, GROUPS = range(1, 37), range(-104, -100)
_DIMENSIONS = 128
_ANSWERS = dict(_PROBES)
"""An embedder that fails the calibration is not used for search, and no vector would be loaded."""
_PATIENCE_SECONDS = 120
_QUIET_SECONDS = 0.025
_MESSAGES = {
    "{line} ({number})": 850,
    "{question}": 40,
    "{fact}": 20,
    "/remember {fact}": 20,
    "/search_history {line}": 3,
    "What did we say earlier about this? {line}": 3,
    "/remind in 1 minute {number}": 5,
    "/retry": 10,
    "/why": 10,
    "/memory": 5,
    "/context": 5,
    "/sessions": 3,
    "/forget {fact}": 3,
    "/new": 3,
}


class Models(FakeOllama):  # type: ignore[misc]
    def __init__(self, lines: list[str], seed: int) -> None:
        super().__init__()
        self.models[EMBEDDER], self.tool_callers = GB, set(self.models)
        self.embed, self.otherwise = vector_of_words, self._write
        self.jobs, self.last_heard = Counter[str](), 0.0
        self._chance = random.Random(seed)
        prose = [line for line in lines if "\n" not in line]
        self._lines = {
            ru: [each for each in prose if has_cyrillic(each) == ru] for ru in (False, True)
        }

    async def handle(self, request: Any) -> Any:
        self.last_heard = time.monotonic()
        for log in (self.requests, self.readings, self.sortings, self.comparisons):
            log.clear()
        try:
            return await super().handle(request)
        except ConnectionResetError:  # background work has given way to a turn
            return web.Response()

    async def until_quiet(self) -> None:
        """The bot folds, summarises and extracts only between turns."""
        self.last_heard = time.monotonic()
        while (left := self.last_heard + _QUIET_SECONDS - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left)

    async def _stream(self, request: Any, response: Any, *rest: Any) -> None:
        """The same lines in one write, since waking the bot for each token is slow."""
        lines = list[bytes]()

        async def keep(line: bytes) -> None:
            lines.append(line)

        await super()._stream(request, SimpleNamespace(write=keep), *rest)
        await response.write(b"".join(lines))

    def _write(self, body: dict[str, Any]) -> str:
        said = body["messages"][-1]["content"]
        fields = body.get("format", {}).get("properties", ())
        if "1" in fields:
            self.jobs["extractions"] += 1
            first = said.split("\n")[0].removeprefix("1. ")
            fact = {"is": "about_me", "quote": first, "note": first}
            return json.dumps({number: {"is": "chat"} for number in fields} | {"1": fact})
        self.jobs["summaries" if body["options"].get("temperature") == 0 else "answers"] += 1
        return self._chance.choice(self._lines[has_cyrillic(said[-80:])]).rstrip("?.") + "."


class Chats(FakeTelegram):  # type: ignore[misc]
    def __init__(self, lines: list[str], seed: int) -> None:
        super().__init__()
        self.sent = 0
        self._lines, self._households = lines, load_households()
        self._chance = random.Random(seed)
        self._written = defaultdict[int, asyncio.Event](asyncio.Event)

    async def _result(self, method: str, fields: dict[str, Any]) -> Any:
        result = await super()._result(method, fields)
        self.calls.clear()
        if method == "sendMessage":
            del self.chats[fields["chat_id"]][:-20]
            self._written[fields["chat_id"]].set()
        return result

    async def sittings(self, chats: int, messages: int) -> None:
        """Some chats at once, each of which writes again when it gets a reply."""

        async def sit(chat: int, texts: list[str]) -> None:
            for text in texts:
                await self.say(chat, text)

        chosen = self._chance.sample([*PEOPLE, *GROUPS], chats)
        await asyncio.gather(
            *(sit(chat, [self._text(chat) for _ in range(messages)]) for chat in chosen)
        )

    async def say(self, chat: int, text: str) -> None:
        self._written[chat].clear()
        self.sent += 1
        if chat > 0 or text.startswith("/"):
            self.send(abs(chat) % len(PEOPLE) + 1 if chat < 0 else chat, text, chat)
        else:
            name = f"@{ME['username']}"
            mention = {"type": "mention", "offset": 0, "length": len(name)}
            self.send(self.sent % len(PEOPLE) + 1, f"{name} {text}", chat, entities=[mention])
        await wait_for(self._written[chat].wait(), _PATIENCE_SECONDS)

    def _text(self, chat: int) -> str:
        pick, home = self._chance.choice, self._households[chat % len(self._households)]
        [form] = self._chance.choices(list(_MESSAGES), list(_MESSAGES.values()))
        return form.format(
            line=pick(self._lines),
            number=self._chance.randrange(10**6),  # so that no cache is spared by repeats
            question=pick(home.messages).text,
            fact=pick(list(home.facts.values())),
        )


def corpus_lines() -> list[str]:
    return [each.text for turns in load_corpus() for each in turns if each.text[0] != "/"]


def vector_of_words(text: str, dimensions: int = _DIMENSIONS) -> list[int]:
    vector = [1] + [0] * (dimensions - 1)
    for word in _ANSWERS.get(text, text).lower().split():
        code = zlib.crc32(word[:5].encode())
        vector[code % dimensions] += 1 if code >> 31 else -1
    return vector
