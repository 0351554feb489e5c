"""Long polling that stores an update before Telegram is told that it arrived.

aiogram's own loop confirms updates while they are still being handled, so a crash loses them.
"""

import asyncio
import json
import logging
import time

from aiogram import Bot, Dispatcher
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramAPIError,
    TelegramConflictError,
    TelegramRetryAfter,
    TelegramUnauthorizedError,
)
from aiogram.types import Update

from bot.reports.incidents import Incident, Incidents
from bot.telegram.client import DEFER_SECONDS, OUTAGES, TelegramUnreachable, TokenRejected
from bot.telegram.outbox import Outbox
from bot.telegram.rich import load_json
from router_core.errors import StoreError
from router_core.store.inbox import Inbox, Pending

log = logging.getLogger(__name__)

_POLL_SECONDS = 20
_STALL_SECONDS = 10
_BATCH = 100
_DRAIN_SECONDS = 4
_MAX_PAUSE_SECONDS = 10
_STORE_RETRY_SECONDS = 5
_CONFLICT_OVER_SECONDS = 120  # two programs take turns, so one good poll means nothing
_CONFLICTS_TO_ALERT = 3  # one that is being replaced causes a conflict or two
_QUIET_SECONDS = 24 * 3600
# A press carries the message under its button, which may show the very fact that is being erased.
_UNREAD = {"callback_query": {"message": {"text", "entities", "reply_markup"}}}

_Received = tuple[int, str, Update | None]
"""An update's id, its JSON, and itself if aiogram could read it."""


class Poller:
    def __init__(
        self, bot: Bot, dispatcher: Dispatcher, inbox: Inbox, outbox: Outbox, incidents: Incidents
    ) -> None:
        self._bot = bot
        self._dispatcher = dispatcher
        self._inbox = inbox
        self._outbox = outbox
        self._incidents = incidents
        self._offset: int | None = None
        self._last_update_at = time.monotonic()
        self._last_conflict_at, self._conflicts = -float("inf"), 0
        self._is_catching_up = True
        self._handling: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Runs until cancelled. What cannot be finished soon then is left for the next start."""
        try:
            if left := await self._inbox.reopen():
                log.info("Going on with the updates that the last run left: %d.", len(left))
            for pending in left:
                self._start(pending)
            await self._poll_for_ever()
        finally:
            await self._drain()

    async def _poll_for_ever(self) -> None:
        failures, logged = 0, ""
        while True:
            try:
                await self._poll_or_resolve_conflict()
            except TelegramUnauthorizedError:
                raise TokenRejected from None
            except TelegramRetryAfter as error:
                await asyncio.sleep(error.retry_after)
            except (TelegramAPIError, StoreError, *OUTAGES) as error:
                problem = str(TelegramUnreachable() if isinstance(error, OUTAGES) else error)
                if problem != logged:
                    log.warning("%s Trying again until it works.", problem)
                failures, logged, self._is_catching_up = failures + 1, problem, True
                await asyncio.sleep(min(failures, _MAX_PAUSE_SECONDS))
            else:
                if failures:
                    log.info("Messages are arriving again.")
                failures, logged = 0, ""

    async def _poll_or_resolve_conflict(self) -> None:
        try:
            await self._poll()
        except TelegramConflictError as error:
            is_first = time.monotonic() - self._last_conflict_at > _CONFLICT_OVER_SECONDS
            self._last_conflict_at = time.monotonic()
            self._conflicts = 1 if is_first else self._conflicts + 1
            if "webhook" in error.message.lower():
                await self._bot.delete_webhook(drop_pending_updates=False, request_timeout=15)
                if is_first:
                    log.warning("This bot had a webhook, which blocks polling. It is removed.")
                    return
            elif is_first:
                log.warning("Another program is using this bot's token. Stop it.")
            if self._conflicts >= _CONFLICTS_TO_ALERT:
                self._incidents["rival"] = Incident("rival")
            await asyncio.sleep(_MAX_PAUSE_SECONDS / (10 if is_first else 2))
        else:
            if time.monotonic() - self._last_conflict_at > _CONFLICT_OVER_SECONDS:
                self._incidents.pop("rival", None)

    async def _poll(self) -> None:
        updates = await self._receive()
        is_late, self._is_catching_up = self._is_catching_up, len(updates) >= _BATCH
        if updates:
            stored = await self._inbox.add([(number, text) for number, text, _ in updates])
            # Started together, the parts of one message find each other with no wait.
            for (_, _, update), pending in zip(updates, stored, strict=True):
                if pending:
                    pending.is_late = is_late
                    self._start(pending, update)
            self._offset, self._last_update_at = updates[-1][0] + 1, time.monotonic()
            await asyncio.sleep(DEFER_SECONDS)
        # After a quiet week the ids restart anywhere, and an old offset could hide them.
        if time.monotonic() - self._last_update_at > _QUIET_SECONDS:
            self._offset = None

    async def _receive(self) -> list[_Received]:
        try:
            updates = await self._bot.get_updates(
                offset=self._offset,
                timeout=_POLL_SECONDS,
                allowed_updates=self._dispatcher.resolve_used_update_types(),
                request_timeout=_POLL_SECONDS + _STALL_SECONDS,
            )
        except ClientDecodeError as error:
            # One update that aiogram cannot read would otherwise hold up the rest for a day.
            raw = error.data.get("result") if isinstance(error.data, dict) else None
            if not (isinstance(raw, list) and raw and all(map(_has_an_id, raw))):
                raise
            return [self._read_alone(each) for each in raw]
        return [(update.update_id, _as_stored(update), update) for update in updates]

    def _read_alone(self, raw: dict[str, int]) -> _Received:
        update = self._parsed(text := json.dumps(raw))
        return raw["update_id"], _as_stored(update) if update else text, update

    def _parsed(self, payload: str) -> Update | None:
        try:
            return Update.model_validate(load_json(payload), context={"bot": self._bot})
        except ValueError:
            return None

    def _start(self, pending: Pending, update: Update | None = None) -> None:
        task = asyncio.create_task(self._handle(pending, update))
        self._handling.add(task)
        task.add_done_callback(self._handling.discard)

    async def _handle(self, pending: Pending, update: Update | None) -> None:
        is_kept = False
        try:
            if update := update or self._parsed(pending.payload):
                await self._dispatcher.feed_update(self._bot, update, pending=pending)
            else:
                log.warning("An update is of a shape that aiogram cannot read, and is skipped.")
        except* TelegramUnauthorizedError:
            is_kept = True  # for the start with a new token
        except* StoreError as errors:
            log.error("%s", errors.exceptions[0])
        except* Exception:
            log.exception("An update could not be handled.")
        if not is_kept:
            await self._forget(pending)

    async def _forget(self, pending: Pending) -> None:
        """Keeps trying: left in the inbox, it would be answered again at the next start."""
        while True:
            try:
                return await self._inbox.done(pending)
            except StoreError:
                await asyncio.sleep(_STORE_RETRY_SECONDS)

    async def _drain(self) -> None:
        if self._handling:
            _, unfinished = await asyncio.wait(self._handling, timeout=_DRAIN_SECONDS)
            # Cut off now, a message that is on its way would be sent again at the next start.
            deadline = time.monotonic() + _DRAIN_SECONDS / 2
            while self._outbox.parts_under_way and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(DEFER_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)


def _as_stored(update: Update) -> str:
    return update.model_dump_json(exclude_unset=True, by_alias=True, exclude=_UNREAD)


def _has_an_id(raw: object) -> bool:
    return isinstance(raw, dict) and isinstance(raw.get("update_id"), int)
