"""What a command keeps between messages: the answer that it waits for, and that it has run."""

import time
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, fields

from router_core.store import Store
from router_core.usecases.caller import Caller

_AWAIT_SECONDS = 300


@dataclass(frozen=True)
class Awaited:
    """A command that takes the person's next message as the rest of its argument."""

    command: str
    start: str
    source: str | None = None
    """The message that gave the command."""
    quoted: str = ""
    """The text which that message replied to."""
    answer_source: str | None = None
    """The last message that tried to answer, and failed."""


_FIELDS = {each.name for each in fields(Awaited)}


@dataclass(frozen=True)
class Dialogs:
    _store: Store

    def noting_changes(self, caller: Caller) -> AbstractContextManager[None]:
        """Any write inside marks the message as begun, so a crash does not repeat its command."""
        return self._store.inbox.noting_changes(caller.inbox_id)

    async def await_answer(self, caller: Caller, awaited: Awaited) -> None:
        # In a backlog, an answer may follow either the person's own message or our late question.
        since = [caller.at.timestamp(), time.time()]
        await self._store.state.put(_key(caller), asdict(awaited) | {"since": since})

    async def take_awaited(self, caller: Caller) -> Awaited | None:
        """Ends the wait. A replay of the same message gets the same result again."""
        state, key = self._store.state, _key(caller)
        if not (stored := await state.get(key)):
            return None
        awaited = Awaited(**{name: stored[name] for name in stored.keys() & _FIELDS})
        if caller.is_edit and caller.source not in (awaited.source, awaited.answer_source):
            return None  # an edit of another message is no answer, and the wait goes on
        taker = stored.get("taken_by")
        if taker and taker == caller.inbox_id:
            return awaited
        gaps = (abs(caller.at.timestamp() - moment) for moment in stored.get("since", ()))
        is_answer = not taker and any(gap < _AWAIT_SECONDS for gap in gaps)
        if is_answer and caller.inbox_id:
            await state.put(key, stored | {"taken_by": caller.inbox_id})
        else:
            await state.take(key)
        return awaited if is_answer else None


def _key(caller: Caller) -> str:
    return f"awaiting:{caller.chat.session_key}:{caller.chat.person}"
