"""Puts together what a person sent as one: a long paste, an album, forwards with a comment.

Telegram marks only albums. So a message waits for more only if it is of a kind that comes in parts.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from bot.commands import COMMANDS
from bot.telegram.edits import Edit
from bot.telegram.incoming import Incoming, Sender
from router_core.store.inbox import Pending
from router_core.waiting import until_set

_CUT_CHARS = 2000  # an app cuts at a line break in the second half of 4,096
_MAX_PARTS = 100
_SENT_TOGETHER = timedelta(seconds=5)


@dataclass
class Batch:
    incoming: Incoming
    """The message that opened it."""
    edit: Edit | None
    parts: list[Incoming]
    pendings: list[Pending]
    wait_seconds: float
    grew_at: float = field(default_factory=time.monotonic)
    grew: asyncio.Event = field(default_factory=asyncio.Event)
    is_closed: bool = False
    is_being_answered: bool = False
    is_stopped: bool = False
    """A /stop in the same backlog came before its answer began."""
    handled: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def pending(self) -> Pending:
        """The update that records the answer's progress."""
        return self.pendings[0]

    async def run_when_complete(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """If a late part still joins the batch, the work starts again."""
        while True:
            await self._complete()
            working, growing = asyncio.create_task(work()), asyncio.create_task(self.grew.wait())
            try:
                await asyncio.wait([working, growing], return_when=asyncio.FIRST_COMPLETED)
            finally:
                growing.cancel()
                if working.cancel():
                    await asyncio.wait([working])
            if not working.cancelled():
                return working.result()

    def add(self, part: Incoming, pending: Pending) -> None:
        self.parts.append(part)
        self.pendings.append(pending)
        self.grew_at, self.is_closed, self.is_being_answered = time.monotonic(), False, False
        self.grew.set()

    def takes(self, part: Incoming) -> bool:
        last = self.parts[-1]
        if self.pending.turn_id or len(self.parts) >= _MAX_PARTS or part.command_name in COMMANDS:
            return False
        if not (part.message and last.message) or part.sent_at - last.sent_at > _SENT_TOGETHER:
            return False
        if self.is_closed:
            # A comment is sent just before its forwards, and nothing marks it as one.
            is_comment = self.is_being_answered and len(self.parts) == 1 and last.message.text
            is_soon = time.monotonic() - self.grew_at < self.wait_seconds
            return bool(is_comment and is_soon and part.is_forwarded and not last.is_command)
        if part.message.text and (
            _may_be_cut(last) or all(each.is_forwarded for each in self.parts)
        ):
            return True
        if (album := last.message.media_group_id) and part.message.media_group_id == album:
            return True
        return part.is_forwarded and not self.parts[0].is_command

    async def _complete(self) -> None:
        await asyncio.sleep(0)  # the rest of this poll's updates
        self.grew.clear()
        while (left := self.grew_at + self._next_part_seconds - time.monotonic()) > 0:
            await until_set(self.grew, left)
            self.grew.clear()
        self.is_closed = True

    @property
    def _next_part_seconds(self) -> float:
        last = self.parts[-1]
        if _may_be_cut(last):
            return self.wait_seconds
        in_a_row = last.is_forwarded or (last.message and last.message.media_group_id)
        return self.wait_seconds / 2 if in_a_row else 0


class Batcher:
    def __init__(self, wait_seconds: float) -> None:
        self._wait_seconds = wait_seconds
        self._latest: dict[Sender, Batch] = {}
        self._unaddressed: dict[Sender, list[Incoming]] = {}

    def join(self, part: Incoming, pending: Pending) -> Batch | None:
        """Adds the part to the batch that it continues, if any, and returns that batch."""
        batch = self._latest.get(part.sender)
        if not (batch and batch.takes(part)):
            return None
        batch.add(part, pending)
        return batch

    def hold(self, part: Incoming) -> None:
        """Keeps a group's unaddressed paste, in case its last part mentions the bot."""
        earlier = self._take_held(part)
        if _may_be_cut(part) and len(earlier) < _MAX_PARTS:
            self._unaddressed[part.sender] = [*earlier, part]

    @contextmanager
    def opened(self, first: Incoming, pending: Pending, edit: Edit | None) -> Iterator[Batch]:
        if first.message is None or first.is_edit:
            batch = Batch(first, edit, [first], [pending], 0)
        else:
            held = self._take_held(first)
            parts = [first] if first.is_command else [*held, first]
            batch = Batch(first, edit, parts, [pending], self._wait_seconds)
            self._latest[first.sender] = batch
        try:
            yield batch
        finally:
            batch.handled.set()
            if self._latest.get(first.sender) is batch:
                del self._latest[first.sender]

    def _take_held(self, part: Incoming) -> list[Incoming]:
        self._unaddressed = {
            sender: parts
            for sender, parts in self._unaddressed.items()
            if part.sent_at - parts[-1].sent_at <= _SENT_TOGETHER
        }
        return self._unaddressed.pop(part.sender, [])


def _may_be_cut(part: Incoming) -> bool:
    return bool(part.message and len(part.message.text or "") >= _CUT_CHARS)
