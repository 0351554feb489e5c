import asyncio
import json
import sys
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

from bot.app import owner_chat
from router_core.types import GLOBAL, ChatContext, TurnRequest, user_scope, utc_now
from tests.forking import Fork, can_fork

HOME = owner_chat("terminal", "s1", None)
GUEST = ChatContext("telegram", "7", user_scope(7), user_scope(7), (user_scope(7), GLOBAL))

EVERYDAY = "What is the capital of France?"
PROXMOX = "В Proxmox vfio-pci не захватывает GTX 1080."
PROOF = "Prove that the square root of 2 is irrational."
DEPO_FACT = "На сервере depo установлена видеокарта NVIDIA GeForce GTX 1080"


async def events_of(app, text, place=HOME, **more):
    async with aclosing(app.engine.run_turn(TurnRequest(place, text, **more))) as events:
        return [event async for event in events]


async def turn_of(app, text, place=HOME, **more):
    return (await events_of(app, text, place, **more))[-1].turn


async def found_in_history(app, query, place=HOME):
    vector = await app.embedder.query(query)
    hits = await app.history.search(query, vector, utc_now(), scopes=place.readable)
    return [hit.message.text for hit in hits if hit.is_match]


def extraction_reply(*found):
    """For each sentence: its fact, a pair of the fact and its quotation, or None."""
    pairs = [(each, each) if isinstance(each, str) else each for each in found]
    replies = [
        {"is": "about_me", "quote": p[1], "note": p[0]} if p else {"is": "chat"} for p in pairs
    ]
    return json.dumps({str(at): reply for at, reply in enumerate(replies, 1)})


async def hidden_copies(app, fact, place=HOME):
    return await app.forgetting.hidden(fact.id, place.readable, None, is_admin=False)


async def erase_copies(app, fact, place=HOME):
    """How many there were, and whether their bytes are gone."""
    hidden = await hidden_copies(app, fact, place)
    return len(hidden), await app.forgetting.erase(hidden)


def stored_bytes(app):
    return b"".join(file.read_bytes() for file in app.settings.data_dir.glob("strelka.db*"))


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


@asynccontextmanager
async def strelka_process(*arguments, fresh=False, **options):
    """`fresh` asks for a new interpreter, where start-up itself is the subject."""
    options = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE) | options
    words = [*map(str, arguments)]
    if fresh or not can_fork(options):
        command = (sys.executable, "-m", "bot", *words)
        process = await asyncio.create_subprocess_exec(*command, **options)
    else:
        process = await Fork().start(words, **options)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
        if isinstance(process, Fork):
            process.close()


async def strelka(*arguments, stdin="", **options):
    async with strelka_process(*arguments, **options) as process:
        out, err = await asyncio.wait_for(process.communicate(stdin.encode()), 120)
    return Finished(process.returncode, out.decode(), err.decode())
