"""Long polling that stores an update before Telegram is told that it arrived.

aiogram's own loop confirms updates while they are still being handled, so a crash loses them.
"""

import asyncio
import logging
import time

from aiogram import Bot, Dispatcher
from aiogram.exceptions import (
    TelegramAPIError,
    TelegramConflictError,
    TelegramRetryAfter,
    TelegramUnauthorizedError,
)
from aiogram.types import Update

from bot.telegram.client import GIVE_WAY_SECONDS, OUTAGES, TelegramUnreachable, TokenRejected
from router_core.errors import StoreError
from router_core.store.inbox import Inbox, Pending

log = logging.getLogger(__name__)

_POLL_SECONDS = 25
_DRAIN_SECONDS = 4
_MAX_PAUSE_SECONDS = 30
_QUIET_SECONDS = 24 * 3600
# A press carries the message under its button, which may show the very fact that is being erased.
_UNREAD = {"callback_query": {"message": {"text", "entities", "reply_markup"}}}


class Poller:
    def __init__(self, bot: Bot, dispatcher: Dispatcher, inbox: Inbox) -> None:
        self._bot = bot
        self._dispatcher = dispatcher
        self._inbox = inbox
        self._offset: int | None = None
        self._last_update_at = time.monotonic()
        self._handling: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Until cancelled. What cannot be finished soon after that is handled at the next start."""
        try:
            for pending in await self._inbox.reopen():
                self._start(pending)
            await self._poll_for_ever()
        finally:
            await self._drain()

    async def _poll_for_ever(self) -> None:
        failures = 0
        while True:
            try:
                await self._poll()
            except TelegramUnauthorizedError:
                raise TokenRejected from None
            except TelegramRetryAfter as error:
                await asyncio.sleep(error.retry_after)
            except (TelegramAPIError, StoreError, *OUTAGES) as error:
                if not failures:
                    log.warning("%s Trying again until it works.", _explain(error))
                failures += 1
                await asyncio.sleep(min(failures, _MAX_PAUSE_SECONDS))
            else:
                if failures:
                    log.info("Messages are arriving again.")
                failures = 0

    async def _poll(self) -> None:
        updates = await self._bot.get_updates(
            offset=self._offset,
            timeout=_POLL_SECONDS,
            allowed_updates=self._dispatcher.resolve_used_update_types(),
            request_timeout=_POLL_SECONDS + 15,
        )
        if updates:
            payloads = [
                update.model_dump_json(exclude_unset=True, by_alias=True, exclude=_UNREAD)
                for update in updates
            ]
            # Started together, the parts of one message find each other with no wait.
            for update, pending in zip(updates, await self._inbox.add(payloads), strict=True):
                if pending:
                    self._start(pending, update)
            self._offset, self._last_update_at = updates[-1].update_id + 1, time.monotonic()
            await asyncio.sleep(GIVE_WAY_SECONDS)
        # After a quiet week the ids restart anywhere, and an old offset could hide them.
        if time.monotonic() - self._last_update_at > _QUIET_SECONDS:
            self._offset = None

    def _start(self, pending: Pending, update: Update | None = None) -> None:
        task = asyncio.create_task(self._handle(pending, update))
        self._handling.add(task)
        task.add_done_callback(self._handling.discard)

    async def _handle(self, pending: Pending, update: Update | None) -> None:
        try:
            update = update or Update.model_validate_json(
                pending.payload, context={"bot": self._bot}
            )
            await self._dispatcher.feed_update(self._bot, update, pending=pending)
        except Exception:
            log.exception("An update could not be handled.")
        try:
            await self._inbox.done(pending)
        except StoreError as error:
            log.error("%s", error)

    async def _drain(self) -> None:
        if self._handling:
            _, unfinished = await asyncio.wait(self._handling, timeout=_DRAIN_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)


def _explain(error: Exception) -> str:
    if isinstance(error, TelegramConflictError):
        if "webhook" in error.message.lower():
            return "This bot has a webhook, which blocks polling. Remove it with deleteWebhook."
        return "Another program is using this bot's token. Stop it."
    return str(TelegramUnreachable() if isinstance(error, OUTAGES) else error)
