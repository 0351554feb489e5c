"""Turns a bundle of messages into one command or one question.

Other people's words are written as a quotation, which is never a command and never a fact.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from aiogram import Bot
from aiogram.types import Message

from bot.commands import Call, Reply, asked_by, parse_command, respond
from bot.commands.awaiting import take_awaited
from bot.locales import Texts
from bot.telegram.incoming import Incoming, author_of, name_of, replied_to, text_of
from bot.telegram.media import Media, has_media
from router_core.reminders.phrases import asks_for_a_reminder
from router_core.types import Ask

_FULL_MESSAGE = 4096
_KEEP_IT = re.compile(
    r"(?:(?:keep|save|add|store|remember)(?: (?:it|this|that|the|file|document))*"
    r"(?: (?:in|to) (?:\w+ )?knowledge base)?"
    r"|(?:сохрани|добавь|запомни)(?:те)?(?: (?:это|этот|его|файл|документ))*"
    r"(?: в базу(?: знаний)?)?)\W*",
    re.IGNORECASE,
)


async def compose(
    parts: Sequence[Incoming], call: Call, bot: Bot, tell: Callable[[Reply], Awaitable[None]]
) -> Reply | Ask | None:
    if (first := parts[0].message) is None:
        return await respond(parts[0].text, call)
    typed, replied = (
        _joined([part.text for part in parts if not part.is_forwarded]),
        replied_to(first),
    )
    author, quoted = _replied_text(first)
    call = replace(call, quoted=quoted, source=str(first.message_id))
    messages = [part.message for part in parts if part.message]
    command = parse_command(typed)
    keeps = bool(command.name == "docs" if command else _KEEP_IT.fullmatch(typed)) and any(
        each and each.document for each in (*messages, replied)
    )
    if not keeps and (command or asks_for_a_reminder(typed)):
        if not quoted:  # "remind me of this" may come with a forward or a file
            about = (part.text for part in parts if part.is_forwarded)
            names = (each.document.file_name or "" for each in messages if each.document)
            call = call if command else replace(call, quoted="\n".join([*about, *names]))
        return await respond(typed, call)

    # What we add must not draw the answer into another language than the person's.
    say = Texts.for_text(typed) if any(map(str.isalpha, typed)) else call.say
    media, own, borrowed = Media(bot, call, tell, keeps), [typed], []
    if replied and has_media(replied) and not first.quote:
        quoted = f"{quoted}\n{await media.take(replied)}".strip()
    if quoted and not await _is_the_last_answer(first, call):
        borrowed.append(_quotation(say("sent.reply", name=author), quoted))
    quotes = len(borrowed)
    for part, message in zip(parts, messages, strict=True):
        spoken = await media.take(message) if has_media(message) else ""
        if part.is_forwarded or message.audio:  # a recording may be anybody's
            if words := f"{part.text * part.is_forwarded}\n{spoken}".strip():
                key = "sent.forward" if part.is_forwarded else "sent.recording"
                borrowed.append(_quotation(say(key, name=author_of(message)), words))
        else:
            own.append(spoken)

    said, is_passed_on = "\n".join(filter(None, own)), any(part.is_forwarded for part in parts)
    has_material = media.images or said != typed or len(borrowed) > quotes
    # A question about a file that could not be read, or a file with no question yet.
    if keeps or (not has_material and (not said if media.documents else media.refusals)):
        return None
    if not (said or borrowed or media.images):
        return Reply(call.say("media.sticker" if first.sticker else "media.unsupported"))
    if not all(each.text or has_media(each) for each in messages):
        await tell(Reply(call.say("media.partly_unsupported")))
    if said and not (is_passed_on or media.images or media.documents):
        if not isinstance(outcome := await respond(said, call), Ask):
            return outcome
    else:
        await take_awaited(call)
    attached = [say("sent.file", name=name) for name in media.documents]
    attached += [say("sent.images", count=len(media.images))] * bool(media.images)
    request = said or say("sent.what_is_it") * bool(media.images)
    ask = Ask(
        call.place,
        "\n\n".join([*borrowed, "\n".join([*attached, request])]).strip(),
        forwarded=is_passed_on,
        source=call.source if len(parts) == 1 else None,
        images=tuple(media.images),
    )
    return asked_by(call, ask)


def _joined(texts: Sequence[str]) -> str:
    """An app drops the line break at which it cuts, and cuts anywhere only if it finds none."""
    return "".join(text + "\n" * (len(text) != _FULL_MESSAGE) for text in texts if text).strip()


def _replied_text(message: Message) -> tuple[str, str]:
    """Its author and its text, or only the part that the person marked."""
    marked = message.quote.text if message.quote else ""
    if replied := replied_to(message):
        return author_of(replied), marked or text_of(replied)
    return name_of(message.external_reply.origin) if message.external_reply else "", marked


async def _is_the_last_answer(message: Message, call: Call) -> bool:
    """The model has just written that, so quoting it whole would only cost time."""
    keyboard = replied.reply_markup if (replied := replied_to(message)) else None
    if message.quote or not keyboard or not (last := await call.app.store.turns.last(call.place)):
        return False
    commands = (button.callback_data for row in keyboard.inline_keyboard for button in row)
    return f"/answer {last.id} why" in commands


def _quotation(heading: str, text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in (heading, *text.splitlines()))
