"""Downloads a message's speech, image or document, and prepares it for a turn."""

import asyncio
import io
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from aiogram import Bot
from aiogram.exceptions import TelegramAPIError, TelegramRetryAfter
from aiogram.types import Audio, Document, Message, PhotoSize, VideoNote, Voice
from aiohttp import ClientError, ClientResponseError

from bot.commands import Call, Reply
from bot.commands.documents import receive
from bot.telegram.client import OUTAGES
from bot.telegram.outbox import outage_wait
from router_core.images import LONGEST_SIDE, MAX_IMAGES, as_jpeg
from router_core.prompt.escaping import escape_name
from router_core.speech import MAX_SPEECH_SECONDS, SpeechError, Transcriber

log = logging.getLogger(__name__)

MAX_DOWNLOAD_BYTES = 20 * 2**20  # the Bot API's own limit
_PICTURES = ("image/jpeg", "image/png", "image/webp", "image/gif", "image/bmp")
_DOWNLOAD_SECONDS = 120
_OUTAGE_SECONDS = 300

_File = Voice | VideoNote | Audio | PhotoSize | Document


class _Refusal(Exception):
    def __init__(self, key: str, **values: object) -> None:
        self.key, self.values = key, values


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
    keeps_documents: bool = False
    images: list[bytes] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    """Their names, escaped for a message's text."""
    refusals: set[str] = field(default_factory=set)

    async def read(self, message: Message) -> str:
        """Collects its image or document. Returns the words that were spoken in it, if any."""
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
        except _Refusal as refusal:
            text = self.call.say(refusal.key, **refusal.values)
            if text not in self.refusals:
                self.refusals.add(text)
                await self.tell(Reply(text))
        return ""

    async def _transcribe(self, speech: Voice | VideoNote | Audio) -> str:
        transcriber, minutes = self.transcriber, MAX_SPEECH_SECONDS // 60
        if speech.duration > MAX_SPEECH_SECONDS:
            raise _Refusal("speech.too_long", minutes=minutes)
        try:
            transcriber.check()
            words = await transcriber.transcribe(await self._fetch(speech), self.call.say.language)
        except SpeechError as error:
            log.info("Speech was not transcribed. %s", error)
            raise _Refusal(f"speech.{error.kind}", minutes=minutes) from None
        await self.tell(Reply(self.call.say("speech.heard", words=words)))
        return words

    async def _add_image(self, picture: PhotoSize | Document) -> None:
        if len(self.images) >= MAX_IMAGES:
            raise _Refusal("media.too_many_images", limit=MAX_IMAGES)
        if not (image := await asyncio.to_thread(as_jpeg, await self._fetch(picture))):
            raise _Refusal("media.bad_image")
        self.images.append(image)

    async def _add_document(self, document: Document) -> None:
        name = document.file_name or "file"
        if escape_name(name) in self.documents:  # such as two versions of config.yaml
            name = f"{len(self.documents) + 1}-{name}"
        call = replace(self.call, argument="keep" if self.keeps_documents else "")
        receipt, stored_as = await receive(call, name, await self._fetch(document))
        if stored_as:
            self.documents.append(escape_name(stored_as))
        else:
            self.refusals.add(receipt.text)
        await self.tell(receipt)

    async def _fetch(self, file: _File) -> bytes:
        too_large = _Refusal("media.too_large", megabytes=MAX_DOWNLOAD_BYTES >> 20)
        if (file.file_size or 0) > MAX_DOWNLOAD_BYTES:
            raise too_large
        try:
            return await _download(self.bot, file, too_large)
        except (TelegramAPIError, ClientError, OSError, *OUTAGES) as error:
            if "too big" in str(error).lower():
                raise too_large from None
            # Only its type: its text has the file's address, and so the token.
            log.warning("A file was not downloaded (%s).", type(error).__name__)
            raise _Refusal("media.not_downloaded") from None


async def _download(bot: Bot, file: _File, too_large: Exception) -> bytes:
    """Waits out a short outage."""
    deadline, failures = time.monotonic() + _OUTAGE_SECONDS, 0
    while True:
        try:
            await bot.download(file, data := _Capped(too_large), timeout=_DOWNLOAD_SECONDS)
            return data.getvalue()
        except (TelegramRetryAfter, ClientError, OSError, *OUTAGES) as error:
            is_final = isinstance(error, ClientResponseError) and error.status < 500
            if is_final or time.monotonic() > deadline:
                raise
            pause = error.retry_after if isinstance(error, TelegramRetryAfter) else 0
        await asyncio.sleep(max(pause, outage_wait(failures)))
        failures += 1


class _Capped(io.BytesIO):
    def __init__(self, too_large: Exception) -> None:
        super().__init__()
        self._too_large = too_large

    def write(self, chunk: bytes, /) -> int:  # type: ignore[override]
        if self.tell() + len(chunk) > MAX_DOWNLOAD_BYTES:
            raise self._too_large
        return super().write(chunk)
