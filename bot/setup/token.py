"""Asks for the bot token, checks it with Telegram, and saves it."""

from bot.setup.console import Console
from router_core.settings import Settings, save_setup
from router_core.settings.model import TOKEN_SHAPE


async def ask_for_token(settings: Settings, console: Console) -> None:
    console.say("\nTo run in Telegram, create a bot at https://t.me/BotFather and paste its token.")
    prompt = "Bot token (it stays hidden; just Enter to skip): "
    while token := console.ask_secret(prompt).strip("\"'"):
        if await _is_usable(token, settings, console):
            path = save_setup(settings.data_dir, {"telegram_bot_token": token})
            console.say(f"The token is saved in {path}, readable by you only.")
            return


async def _is_usable(token: str, settings: Settings, console: Console) -> bool:
    if not TOKEN_SHAPE.fullmatch(token):
        console.say("That is not a token: one is digits, a colon and about 35 more characters.")
        return False
    # aiogram takes seconds to import, which someone who skips the token need not wait for.
    from bot.telegram.client import TelegramUnreachable, TokenRejected, bot_name

    try:
        console.say(f"This is @{await bot_name(token, settings)}.")
    except TokenRejected:
        console.say("Telegram rejects that token. Copy it again from @BotFather.")
        return False
    except TelegramUnreachable as error:
        console.say(str(error))
        return console.confirm("Save the token unchecked?")
    return True
