"""The usual bot: arrival order, a sliding window of the same size, facts in the system prompt.

Run as a module, it serves Telegram as such a bot does, with no database and no routing.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing

from router_core.inference.backend import TextChunk
from router_core.inference.ollama import OllamaServer
from router_core.prompt.sections import PERSONA
from router_core.prompt.tokens import TokenScale
from router_core.settings import load_settings
from router_core.types import FAST, ChatMessage


def usual_prompt(
    history: Sequence[ChatMessage], facts: Sequence[str], text: str, ceiling: int, scale: TokenScale
) -> list[ChatMessage]:
    system = ChatMessage("system", "\n".join([PERSONA, *facts]))
    window = list(history[-200:])
    costs = [scale.count_messages([message]) for message in window]
    while window and scale.count_messages([system]) + sum(costs) > ceiling:
        del window[:2], costs[:2]
    return [system, *window, ChatMessage("user", text)]


async def main() -> None:
    from aiogram import Dispatcher
    from aiogram.types import Message

    from bot.telegram.client import make_bot

    settings, dispatcher = load_settings(), Dispatcher()
    server, chats = OllamaServer(settings), defaultdict[int, list[ChatMessage]](list)

    @dispatcher.message()
    async def answer(message: Message) -> None:
        history, text, shown = chats[message.chat.id], "", None
        prompt = usual_prompt(history, [], message.text or "", settings.prompt_tokens, TokenScale())
        async with aclosing(server.chat(settings.role_configs[FAST], prompt, 4096)) as stream:
            async for part in stream:
                if isinstance(part, TextChunk):
                    text += part.text
                    shown = shown or await message.answer(text)
        history += [prompt[-1], ChatMessage("assistant", text)]
        if shown:
            await shown.edit_text(text)

    assert settings.telegram_bot_token
    await dispatcher.start_polling(
        make_bot(settings.telegram_bot_token.get_secret_value(), settings)
    )


if __name__ == "__main__":
    asyncio.run(main())
