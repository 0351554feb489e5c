"""Downloads a message's speech, image or document, and prepares it for a turn."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from aiogram import Bot
from aiogram.types import Audio, Document, Message, PhotoSize, VideoNote, Voice

from bot.commands import Call, Reply
from bot.commands.documents import receive
from bot.telegram.downloads import Refusal, download
from router_core.images import LONGEST_SIDE, MAX_IMAGES, as_jpeg
from router_core.prompt.escaping import escape_name
from router_core.speech import MAX_SPEECH_SECONDS, SpeechError, Transcriber

log = logging.getLogger(__name__)

_PICTURES = ("image/jpeg", "image/png", "image/webp", "image/gif", "image/bmp")


def has_media(message: Message) -> bool:
    spoken = message.voice or message.video_note or message.audio
    # An animation is sent as a document too, for old apps.
    return bool(spoken or message.photo or (message.document and not message.animation))


def has_a_document(message: Message) -> bool:
    document = None if message.animation else message.document
    return document is not None and document.mime_type not in _PICTURES


@dataclass
class MediaReader:
    """Reads one batch's files, and tells the person what it heard, read, or could not use."""

    bot: Bot
    transcriber: Transcriber
    call: Call
    tell: Callable[[Reply], Awaitable[None]]
    images: list[bytes] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    """Their names, escaped for a message's text."""
    refusals: set[str] = field(default_factory=set)
    _keeps_documents: bool = False
    _spoken: dict[int, str] = field(default_factory=dict)
    """By the id of each message that has been read, so that a line which joins repeats nothing."""
    _told: set[str] = field(default_factory=set)

    def keep_documents(self) -> None:
        """Those that were only attached so far are read again."""
        self._keeps_documents, self._spoken, self.documents = True, {}, []

    async def tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            await self.tell(Reply(text))

    async def read(self, message: Message) -> str:
        """Collects its image or document. Returns the words that were spoken in it, if any."""
        if message.message_id not in self._spoken:
            self._spoken[message.message_id] = await self._read(message)
        return self._spoken[message.message_id]

    async def _read(self, message: Message) -> str:
        try:
            if speech := message.voice or message.video_note or message.audio:
                return await self._transcribe(speech)
            if sizes := message.photo:
                ascending = sorted(sizes, key=lambda size: size.width * size.height)
                enough = (
                    each for each in ascending if max(each.width, each.height) >= LONGEST_SIDE
                )
                await self._add_image(next(enough, ascending[-1]))
            elif document := message.document:
                is_picture = document.mime_type in _PICTURES
                await (self._add_image(document) if is_picture else self._add_document(document))
        except Refusal as refusal:
            self.refusals.add(text := self.call.say(refusal.key, **refusal.values))
            await self.tell_once(text)
        return ""

    async def _transcribe(self, speech: Voice | VideoNote | Audio) -> str:
        transcriber, minutes = self.transcriber, MAX_SPEECH_SECONDS // 60
        if speech.duration > MAX_SPEECH_SECONDS:
            raise Refusal("speech.too_long", minutes=minutes)
        try:
            transcriber.check()
            words = await transcriber.transcribe(
                await download(self.bot, speech), self.call.say.language
            )
        except SpeechError as error:
            log.info("Speech was not transcribed. %s", error)
            raise Refusal(f"speech.{error.kind}", minutes=minutes) from None
        await self.tell(Reply(self.call.say("speech.heard", words=words)))
        return words

    async def _add_image(self, picture: PhotoSize | Document) -> None:
        if len(self.images) >= MAX_IMAGES:
            raise Refusal("media.too_many_images", limit=MAX_IMAGES)
        if not (image := await asyncio.to_thread(as_jpeg, await download(self.bot, picture))):
            raise Refusal("media.bad_image")
        self.images.append(image)

    async def _add_document(self, document: Document) -> None:
        name = document.file_name or "file"
        if escape_name(name) in self.documents:  # such as two versions of config.yaml
            name = f"{len(self.documents) + 1}-{name}"
        call = replace(self.call, argument="keep" if self._keeps_documents else "")
        receipt, stored_as = await receive(call, name, await download(self.bot, document))
        if stored_as:
            self.documents.append(escape_name(stored_as))
        else:
            self.refusals.add(receipt.text)
        await self.tell(receipt)
