"""The command that hands a person their data."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import asdict

from bot.commands.belongings import own_scopes
from bot.commands.call import Call, File, Reply
from router_core import __version__
from router_core.types import ArchivedMessage, Author, utc_now


async def export(call: Call) -> Reply:
    """In a group, the conversation only."""
    store, place, files = call.app.store, call.place, []
    day = utc_now().astimezone(call.zone).date()
    for session in (await store.sessions.past(place))[:1]:
        messages = await store.archive.conversation(session.id, scopes=[place.scope])
        files.append(File(f"conversation-{day}.md", _as_markdown(messages, call).encode()))
    if place.is_group:
        return Reply(call.say("export.group" if files else "sessions.none"), files=tuple(files))
    about: dict[str, object] = {
        "strelka": __version__,
        "exported_at": utc_now().isoformat(timespec="seconds"),
    }
    data = about | await store.export.tables(scopes=own_scopes(call))
    if place.front_end == "telegram":
        data["member"] = asdict(await store.members.get(int(place.session_id.partition(":")[0])))
    text = await asyncio.to_thread(json.dumps, data, ensure_ascii=False, indent=1)
    files.append(File(f"strelka-{day}.json", text.encode()))
    return Reply(call.say("export.both" if len(files) > 1 else "export.data"), files=tuple(files))


def _as_markdown(messages: Sequence[ArchivedMessage], call: Call) -> str:
    parts = []
    for message in messages:
        who = message.speaker or call.say(f"history.{message.author}")
        # An answer is Markdown already. What a person wrote is not, and must stay as it is.
        text = message.text if message.author is Author.ASSISTANT else _fenced(message.text)
        if text.count("\n```") % 2 != text.startswith("```") and message.author is Author.ASSISTANT:
            text += "\n```"  # one that was cut off
        name = "".join(char for char in who if char.isalnum() or char in " -.'")
        parts.append(f"## {name} · {message.at.astimezone(call.zone):%Y-%m-%d %H:%M}\n\n{text}\n")
    return "\n".join(parts)


def _fenced(text: str) -> str:
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}text\n{text}\n{fence}"
