"""Fetches a file: over HTTP, or from the disk of a self-hosted Bot API server in --local mode."""

import asyncio
import io
import logging
import time
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import urlsplit

from aiogram import Bot
from aiogram.exceptions import TelegramAPIError, TelegramRetryAfter
from aiogram.types import Audio, Document, PhotoSize, VideoNote, Voice
from aiohttp import ClientError, ClientResponseError

from bot.telegram.client import OUTAGES
from bot.telegram.outbox import outage_wait

log = logging.getLogger(__name__)

MAX_DOWNLOAD_BYTES = 20 * 2**20  # the limit of Telegram's own server
_DOWNLOAD_SECONDS = 120
_OUTAGE_SECONDS = 300

_File = Voice | VideoNote | Audio | PhotoSize | Document


class Refusal(Exception):
    """A file cannot be used. It holds the key and the values of the text that says why."""

    def __init__(self, key: str, **values: object) -> None:
        self.key, self.values = key, values


async def download(bot: Bot, file: _File) -> bytes:
    _check_size(file.file_size or 0)
    try:
        return await _with_retries(bot, file)
    except (TelegramAPIError, ClientError, OSError, *OUTAGES) as error:
        if "too big" in str(error).lower():
            raise _too_large() from None
        if isinstance(error, ClientResponseError) and error.status == 404 and _is_self_hosted(bot):
            log.warning(
                "A file was not downloaded: the Bot API server serves none over HTTP. "
                "Start it with --local, and let Strelka read its folder."
            )
            raise Refusal("media.not_served") from None
        # Only its type: its text has the file's address, and so the token.
        log.warning("A file was not downloaded (%s).", type(error).__name__)
        raise Refusal("media.not_downloaded") from None


async def _with_retries(bot: Bot, file: _File) -> bytes:
    """Waits out a short outage."""
    deadline, failures = time.monotonic() + _OUTAGE_SECONDS, 0
    while True:
        try:
            return await _fetch(bot, file)
        except (TelegramRetryAfter, ClientError, OSError, *OUTAGES) as error:
            is_final = isinstance(error, ClientResponseError) and error.status < 500
            if is_final or time.monotonic() > deadline:
                raise
            pause = error.retry_after if isinstance(error, TelegramRetryAfter) else 0
        await asyncio.sleep(max(pause, outage_wait(failures)))
        failures += 1


async def _fetch(bot: Bot, file: _File) -> bytes:
    # A self-hosted server replies only when it has the whole file.
    found = await bot.get_file(file.file_id, request_timeout=_DOWNLOAD_SECONDS)
    _check_size(found.file_size or 0)
    path = found.file_path or ""
    is_absolute = PurePosixPath(path).is_absolute() or PureWindowsPath(path).is_absolute()
    if is_absolute and _is_self_hosted(bot):
        return await asyncio.to_thread(_read, Path(path), bot.token)
    await bot.download_file(path, data := _Capped(), timeout=_DOWNLOAD_SECONDS)
    return data.getvalue()


def _is_self_hosted(bot: Bot) -> bool:
    host = urlsplit(bot.session.api.base).hostname or ""
    return not host.rstrip(".").endswith(".telegram.org")


def _read(path: Path, token: str) -> bytes:
    try:
        if path.stat() and not path.is_file():  # a pipe or a device would never end
            raise FileNotFoundError(0, "Not a regular file")
        with path.open("rb") as file:
            data = file.read(MAX_DOWNLOAD_BYTES + 1)
    except OSError as error:
        log.warning(
            "A file of the Bot API server cannot be read at %s: %s. "
            "Strelka needs to read the server's folder, under the same path.",
            str(path).replace(token.partition(":")[2], "<hidden>"),  # the folder is named by it
            error.strerror,
        )
        is_denied = isinstance(error, PermissionError)
        raise Refusal("media.path_denied" if is_denied else "media.path_missing") from None
    _check_size(len(data))
    return data


def _check_size(size: int) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise _too_large()


def _too_large() -> Refusal:
    return Refusal("media.too_large", megabytes=MAX_DOWNLOAD_BYTES >> 20)


class _Capped(io.BytesIO):
    def write(self, chunk: bytes, /) -> int:  # type: ignore[override]
        _check_size(self.tell() + len(chunk))
        return super().write(chunk)
