"""Reads a message, an edit or a button press into an `Incoming`."""

import asyncio
import re
from binascii import crc_hqx
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from aiogram.enums import ChatType
from aiogram.types import (
    CallbackQuery,
    Chat,
    ExternalReplyInfo,
    Message,
    MessageEntity,
    MessageOriginChat,
    MessageOriginHiddenUser,
    MessageOriginUnion,
    MessageOriginUser,
    User,
)

from bot.commands import COMMANDS, parse_command
from bot.locales import Texts
from bot.telegram.client import CALL_ERRORS
from bot.telegram.media import has_media
from bot.telegram.outbox import Address
from bot.telegram.shared import shared_in
from router_core.types import utc_now
from router_core.waiting import until_set

Sender = tuple[int, int | None, int | None]

_NAME_CHARS = 60
_TOAST_CHARS = 200
_SPINNER_SECONDS = 0.5
_AT_ONCE = timedelta(seconds=2)
_SENT_BY_PEOPLE = """
    text photo live_photo document sticker voice audio video video_note animation contact location
    venue poll dice story rich_message game checklist paid_media invoice giveaway unknown
""".split()  # noqa: SIM905
_CALL = "эй|слушай|скажи|привет|окей|ок|hey|hi|hello|okay|ok"
# «Стрелка» is also a common noun, so with no comma it is a name only before a request.
_REQUEST = (
    r"(?:ты|тебе|можешь|привет|пожалуйста|а|что|кто|где|когда|куда|почему|зачем|сколько|который час"
    r"|как(?:ой|ая|ое|ие|ую)?(?! всегда| раз| будто)|(?:(?:под|рас)?скажи|покажи|напомни|запомни"
    r"|объясни|помоги|найди|поищи|переведи|напиши|проверь|поставь|добавь|забудь|ответь|разбуди"
    r"|засеки|отмени|перенеси|удали|посоветуй|посчитай|придумай|сделай|дай|давай)(?:те|-ка)?)"
    r"(?![\w-])"
)
# "Strelka is down" speaks of the bot, and "Strelka is it raining" to it.
_STATEMENT = (
    r"(?:(?:is|was|has|had|does|did|can|could|will|would|should)(?:n?['’]t)?"
    r"(?! (?:i|you|we|he|she|it|they|there|this|that)\b)|and|said|says|told|knows|thinks|seems"
    r"|works|keeps|just|never|always|won['’]t|\w{2,}[^e\W]ed|и|не|опять|уже|это|\w+ла(?:сь)?)\b"
)


class ButtonPress:
    """Its spinner turns until it is answered, which can be done only once."""

    def __init__(self, query: CallbackQuery) -> None:
        self.query = query
        self.handled = asyncio.Event()
        self._is_answered = False

    @property
    def message_id(self) -> int | None:
        return self.query.message.message_id if self.query.message else None

    async def stop_spinner(self) -> None:
        """Waits a moment first, in case there is a toast to show."""
        await until_set(self.handled, _SPINNER_SECONDS)
        await self.toast("")

    async def toast(self, text: str) -> bool:
        """Returns False if it could not be shown."""
        if self._is_answered or len(text) > _TOAST_CHARS:
            return False
        self._is_answered = True
        try:
            return await self.query.answer(text or None)
        except CALL_ERRORS:  # an old press cannot be answered, yet still counts
            return False


@dataclass(frozen=True)
class Incoming:
    chat: Chat
    reply_address: Address
    user_id: int | None
    name: str
    say: Texts
    text: str
    """The text or the caption, without the bot's mention or the name that it was called by."""
    sent_at: datetime
    """When it was written, edited or pressed."""
    message: Message | None = None
    """None for a press."""
    is_addressed: bool = True
    is_edit: bool = False
    press: ButtonPress | None = None
    source: str | None = None
    """Names the message among those of every bot and chat."""

    @property
    def checksum(self) -> int:
        """Covers its text and its file, and is too short to give the text back."""
        files = [self.message.document, *(self.message.photo or ())] if self.message else []
        content = [self.text, *(each.file_unique_id for each in files if each)]
        return crc_hqx("\0".join(content).encode(), 0)

    @property
    def sender(self) -> Sender:
        return self.chat.id, self.reply_address.topic, self.user_id

    @property
    def has_content(self) -> bool:
        """Whether it has anything that we read, which a sticker or a video has not."""
        message = self.message
        return bool(
            message and (message.text or has_media(message) or shared_in(message, self.say))
        )

    @property
    def is_forwarded(self) -> bool:
        return bool(self.message and self.message.forward_origin)

    @property
    def is_command(self) -> bool:
        """Somebody else's words are never this person's command."""
        return self.command_name is not None

    @property
    def command_name(self) -> str | None:
        command = parse_command(self.text) if not self.is_forwarded else None
        return command.name if command else None

    @property
    def chat_name(self) -> str:
        if self.reply_address.is_private:
            return f"{self.name} @{self.chat.username}" if self.chat.username else self.name
        return _tidy(self.chat.title or "")


def from_message(
    message: Message, me: User, received_at: datetime, *, is_edit: bool = False
) -> Incoming | None:
    user, text = message.from_user, text_of(message)
    if user is None or message.content_type not in _SENT_BY_PEOPLE:
        return None
    in_group = message.chat.type != ChatType.PRIVATE
    if in_group and message.rich_message:  # a heading may call the bot
        text = re.sub(rf"(?i)^#+ (?=(?:(?:{_CALL})\W+)?(?:{_names(me)}))", "", text)
    request = _without_name(text, me) if in_group and not message.forward_origin else None
    if in_group and not parse_command(text) and (request is not None or _mention(me).search(text)):
        text = _mention(me).sub("", text if request is None else request).strip(" ,:")
        if not text and message.text and not replied_to(message):
            text = "/help"
    date = message.date
    if is_edit:
        date = datetime.fromtimestamp(message.edit_date, UTC) if message.edit_date else received_at
    return Incoming(
        message.chat,
        Address(message.chat.id, _topic(message), message.message_id if in_group else None),
        # With a `sender_chat`, `from_user` is one fake account that everybody shares.
        None if message.sender_chat else user.id,
        _sender_of(message),
        Texts.for_code(user.language_code) if user.language_code else Texts.for_text(text),
        text,
        # Telegram's dates are whole seconds, so for a message that came at once ours is better.
        received_at if date <= received_at < date + _AT_ONCE else date,
        message,
        is_addressed=not in_group or _is_addressed(message, me, is_named=request is not None),
        is_edit=is_edit,
        source=f"{me.id}:{message.chat.id}:{message.message_id}",
    )


def from_button(press: ButtonPress, received_at: datetime) -> Incoming | None:
    query, message = press.query, press.query.message
    if message is None or not query.data or not parse_command(query.data):
        return None
    return Incoming(
        message.chat,
        Address(message.chat.id, _topic(message) if isinstance(message, Message) else None),
        query.from_user.id,
        _tidy(query.from_user.full_name),
        Texts.for_code(query.from_user.language_code),
        query.data,
        received_at,
        press=press,
    )


def from_joining(chat: Chat, adder: User) -> Incoming:
    say = Texts.for_code(adder.language_code)
    return Incoming(chat, Address(chat.id), adder.id, _tidy(adder.full_name), say, "", utc_now())


def text_of(message: Message) -> str:
    """Returns the text or the caption, with links' addresses written out and quotations marked."""
    text = message.text or message.caption or ""
    units, entities = text.encode("utf-16-le", "surrogatepass"), _entities(message)
    additions = [(each.offset + each.length, f" ({each.url})") for each in entities if each.url]
    for quote in _blockquotes(message):
        if not (quote.offset and parse_command(text)):  # there it is the command's argument
            additions += _quotation_marks(units, quote.offset, quote.offset + quote.length)
    pieces, done = [], 0
    for at, addition in sorted(additions, key=lambda each: each[0]):
        pieces += [units[2 * done : 2 * at], addition.encode("utf-16-le")]
        done = at
    return b"".join([*pieces, units[2 * done :]]).decode("utf-16-le", "replace")


def _quotation_marks(units: bytes, start: int, end: int) -> list[tuple[int, str]]:
    """Returns what to add, and at which UTF-16 offsets, to give it lines that start with ">"."""

    def is_line_edge(at: int) -> bool:
        return at < 0 or units[2 * at : 2 * at + 2] in (b"\n\0", b"")

    marks = [(start, "> " if is_line_edge(start - 1) else "\n> ")]
    marks += [(at + 1, "> ") for at in range(start, end - 1) if is_line_edge(at)]
    return marks if is_line_edge(end - 1) or is_line_edge(end) else [*marks, (end, "\n")]


def blockquotes_of(message: Message) -> list[str]:
    text = message.text or message.caption or ""
    if message.rich_message:
        return re.findall(r"(?m)^>[> ]*(.*)", text)
    return [each.extract_from(text) for each in _blockquotes(message)]


def _blockquotes(message: Message) -> list[MessageEntity]:
    return [each for each in _entities(message) if each.type.endswith("blockquote")]


def _entities(message: Message) -> list[MessageEntity]:
    return message.entities or message.caption_entities or []


def replied_to(message: Message) -> Message | None:
    replied = message.reply_to_message
    # In a forum, every message counts as a reply to the one that opened its topic.
    return None if replied is None or replied.forum_topic_created else replied


def author_of(message: Message) -> str:
    if message.forward_origin:
        return name_of(message.forward_origin)
    return _sender_of(message)


def is_written_by(message: Message | ExternalReplyInfo, user_id: int) -> bool:
    origin = message.forward_origin if isinstance(message, Message) else message.origin
    if isinstance(origin, MessageOriginUser):
        return origin.sender_user.id == user_id
    author = message.from_user if isinstance(message, Message) and not origin else None
    return bool(author and author.id == user_id)


def _sender_of(message: Message) -> str:
    sender = message.sender_chat or message.from_user
    return _tidy(message.author_signature or (sender.full_name if sender else ""))


def name_of(origin: MessageOriginUnion) -> str:
    match origin:
        case MessageOriginUser():
            return _tidy(origin.sender_user.full_name)
        case MessageOriginHiddenUser():
            return _tidy(origin.sender_user_name)
        case MessageOriginChat():
            return _tidy(origin.sender_chat.full_name)
    return _tidy(origin.chat.full_name)


def _tidy(name: str) -> str:
    return " ".join(name.split())[:_NAME_CHARS]


def _is_addressed(message: Message, me: User, *, is_named: bool) -> bool:
    if command := parse_command(message.text or message.caption or ""):
        if command.addressee:
            return command.addressee.lower() == (me.username or "").lower()
        return command.name in COMMANDS
    author = replied.from_user if (replied := replied_to(message)) else None
    if is_named or (author and author.id == me.id):
        return True
    return bool(_mention(me).search(message.text or message.caption or ""))


def _without_name(text: str, me: User) -> str | None:
    """Returns None unless the text opens or ends by calling the bot by its name."""
    name = _names(me)
    opening = rf"(?i)(?:(?P<call>{_CALL})[,!\s]+)?(?P<name>{name})(?:(?P<mark> ?[,:!?]+|$)|\s)\s*"
    if found := re.match(opening, text):
        rest = text[found.end() :]
        if found["call"]:
            return rest or found["call"]
        if found["mark"] is not None:
            is_called = not re.match(r"(?i)котор(?!ый час)", rest)
        elif found["name"].isascii():
            is_called = rest.endswith("?") or not re.match(_STATEMENT, rest.lower())
        else:
            is_called = bool(re.match(_REQUEST, rest.lower()))
        if is_called:
            return rest
    ending = re.search(rf"(?i), ?(?:{name})([?!.)]*)$", text)
    return text[: ending.start()] + ending[1] if ending else None


def _names(me: User) -> str:
    names = sorted({"strelka", "стрелка", me.first_name}, key=len, reverse=True)
    return "|".join(map(re.escape, names))


def _mention(me: User) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)@{re.escape(me.username or '')}\b", re.IGNORECASE)


def _topic(message: Message) -> int | None:
    """An ordinary reply carries a thread id too, which is no topic."""
    return message.message_thread_id if message.is_topic_message else None
