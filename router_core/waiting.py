"""Waits with a time limit, and work that goes on meanwhile."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")


async def wait_for(work: Awaitable[_Result], seconds: float) -> _Result:
    """On Python 3.11, asyncio's own loses a cancellation that comes just as the work ends."""
    async with asyncio.timeout(seconds):
        return await work


async def until_set(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await wait_for(event.wait(), seconds)


@asynccontextmanager
async def in_background(*works: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """They are cancelled when the block ends. One that fails is logged, and ends no other."""
    tasks = [asyncio.create_task(work) for work in works]
    for task in tasks:
        task.add_done_callback(_log_failure)
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _log_failure(task: "asyncio.Task[None]") -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("Background work has failed.", exc_info=error)
