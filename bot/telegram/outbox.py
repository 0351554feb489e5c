"""Sends to Telegram: obeys 429, waits out an outage, and never lets text become markup."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from aiogram import Bot
from aiogram.exceptions import (
    TelegramBadRequest,
    TelegramEntityTooLarge,
    TelegramMigrateToChat,
    TelegramRetryAfter,
)
from aiogram.methods import EditMessageText, SendMessage, TelegramMethod
from aiogram.types import (
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    Message,
    MessageEntity,
    ReplyParameters,
)

from bot.markup import Formatted, plain, split
from bot.markup.formatted import utf16_offsets
from bot.telegram.client import OUTAGES, was_accepted
from bot.telegram.draft_quota import DraftQuota, PreviewQuota
from router_core.threads import off_loop_if_long

log = logging.getLogger(__name__)

T = TypeVar("T")

_OUTAGE_WAITS = (1, 2, 4, 8)
_UPLOAD_TRIES = 20  # a file may be too large for the line, and must not block its chat for ever
_ANY_CHAT_GAP = 1 / 25  # Telegram allows 30 messages a second in all


@dataclass(frozen=True)
class Pace:
    """Seconds between calls. Telegram allows one a second in a chat, 20 a minute in a group."""

    draft: float = 0.9
    """The drafts of a chat's topics share it."""
    private: float = 1.1
    group: float = 3.1
    status: float = 0.5
    """How long a wait lasts before its reason is shown."""
    next_part: float = 2.0
    """How long a message that may have been cut waits for its next part."""
    previews_a_second: int = 16
    """In all chats together."""


@dataclass(frozen=True)
class Address:
    chat_id: int
    topic: int | None = None
    reply_to: int | None = None

    @property
    def is_private(self) -> bool:
        return self.chat_id > 0


class Outbox:
    def __init__(self, bot: Bot, pace: Pace, spool_dir: Path) -> None:
        self._bot = bot
        self.pace = pace
        self.spool_dir = spool_dir
        """Where a file waits while it is uploaded."""
        self.without_drafts: set[int] = set()
        self.drafts: dict[tuple[int, int], Address] = {}
        """Where each draft that is being written goes, by chat and draft id."""
        self.draft_quota = DraftQuota()
        self._preview_quota = PreviewQuota(pace.previews_a_second)
        self._quiet_until: dict[int, float] = {}
        self._backlog_slots: dict[int, float] = {}
        self._any_chat_slot = 0.0
        self._held_until: dict[int, float] = {}
        self.parts_under_way = 0
        """Messages that Telegram may have accepted, and that are not yet recorded as sent."""

    def message_gap(self, to: Address) -> float:
        return self.pace.private if to.is_private else self.pace.group

    def draft_gap(self, to: Address) -> float:
        return self.pace.draft * max(sum(chat == to.chat_id for chat, _ in self.drafts), 1)

    def note_held(self, to: Address) -> None:
        """Records the end of a long wait, during which the chat's messages may have piled up."""
        self._held_until[to.chat_id] = time.monotonic()

    def was_held(self, to: Address, since: float) -> bool:
        return self._held_until.get(to.chat_id, since) > since

    async def pace_backlog(self, to: Address, *, just_wrote: bool) -> None:
        """Waits until one more late message of this chat may be handled."""
        now, gap = time.monotonic(), self.message_gap(to)
        slot = max(now + gap if just_wrote else now, self._backlog_slots.get(to.chat_id, 0))
        self._backlog_slots[to.chat_id] = slot + gap
        await asyncio.sleep(slot - now)
        self._any_chat_slot = max(now := time.monotonic(), self._any_chat_slot + _ANY_CHAT_GAP)
        await asyncio.sleep(self._any_chat_slot - now)

    async def call_once(
        self, to: Address, method: TelegramMethod[T], *, has_text: bool = False
    ) -> T | None:
        """Tries once, for a preview. Returns None in an outage, a 429's pause or a crowd."""
        now = time.monotonic()
        if self._quiet_for(to) > 0 or not self._preview_quota.admits(now, has_text=has_text):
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
    ) -> int:
        """Sends a text in parts, and returns their number. The first edits message `replacing`."""
        parts = await off_loop_if_long(len(text.text), split, text)
        for number, part in enumerate(parts[skip:], skip):
            if number > skip:
                await asyncio.sleep(self.message_gap(to))
            markup = keyboard if number == len(parts) - 1 else None
            self.parts_under_way += 1
            try:
                await self._put(to, part, None if number else replacing, markup)
                if on_part_sent:
                    await on_part_sent()
            finally:
                self.parts_under_way -= 1
        return len(parts)

    async def post(
        self,
        to: Address,
        text: Formatted,
        replacing: int | None,
        markup: InlineKeyboardMarkup | None,
    ) -> int | None:
        """Sends or edits one message, whose id it returns if that is known."""
        sent = await self._put(to, split(text)[0], replacing, markup)
        return sent.message_id if isinstance(sent, Message) else None

    async def _put(
        self,
        to: Address,
        part: Formatted,
        replacing: int | None,
        markup: InlineKeyboardMarkup | None,
    ) -> object:
        try:
            return await self.call_with_retries(to, message_call(to, part, replacing, markup))
        except TelegramBadRequest as error:
            problem = error.message.lower()
            if "not modified" in problem:
                return None
            if part.spans and "to edit" not in problem:
                return await self._put(to, plain(part.text), replacing, markup)
            if replacing:  # the person deleted it
                return await self._put(to, part, None, markup)
            raise

    async def call_with_retries(
        self, to: Address, method: TelegramMethod[Any], upload_seconds: int | None = None
    ) -> object:
        """Makes the call, however long an outage lasts."""
        failures, was_held, result = 0, False, None
        while True:
            if (quiet := self._quiet_for(to)) > 0:
                await asyncio.sleep(quiet)
                continue
            try:
                result = await self._bot(method, request_timeout=upload_seconds)
                break
            except TelegramMigrateToChat as error:
                method = method.model_copy(update={"chat_id": error.migrate_to_chat_id})
            except TelegramRetryAfter as error:
                log.info("Telegram asks for a pause of %d s.", error.retry_after)
                self._keep_quiet(to, error.retry_after)
                was_held = True
            except OUTAGES as error:
                if was_accepted(error):
                    break
                is_hopeless = upload_seconds and failures >= _UPLOAD_TRIES
                if is_hopeless or isinstance(error, TelegramEntityTooLarge):
                    raise
                if not failures:
                    log.warning("A reply to chat %d waits for Telegram to answer.", to.chat_id)
                self._keep_quiet(to, outage_wait(failures))
                failures, was_held = failures + 1, True
        if was_held:
            self.note_held(to)
        return result

    def _quiet_for(self, to: Address) -> float:
        return self._quiet_until.get(to.chat_id, 0) - time.monotonic()

    def _keep_quiet(self, to: Address, seconds: float) -> None:
        self._quiet_until[to.chat_id] = time.monotonic() + max(seconds, self._quiet_for(to))


def outage_wait(failures: int) -> float:
    return _OUTAGE_WAITS[min(failures, len(_OUTAGE_WAITS) - 1)]


def message_call(
    to: Address, part: Formatted, replacing: int | None, markup: InlineKeyboardMarkup | None = None
) -> TelegramMethod[Any]:
    """Returns the call that sends one message, or edits message `replacing`."""
    content: dict[str, Any] = {
        "chat_id": to.chat_id,
        "text": part.text,
        "entities": entities_of(part) or None,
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


def entities_of(formatted: Formatted) -> list[MessageEntity]:
    """The Bot API counts offsets in UTF-16 units."""
    offsets = utf16_offsets(formatted.text)
    return [
        MessageEntity(
            type=span.style,
            offset=offsets[span.start],
            length=offsets[span.end] - offsets[span.start],
            url=span.url,
            language=span.language,
        )
        for span in formatted.spans
    ]
