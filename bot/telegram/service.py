"""Starts the Telegram bot, and runs it until it is cancelled."""

import asyncio
import logging
from functools import partial

from aiogram import Bot
from aiogram.exceptions import TelegramAPIError
from aiogram.types import BotCommand, User

from bot.app import App
from bot.commands import COMMANDS
from bot.locales import LANGUAGES, Texts
from bot.telegram.access import Access
from bot.telegram.client import OUTAGES, TelegramUnreachable, identify, make_bot
from bot.telegram.handlers import Handlers
from bot.telegram.outbox import Outbox, Pace
from bot.telegram.pairing import Pairing
from bot.telegram.polling import Poller
from bot.telegram.replies import send_notice
from router_core.types import utc_now

log = logging.getLogger(__name__)

_RETRY_SECONDS = 3


async def serve(app: App, token: str, pace: Pace | None = None) -> None:
    async with make_bot(token, app.settings) as bot:
        me = await _wait_for_telegram(bot)
        access, pairing = Access(app.settings, await app.owner_id()), Pairing(me.username or "")
        outbox = Outbox(bot, pace or Pace())
        handlers = Handlers(app, me, outbox, access, pairing)
        app.upkeep.listener = partial(send_notice, app, outbox, access)
        log.info("Running as @%s.", me.username)
        if access.owner_id is None:
            pairing.offer(utc_now())
        await _register_menu(bot)
        await Poller(bot, handlers.dispatcher(), app.store.inbox).run()


async def _wait_for_telegram(bot: Bot) -> User:
    reported = False
    while True:
        try:
            return await identify(bot)
        except TelegramUnreachable as error:
            if not reported:
                log.warning("%s Trying again until it works.", error)
            reported = True
            await asyncio.sleep(_RETRY_SECONDS)


async def _register_menu(bot: Bot) -> None:
    names = [
        name for name, command in COMMANDS.items() if command.listed and not command.admins_only
    ]
    try:
        for language in LANGUAGES:
            say = Texts(language)
            menu = [BotCommand(command=name, description=say(f"menu.{name}")) for name in names]
            code = None if language == "en" else language
            await bot.set_my_commands(menu, language_code=code, request_timeout=10)
    except (TelegramAPIError, *OUTAGES) as error:
        log.warning("The command menu was not updated; commands still work. %s", error)
