"""Turns a bundle of messages into one command or one question.

Other people's words are written as a quotation, which is never a command and never a fact.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from aiogram import Bot
from aiogram.types import Message

from bot.app import App
from bot.commands import Call, Reply, asked_by, parse_command, respond
from bot.locales import Texts
from bot.telegram.incoming import Incoming, author_of, name_of, replied_to, text_of
from bot.telegram.media import Media, has_a_document, has_media
from router_core.prompt.escaping import escape_name
from router_core.reminders.phrases import asks_for_a_reminder
from router_core.types import TurnRequest, utc_now

_FULL_MESSAGE = 4096
_JUST_NOW = timedelta(minutes=1)
_KEEP_IT = re.compile(
    r"(?:(?:keep|save|add|store|remember)(?: (?:it|this|that|the|file|document))*"
    r"(?: (?:in|to) (?:\w+ )?knowledge base)?"
    r"|(?:сохрани|добавь|запомни)(?:те)?(?: (?:это|этот|его|файл|документ))*"
    r"(?: в базу(?: знаний)?)?)\W*",
    re.IGNORECASE,
)


@dataclass
class _Gathered:
    typed: str
    own: list[str]
    """What the person typed or spoke."""
    quotation: str = ""
    """Of the message that they reply to."""
    borrowed: list[str] = field(default_factory=list)
    """Forwards and recordings, as quotations."""

    @property
    def said(self) -> str:
        return "\n".join(filter(None, self.own))


async def compose(
    parts: Sequence[Incoming],
    call: Call,
    app: App,
    bot: Bot,
    tell: Callable[[Reply], Awaitable[None]],
) -> Reply | TurnRequest | None:
    if (first := parts[0].message) is None:
        return await respond(parts[0].text, call)
    typed = _joined([part.text for part in parts if not part.is_forwarded])
    call = replace(call, quoted=_replied_text(first)[1])
    messages = [part.message for part in parts if part.message]
    keeps = _asks_to_keep(typed, [*messages, replied_to(first)])
    if not keeps and (parse_command(typed) or asks_for_a_reminder(typed)):
        for message in filter(has_a_document, messages):
            await Media(bot, app.transcriber, call, tell).take(message)
        if parse_command(typed):
            return await respond(typed, call)
        return await respond(typed, replace(call, quoted=call.quoted or _passed_on(parts)))

    # What we add must not draw the answer into another language than the person's.
    say = Texts.for_text(typed) if any(map(str.isalpha, typed)) else call.say
    media = Media(bot, app.transcriber, call, tell, keeps)
    gathered = await _gather(parts, typed, media, app, call, say)
    if keeps or _leaves_nothing_to_answer(gathered, media):
        return None
    if not (gathered.said or gathered.quotation or gathered.borrowed or media.images):
        return Reply(call.say("media.sticker" if first.sticker else "media.unsupported"))
    if not all(each.text or has_media(each) for each in messages):
        await tell(Reply(call.say("media.partly_unsupported")))
    is_passed_on = any(part.is_forwarded for part in parts)
    if is_passed_on or media.images or media.documents or not gathered.said:
        await call.use_cases.dialogs.take_awaited(call)
    elif not isinstance(outcome := await respond(gathered.said, call), TurnRequest):
        return outcome
    # A file that is newer than the last turn would be taken for the next question's too.
    is_just_attached = media.documents and utc_now() - call.at < _JUST_NOW
    ask = TurnRequest(
        call.chat,
        _question(gathered, media, say),
        at=utc_now() if is_just_attached else call.at,
        forwarded=is_passed_on,
        source=call.source if len(parts) == 1 else None,
        images=tuple(media.images),
    )
    return asked_by(call, ask)


def _asks_to_keep(typed: str, messages: Sequence[Message | None]) -> bool:
    command = parse_command(typed)
    asks = command.name == "docs" if command else _KEEP_IT.fullmatch(typed)
    return bool(asks) and any(each and each.document for each in messages)


def _passed_on(parts: Sequence[Incoming]) -> str:
    """What "remind me of this" is about, when it comes with a forward or a file."""
    forwards = (part.text for part in parts if part.is_forwarded)
    documents = (part.message.document for part in parts if part.message)
    return "\n".join([*forwards, *(each.file_name or "" for each in documents if each)])


async def _gather(
    parts: Sequence[Incoming], typed: str, media: Media, app: App, call: Call, say: Texts
) -> _Gathered:
    messages, gathered = [part.message for part in parts if part.message], _Gathered(typed, [typed])
    first = messages[0]
    author, quoted = _replied_text(first)
    if (replied := replied_to(first)) and has_media(replied) and not first.quote:
        quoted = f"{quoted}\n{await media.take(replied)}".strip()
    if quoted and not await _is_the_last_answer(first, app, call):
        gathered.quotation = _quotation(say("sent.reply", name=escape_name(author)), quoted)
    for part, message in zip(parts, messages, strict=True):
        spoken = await media.take(message) if has_media(message) else ""
        if not (part.is_forwarded or message.audio):  # a recording may be anybody's
            gathered.own.append(spoken)
        elif words := f"{part.text if part.is_forwarded else ''}\n{spoken}".strip():
            key = "sent.forward" if part.is_forwarded else "sent.recording"
            heading = say(key, name=escape_name(author_of(message)))
            gathered.borrowed.append(_quotation(heading, words))
    return gathered


def _leaves_nothing_to_answer(gathered: _Gathered, media: Media) -> bool:
    """A file with no question yet, or a question about a file that could not be read."""
    if media.images or gathered.borrowed or gathered.said != gathered.typed:
        return False
    return not gathered.said if media.documents else bool(media.refusals)


def _question(gathered: _Gathered, media: Media, say: Texts) -> str:
    attached = [say("sent.file", name=escape_name(name)) for name in media.documents]
    request = gathered.said
    if media.images:
        attached.append(say("sent.images", count=len(media.images)))
        request = request or say("sent.what_is_it")
    parts = [gathered.quotation, *gathered.borrowed, "\n".join([*attached, request])]
    return "\n\n".join(parts).strip()


def _joined(texts: Sequence[str]) -> str:
    """An app drops the line break at which it cuts, and cuts anywhere only if it finds none."""
    return "".join(
        text if len(text) == _FULL_MESSAGE else f"{text}\n" for text in texts if text
    ).strip()


def _replied_text(message: Message) -> tuple[str, str]:
    """Its author and its text, or only the part that the person marked."""
    marked = message.quote.text if message.quote else ""
    if replied := replied_to(message):
        return author_of(replied), marked or text_of(replied)
    return name_of(message.external_reply.origin) if message.external_reply else "", marked


async def _is_the_last_answer(message: Message, app: App, call: Call) -> bool:
    """The model has just written that, so quoting it whole would only cost time."""
    keyboard = replied.reply_markup if (replied := replied_to(message)) else None
    if message.quote or not keyboard or not (last := await app.store.turns.last(call.chat)):
        return False
    commands = (button.callback_data for row in keyboard.inline_keyboard for button in row)
    return f"/answer {last.id} why" in commands


def _quotation(heading: str, text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in (heading, *text.splitlines()))
