"""Sends a command's reply, with its buttons and files."""

import logging
import shutil
import zipfile
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import IO

from aiogram import Bot
from aiogram.exceptions import TelegramAPIError
from aiogram.methods import SendDocument, SendPhoto
from aiogram.types import BufferedInputFile, InlineKeyboardButton, InlineKeyboardMarkup, InputFile

from bot.commands.call import Button, File, Picture, Reply
from bot.locales import Texts
from bot.markup import Formatted, from_markdown, plain
from bot.markup.formatted import Span
from bot.runtime.spooling import chunks_of, spooled
from bot.telegram.client import CALL_ERRORS
from bot.telegram.incoming import ButtonPress
from bot.telegram.outbox import Address, Outbox
from router_core.threads import off_loop_if_long

log = logging.getLogger(__name__)

Send = Callable[[], Awaitable[None]]

_MAX_UPLOAD_BYTES = 49 * 10**6
_UPLOAD_SECONDS = 600


def keyboard(buttons: Sequence[Sequence[Button]]) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(text=button.label, callback_data=button.command) for button in row]
        for row in buttons
    ]
    return InlineKeyboardMarkup(inline_keyboard=rows) if rows else None


async def send_reply(
    outbox: Outbox,
    to: Address,
    reply: Reply,
    press: ButtonPress | None = None,
    preview_id: int | None = None,
) -> None:
    await send_text(outbox, to, reply, press, preview_id)
    for send in follow_ups(outbox, to, reply):
        await send()


async def send_text(
    outbox: Outbox,
    to: Address,
    reply: Reply,
    press: ButtonPress | None,
    preview_id: int | None,
    *,
    skip: int = 0,
    on_part_sent: Send | None = None,
) -> int:
    """Returns the number of messages that the text takes."""
    if press and reply.manner == "toast" and await press.toast(reply.text):
        return 0
    return await outbox.deliver(
        to,
        await off_loop_if_long(len(reply.answer), formatted, reply),
        replacing=press.message_id if press and reply.manner == "replace" else preview_id,
        keyboard=keyboard(reply.buttons),
        skip=skip,
        on_part_sent=on_part_sent,
    )


def formatted(reply: Reply) -> Formatted:
    text = Formatted(plain(reply.text).text, tuple(Span("bold", *mark) for mark in reply.marks))
    for part in (from_markdown(reply.answer) if reply.answer else None, plain(reply.ending)):
        if part:
            text = text + plain("\n\n") + part if text else part
    return text


def follow_ups(outbox: Outbox, to: Address, reply: Reply) -> Iterator[Send]:
    """Yields the sends that follow a reply's text: files, messages to other chats, a picture."""
    for file in reply.files:
        yield partial(send_file, outbox, to, file, Texts.for_text(reply.text))
    for chat_id, letter in reply.letters:
        yield partial(try_to_send, outbox, Address(chat_id), letter)
    if reply.picture:
        yield partial(_send_picture, outbox, to, reply.picture)


async def _send_picture(outbox: Outbox, to: Address, picture: Picture) -> None:
    photo = SendPhoto(
        chat_id=to.chat_id,
        message_thread_id=to.topic,
        photo=BufferedInputFile(picture.png, "chart.png"),
        caption=picture.caption,
        parse_mode=None,
    )
    try:
        await outbox.call_with_retries(to, photo)
    except TelegramAPIError as error:
        log.warning("A chart was not sent; the text has the same figures. %s", error)


async def try_to_send(outbox: Outbox, to: Address, reply: Reply) -> None:
    """Only logs a failure, as when the chat is closed to the bot."""
    try:
        await send_reply(outbox, to, reply)
    except CALL_ERRORS as error:
        log.info("Cannot write to chat %d: %s", to.chat_id, error)


async def send_file(outbox: Outbox, to: Address, file: File, say: Texts) -> None:
    """Zips a file that is too large for Telegram and, if that is not enough, cuts it into parts."""
    async with spooled(file.write_to, outbox.spool_dir) as whole:
        if (size := whole.tell()) <= _MAX_UPLOAD_BYTES:
            await _upload(outbox, to, _FilePart(file.name, whole, 0, size))
            return
        name = f"{file.name}.zip"
        async with spooled(partial(_zip, file.name, whole), outbox.spool_dir) as zipped:
            if (size := zipped.tell()) <= _MAX_UPLOAD_BYTES:
                await _upload(outbox, to, _FilePart(name, zipped, 0, size))
                return
            starts = range(0, size, _MAX_UPLOAD_BYTES)
            for number, start in enumerate(starts, 1):
                end = min(size, start + _MAX_UPLOAD_BYTES)
                caption = say("export.part", number=number, total=len(starts), name=name)
                await _upload(
                    outbox, to, _FilePart(f"{name}.{number:03}", zipped, start, end), caption
                )


def _zip(name: str, source: IO[bytes], target: IO[bytes]) -> None:
    source.seek(0)
    with (
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open(name, "w", force_zip64=True) as entry,
    ):
        shutil.copyfileobj(source, entry)


class _FilePart(InputFile):
    """Read afresh for each attempt to upload it."""

    def __init__(self, name: str, file: IO[bytes], start: int, end: int) -> None:
        super().__init__(name)
        self._chunks = partial(chunks_of, file, start, end)

    async def read(self, bot: Bot) -> AsyncGenerator[bytes, None]:
        async for chunk in self._chunks():
            yield chunk


async def _upload(outbox: Outbox, to: Address, part: _FilePart, caption: str | None = None) -> None:
    method = SendDocument(
        chat_id=to.chat_id,
        message_thread_id=to.topic,
        document=part,
        caption=caption,
        parse_mode=None,
    )
    await outbox.call_with_retries(to, method, _UPLOAD_SECONDS)
