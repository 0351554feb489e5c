"""A command's reply as plain content, since the protocol has no buttons and no files."""

import asyncio
import re
import shlex
from io import TextIOWrapper
from pathlib import Path
from typing import IO

from bot.commands import Reply, parse_command
from bot.commands.call import number_in
from bot.http.auth import Caller
from bot.http.schemas import MAX_MESSAGE_CHARS
from bot.locales import Texts
from bot.runtime.spooling import spooled
from router_core.types import OWNER

_PART_CHARS = MAX_MESSAGE_CHARS // 4
"""The client sends a reply back with its next message, so it must fit, with both its fences."""


async def reply_content(reply: Reply, text: str, caller: Caller, data_dir: Path) -> str:
    """`text` is the message that it replies to."""
    say, command = Texts.for_text(reply.text), parse_command(text)
    lines = [f"- `{button.command}` — {button.label}" for row in reply.buttons for button in row]
    if command and caller.guest_name:
        if command.name == "export" and reply.files:
            number = number_in(command.argument) or 1
            async with spooled(reply.files[-1].write_to, data_dir) as export:
                return await asyncio.to_thread(_export_part, export, number, say)
        if command.name in ("start", "help") and caller.chat.scope != OWNER:
            setting = f"STRELKA_GUEST_OWNER={shlex.quote(caller.guest_name)}"
            lines += [say("guest.own_memory"), _fenced(setting)]
    lines += [say("chat.file_not_sent", name=file.name) for file in reply.files]
    return "\n\n".join(filter(None, [reply.text, "\n".join(lines)]))


def _export_part(export: IO[bytes], number: int, say: Texts) -> str:
    """Returns part `number` of the export, or the last if there are fewer."""
    part, count = "", 0
    export.seek(0)
    with TextIOWrapper(export, "utf-8") as text:
        while piece := text.read(_PART_CHARS):
            count += 1
            if count <= number:
                part = piece
    title = say("guest.export")
    if count > 1:
        title += " " + say("guest.export_part", number=min(number, count), count=count)
    if number < count:
        title += " " + say("guest.export_next", number=number + 1)
    return f"{title}\n\n{_fenced(part)}"


def _fenced(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(longest + 1, 3)
    return f"{fence}\n{text}\n{fence}"
