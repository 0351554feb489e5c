"""The longest time for which one message, or one answer, holds the event loop."""

import asyncio
import gc
import io
import json
import os
import random
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
from yarl import URL

from benchmarks.scans.growth import Text
from benchmarks.scans.worst import ANSWERS, FILES, MESSAGES
from bot.app import App
from bot.cli.screen import MAX_MESSAGE_CHARS
from bot.cli.terminal import Terminal
from bot.commands import COMMANDS
from bot.http.server import serving
from bot.setup.process import free_url
from router_core.documents.folders import read_file
from router_core.types import OWNER, NewFact
from tests.doubles.ollama import Answer, FakeOllama
from tests.doubles.telegram import FakeTelegram
from tests.telegram.bot import OWNER_ID, running_bot

LONGEST_STALL_SECONDS = 0.1
_PARTS, _PART_CHARS = 100, 4096
_ANSWER_TOKENS, _TOKEN_CHARS = 4096, 8
_FILE_CHARS = 2_000_000
_TOKEN = "a-long-secret-for-the-benchmark"
_FOLLOW_UPS = ("/context", "And what is its address?", "What did I say about this error?")
_FACTS = ("My NAS is at 10.0.0.7", "Мою кошку зовут Муся", "The error on sda was fixed in May")


@dataclass(frozen=True)
class World:
    app: App
    models: Any
    telegram: Any
    http: aiohttp.ClientSession

    async def by_telegram(self, text: str) -> None:
        for start in range(0, len(text), _PART_CHARS):
            self.telegram.send(OWNER_ID, text[start : start + _PART_CHARS])
        await self._until_handled()

    async def file_by_telegram(self, name: str, content: bytes) -> None:
        file = self.telegram.file(content, file_name=name)
        self.telegram.send(OWNER_ID, None, document=file, caption="What is the last line?")
        await self._until_handled()

    async def _until_handled(self) -> None:
        is_busy = True
        while is_busy:
            await asyncio.sleep(0.02)
            updates = self.telegram.updates
            is_busy = bool(updates or await self.app.store.db.rows("SELECT 1 FROM inbox"))

    async def by_http(self, text: str) -> None:
        await self._post("/chat", {"message": text, "session_id": "stalls"})

    async def by_openai(self, text: str) -> None:
        messages = [{"role": "user", "content": text}]
        await self._post("/v1/chat/completions", {"model": "auto", "messages": messages})

    async def with_history(self, earlier: list[str]) -> None:
        """A conversation that the bot has not seen, whose answers repeat its questions."""
        roles = ("user", "assistant")
        messages = [{"role": role, "content": text} for text in earlier for role in roles]
        messages.append({"role": "user", "content": "Go on."})
        await self._post("/v1/chat/completions", {"messages": messages})

    async def by_stream(self, text: str) -> None:
        messages = [{"role": "user", "content": text}]
        await self._post("/v1/chat/completions", {"messages": messages, "stream": True})

    async def by_terminal(self, text: str) -> None:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            await Terminal(self.app, await self.app.terminal_chat(), as_json=False)._handle(text)

    async def _post(self, path: str, body: object) -> None:
        data = io.BytesIO(json.dumps(body, ensure_ascii=False).encode())
        async with self.http.post(path, data=data, raise_for_status=True) as reply:
            await reply.read()


Send = Callable[[World, str], Awaitable[None]]
Scene = Callable[[World], Awaitable[float]]
_FRONT_ENDS: dict[str, tuple[Send, int]] = {
    "Telegram": (World.by_telegram, _PARTS * _PART_CHARS),
    "/chat": (World.by_http, MAX_MESSAGE_CHARS),
    "/v1": (World.by_openai, MAX_MESSAGE_CHARS),
    "terminal": (World.by_terminal, MAX_MESSAGE_CHARS),
}


def scenes() -> Iterator[tuple[str, Scene]]:
    for front_end, (send, length) in _FRONT_ENDS.items():
        for name, text in MESSAGES.items():
            yield f"message, {front_end}: {name}", partial(_message, send, text, length)
    for name in ("prose", "short lines", "ligatures"):
        for count, length in ((1, MAX_MESSAGE_CHARS), (200, 1000)):
            yield f"history of {count}: {name}", partial(_history, MESSAGES[name], count, length)
    for name, text in MESSAGES.items():
        yield f"commands: {name}", partial(_commands, text)
    for name, text in ANSWERS.items():
        yield f"answer: {name}", partial(_answer, World.by_telegram, text)
    yield "answer, streamed by /v1: a list", partial(_answer, World.by_stream, ANSWERS["a list"])
    for name, text in FILES.items():
        yield f"file, Telegram: {name}", partial(_file, name, text)


async def _message(send: Send, text: Text, length: int, world: World) -> float:
    """With the questions that then find it in the window and in the archive, and its summary."""
    message = text(length)

    async def converse() -> None:
        for each in (message, *_FOLLOW_UPS):
            await send(world, each)
        await world.app.background_work.finish()

    return await longest_stall(converse())


async def _history(text: Text, count: int, length: int, world: World) -> float:
    return await longest_stall(world.with_history([text(length - n) for n in range(count)]))


async def _commands(text: Text, world: World) -> float:
    argument = text(MAX_MESSAGE_CHARS - 20)
    return max([await longest_stall(world.by_http(f"/{name} {argument}")) for name in COMMANDS])


async def _answer(send: Send, text: Text, world: World) -> float:
    """An answer that was asked to repeat itself is not stopped for that."""
    answer = text(_ANSWER_TOKENS * _TOKEN_CHARS)

    async def converse() -> None:
        for question in ("What is the address of my NAS?", "Repeat the address of my NAS."):
            world.models.script(Answer(answer, token=f"(?s).{{1,{_TOKEN_CHARS}}}"))
            await send(world, question)
        await world.app.background_work.finish()

    return await longest_stall(converse())


async def _file(name: str, text: Text, world: World) -> float:
    content = text(_FILE_CHARS).encode()

    async def converse() -> None:
        await world.file_by_telegram(name, content)
        if not (reply := world.telegram.texts(OWNER_ID)[-2]).startswith(f"I have read {name}"):
            raise RuntimeError(f"The file was not read: {reply}")
        await world.app.background_work.finish()

    return await longest_stall(converse())


async def longest_stall(work: Awaitable[None]) -> float:
    """In this process's CPU time, which counts a thread that keeps the GIL and no other program."""
    task, longest = asyncio.ensure_future(work), 0.0
    while not task.done():
        clock, cpu = time.perf_counter(), time.process_time()
        await asyncio.sleep(0.002)
        longest = max(longest, min(time.perf_counter() - clock, time.process_time() - cpu))
    task.result()
    return longest


@asynccontextmanager
async def new_world() -> AsyncIterator[World]:
    """The real bot and API with an empty database, between doubles in the same event loop."""
    async with FakeOllama() as models, FakeTelegram() as telegram:
        models.otherwise = lambda _: "It is a long text, and there is little to say about it."
        models.models["embed"] = 1
        models.embed = lambda text: [byte - 128 for byte in random.Random(text).randbytes(16)]
        with tempfile.TemporaryDirectory() as folder:
            url = free_url()
            os.environ.update(
                OLLAMA_HOST=models.url,
                STRELKA_TELEGRAM_API_URL=telegram.url,
                STRELKA_DATA_DIR=folder,
                STRELKA_MODEL_EMBED="embed",
                STRELKA_ADMIN_IDS=str(OWNER_ID),
                STRELKA_HTTP_PORT=str(URL(url).port),
                STRELKA_HTTP_TOKEN=_TOKEN,
            )
            headers = {"Authorization": f"Bearer {_TOKEN}", "Content-Type": "application/json"}
            async with (
                running_bot(telegram, next_part=0.3, draft=0.6) as app,
                serving(app),
                aiohttp.ClientSession(url, headers=headers) as http,
            ):
                world = World(app, models, telegram, http)
                for fact in _FACTS:
                    await app.memory.remember(NewFact(fact, OWNER))
                manual = Path(folder, "manual.txt")
                manual.write_text("\n".join(_FACTS), encoding="utf-8")
                await app.store.documents.add_file(read_file(manual, manual.name), "manual", OWNER)
                for send, _ in _FRONT_ENDS.values():  # what a first message loads is not counted
                    await send(world, "What did I say about my NAS?")
                gc.freeze()  # as `strelka run` does
                gc.set_threshold(20_000)
                yield world
