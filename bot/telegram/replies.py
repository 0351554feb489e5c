"""Sends what no model wrote: a command's reply, or a word about an extracted fact."""

import logging

from aiogram.enums import ChatType
from aiogram.exceptions import TelegramAPIError
from aiogram.methods import SendPhoto
from aiogram.types import BufferedInputFile, Chat, InlineKeyboardButton, InlineKeyboardMarkup

from bot.app import App
from bot.commands import Call, Reply
from bot.commands.outcomes import notice
from bot.locales import Texts
from bot.telegram.access import Access
from bot.telegram.client import OUTAGES
from bot.telegram.markup import Formatted, plain
from bot.telegram.markup.formatted import Span
from bot.telegram.outbox import Address, Outbox
from router_core.memory.curator import Outcome

log = logging.getLogger(__name__)


async def send_reply(
    outbox: Outbox, to: Address, reply: Reply, replacing: int | None = None
) -> None:
    rows = [
        [InlineKeyboardButton(text=button.label, callback_data=button.command) for button in row]
        for row in reply.buttons
    ]
    text = Formatted(plain(reply.text).text, tuple(Span("bold", *mark) for mark in reply.marks))
    keyboard = InlineKeyboardMarkup(inline_keyboard=rows) if rows else None
    await outbox.deliver(to, text, replacing=replacing, keyboard=keyboard)
    if picture := reply.picture:
        photo = SendPhoto(
            chat_id=to.chat_id,
            message_thread_id=to.topic,
            photo=BufferedInputFile(picture.png, "chart.png"),
            caption=picture.caption,
            parse_mode=None,
        )
        try:
            await outbox.insist(to, photo)
        except TelegramAPIError as error:
            log.warning("A chart was not sent; the text has the same figures. %s", error)


async def send_notice(
    app: App, outbox: Outbox, access: Access, session_key: str, outcome: Outcome
) -> None:
    front_end, _, address = session_key.partition(":")
    if front_end != "telegram":
        return
    to = Address(*map(int, address.split(":")))
    chat = Chat(id=to.chat_id, type=ChatType.PRIVATE)
    place = access.place(chat, to.topic, chat.id)
    # The chat may have lost its access, or the bot changed its owner, since the message.
    if access.allows(chat) and outcome.scope in place.readable:
        try:
            await send_reply(outbox, to, await notice(outcome, Call(app, place, Texts(), False)))
        except (TelegramAPIError, *OUTAGES) as error:
            log.info("Chat %d was not told of a fact; /memory shows it. %s", chat.id, error)
