"""python -m benchmarks.faults: kills the real bot between breaking doubles, and counts losses."""

import argparse
import asyncio
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.doubles.ollama import Answer, FakeOllama
from tests.doubles.server import until
from tests.doubles.telegram import FakeTelegram
from tests.faults.processes import OWNER, PATIENCE_SECONDS, Home
from tests.faults.storm import weather
from tests.faults.unattended import killed_while_working
from tests.faults.verdict import judge
from tests.forking import fork_server

_SIGTERM_RUNS = 3


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common()) or "none"


async def _storm(folder: Path, seed: int, kills: int, messages: int) -> bool:
    started = time.monotonic()
    storm = await weather(folder, seed=seed, kills=kills, messages=messages)
    print(
        f"Seed {seed}: {kills} kills over {messages} messages, {time.monotonic() - started:.0f} s"
    )
    verdict = judge(storm)
    outcomes = Counter(verdict.outcomes.values())
    print("Messages:", _listed(Counter(letter.kind for letter in storm.letters)))
    print("Runs ended:", _listed(storm.endings))
    print("Telegram's faults:", _listed(storm.telegram.faults))
    print("Ollama's faults:", _listed(storm.models.faults))
    print("Outcomes:", _listed(outcomes))
    print("Replies repeated, by cause:", _listed(verdict.repeats))
    print(f"Lost: {outcomes['lost'] + outcomes['given up']}. Problems: {len(verdict.problems)}.")
    for problem in verdict.problems:
        print(" ", problem)
    return not verdict.problems


async def _unattended(folder: Path, seed: int, kills: int) -> bool:
    outcome = await killed_while_working(folder, seed, kills)
    print(
        f"{kills} more kills over {len(outcome.alerts)} alerts and {len(outcome.tasks)} tasks:"
        f" {len(outcome.lost)} lost, {outcome.repeats} sent twice"
    )
    return not outcome.lost


async def _sigterm(folder: Path) -> None:
    """With none of the waits shortened."""
    async with (
        FakeOllama() as models,
        FakeTelegram() as telegram,
        Home(folder, telegram, models) as home,
    ):
        telegram.send(OWNER, "What is the capital of France?")
        for _ in range(_SIGTERM_RUNS):
            models.requests.clear()
            models.script(Answer(end="hang"))
            bot = await home.start(is_hurried=False)
            await until(lambda: models.requests, PATIENCE_SECONDS)
            started = time.monotonic()
            bot.terminate()
            status = await bot.ended()
            print(
                f"SIGTERM with a hanging turn: exit {status} in {time.monotonic() - started:.2f} s"
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--messages", type=int, default=2000)
    options = parser.parse_args()
    if not 0 < 2 * options.kills <= options.messages:
        parser.error("there must be at least one kill, and two messages for each")
    with fork_server():
        with tempfile.TemporaryDirectory() as folder:
            is_sound = asyncio.run(_storm(Path(folder), **vars(options)))
        with tempfile.TemporaryDirectory() as folder:
            is_sound &= asyncio.run(_unattended(Path(folder), options.seed, options.kills // 4))
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(_sigterm(Path(folder)))
    return 0 if is_sound else 1


if __name__ == "__main__":
    raise SystemExit(main())
