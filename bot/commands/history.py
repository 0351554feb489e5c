"""The command that searches the archive."""

import re

from bot.commands.call import Call, Reply
from router_core.memory.words import terms
from router_core.store.archive import ASSISTANT

_RESULTS = 5
_EXCERPT_CHARS = 240


async def search_history(call: Call) -> Reply:
    if not call.argument:
        return Reply(call.say("history.usage"))
    archive = call.app.store.archive
    found = await archive.search(call.argument, scopes=call.place.readable, limit=_RESULTS)
    entries = [
        f"{message.at.astimezone(call.app.settings.timezone):%Y-%m-%d} · "
        + call.say("history.assistant" if message.speaker == ASSISTANT else "history.person")
        + f"\n{_excerpt(message.text, call.argument)}"
        for message in found
    ]
    return Reply("\n\n".join(entries) or call.say("history.nothing"))


def _excerpt(text: str, query: str) -> str:
    text, wanted = " ".join(text.split()), set(terms(query))
    hits = (word.start() for word in re.finditer(r"\S+", text) if wanted & set(terms(word[0])))
    start = max(0, next(hits, 0) - _EXCERPT_CHARS // 3)
    end = start + _EXCERPT_CHARS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
