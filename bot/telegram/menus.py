"""The command menus: one for each language and kind of chat, and an admin's own."""

import asyncio
import logging

from aiogram import Bot
from aiogram.types import (
    BotCommand,
    BotCommandScopeAllGroupChats,
    BotCommandScopeChat,
    BotCommandScopeUnion,
)

from bot.app import App
from bot.commands import offered_commands
from bot.locales import READ_RUSSIAN, Texts
from bot.telegram.access import Access
from bot.telegram.client import CALL_ERRORS

log = logging.getLogger(__name__)

_OWN_MENUS = "own_menus"


class Menus:
    def __init__(self, app: App, bot: Bot, access: Access) -> None:
        self._store = app.store
        self._bot = bot
        self._access = access
        self._own: dict[int, tuple[bool, str | None]] = {}
        """By private chat: whether its menu is an admin's, and its chosen language."""

    async def register(self) -> None:
        # Somebody who had a menu of their own may no longer be an admin.
        earlier: list[int] = await self._store.state.get(_OWN_MENUS) or []
        await asyncio.gather(
            self._put(None, to_admin=False, in_group=False),
            self._put(BotCommandScopeAllGroupChats(), to_admin=False, in_group=True),
            *(self.refresh(each, force=True) for each in {*earlier, *self._access.admin_ids}),
        )

    async def refresh(self, chat_id: int, *, force: bool = False) -> None:
        """Sets a private chat's own menu, if its rights or its language have changed."""
        scope = self._access.private_chat(chat_id).scope
        language = (await self._store.preferences.of(scope)).language
        is_admin = chat_id in self._access.admin_ids
        if not force and self._own.get(chat_id, (False, None)) == (is_admin, language):
            return
        chat = BotCommandScopeChat(chat_id=chat_id)
        if await self._put(chat, to_admin=is_admin, in_group=False, chosen=language):
            self._own[chat_id] = (is_admin, language)
            await self._store.state.put(_OWN_MENUS, list(self._own))

    async def _put(
        self,
        scope: BotCommandScopeUnion | None,
        *,
        to_admin: bool,
        in_group: bool,
        chosen: str | None = None,
    ) -> bool:
        names = offered_commands(to_admin=to_admin, in_group=in_group)
        try:
            for code in (None, *READ_RUSSIAN):
                say = Texts.for_code(chosen or code)
                menu = [BotCommand(command=name, description=say(f"menu.{name}")) for name in names]
                await self._bot.set_my_commands(menu, scope, code, request_timeout=10)
        except CALL_ERRORS as error:
            # An admin who has never written has no chat yet, and gets the menu when they do.
            if "chat not found" not in str(error).lower():
                log.warning("A command menu was not updated; commands still work. %s", error)
            return False
        return True
