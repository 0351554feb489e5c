"""Feeds a real bot process its messages, and ends it at random moments."""

import asyncio
import random
import signal
import time
from collections import Counter
from dataclasses import dataclass, field

from bot.telegram.retries import MAX_TRIES
from tests.doubles.server import until
from tests.faults.breaking import BreakingOllama, BreakingTelegram
from tests.faults.processes import PATIENCE_SECONDS, Home
from tests.faults.traffic import letters, write_tool

MOMENTS = ("busy", "accepted", "busy", "handed over", "busy", "start-up", "busy", "accepted")
_FAULT_RATE = 0.04
_BACKLOG = 8
_KILLS_A_SIGTERM = 10
_LAST_TRY = f"SELECT 1 FROM inbox WHERE attempts >= {MAX_TRIES - 1} AND turn_id IS NULL"


@dataclass
class Storm:
    home: Home
    telegram: BreakingTelegram
    models: BreakingOllama
    letters: list
    chance: random.Random
    spares_last_tries: bool
    """Enough kills in a row on one message make it look like their cause, and it is given up."""
    endings: Counter = field(default_factory=Counter)
    ended_at: list = field(default_factory=list)
    odd_exits: list = field(default_factory=list)

    async def live(self, moment, batch):
        """One run. What is left of its batch when it dies arrives while the bot is down."""
        before = 0 if moment == "start-up" else self.chance.randrange(len(batch))
        delay = self.chance.random()
        self.telegram.calls.clear()
        bot, was_sent = await self.home.start(), asyncio.Event()
        number = signal.SIGTERM if moment == "SIGTERM" else signal.SIGKILL

        def end():
            if not was_sent.is_set():
                bot.send_signal(number)
                was_sent.set()

        def end_at(wanted, seconds):
            def watch(seen):
                if seen == wanted:
                    asyncio.get_running_loop().call_later(seconds, end) if seconds else end()

            self.telegram.watcher = watch

        if moment == "start-up":
            end_at("started", 0)
            await asyncio.sleep(delay * 0.15)
            end()
        else:
            await self._polling(bot)
            await self._feed(batch[:before])
            if self.spares_last_tries:
                await _until(lambda: not self.home.rows(_LAST_TRY))
            end_at(moment, max(0, delay - 0.5) * 0.01)
            self._send(batch[before])
            before += 1
            if moment in ("busy", "SIGTERM"):
                await asyncio.sleep(delay * 0.08)
                end()
            await _until(lambda: was_sent.is_set() or self._is_idle())
            end()
        await self._bury(bot, moment, 0 if moment == "SIGTERM" else -signal.SIGKILL)
        for letter in batch[before:]:
            self._send(letter)

    async def finish(self):
        self.telegram.calls.clear()
        bot = await self.home.start()
        await self._polling(bot)
        await _until(lambda: self._is_idle() or bot.returncode is not None)
        bot.send_signal(signal.SIGTERM)
        if status := await bot.ended():
            self.odd_exits.append((bot.log.name, status))

    async def _polling(self, bot):
        def is_polling():
            assert bot.returncode is None, bot.lines()
            return self.telegram.called("getUpdates")

        await until(is_polling, PATIENCE_SECONDS)

    async def _feed(self, batch):
        for letter in batch:
            await _until(lambda: self._backlog() < _BACKLOG)
            self._send(letter)
            await asyncio.sleep(self.chance.random() * 0.01)

    async def _bury(self, bot, moment, expected):
        if (status := await bot.ended()) != expected:
            self.odd_exits.append((bot.log.name, status))
        self.telegram.watcher = lambda moment: None
        self.endings[moment] += 1
        self.ended_at.append(time.monotonic())

    def _send(self, letter):
        letter.sent_at = time.monotonic()
        letter.send(self.telegram)

    def _backlog(self):
        return len(self.telegram.updates) + len(self.home.rows("SELECT 1 FROM inbox"))

    def _is_idle(self):
        return not self._backlog()


async def _until(condition):
    """Asks seldom, since each look at the database opens it anew."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.025)


async def weather(folder, *, seed, kills, messages, spares_last_tries=False):
    """The seed fixes the messages and the plan of kills; timing decides what each one hits."""
    chance = random.Random(seed)
    sent = letters(chance, messages)
    moments = [MOMENTS[each % len(MOMENTS)] for each in range(kills)]
    moments += ["SIGTERM"] * max(1, kills // _KILLS_A_SIGTERM)
    chance.shuffle(moments)
    write_tool(folder)
    async with (
        BreakingTelegram(random.Random(f"telegram {seed}"), _FAULT_RATE) as telegram,
        BreakingOllama(random.Random(f"ollama {seed}"), 2 * _FAULT_RATE, sent) as models,
        Home(folder, telegram, models) as home,
        asyncio.TaskGroup() as tasks,
    ):
        calm = asyncio.Event()
        storm = Storm(home, telegram, models, sent, chance, spares_last_tries)
        for double in (telegram, models):
            tasks.create_task(double.go_away_at_times(calm))
        for index, moment in enumerate(moments):
            first, last = (messages * each // len(moments) for each in (index, index + 1))
            await storm.live(moment, sent[first:last])
        calm.set()
        telegram.rate = models.rate = 0
        await storm.finish()
    return storm
