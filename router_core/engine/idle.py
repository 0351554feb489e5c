"""Lets background work run only while no person is waiting."""

import asyncio
import statistics
import time
from collections import deque
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
Work = Callable[[], Coroutine[Any, Any, T]]

_GAPS_KEPT = 3
_GAPS_IN_A_SILENCE = 3
_FADING = 0.97


@dataclass
class Estimate:
    """How long one kind of work takes, learnt from the attempts at it."""

    seconds: float = 0

    def note(self, seconds: float, *, finished: bool) -> None:
        self.seconds = min(self.seconds, seconds) if finished else max(self.seconds, 2 * seconds)

    def fade(self) -> None:
        """After each turn, so that one unlucky attempt does not put the work off for good."""
        self.seconds *= _FADING


class Idle:
    def __init__(self) -> None:
        self._turns = 0
        self._since = -float("inf")
        self._gaps = deque([float("inf")], _GAPS_KEPT)
        self._quiet = asyncio.Event()
        self._quiet.set()
        self._working: set[asyncio.Task[Any]] = set()

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        if not self._turns:
            self._gaps.append(time.monotonic() - self._since)
        self._turns += 1
        self._quiet.clear()
        for task in self._working:
            task.cancel()
        try:
            yield
        finally:
            self._turns -= 1
            self._since = time.monotonic()
            if not self._turns:
                self._quiet.set()

    async def wait(self, pause: float = 0) -> None:
        """Until no turn has run for `pause` seconds."""
        await self._wait(lambda: pause)

    def has_time_for(self, seconds: float) -> bool:
        """Whether people have lately left that long between turns."""
        return statistics.median(self._gaps) >= seconds

    async def run(self, work: Work[T], pause: float = 0) -> T:
        """A turn cancels the work, which then starts again after it."""
        while True:
            await self.wait(pause)
            if not (task := await self.attempt(work)).cancelled():
                return task.result()

    async def run_paced(self, work: Work[T], estimate: Estimate, pause: float, silence: float) -> T:
        """As `run`, for work that spoils the prompt cache even if it is cancelled.

        Where people reply too quickly for it, it waits until they have stopped: for `silence`
        seconds, and for several of their usual gaps.
        """

        def delay() -> float:
            if not silence or self.has_time_for(pause + estimate.seconds):
                return pause
            return max(silence, _GAPS_IN_A_SILENCE * statistics.median(self._gaps))

        while True:
            await self._wait(delay)
            if not (task := await self.attempt(work, estimate)).cancelled():
                return task.result()

    async def attempt(self, work: Work[T], estimate: Estimate | None = None) -> asyncio.Task[T]:
        """Runs the work now, which must be an idle moment. Returns its task, done or cancelled."""
        task, started = asyncio.create_task(work()), time.monotonic()
        self._working.add(task)
        try:
            await asyncio.wait([task])
        finally:
            self._working.discard(task)
            if task.cancel():
                await asyncio.wait([task])
        if estimate and (task.cancelled() or not task.exception()):
            estimate.note(time.monotonic() - started, finished=not task.cancelled())
        return task

    async def _wait(self, pause: Callable[[], float]) -> None:
        while (left := self._since + pause() - time.monotonic()) > 0 or self._turns:
            await (self._quiet.wait() if self._turns else asyncio.sleep(left))
