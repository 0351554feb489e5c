"""Asks for the bot token, checks it with Telegram, and saves it."""

from collections.abc import Awaitable, Callable

from bot.setup.console import Console
from router_core.errors import InputError, SetupError
from router_core.settings import Settings, save_setup
from router_core.settings.model import TOKEN_SHAPE

TokenCheck = Callable[[str, Settings], Awaitable[str]]
"""Returns the bot's name. Raises InputError for a bad token, SetupError if Telegram is down."""


async def ask_for_token(settings: Settings, console: Console, check: TokenCheck) -> None:
    console.say("\nTo run in Telegram, create a bot at https://t.me/BotFather and paste its token.")
    prompt = "Bot token (it stays hidden; just Enter to skip): "
    while token := console.ask_secret(prompt).strip("\"'"):
        if await _is_usable(token, settings, console, check):
            path = save_setup(settings.data_dir, {"telegram_bot_token": token})
            console.say(f"The token is saved in {path}, readable by you only.")
            return


async def _is_usable(token: str, settings: Settings, console: Console, check: TokenCheck) -> bool:
    if not TOKEN_SHAPE.fullmatch(token):
        console.say("That is not a token: one is digits, a colon and about 35 more characters.")
        return False
    try:
        console.say(f"This is @{await check(token, settings)}.")
    except InputError:
        console.say("Telegram rejects that token. Copy it again from @BotFather.")
        return False
    except SetupError as error:
        console.say(str(error))
        return console.confirm("Save the token unchecked?")
    return True
