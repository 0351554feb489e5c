"""Lets a command take the person's next message as the rest of its argument."""

import time
from dataclasses import asdict, dataclass, fields

from bot.commands.call import Call

_AWAIT_SECONDS = 300


@dataclass(frozen=True)
class Awaited:
    command: str
    start: str
    source: str | None = None
    """Of the message that began it, as is `quoted`."""
    quoted: str = ""
    answer_source: str | None = None
    """Of the last message that tried to answer, and failed."""


_FIELDS = {each.name for each in fields(Awaited)}


async def await_argument(call: Call, awaited: Awaited) -> None:
    # In a backlog, an answer may follow either the person's own message or our late question.
    since = [call.at.timestamp(), time.time()]
    await call.app.store.state.put(_key(call), asdict(awaited) | {"since": since})


async def take_awaited(call: Call) -> Awaited | None:
    """After this message nothing is awaited. Only its own replay takes the same again."""
    state, key = call.app.store.state, _key(call)
    if not (stored := await state.get(key)):
        return None
    awaited = Awaited(**{name: stored[name] for name in stored.keys() & _FIELDS})
    if call.is_edit and call.source not in (awaited.source, awaited.answer_source):
        return None  # an edit of another message is no answer, and the wait goes on
    taker = stored.get("taken_by")
    if taker and taker == call.inbox_id:
        return awaited
    gaps = (abs(call.at.timestamp() - moment) for moment in stored.get("since", ()))
    is_ours = not taker and any(gap < _AWAIT_SECONDS for gap in gaps)
    if is_ours and call.inbox_id:
        await state.put(key, stored | {"taken_by": call.inbox_id})
    else:
        await state.take(key)
    return awaited if is_ours else None


def _key(call: Call) -> str:
    return f"awaiting:{call.chat.session_key}:{call.chat.person}"
