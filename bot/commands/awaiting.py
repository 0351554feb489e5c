"""Lets a command take the person's next message as the rest of its argument."""

import time

from bot.commands.call import Call

_AWAIT_SECONDS = 300


async def await_argument(call: Call, command: str, start: str) -> None:
    awaited = {"command": command, "start": start, "until": time.time() + _AWAIT_SECONDS}
    await call.app.store.state.put(_key(call), awaited)


async def take_awaited(call: Call) -> tuple[str, str] | None:
    """The command and its argument's start. After this message nothing is awaited."""
    awaited = await call.app.store.state.take(_key(call))
    is_due = awaited and time.time() < awaited["until"]
    return (awaited["command"], awaited["start"]) if is_due else None


def _key(call: Call) -> str:
    return f"awaiting:{call.place.session_key}:{call.place.person}"
