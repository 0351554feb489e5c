"""A press of a button, whose spinner turns until it is answered, once."""

import asyncio

from aiogram.exceptions import TelegramAPIError
from aiogram.types import CallbackQuery

from bot.telegram.client import OUTAGES
from router_core.waiting import until_set

_PATIENCE_SECONDS = 0.5
_TOAST_CHARS = 200


class Press:
    def __init__(self, query: CallbackQuery) -> None:
        self.query = query
        self.handled = asyncio.Event()
        self._is_answered = False

    @property
    def message_id(self) -> int | None:
        return self.query.message.message_id if self.query.message else None

    async def stop_spinner(self) -> None:
        """A moment late, in case there is a toast to show."""
        await until_set(self.handled, _PATIENCE_SECONDS)
        await self.toast("")

    async def toast(self, text: str) -> bool:
        """False if it could not be shown."""
        if self._is_answered or len(text) > _TOAST_CHARS:
            return False
        self._is_answered = True
        try:
            return await self.query.answer(text or None)
        except (TelegramAPIError, *OUTAGES):  # an old press cannot be answered, yet still counts
            return False
