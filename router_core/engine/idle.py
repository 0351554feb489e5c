"""Lets background work run only while no person is waiting."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class Idle:
    def __init__(self) -> None:
        self._turns = 0
        self._since = -float("inf")
        self._quiet = asyncio.Event()
        self._quiet.set()
        self._working: set[asyncio.Task[Any]] = set()

    @contextmanager
    def interrupted(self) -> Iterator[None]:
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
        while (left := self._since + pause - time.monotonic()) > 0 or self._turns:
            await (self._quiet.wait() if self._turns else asyncio.sleep(left))

    async def run(self, work: Callable[[], Coroutine[Any, Any, T]], pause: float = 0) -> T:
        """A turn cancels the work, which then starts again after it."""
        while True:
            await self.wait(pause)
            task = asyncio.create_task(work())
            self._working.add(task)
            try:
                await asyncio.wait([task])
            finally:
                self._working.discard(task)
                if task.cancel():
                    await asyncio.wait([task])
            if not task.cancelled():
                return task.result()
