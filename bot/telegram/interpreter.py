"""Turns a batch of messages into one command or one question.

Other people's words are written as a quotation, which is never a command and never a fact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from aiogram.types import Message

from bot.commands import Call, Reply, asked_by, parse_command, respond
from bot.locales import Texts
from bot.telegram.batching import Batch
from bot.telegram.incoming import (
    author_of,
    blockquotes_of,
    is_written_by,
    name_of,
    replied_to,
    text_of,
)
from bot.telegram.media import MediaReader, has_a_document, has_media
from bot.telegram.rich import as_quotation
from bot.telegram.shared import shared_in
from router_core.actions.rules import asks_to_keep, by_rule, own_words_in
from router_core.actions.union import SetReminder
from router_core.prompt.escaping import escape_name
from router_core.store import Store
from router_core.types import TurnRequest, utc_now
from router_core.usecases.alerts import about_an_alert

_FULL_MESSAGE = 4096
_JUST_NOW = timedelta(minutes=1)


@dataclass
class _Content:
    """The words that came beside what the person typed."""

    spoken: list[str] = field(default_factory=list)
    """By the person, in voice messages."""
    replied: str = ""
    """A quotation of the message that they reply to."""
    forwarded: list[str] = field(default_factory=list)
    """Quotations of forwards, audio files, polls, contacts and places."""


class Interpreter:
    def __init__(self, batch: Batch, call: Call, media: MediaReader, store: Store) -> None:
        parts = self._parts = batch.parts
        self._is_joined, self._media, self._store = batch.is_joined, media, store
        self._messages = [part.message for part in parts if part.message]
        self._typed = _joined([part.text for part in parts if not part.is_forwarded])
        # What we add must not draw the answer into another language than the person's.
        has_words = any(map(str.isalpha, self._typed))
        self._say = Texts.for_text(self._typed) if has_words else call.say
        self._forwards = [part.text for part in parts if part.is_forwarded]
        self._cited = [text for message in self._messages for text in blockquotes_of(message)]
        self._cited += filter(None, (shared_in(message, self._say) for message in self._messages))
        # In a group, a photo that did not call the bot may stand before the reply that does.
        self._opening = next((part for part in parts if part.is_addressed), parts[0]).message
        self._replied_author, quoted = _replied_text(self._opening, self._say)
        self._call = replace(call, quoted=quoted)

    async def interpret(self) -> Reply | TurnRequest | None:
        """Returns a command's reply, a question for the engine, or None if it is all done."""
        if not (opening := self._opening):  # a button
            return await respond(self._typed, self._call)
        if self._asks_to_keep_a_document(opening):
            self._media.keep_documents()
            await self._read_content(opening)
            return None
        ruled = None if self._cited or self._is_joined else by_rule(self._typed)
        is_a_reminder = ruled and ruled.is_exact and isinstance(ruled.action, SetReminder)
        if is_a_reminder or parse_command(self._typed):
            return await self._run_command()
        return await self._ask(await self._read_content(opening))

    def _asks_to_keep_a_document(self, opening: Message) -> bool:
        command = parse_command(self._typed)
        asks = command.name == "docs" if command else asks_to_keep(self._typed)
        messages = [*self._messages, replied_to(opening)]
        return bool(asks) and any(each and each.document for each in messages)

    async def _run_command(self) -> Reply | TurnRequest | None:
        for message in filter(has_a_document, self._messages):
            await self._media.read(message)
        call = self._call if parse_command(self._typed) else self._pointing
        return await respond(self._typed, call)

    @property
    def _pointing(self) -> Call:
        """In "remind me of this", it is the reply, or the forward or file that comes with it."""
        names = [each.document.file_name or "" for each in self._messages if each.document]
        return replace(
            self._call,
            quoted=self._call.quoted or "\n".join([*self._forwards, *self._cited, *names]),
        )

    async def _read_content(self, opening: Message) -> _Content:
        content, quoted = _Content(), self._call.quoted
        if (replied := replied_to(opening)) and not opening.quote:
            if has_media(replied):
                quoted = f"{quoted}\n{await self._media.read(replied)}".strip()
            if quoted and await self._is_the_last_answer(replied):
                quoted = ""  # the model has just written it, so quoting it would only cost time
        if quoted:
            author = self._dated(replied) if replied else self._replied_author
            content.replied = self._quotation("sent.reply", author, quoted)
        for part, message in zip(self._parts, self._messages, strict=True):
            spoken = await self._media.read(message) if has_media(message) else ""
            shared = shared_in(message, self._say)
            if part.is_forwarded:
                if words := f"{part.text}\n{spoken or shared}".strip():
                    content.forwarded += [
                        self._quotation("sent.forward", self._dated(message), words)
                    ]
            elif shared:
                content.forwarded += [as_quotation(shared)]
            elif spoken and message.audio:  # an audio file may be anybody's
                content.forwarded += [self._quotation("sent.recording", author_of(message), spoken)]
            elif spoken:
                content.spoken.append(spoken)
        return content

    async def _ask(self, content: _Content) -> Reply | TurnRequest | None:
        call, media = self._call, self._media
        own = [self._typed, *content.spoken]
        said = "\n".join(filter(None, own if self._parts[0].text else [*own[1:], own[0]]))
        if not (media.images or content.forwarded or content.spoken):
            if media.documents and not said:  # its question is still to come
                return None
            if media.refusals and not media.documents:  # the file that it asks about was refused
                return None
            if not (said or content.replied):
                is_sticker = self._messages[0].sticker
                return Reply(call.say("media.sticker" if is_sticker else "media.unsupported"))
        if not all(each.has_content for each in self._parts):
            await media.tell_once(call.say("media.partly_unsupported"))
        if any(getattr(each.rich_message, "has_files", False) for each in self._messages):
            await media.tell_once(call.say("media.files_in_rich"))
        # Only the person's words, sent alone, may be a command in words or an awaited argument.
        has_more = self._forwards or self._cited or media.images or media.documents
        if has_more or self._is_joined or not said:
            await call.use_cases.dialogs.take_awaited(call)
        elif not isinstance(outcome := await respond(said, call), TurnRequest) or outcome.lookup:
            return outcome
        ask = self._request(said, content)
        if any(
            each.startswith("/alert ") for each in _commands_under(replied_to(self._messages[0]))
        ):
            title, _, text = call.quoted.partition("\n")
            ask = about_an_alert(ask, title, text)
        return asked_by(self._pointing, ask)

    def _request(self, said: str, content: _Content) -> TurnRequest:
        call, media, say = self._call, self._media, self._say
        attached = [say("sent.file", name=escape_name(name)) for name in media.documents]
        if media.images:
            attached.append(say("sent.images", count=len(media.images)))
        asked = said or (say("sent.what_is_it") if media.images else "")
        paragraphs = [content.replied, *content.forwarded, "\n".join([*attached, asked])]
        # A file that is newer than the last turn would be taken for the next question's too.
        is_just_attached = media.documents and utc_now() - call.at < _JUST_NOW
        return TurnRequest(
            call.chat,
            "\n\n".join(paragraphs).strip(),
            at=utc_now() if is_just_attached else call.at,
            forwarded=bool(self._forwards),
            source=call.source if len(self._parts) == 1 or self._is_joined else None,
            images=tuple(media.images),
            own_words=own_words_in(said),
            passed_on=self._written_by_others(self._opening or self._messages[0]),
        )

    def _written_by_others(self, opening: Message) -> str:
        """Forwards, quotations, and what is replied to, but not our own, which a model wrote."""
        me = self._media.bot.id
        forwards = (each for each in self._messages if each.forward_origin)
        texts = [text_of(each) for each in forwards if not is_written_by(each, me)]
        replied = replied_to(opening) or opening.external_reply
        if replied and not is_written_by(replied, me):
            texts.append(self._call.quoted)
        own = (each for each in self._messages if not each.forward_origin)
        return "\n".join([*texts, *(text for each in own for text in blockquotes_of(each))])

    async def _is_the_last_answer(self, message: Message) -> bool:
        commands = _commands_under(message)
        last = await self._store.turns.last(self._call.chat) if commands else None
        return bool(last and f"/answer {last.id} why" in commands)

    def _dated(self, message: Message) -> str:
        """Its author and, for a forward, when they wrote it: its "tomorrow" counts from then."""
        if not (origin := message.forward_origin):
            return author_of(message)
        at = origin.date.astimezone(self._call.zone)
        return self._say("sent.written", name=author_of(message), at=at)

    def _quotation(self, heading_key: str, author: str, text: str) -> str:
        heading = self._say(heading_key, name=escape_name(author))
        return as_quotation(f"{heading}\n{text}")


def _commands_under(message: Message | None) -> list[str]:
    rows = message.reply_markup.inline_keyboard if message and message.reply_markup else []
    return [button.callback_data or "" for row in rows for button in row]


def _joined(texts: Sequence[str]) -> str:
    """An app drops the line break at which it cuts, and cuts anywhere only if it finds none."""
    return "".join(
        text if len(text) == _FULL_MESSAGE else f"{text}\n" for text in texts if text
    ).strip()


def _replied_text(message: Message | None, say: Texts) -> tuple[str, str]:
    """Returns the author and the text that it replies to, or only the part that was marked."""
    if message is None:
        return "", ""
    marked = message.quote.text if message.quote else ""
    if replied := replied_to(message):
        return author_of(replied), marked or text_of(replied) or shared_in(replied, say)
    if external := message.external_reply:
        return name_of(external.origin), marked or shared_in(external, say)
    return "", marked
