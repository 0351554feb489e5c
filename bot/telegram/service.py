"""Wires the Telegram bot together, and runs it until it is cancelled."""

import asyncio
import logging
from contextlib import suppress

from aiogram import Bot
from aiogram.types import User

from bot.app import App
from bot.jobs.alert_delivery import AlertDelivery
from bot.jobs.alerts import Alerts
from bot.jobs.reminders import deliver_reminders
from bot.telegram.access import Access
from bot.telegram.admission import Admission
from bot.telegram.client import TelegramUnreachable, identify, make_bot
from bot.telegram.dispatcher import Dispatcher
from bot.telegram.edits import EditTracker
from bot.telegram.menus import Menus
from bot.telegram.notifications import Notifier
from bot.telegram.outbox import Outbox, Pace
from bot.telegram.pairing import Pairing
from bot.telegram.polling import Poller
from bot.telegram.responder import Responder
from bot.telegram.server_wait import ServerWait
from router_core.errors import StoreError
from router_core.types import utc_now
from router_core.usecases.members import BOT_NAME
from router_core.waiting import in_background

log = logging.getLogger(__name__)

_RETRY_SECONDS = 3


async def serve(app: App, token: str, pace: Pace | None = None) -> None:
    async with make_bot(token, app.settings) as bot:
        me = await _wait_for_telegram(bot)
        await app.store.state.put(BOT_NAME, me.username)
        access, pairing = Access(app.settings, await app.owner_id()), Pairing(me.username or "")
        outbox, menus = Outbox(bot, pace or Pace(), app.settings.data_dir), Menus(app, bot, access)
        admission = Admission(app, bot, outbox, access, pairing)
        notifier, server_wait = Notifier(app, outbox, access), ServerWait(app.pool)
        responder = Responder(app, bot, outbox, access, server_wait, EditTracker(app.store.inbox))
        dispatcher = Dispatcher(me, admission, responder, menus)
        app.background_work.learning.listener = notifier.announce_facts
        log.info("Running as @%s.", me.username)
        if access.owner_id is None:
            pairing.offer(utc_now())
        async with in_background(
            server_wait.run(),
            menus.register(),
            _follow_the_owner(admission),
            deliver_reminders(app, "telegram", notifier.remind, notifier.author_of),
            deliver_reminders(app, "http", notifier.remind_the_owner, notifier.author_of),
            AlertDelivery(app, notifier).run(),
            Alerts(app, notifier.alert_admins).run(),
        ):
            await Poller(bot, dispatcher, app.store.inbox, outbox, app.incidents).run()


async def _follow_the_owner(admission: Admission) -> None:
    while True:
        await asyncio.sleep(_RETRY_SECONDS)
        with suppress(StoreError):
            await admission.read_owner()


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
