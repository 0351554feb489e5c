"""What must cost the same at ten times the usual size: `/remember`, and the memory of `/export`."""

import asyncio
import json
import statistics
import sys
import time
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import scratch_app
from benchmarks.limits.inputs import sentences
from bot.app import App, owner_chat
from bot.commands import open_call, respond
from bot.locales import Texts
from router_core.events import Finished
from router_core.retrieval.calibration import _PROBES
from router_core.types import OWNER, NewFact, TurnRequest, utc_now
from tests.doubles.ollama import FakeOllama
from tests.doubles.server import until
from tests.doubles.telegram import FakeTelegram

MAX_RATIO = 2.0
MAX_HOLD_MS = 100
_SIZES = ((1000, 20_000), (10_000, 200_000))
_REPEATS = 25
_DIMENSIONS = 768
_OWNER_ID, _FRIEND_ID = 1, 2
_ANSWERS = dict(_PROBES)


async def flat(ollama: FakeOllama) -> None:
    ollama.models["embed"] = 1
    ollama.embed = lambda text: _vector(text).tolist()
    print("| Work | Usual size | Ten times | Ratio |")
    faults = []
    for embedder, how in (("", "on words alone"), ("embed", "with an embedder")):
        one, ten = [await _remember(embedder, facts) for facts, _ in _SIZES]
        faults += _row(f"`/remember` {how}, CPU ms", one[0], ten[0])
        faults += _row(f"The first turn after it {how}, CPU ms", one[1], ten[1])
    small, large = [await _export(ollama.url, *size) for size in _SIZES]
    faults += _row("`/export`, peak memory in MB", small["peak"], large["peak"])
    _row("`/export`, CPU s", small["seconds"], large["seconds"])
    _row("`/export`, longest hold of the event loop, CPU ms", small["hold"], large["hold"])
    _row("`/export`, slowest turn of another person meanwhile, ms", small["turn"], large["turn"])
    if large["hold"] > MAX_HOLD_MS:
        faults.append("`/export` holds the event loop")
    if faults:
        raise SystemExit(f"Not flat: {'; '.join(faults)}.")


def _row(title: str, one: float, ten: float) -> list[str]:
    print(f"| {title} | {one:.1f} | {ten:.1f} | {ten / one:.1f} |", flush=True)
    return [title] if ten > MAX_RATIO * one else []


def _vector(text: str) -> Any:
    """At random, but a probe's question gets its answer's, so that the vectors are trusted."""
    seed = zlib.crc32(_ANSWERS.get(text, text).encode())
    vector = np.random.default_rng(seed).standard_normal(_DIMENSIONS, np.float32)
    return vector / np.linalg.norm(vector)


async def _add_facts(app: App, texts: Iterator[str], count: int) -> None:
    new = [NewFact(text, OWNER) for text in islice(texts, count)]
    stored = await app.store.facts.add(new, utc_now())
    if app.embedder.model:
        vectors = {fact: _vector(fact.text).tobytes() for fact, _ in stored}
        await app.store.facts.put_vectors(app.embedder.model, vectors)


async def _remember(embedder: str, facts: int) -> tuple[float, float]:
    """The medians for the command, and for the turn that asks about the new fact."""
    texts, saving, asking = sentences(facts + _REPEATS), [], []
    notes = list(islice(texts, _REPEATS))
    async with scratch_app(model_embed=embedder) as app:
        await _add_facts(app, texts, facts)
        for number, note in enumerate(notes):
            place = owner_chat("terminal", str(number), None)
            started = time.process_time()
            call = await open_call(app.use_cases, place, Texts("en"), is_admin=True)
            await respond(f"/remember {note}", call)
            saved = time.process_time()
            async with aclosing(
                app.engine.run_turn(TurnRequest(place, f"Where is my {note}?"))
            ) as events:
                last = [event async for event in events][-1]
            saving.append(saved - started)
            asking.append(time.process_time() - saved)
            if not (isinstance(last, Finished) and last.turn.memory_used):
                raise SystemExit("A new fact was not recalled.")
    return 1000 * statistics.median(saving), 1000 * statistics.median(asking)


async def _export(ollama: str, facts: int, messages: int) -> dict[str, float]:
    """In Telegram, with all the messages in one conversation, while another person chats."""
    async with scratch_app(model_embed="") as app, FakeTelegram() as telegram:
        await _add_facts(app, sentences(facts), facts)
        async with _served(app.settings.data_dir, ollama, telegram.url) as (signals, results):
            await until(lambda: telegram.called("getUpdates"), 120)
            for user in (_OWNER_ID, _FRIEND_ID):
                await telegram.ask(user, "Hello")
            await telegram.ask(_FRIEND_ID, "/export")  # aiogram builds its models on first use
            await until(lambda: len(telegram.called("sendDocument")) == 2)
            await _add_messages(app, messages)
            signals.write(b"start\n")
            telegram.send(_OWNER_ID, "/export")
            turns = []
            async with asyncio.timeout(600):
                while len(telegram.called("sendDocument")) < 4:
                    started = time.monotonic()
                    await telegram.ask(_FRIEND_ID, "What is the capital of France?")
                    turns.append(time.monotonic() - started)
                    await asyncio.sleep(0.5)
            signals.write(b"stop\n")
            cost: dict[str, float] = json.loads(await results.readline())
            cost |= json.loads(await results.readline())
            return cost | {"turn": 1000 * max(turns)}


async def _add_messages(app: App, count: int) -> None:
    """To the owner's conversation, and not to the index of words, which an export never reads."""
    texts = list(sentences(5000))
    rows = (
        ("assistant", " ".join(texts[n % 4999 : n % 4999 + 6]))
        if n % 2
        else ("person", texts[n % 4999])
        for n in range(count)
    )
    async with app.store.db.transaction() as tx:
        await tx.executemany(
            "INSERT INTO messages (session_id, scope, author, text, created_at)"
            " SELECT id, scope, ?, ?, created_at FROM sessions WHERE id = 1",
            rows,
        )


@asynccontextmanager
async def _served(
    data_dir: Path, ollama: str, telegram: str
) -> AsyncIterator[tuple[asyncio.StreamWriter, asyncio.StreamReader]]:
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "benchmarks.limits.work",
        "serve",
        data_dir,
        cwd=data_dir,
        env={
            "STRELKA_DATA_DIR": str(data_dir),
            "STRELKA_MODEL_EMBED": "",
            "STRELKA_RATE_LIMIT": "0",
            "STRELKA_ADMIN_IDS": str(_OWNER_ID),
            "STRELKA_ALLOWED_IDS": str(_FRIEND_ID),
            "STRELKA_TELEGRAM_API_URL": telegram,
            "OLLAMA_HOST": ollama,
            "PYTHONPATH": str(Path(__file__).parents[2]),
        },
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    assert process.stdin and process.stdout
    try:
        yield process.stdin, process.stdout
    finally:
        process.kill()
        await process.wait()
