"""Sends to Telegram: obeys 429, waits out an outage, and never lets text become markup."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from aiogram import Bot
from aiogram.exceptions import TelegramBadRequest, TelegramMigrateToChat, TelegramRetryAfter
from aiogram.methods import EditMessageText, SendMessage, TelegramMethod
from aiogram.types import InlineKeyboardMarkup, LinkPreviewOptions, ReplyParameters

from bot.telegram.client import OUTAGES
from bot.telegram.markup import Formatted, plain, split

log = logging.getLogger(__name__)

T = TypeVar("T")

_OUTAGE_WAITS = (1, 2, 4, 8, 15, *[30] * 60)


@dataclass(frozen=True)
class Pace:
    """Seconds between calls. Telegram allows one a second in a chat, 20 a minute in a group."""

    draft: float = 0.6
    private: float = 1.1
    group: float = 3.1
    status: float = 0.5
    """How long a wait lasts before its reason is shown."""
    gather: float = 2.0
    """How long a message that may have been cut waits for its next part."""


@dataclass(frozen=True)
class Address:
    chat_id: int
    topic: int | None = None
    reply_to: int | None = None

    @property
    def is_private(self) -> bool:
        return self.chat_id > 0


class Outbox:
    def __init__(self, bot: Bot, pace: Pace) -> None:
        self._bot = bot
        self.pace = pace
        self.without_drafts: set[int] = set()
        self.drafts: dict[tuple[int, int], Address] = {}
        """Those of the answers that are being written, by chat and draft id."""
        self._quiet_until: dict[int, float] = {}

    def message_gap(self, to: Address) -> float:
        return self.pace.private if to.is_private else self.pace.group

    async def attempt(self, to: Address, method: TelegramMethod[T]) -> T | None:
        """For what may be skipped, such as a preview. None if now is a bad time."""
        if self._quiet_for(to) > 0:
            return None
        try:
            return await self._bot(method, request_timeout=15)
        except TelegramRetryAfter as error:
            self._keep_quiet(to, error.retry_after)
        except OUTAGES:
            self._keep_quiet(to, _OUTAGE_WAITS[0])
        return None

    async def deliver(
        self,
        to: Address,
        text: Formatted,
        *,
        replacing: int | None = None,
        keyboard: InlineKeyboardMarkup | None = None,
        skip: int = 0,
        on_part_sent: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """Send the whole text, in order. Its first part takes the place of message `replacing`."""
        parts = split(text)
        for number, part in enumerate(parts[skip:], skip):
            if number > skip:
                await asyncio.sleep(self.message_gap(to))
            markup = keyboard if number == len(parts) - 1 else None
            await self._put(to, part, None if number else replacing, markup)
            if on_part_sent:
                await on_part_sent()

    async def _put(
        self,
        to: Address,
        part: Formatted,
        replacing: int | None,
        markup: InlineKeyboardMarkup | None,
    ) -> None:
        try:
            await self.insist(to, write(to, part, replacing, markup))
        except TelegramBadRequest as error:
            problem = error.message.lower()
            if "not modified" in problem:
                return
            if part.entities() and "to edit" not in problem:
                await self._put(to, plain(part.text), replacing, markup)
            elif replacing:  # the person deleted the preview
                await self._put(to, part, None, markup)
            else:
                raise

    async def insist(
        self, to: Address, method: TelegramMethod[Any], seconds: int | None = None
    ) -> None:
        waits = iter(_OUTAGE_WAITS)
        while True:
            if (quiet := self._quiet_for(to)) > 0:
                await asyncio.sleep(quiet)
                continue
            try:
                await self._bot(method, request_timeout=seconds)
                return
            except TelegramMigrateToChat as error:
                method = method.model_copy(update={"chat_id": error.migrate_to_chat_id})
            except TelegramRetryAfter as error:
                log.info("Telegram asks for a pause of %d s.", error.retry_after)
                self._keep_quiet(to, error.retry_after)
            except OUTAGES:
                if (wait := next(waits, None)) is None:
                    raise
                self._keep_quiet(to, wait)

    def _quiet_for(self, to: Address) -> float:
        return self._quiet_until.get(to.chat_id, 0) - time.monotonic()

    def _keep_quiet(self, to: Address, seconds: float) -> None:
        self._quiet_until[to.chat_id] = time.monotonic() + max(seconds, self._quiet_for(to))


def write(
    to: Address, part: Formatted, replacing: int | None, markup: InlineKeyboardMarkup | None = None
) -> TelegramMethod[Any]:
    """The call that puts one message in the chat."""
    content: dict[str, Any] = {
        "chat_id": to.chat_id,
        "text": part.text,
        "entities": part.entities() or None,
        "parse_mode": None,
        # A preview would make Telegram fetch an address that a model wrote.
        "link_preview_options": LinkPreviewOptions(is_disabled=True),
        "reply_markup": markup,
    }
    if replacing:
        return EditMessageText(message_id=replacing, **content)
    if to.reply_to:
        content["reply_parameters"] = ReplyParameters(
            message_id=to.reply_to, allow_sending_without_reply=True
        )
    return SendMessage(message_thread_id=to.topic, **content)
