"""A bot's own time and memory: its real process, between doubles of Telegram and Ollama."""

import asyncio
import os
import statistics
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from benchmarks.common import scratch_app
from benchmarks.soak.world import vector_of_words
from benchmarks.speed.chat import script
from bot.app import App
from router_core.reminders.phrases import asks_for_a_reminder
from router_core.retrieval.calibration import Calibration
from router_core.routing.adaptation import fit_to_embedder
from router_core.settings import Settings
from router_core.types import OWNER, NewFact, utc_now
from tests.doubles.ollama import GB, Answer, FakeOllama
from tests.doubles.telegram import TOKEN, FakeTelegram
from training.recall.corpus import load_households

STRELKA = (sys.executable, "-m", "bot", "run")
USUAL = (sys.executable, "-m", "benchmarks.speed.usual")
_ANSWER = "Это ответ, и он не очень длинный, но вполне законченный."
CHATS = 200
_EMBEDDER, _DIMENSIONS = Settings.model_fields["model_embed"].default, 768
_WARM_UP_SECONDS = 2


def _questions(count: int) -> list[str]:
    """A reminder reaches no model."""
    return [text for text in script(2 * count, russian=True) if not asks_for_a_reminder(text)][
        :count
    ]


async def _until(condition: Callable[[], object], seconds: float = 60, step: float = 0.05) -> float:
    async with asyncio.timeout(seconds):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(step)
    return time.monotonic()


def _vector(prefixed: str) -> list[float]:
    """It passes the calibration, and has as many digits to send as a real one."""
    text = prefixed.rpartition(" | ")[2].partition(": ")[2]
    return [(each + 0.01) / 7 for each in vector_of_words(text, _DIMENSIONS)]


async def _settle(app: App, notes: list[str]) -> None:
    """Stores the facts, and does the work that a bot which has run for a day has behind it."""
    stored = await app.store.facts.add([NewFact(note, OWNER) for note in notes], utc_now())
    await app.store.facts.mark_compared([fact for fact, _ in stored])
    await app.background_work.learning.sorter.guess_missing()
    await app.memory.embed_missing()
    assert await Calibration(app.embedder).scale_for("Привет", await app.embedder.query("Привет"))
    await fit_to_embedder(app.router, app.embedder, app.settings.cache_dir)


@asynccontextmanager
async def running(
    command: tuple[str, ...], prepare: Callable[[App], Awaitable[None]] | None = None, **more: str
) -> AsyncIterator[tuple[Any, Any, int]]:
    """Yields both doubles and the process's id. `more` is for its environment."""
    notes = [note for household in load_households() for note in household.facts.values()]
    async with (
        FakeOllama() as models,
        FakeTelegram() as telegram,
        scratch_app(ollama_host=models.url, model_embed=_EMBEDDER) as app,
    ):
        models.models[_EMBEDDER], models.embed, models.otherwise = GB, _vector, lambda _: _ANSWER
        if command == STRELKA:
            await _settle(app, notes[:1000])
        if prepare:
            await prepare(app)
        variables = {name: value for name, value in os.environ.items() if "STRELKA" not in name}
        variables |= {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "TELEGRAM_BOT_TOKEN": TOKEN,
            "OLLAMA_HOST": models.url,
            "STRELKA_TELEGRAM_API_URL": telegram.url,
            "STRELKA_DATA_DIR": str(app.settings.data_dir),
            "STRELKA_ADMIN_IDS": "1",
            "STRELKA_ALLOWED_IDS": ",".join(map(str, range(2, CHATS + 2))),
            "STRELKA_RATE_LIMIT": "0",
            "STRELKA_LOG_LEVEL": "ERROR",
        }
        process = await asyncio.create_subprocess_exec(
            *command, env=variables | more, cwd=app.settings.data_dir
        )
        try:
            await _until(lambda: telegram.called("getUpdates"), step=0.05)
            await asyncio.sleep(_WARM_UP_SECONDS)
            yield models, telegram, process.pid
        finally:
            process.kill()
            await process.wait()


async def latencies(command: tuple[str, ...]) -> tuple[float, float]:
    async with running(command) as (models, telegram, _):
        return await latencies_of(models, telegram)


async def latencies_of(models: Any, telegram: Any) -> tuple[float, float]:
    """Medians, in seconds: update to model request, and first token to first visible text."""
    own, visible = [], []
    for text in _questions(80):
        await asyncio.sleep(0.25)
        models.script(Answer(_ANSWER, delay=0.01))
        models.requests.clear()
        telegram.calls.clear()
        answers = len(telegram.chats[1])
        telegram.send(1, text)
        await _until(lambda: models.requests)
        sent, asked = telegram.delivered_at, models.asked_at
        await _until(lambda n=answers: len(telegram.chats[1]) > n)  # type: ignore[misc]
        shown = [call.at for call in telegram.calls if "Это" in call.fields.get("text", "")]
        own.append(asked - sent)
        visible += [shown[0] - asked] if shown else []
    # At this pace the chat's quota of drafts runs out after 40 messages.
    return statistics.median(own[20:]), statistics.median(visible[5:30])


async def many_chats(command: tuple[str, ...]) -> str:
    async with running(command) as (_, telegram, pid):
        chats, started = range(2, CHATS + 2), time.monotonic()
        for chat, text in zip(chats, _questions(CHATS), strict=True):
            telegram.send(chat, text)
        ended = await _until(lambda: all(telegram.chats[chat] for chat in chats), 600, 0.05)
        await asyncio.sleep(2)
        once = sum(
            [text[: len(_ANSWER)] for text in telegram.texts(chat)] == [_ANSWER] for chat in chats
        )
        status = Path(f"/proc/{pid}/status")
        peak = int(status.read_text().split("VmHWM:")[1].split()[0]) if status.exists() else None
    memory = f"{peak / 1024:.0f} MB" if peak else "memory not measured"
    return f"{once} answered once in {ended - started:.1f} s; {memory}"


async def start_up(*arguments: str) -> float:
    seconds = []
    for _ in range(5):
        started = time.monotonic()
        quiet = asyncio.subprocess.DEVNULL
        await (
            await asyncio.create_subprocess_exec(sys.executable, *arguments, stdout=quiet)
        ).wait()
        seconds.append(time.monotonic() - started)
    return statistics.median(seconds)
