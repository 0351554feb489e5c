"""Tries a message again after a crash or a database error, but not for ever."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import TypeVar

from router_core.errors import StoreError
from router_core.store import Store
from router_core.store.failures import UnusableDatabase
from router_core.store.inbox import Inbox, Pending

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_TRIES = 4
_SUSPECT_AFTER = 2
_STORE_TRIES = 3
_PROBE_SECONDS = 1.0


def is_given_up(pending: Pending) -> bool:
    return pending.attempts >= MAX_TRIES and not pending.turn_id


class CrashCounter:
    """Counts a crash against the message being worked on, and not those that wait behind it."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._one_suspect = asyncio.Lock()

    @asynccontextmanager
    async def counted(self, pending: Pending) -> AsyncIterator[None]:
        # Suspects run one at a time, or the one that crashes would use up the others' tries.
        async with self._one_suspect if pending.attempts >= _SUSPECT_AFTER else nullcontext():
            if pending.is_replay:  # the first try was counted when it was stored
                pending.attempts += 1
                await self._inbox.save_progress(pending)
            try:
                yield
            except asyncio.CancelledError:  # being told to stop is no crash
                pending.attempts -= 1
                with suppress(StoreError):
                    await self._inbox.save_progress(pending)
                raise


@asynccontextmanager
async def not_counted(inbox: Inbox, pending: Pending) -> AsyncIterator[None]:
    """Wraps a wait, during which a crash is not this message's fault."""
    pending.attempts -= 1
    try:
        await inbox.save_progress(pending)
        yield
    finally:
        pending.attempts += 1
    await inbox.save_progress(pending)


async def retry_store_errors(
    store: Store,
    pending: Pending,
    work: Callable[[], Awaitable[T]],
    on_first_error: Callable[[], Awaitable[None]] | None = None,
) -> T:
    """Waits out a lock or a full disk. The message then goes on as it would after a crash."""
    for failures in range(_STORE_TRIES - 1):
        try:
            return await work()
        except UnusableDatabase:
            raise
        except StoreError as error:
            log.error("%s A message waits for that.", error)
        if on_first_error and not failures:
            await on_first_error()
        await store.db.until_writable(_PROBE_SECONDS)
        await store.inbox.resume(pending)
    return await work()
