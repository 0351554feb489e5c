"""An answer while it is being written: a draft in a private chat, otherwise paced edits."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiogram.enums import ChatAction
from aiogram.exceptions import TelegramAPIError, TelegramNotFound
from aiogram.methods import SendChatAction, SendMessageDraft, TelegramMethod
from aiogram.types import Message

from bot.markup import Formatted, from_markdown, italic, open_fence, plain, split
from bot.telegram.client import DEFER_SECONDS
from bot.telegram.outbox import Address, Outbox, entities_of, message_call
from router_core.threads import off_loop_if_long
from router_core.waiting import until_set

log = logging.getLogger(__name__)

_TYPING_SECONDS = 4.5
_DRAFT_REFRESH_SECONDS = 20  # a draft disappears after 30
_LANDING_SECONDS = 2
_RENDERED_CHARS = 12_000  # a preview is one message, so a long answer is never rendered whole


def latest_part(markdown: str) -> str:
    """Drops the first half of a long text. A code block that is cut is opened again."""
    if len(markdown) <= _RENDERED_CHARS:
        return markdown
    middle = len(markdown) - _RENDERED_CHARS // 2
    cut = markdown.find("\n", middle, middle + 1000) + 1 or middle
    return open_fence(markdown[:cut]) + markdown[cut:]


class Preview:
    """Sends from a task of its own and always the latest text, so Telegram never slows a turn."""

    def __init__(
        self,
        outbox: Outbox,
        to: Address,
        message_id: int | None,
        on_sent: Callable[[int], Awaitable[None]],
        *,
        typing: bool,
        can_stop: bool,
        streams: bool,
    ) -> None:
        self._streams = streams
        self._can_stop = can_stop
        self._shows_typing = typing
        self._outbox = outbox
        self._to = to
        self._as_draft = to.is_private and to.chat_id not in outbox.without_drafts
        self._draft_id = 1 + secrets.randbelow(2**31 - 1)
        self._message_id = message_id
        self._on_sent = on_sent
        self._edited_at = 0.0
        self._heading = plain("")
        self._text = self._latest = ""
        """The answer's start, which an edited message shows, and its end, which a draft shows."""
        self._status, self._status_due = "", 0.0
        self._has_text = asyncio.Event()
        self._shown: Formatted | None = None
        self._is_text_drafted = False
        self._changed = asyncio.Event()
        self._closed = asyncio.Event()

    async def __aenter__(self) -> "Preview":
        self._outbox.drafts[self._to.chat_id, self._draft_id] = self._to
        self._typing = asyncio.create_task(self._keep_typing())
        self._showing = asyncio.create_task(self._keep_showing())
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        del self._outbox.drafts[self._to.chat_id, self._draft_id]
        self._closed.set()
        self._has_text.set()
        self._changed.set()
        self._typing.cancel()
        if failure:
            if not self._as_draft:  # the next try edits the message in flight, if it knows of it
                await asyncio.wait([self._showing], timeout=_LANDING_SECONDS)
            self._showing.cancel()
        else:  # a call in flight must land first, or it would arrive after the answer
            await self._showing
            if self._message_id:
                await asyncio.sleep(self._edited_at + self._outbox.pace.private - time.monotonic())

    def append(self, text: str) -> None:
        if len(self._text) < _RENDERED_CHARS:
            self._text += text
        elif not self._as_draft:  # an edited message has all that it can show
            return
        self._latest = latest_part(self._latest + text)
        self._status = ""
        self._has_text.set()
        self._changed.set()

    def show_status(self, status: str) -> None:
        """Shows it while there is no text, after a moment: a short wait needs no explanation."""
        if not self._status:
            self._status_due = time.monotonic() + self._outbox.pace.status
        self._status = status
        self._changed.set()

    def restart(self, heading: str | None = None) -> None:
        self._text = self._latest = ""
        self._is_text_drafted = False
        self._has_text.clear()
        if heading:
            self._heading = italic(heading) + plain("\n\n")
        self._changed.set()

    async def _keep_typing(self) -> None:
        to = self._to
        typing = SendChatAction(
            chat_id=to.chat_id, message_thread_id=to.topic, action=ChatAction.TYPING
        )
        await asyncio.sleep(DEFER_SECONDS)
        with suppress(TelegramAPIError):
            while self._shows_typing and not (self._shown and self._has_text.is_set()):
                await self._outbox.call_once(to, typing)
                await asyncio.sleep(_TYPING_SECONDS)

    async def _keep_showing(self) -> None:
        while self._streams:
            await until_set(self._changed, _DRAFT_REFRESH_SECONDS)
            if self._status and not self._heading:
                await until_set(self._has_text, self._status_due - time.monotonic())
            if self._closed.is_set():
                return
            self._changed.clear()
            # The first words never wait out the pause after a mere status.
            pause_ends = self._closed if self._text else self._has_text
            parts: list[Formatted] = []
            is_first_text = bool(self._text) and not self._is_text_drafted
            if self._as_draft and (parts := await self._rendered(self._latest)):
                quota, now = self._outbox.draft_quota, time.monotonic()
                if wait := quota.take(self._to.chat_id, now, is_first_text=is_first_text):
                    self._changed.set()
                    await until_set(pause_ends, wait)
                    continue
                await self._show_draft(parts[-1])
                self._is_text_drafted |= is_first_text and self._shown == parts[-1]
            if not self._as_draft and (parts := await self._rendered(self._text)):
                await self._show_message(parts[0])
            if parts:
                gap = self._outbox.draft_gap if self._as_draft else self._outbox.message_gap
                await until_set(pause_ends, gap(self._to))

    async def _rendered(self, text: str) -> list[Formatted]:
        heading = self._heading
        if not text:
            return split(heading + italic(self._status))
        return await off_loop_if_long(len(text), lambda: split(heading + from_markdown(text)))

    async def _show_draft(self, part: Formatted) -> None:
        draft = SendMessageDraft(
            chat_id=self._to.chat_id,
            message_thread_id=self._to.topic,
            draft_id=self._draft_id,
            text=part.text,
            entities=entities_of(part) or None,
            parse_mode=None,
            can_stop=self._can_stop or None,
            keep_on_stop=self._can_stop or None,
        )
        try:
            self._record(part, await self._send(draft))
        except TelegramAPIError as error:
            self._as_draft = False
            if isinstance(error, TelegramNotFound) or "peer_invalid" in error.message.lower():
                self._outbox.without_drafts.add(self._to.chat_id)

    async def _show_message(self, part: Formatted) -> None:
        if self._message_id and part == self._shown:
            return
        try:
            sent = await self._send(message_call(self._to, part, self._message_id))
        except TelegramAPIError as error:
            log.debug("A preview was refused: %s", error.message)
            return
        self._edited_at = time.monotonic()
        if isinstance(sent, Message) and not self._message_id:
            self._message_id = sent.message_id
            await self._on_sent(sent.message_id)
        self._record(part, sent)

    async def _send(self, method: TelegramMethod[Any]) -> object:
        return await self._outbox.call_once(self._to, method, has_text=bool(self._text))

    def _record(self, part: Formatted, result: object) -> None:
        if result is None:
            self._changed.set()
        else:
            self._shown = part
