"""The aiogram client, and the check of its token."""

from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import PRODUCTION, TelegramAPIServer
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramAPIError,
    TelegramBadRequest,
    TelegramForbiddenError,
    TelegramNetworkError,
    TelegramNotFound,
    TelegramRetryAfter,
    TelegramServerError,
    TelegramUnauthorizedError,
)
from aiogram.methods import Response
from aiogram.types import Message, Update, User
from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError

from bot.telegram.rich import load_json
from router_core.errors import InputError, SetupError
from router_core.settings import Settings

DEFER_SECONDS = 0.02
"""A call to Telegram that is not urgent waits this long, so that the model is asked first."""
OUTAGES = (
    TelegramNetworkError,
    TelegramServerError,
    ClientDecodeError,
    ProxyError,
    ProxyConnectionError,
    ProxyTimeoutError,
)
"""Failures that pass if one waits."""
CALL_ERRORS = (TelegramAPIError, *OUTAGES)
_CLOSED = ("not enough rights", "no rights", "write_forbidden", "chat not found", "topic_closed")
# pydantic holds these only weakly, and building one again takes 8 ms of a message's time.
_REPLY_TYPES = (Response[list[Update]], Response[Message], Response[Message | bool], Response[bool])


class TokenRejected(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Telegram rejects the bot token. Copy it again from @BotFather into "
            "TELEGRAM_BOT_TOKEN, or run `strelka setup`."
        )


class TelegramUnreachable(SetupError):
    def __init__(self) -> None:
        super().__init__(
            "Telegram cannot be reached. Check the connection, or set STRELKA_TELEGRAM_PROXY."
        )


def is_chat_closed(error: Exception) -> bool:
    """The person has blocked the bot, or the group has muted it."""
    if isinstance(error, TelegramBadRequest):
        return any(mark in error.message.lower() for mark in _CLOSED)
    return isinstance(error, TelegramForbiddenError)


def was_accepted(error: Exception) -> bool:
    """Telegram did it, and only its reply is of a shape that aiogram cannot read."""
    reply = error.data if isinstance(error, ClientDecodeError) else None
    return isinstance(reply, dict) and reply.get("ok") is True


def make_bot(token: str, settings: Settings) -> Bot:
    url, proxy = settings.telegram_api_url, settings.telegram_proxy
    session = AiohttpSession(
        proxy=proxy.get_secret_value() if proxy else None,
        api=TelegramAPIServer.from_base(url) if url else PRODUCTION,
        json_loads=load_json,
    )
    return Bot(token, session)


async def identify(bot: Bot) -> User:
    try:
        return await bot.get_me(request_timeout=15)
    except (TelegramUnauthorizedError, TelegramNotFound):
        raise TokenRejected from None
    except (TelegramRetryAfter, *OUTAGES):
        raise TelegramUnreachable from None


async def bot_name(token: str, settings: Settings) -> str:
    async with make_bot(token, settings) as bot:
        return (await identify(bot)).username or ""
