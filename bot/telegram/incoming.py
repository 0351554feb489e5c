"""Reads a message or a button press as one kind of thing, if it is meant for the bot."""

import re
from dataclasses import dataclass
from datetime import datetime

from aiogram.enums import ChatType, ContentType
from aiogram.types import CallbackQuery, Chat, Message, User

from bot.commands import COMMANDS, parse_command
from bot.locales import Texts
from bot.telegram.outbox import Address
from router_core.memory.words import has_cyrillic
from router_core.types import utc_now

_SENT_BY_PEOPLE = {
    *(ContentType.TEXT, ContentType.PHOTO, ContentType.DOCUMENT, ContentType.STICKER),
    *(ContentType.VOICE, ContentType.AUDIO, ContentType.VIDEO, ContentType.VIDEO_NOTE),
    *(ContentType.ANIMATION, ContentType.CONTACT, ContentType.LOCATION, ContentType.VENUE),
    *(ContentType.POLL, ContentType.DICE, ContentType.STORY, ContentType.RICH_MESSAGE),
}


@dataclass(frozen=True)
class Incoming:
    chat: Chat
    reply_address: Address
    user_id: int | None
    say: Texts
    text: str | None
    sent_at: datetime
    is_forwarded: bool = False
    pressed_message_id: int | None = None


def from_message(message: Message, me: User) -> Incoming | None:
    user, text = message.from_user, message.text
    if user is None or message.content_type not in _SENT_BY_PEOPLE:
        return None
    in_group = message.chat.type != ChatType.PRIVATE
    if in_group:
        if not _is_addressed(message, me):
            return None
        if text and not parse_command(text):
            text = _mention(me).sub("", text).strip(" ,:") or "/help"
    language = user.language_code or ("ru" if has_cyrillic(text or "") else "en")
    return Incoming(
        message.chat,
        Address(message.chat.id, _topic(message), message.message_id if in_group else None),
        # With a `sender_chat`, `from_user` is one fake account that everybody shares.
        None if message.sender_chat else user.id,
        Texts.for_code(language),
        text,
        message.date,
        is_forwarded=message.forward_origin is not None,
    )


def from_button(query: CallbackQuery) -> Incoming | None:
    message = query.message
    if message is None or not query.data or not parse_command(query.data):
        return None
    return Incoming(
        message.chat,
        Address(message.chat.id, _topic(message) if isinstance(message, Message) else None),
        query.from_user.id,
        Texts.for_code(query.from_user.language_code),
        query.data,
        utc_now(),
        pressed_message_id=message.message_id,
    )


def _is_addressed(message: Message, me: User) -> bool:
    if command := parse_command(message.text or ""):
        if command.addressee:
            return command.addressee.lower() == (me.username or "").lower()
        return command.name in COMMANDS
    replied = message.reply_to_message
    # In a forum, every message counts as a reply to the one that opened its topic.
    author = replied.from_user if replied and not replied.forum_topic_created else None
    if author and author.id == me.id:
        return True
    return bool(_mention(me).search(message.text or message.caption or ""))


def _mention(me: User) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)@{re.escape(me.username or '')}\b", re.IGNORECASE)


def _topic(message: Message) -> int | None:
    """An ordinary reply carries a thread id too, which is no topic."""
    return message.message_thread_id if message.is_topic_message else None
