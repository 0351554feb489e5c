"""`/export` and `/erase_me`. An export's files are written as they are sent."""

import time
from contextlib import closing
from functools import partial
from typing import IO

from bot.commands.call import Call, File, Reply, Rows, number_in
from router_core.text.fences import unclosed_fence
from router_core.types import ArchivedMessage, Author, utc_now
from router_core.usecases.user_data import Messages

_CONFIRM_SECONDS = 600


async def erase_me(call: Call) -> Reply:
    """`/erase_me`, then `/erase_me TIME [all]` by its button: an old button only asks again."""
    if call.argument == "no":
        return Reply(call.say("export.not_erased"))
    moment, _, extent = call.argument.partition(" ")
    now, user_data = int(time.time()), call.use_cases.user_data
    if not 0 <= now - (number_in(moment) or 0) <= _CONFIRM_SECONDS:
        yes = call.button("export.erase_yes", f"/erase_me {now}")
        rows: Rows = ((yes, call.button("fact.cancel", "/erase_me no")),)
        if await user_data.has_group_things(call):
            rows += ((call.button("export.erase_all", f"/erase_me {now} all"),),)
        return Reply(call.say("export.confirm"), rows)
    is_scrubbed = await user_data.erase(call, with_group_things=extent == "all")
    done = call.say("export.erased" if is_scrubbed else "export.erased_but_busy")
    return Reply(f"{done}\n\n{call.say('erase.copies')}")


async def export(call: Call) -> Reply:
    data, files = await call.use_cases.user_data.export(call), []
    day = utc_now().astimezone(call.zone).date()
    if messages := data.latest_conversation:
        files.append(File(f"conversation-{day}.md", partial(_write_markdown, call, messages)))
    if not data.write_json:
        return Reply(call.say("export.group" if files else "sessions.none"), files=tuple(files))
    text = call.say("export.both" if files else "export.data")
    return Reply(text, files=(*files, File(f"strelka-{day}.json", data.write_json)))


def _write_markdown(call: Call, read: Messages, stream: IO[bytes]) -> None:
    with closing(read()) as messages:
        gap = ""
        for message in messages:
            stream.write((gap + _as_markdown(message, call)).encode())
            gap = "\n"


def _as_markdown(message: ArchivedMessage, call: Call) -> str:
    who = message.speaker or call.say(f"history.{message.author}")
    # An answer is Markdown already. What a person wrote is not, and must stay as it is.
    text = message.text if message.author is Author.ASSISTANT else _fenced(message.text)
    if fence := unclosed_fence(text):  # an answer that was cut off
        text += f"\n{' ' * len(fence.prefix)}{fence.marks}"
    name = "".join(char for char in who if char.isalnum() or char in " -.'")
    return f"## {name} · {message.at.astimezone(call.zone):%Y-%m-%d %H:%M}\n\n{text}\n"


def _fenced(text: str) -> str:
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}text\n{text}\n{fence}"
