"""Starts the Telegram bot, and runs it until it is cancelled."""

import asyncio
import logging

from aiogram import Bot
from aiogram.types import User

from bot.app import App
from bot.people import BOT_NAME
from bot.reminders import reminding
from bot.telegram.access import Access
from bot.telegram.client import TelegramUnreachable, identify, make_bot
from bot.telegram.doorman import Doorman
from bot.telegram.handlers import Handlers
from bot.telegram.menus import Menus
from bot.telegram.notices import Notices
from bot.telegram.outbox import Outbox, Pace
from bot.telegram.pairing import Pairing
from bot.telegram.polling import Poller
from router_core.types import utc_now

log = logging.getLogger(__name__)

_RETRY_SECONDS = 3


async def serve(app: App, token: str, pace: Pace | None = None) -> None:
    async with make_bot(token, app.settings) as bot:
        me = await _wait_for_telegram(bot)
        await app.store.state.put(BOT_NAME, me.username)
        access, pairing = Access(app.settings, await app.owner_id()), Pairing(me.username or "")
        outbox, menus = Outbox(bot, pace or Pace()), Menus(app, bot, access)
        doorman, notices = Doorman(app, bot, outbox, access, pairing), Notices(app, outbox, access)
        handlers = Handlers(app, bot, me, outbox, access, doorman, menus)
        app.upkeep.listener = notices.of_a_fact
        log.info("Running as @%s.", me.username)
        if access.owner_id is None:
            pairing.offer(utc_now())
        await menus.register()
        async with reminding(app, "telegram", notices.remind):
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
