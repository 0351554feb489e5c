"""A limited process that stays for further calls, where its imports take longer than a call."""

import asyncio
import pickle
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar, cast

from router_core.isolation.parent import failure_of, started

_Result = TypeVar("_Result")
_IDLE_SECONDS = 600


class Worker:
    """Calls run one at a time. The process starts at need, and ends when it has long been idle."""

    def __init__(self, warm_up: Callable[[], object], *, seconds: int, megabytes: int) -> None:
        self._warm_up, self._limits = warm_up, (seconds, megabytes)
        self._thread = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None
        self._ending: asyncio.TimerHandle | None = None

    def start(self) -> None:
        """Returns at once, and has the process ready for a call that is about to come."""
        if self._ending:
            self._ending.cancel()
        loop = asyncio.get_running_loop()
        self._ending = loop.call_later(_IDLE_SECONDS, self._thread.submit, self._end)
        self._thread.submit(lambda: self._process or self._call(self._warm_up))

    async def call(self, call: Callable[[], _Result]) -> _Result:
        """Returns and raises as `isolated` does."""
        self.start()
        return await asyncio.wrap_future(self._thread.submit(self._call, call))

    async def aclose(self) -> None:
        if self._ending:
            self._ending.cancel()
            self._thread.shutdown(wait=False, cancel_futures=True)
            if process := self._process:
                process.kill()
            await asyncio.to_thread(self._thread.shutdown)
            self._end()

    def _call(self, call: Callable[[], _Result]) -> _Result:
        process = self._process = self._process or started(*self._limits)
        assert process.stdin and process.stdout
        try:
            pickle.dump(call, process.stdin)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end()
            raise failure_of(process) from None
        if isinstance(error, MemoryError):  # it may have left a part of the call unread
            self._end()
        if error:
            raise error
        return cast(_Result, result)

    def _end(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()
