"""Search time and memory over 10,000 facts and 200,000 messages, and over a tenth of that.

python -m benchmarks.scale, with an embedder configured.

The data is synthetic: corpus lines at random, and a few hundred real vectors mixed and blurred.
Each size is searched in a process of its own, whose peak memory is reported.
"""

import asyncio
import random
import resource
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.common import scratch_app
from bot.app import App, open_app
from router_core.inference.embedder import Vectors
from router_core.retrieval.vectors import quantise
from router_core.settings import load_settings
from router_core.types import OWNER, Author, ImportedMessage, NewFact, utc_now
from training.recall.corpus import load_households
from training.routing.corpus import load_corpus

_SIZES = ((1000, 20_000), (10_000, 200_000))
_QUERIES = 300
_ANSWER_LINES = 6


async def fill(app: App, facts: int, messages: int) -> None:
    draw, noise, now = random.Random(0), np.random.default_rng(0), utc_now()
    lines = [example.text for turns in load_corpus() for example in turns]
    notes = [note for household in load_households() for note in household.facts.values()]
    real = np.array([*(await app.embedder.many_documents(draw.sample(lines, 320))).values()])
    if not len(real):
        raise SystemExit("Set STRELKA_MODEL_EMBED to an embedder that is installed.")

    def vector() -> Vectors:
        mixed = real[noise.integers(len(real), size=2)].sum(0) + noise.normal(
            0, 0.02, real.shape[1]
        )
        return np.asarray(mixed / np.linalg.norm(mixed), np.float32)

    new = [NewFact(f"{draw.choice(notes)} ({number})", OWNER) for number in range(facts)]
    stored = await app.store.facts.add(new, now)
    await app.store.facts.put_vectors(
        app.embedder.model, {f: vector().tobytes() for f, _ in stored}
    )
    said = [
        ImportedMessage(
            str(number // 40),
            None,
            *((Author.ASSISTANT, "") if number % 2 else (Author.PERSON, "")),
            " ".join(draw.sample(lines, _ANSWER_LINES if number % 2 else 1)),
            now - timedelta(minutes=10 * (messages - number)),
        )
        for number in range(messages)
    ]
    await app.store.archive.add_imported(said, OWNER, now)
    index, last = app.store.archive_index, 0
    while batch := await index.without_vector(app.embedder.model, last, 5000):
        await index.put_vectors(app.embedder.model, {each: quantise(vector()) for each in batch})
        last = batch[-1].id


async def timed(
    name: str, search: Callable[[str], Awaitable[object]], texts: Sequence[str]
) -> None:
    seconds = []
    for text in texts:
        started = time.perf_counter()
        await search(text)
        seconds.append(time.perf_counter() - started)
    median, slow = 1000 * np.percentile(seconds[1:], [50, 95])
    print(f"  {name:8} median {median:5.1f} ms, 95th {slow:5.1f} ms, first {seconds[0]:.1f} s")


async def measure(folder: Path) -> None:
    draw = random.Random(1)
    texts = draw.sample([each.text for turns in load_corpus() for each in turns], _QUERIES // 2)
    texts += draw.sample(
        [m.text for each in load_households() for m in each.messages], _QUERIES // 2
    )
    async with open_app(load_settings().model_copy(update={"data_dir": folder})) as app:
        vectors, scopes = await app.embedder.prefetched(texts), [OWNER]

        async def facts(text: str) -> None:
            await app.memory.recall(text, vectors[text], scopes=scopes)

        async def history(text: str) -> None:
            await app.history.search(text, vectors[text].vector, utc_now(), scopes=scopes)

        async def both(text: str) -> None:
            await facts(text)
            await history(text)

        for search in (facts, history, both):
            await timed(search.__name__, search, texts)
    print(f"  peak memory {_peak_bytes() / 2**20:.0f} MB")


def _peak_bytes() -> int:
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would report the peak of the process that built the data.
    return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])


async def main() -> None:
    for facts, messages in _SIZES:
        async with scratch_app() as app:
            await fill(app, facts, messages)
            size = app.settings.database_path.stat().st_size / 2**20
            print(f"{facts} facts, {messages} messages, {size:.0f} MB on disk", flush=True)
            command = (sys.executable, "-m", "benchmarks.scale", str(app.settings.data_dir))
            await (await asyncio.create_subprocess_exec(*command)).wait()


if __name__ == "__main__":
    asyncio.run(measure(Path(sys.argv[1])) if sys.argv[1:] else main())
