"""python -m benchmarks.soak: one real bot process, with the doubles in this one."""

import argparse
import asyncio
import json
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.soak.samples import HEADING, Sample, growth, problems
from benchmarks.soak.world import EMBEDDER, GROUPS, PEOPLE, Chats, Models, corpus_lines
from tests.doubles.server import until
from tests.faults.processes import OWNER, PATIENCE_SECONDS, Home

_SAMPLES = 50
_CHATS_AT_ONCE, _MESSAGES_A_SITTING = 8, 10
_TIMED_TURNS = 11
_STORED = {
    "messages": "SELECT count(*) FROM messages WHERE author != 'summary'",
    "summaries": "SELECT count(*) FROM messages WHERE author = 'summary'",
    "facts": "SELECT count(*) FROM facts",
    "suggestions": "SELECT count(*) FROM proposals",
    "conversations": "SELECT count(*) FROM sessions",
}


class Soak:
    def __init__(self, home: Any, chats: Chats, models: Models) -> None:
        self._home, self._chats, self._models = home, chats, models
        self._variables = home.variables | {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "STRELKA_ALLOWED_IDS": ",".join(map(str, (*PEOPLE, *GROUPS))),
            "STRELKA_MODEL_EMBED": EMBEDDER,
            "STRELKA_PAUSE_SECONDS": "0.01",
            "STRELKA_LOG_LEVEL": "WARNING",
        }

    async def run(self, turns: int) -> list[Sample]:
        bot, samples = await self._start("benchmarks.soak.subject"), list[Sample]()
        try:
            await self._chats.say(OWNER, "/start")
            print(HEADING)
            for step in range(1, _SAMPLES + 1):
                while self._turns() < turns * step / _SAMPLES:
                    await self._chats.sittings(_CHATS_AT_ONCE, _MESSAGES_A_SITTING)
                    await self._models.until_quiet()
                samples.append(await self._sample(bot))
                print(samples[-1].row(samples[-2] if step > 1 else None), flush=True)
        finally:
            if bot.returncode is None:
                bot.terminate()
            await bot.wait()
        return samples

    async def timed(self, *arguments: str) -> float:
        started = time.monotonic()
        command = await self._start("bot", *arguments)
        await command.communicate()
        if command.returncode:
            raise SystemExit(f"strelka {arguments[0]} failed.")
        return time.monotonic() - started

    async def _start(self, *module: str) -> asyncio.subprocess.Process:
        return await asyncio.create_subprocess_exec(
            sys.executable,
            "-m",
            *module,
            env=self._variables,
            cwd=self._home.folder,
            stdout=asyncio.subprocess.PIPE,
        )

    def _turns(self) -> int:
        return int(self._home.rows("SELECT coalesce(max(id), 0) FROM turns")[0][0])

    async def _at_rest(self) -> None:
        await until(
            lambda: not (self._chats.updates or self._home.rows("SELECT 1 FROM inbox")),
            PATIENCE_SECONDS,
        )
        await self._models.until_quiet()

    async def _sample(self, bot: asyncio.subprocess.Process) -> Sample:
        seconds = []
        for number in range(_TIMED_TURNS):
            await self._at_rest()
            started = time.monotonic()
            await self._chats.say(OWNER, f"What is the capital of country {number}?")
            seconds.append(time.monotonic() - started)
        await self._at_rest()
        process = psutil.Process(bot.pid)
        cpu = sum(process.cpu_times()[:2])
        bot.send_signal(signal.SIGUSR1)
        assert bot.stdout
        inside = json.loads(await bot.stdout.readline())
        memory = process.memory_info()
        # The kernel may drop the pages of libraries at any time, which would hide a leak.
        own = memory.rss - getattr(memory, "shared", 0)
        outside = (own, process.num_threads(), process.num_fds())
        return Sample(self._turns(), statistics.median(seconds), cpu, *outside, **inside)


async def _soak(folder: Path, turns: int, seed: int) -> bool:
    started, lines = time.monotonic(), corpus_lines()
    async with Models(lines, seed) as models, Chats(lines, seed) as chats:
        soak = Soak(home := Home(folder, chats, models), chats, models)
        samples = await soak.run(turns)
    print(f"{chats.sent} messages sent in {time.monotonic() - started:.0f} s")
    print("The model wrote:", ", ".join(f"{n} {job}" for job, n in models.jobs.most_common()))
    stored = {what: home.rows(sql)[0][0] for what, sql in _STORED.items()}
    print("Stored:", ", ".join(f"{count} {what}" for what, count in stored.items()))
    print(growth(samples))
    backup = folder / "soak-backup.db"
    seconds = [await soak.timed(action, str(backup)) for action in ("backup", "restore")]
    print(
        f"Backup {seconds[0]:.1f} s, restore {seconds[1]:.1f} s: {backup.stat().st_size >> 20} MB"
    )
    found = problems(samples)
    found += [
        f"No {what} were stored, so they went untested." for what in stored if not stored[what]
    ]
    print("\n".join(found) or "Flat.")
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if asyncio.run(_soak(Path(folder), options.turns, options.seed)) else 1


if __name__ == "__main__":
    raise SystemExit(main())
