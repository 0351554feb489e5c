"""What a command keeps between messages: the answer that it waits for, and that it has run."""

import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from router_core.actions.union import SetReminder, SetWatch
from router_core.store import Store
from router_core.types import Caller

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
    reminder: SetReminder | None = None
    """The one whose time is asked for."""
    language: str = ""
    """That of the question, in which the dialog goes on."""
    if_no: str = ""
    """For the command `YES_OR_NO`, `start` is what a yes runs, and this is what a no runs."""
    watch: SetWatch | None = None
    """The one whose address is asked for."""


YES_OR_NO = "yes_or_no"
_JSON = TypeAdapter(Awaited)


@dataclass(frozen=True)
class Dialogs:
    _store: Store

    def noting_changes(self, caller: Caller) -> AbstractContextManager[None]:
        """Any write inside marks the message as begun, so a crash does not repeat its command."""
        return self._store.inbox.noting_changes(caller.inbox_id)

    async def await_answer(self, caller: Caller, awaited: Awaited) -> None:
        # In a backlog, an answer may follow either the person's own message or our late question.
        since = [caller.at.timestamp(), time.time()]
        await self._store.state.put(
            _key(caller), _JSON.dump_python(awaited, mode="json") | {"since": since}
        )

    async def await_yes(self, caller: Caller, about: str, if_yes: str, if_no: str = "") -> None:
        """Makes "yes" as good as a button, unless the person has another question to answer.

        `about` is a part of the question's text, by which a reply to it is known.
        """
        stored = await self._store.state.get(_key(caller))
        if stored and stored["command"] != YES_OR_NO and _is_open(stored, caller):
            return
        await self.await_answer(caller, Awaited(YES_OR_NO, if_yes, quoted=about, if_no=if_no))

    async def withdraw_yes(self, caller: Caller) -> None:
        """An answer follows the question, and "yes" may be meant for that."""
        stored = await self._store.state.get(_key(caller))
        if stored and stored["command"] == YES_OR_NO:
            await self._store.state.take(_key(caller))

    async def take_awaited(self, caller: Caller) -> Awaited | None:
        """Ends the wait. A replay of the same message gets the same result again."""
        state, key = self._store.state, _key(caller)
        if not (stored := await state.get(key)):
            return None
        awaited = _JSON.validate_python(stored)
        if caller.is_edit and caller.source not in (awaited.source, awaited.answer_source):
            return None  # an edit of another message is no answer, and the wait goes on
        taker = stored.get("taken_by")
        if taker and taker == caller.inbox_id:
            return awaited
        is_answer = _is_open(stored, caller)
        if is_answer and caller.inbox_id:
            await state.put(key, stored | {"taken_by": caller.inbox_id})
        else:
            await state.take(key)
        return awaited if is_answer else None


def _is_open(stored: dict[str, Any], caller: Caller) -> bool:
    gaps = (abs(caller.at.timestamp() - moment) for moment in stored.get("since", ()))
    return not stored.get("taken_by") and any(gap < _AWAIT_SECONDS for gap in gaps)


def _key(caller: Caller) -> str:
    return f"awaiting:{caller.chat.session_key}:{caller.chat.person}"
