"""The real bot, in this process, between the two doubles."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from bot.app import open_app
from bot.telegram.outbox import Pace
from bot.telegram.service import serve
from router_core.settings import load_settings
from tests.doubles.server import until
from tests.doubles.telegram import TOKEN

OWNER_ID, ADMIN_ID, FRIEND_ID, STRANGER_ID, GROUP_ID = 1, 2, 3, 99, -100
PACE = Pace(
    draft=0.02, private=0.05, group=0.08, status=0.05, next_part=0.05, previews_a_second=1000
)


@asynccontextmanager
async def running_bot(telegram, **pace):
    polls = len(telegram.called("getUpdates"))
    async with open_app(load_settings()) as app:
        telegram.is_handled = partial(_is_handled, app)
        serving = asyncio.create_task(serve(app, TOKEN, replace(PACE, **pace)))
        try:
            await until(lambda: len(telegram.called("getUpdates")) > polls or serving.done())
            yield app
        finally:
            telegram.is_handled = None
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving


async def _is_handled(app, update_id):
    waiting = "SELECT 1 FROM inbox WHERE json_extract(payload, '$.update_id') = ?"
    return not await app.store.db.rows(waiting, (update_id,))


async def settled(app, telegram):
    """Wait until everything that was sent has been handled."""
    async with asyncio.timeout(20):
        while telegram.updates or await app.store.db.rows("SELECT 1 FROM inbox"):
            await asyncio.sleep(0.005)


async def press(bot, telegram, *labels, user=OWNER_ID, chat=None, index=-1):
    for label in labels:
        telegram.press(user, telegram.chats[chat or user][index], label)
        await settled(bot, telegram)
    return telegram.texts(chat or user)[-1]


async def say(bot, telegram, text, user=OWNER_ID, chat=None, **more):
    """All that the bot sends in reply."""
    before = len(telegram.texts(chat or user))
    telegram.send(user, text, chat, **more)
    await settled(bot, telegram)
    return "\n".join(telegram.texts(chat or user)[before:])
