"""The command that hands a person their data. Its files are written as they are sent."""

from dataclasses import asdict
from functools import partial
from typing import IO, Any

from pydantic import TypeAdapter

from bot.commands.call import Call, File, Reply
from bot.commands.user_data import own_scopes
from router_core import __version__
from router_core.types import ArchivedMessage, Author, utc_now

_JSON = TypeAdapter[Any](Any)  # `json` is several times slower once it has to indent


async def export(call: Call) -> Reply:
    """In a group, the conversation only."""
    store, chat, files = call.app.store, call.chat, []
    if chat.is_group and not call.is_admin:
        return Reply(call.say("export.admins_only"))
    day = utc_now().astimezone(call.zone).date()
    for session in (await store.sessions.past(chat))[:1]:
        files.append(File(f"conversation-{day}.md", partial(_write_markdown, call, session.id)))
    if chat.is_group:
        return Reply(call.say("export.group" if files else "sessions.none"), files=tuple(files))
    member = None
    if chat.front_end == "telegram":
        member = asdict(await store.members.get(int(chat.session_id.partition(":")[0])))
    files.append(File(f"strelka-{day}.json", partial(_write_json, call, member)))
    return Reply(call.say("export.both" if len(files) > 1 else "export.data"), files=tuple(files))


def _write_json(call: Call, member: dict[str, Any] | None, stream: IO[bytes]) -> None:
    now = utc_now().isoformat(timespec="seconds")
    stream.write(f'{{\n "strelka": "{__version__}",\n "exported_at": "{now}"'.encode())
    with call.app.store.export.snapshot() as snapshot:
        for table, rows in snapshot.tables(scopes=own_scopes(call)):
            stream.write(f',\n "{table}": ['.encode())
            comma = b""
            for row in rows:
                stream.write(comma + b"\n  " + _indented(row, b"  "))
                comma = b","
            stream.write(b"\n ]" if comma else b"]")
    if member:
        stream.write(b',\n "member": ' + _indented(member, b" "))
    stream.write(b"\n}")


def _indented(value: object, margin: bytes) -> bytes:
    return _JSON.dump_json(value, indent=1).replace(b"\n", b"\n" + margin)


def _write_markdown(call: Call, session_id: int, stream: IO[bytes]) -> None:
    with call.app.store.export.snapshot() as snapshot:
        gap = ""
        for message in snapshot.conversation(session_id, scope=call.chat.scope):
            stream.write((gap + _as_markdown(message, call)).encode())
            gap = "\n"


def _as_markdown(message: ArchivedMessage, call: Call) -> str:
    who = message.speaker or call.say(f"history.{message.author}")
    # An answer is Markdown already. What a person wrote is not, and must stay as it is.
    text = message.text if message.author is Author.ASSISTANT else _fenced(message.text)
    if text.count("\n```") % 2 != text.startswith("```") and message.author is Author.ASSISTANT:
        text += "\n```"  # one that was cut off
    name = "".join(char for char in who if char.isalnum() or char in " -.'")
    return f"## {name} · {message.at.astimezone(call.zone):%Y-%m-%d %H:%M}\n\n{text}\n"


def _fenced(text: str) -> str:
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}text\n{text}\n{fence}"
