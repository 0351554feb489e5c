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

from bot.commands import COMMANDS, parse_command
from bot.telegram.incoming import Incoming, Sender
from router_core.store.inbox import Pending
from router_core.waiting import until_set

Work = Callable[[], Coroutine[Any, Any, None]]

_CUT_CHARS = 2000  # an app cuts at a line break in the second half of 4,096
_MAX_PARTS = 100
_SENT_TOGETHER = timedelta(seconds=5)


@dataclass
class Bundle:
    parts: list[Incoming]
    pendings: list[Pending]
    """The first is the one that records the answer's progress."""
    patience: float
    grew_at: float = field(default_factory=time.monotonic)
    grew: asyncio.Event = field(default_factory=asyncio.Event)
    is_closed: bool = False
    is_being_answered: bool = False
    is_stopped: bool = False
    """A /stop in the same backlog came before its answer began."""
    handled: asyncio.Event = field(default_factory=asyncio.Event)

    async def answer(self, work: Work) -> None:
        """Once it is complete. If a late part still joins it, the work starts again."""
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
        if self.pendings[0].turn_id or len(self.parts) >= _MAX_PARTS or _is_a_known_command(part):
            return False
        if not (part.message and last.message) or part.sent_at - last.sent_at > _SENT_TOGETHER:
            return False
        if self.is_closed:
            # A comment is sent just before its forwards, and nothing marks it as one.
            is_comment = self.is_being_answered and len(self.parts) == 1 and last.message.text
            is_soon = time.monotonic() - self.grew_at < self.patience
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
        while (left := self.grew_at + self._wait - time.monotonic()) > 0:
            await until_set(self.grew, left)
            self.grew.clear()
        self.is_closed = True

    @property
    def _wait(self) -> float:
        last = self.parts[-1]
        if _may_be_cut(last):
            return self.patience
        in_a_row = last.is_forwarded or (last.message and last.message.media_group_id)
        return self.patience / 2 if in_a_row else 0


class Gatherer:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._latest: dict[Sender, Bundle] = {}
        self._unaddressed: dict[Sender, list[Incoming]] = {}

    def join(self, part: Incoming, pending: Pending) -> Bundle | None:
        """The bundle that took it, if it belongs to one."""
        bundle = self._latest.get(part.sender)
        if not (bundle and bundle.takes(part)):
            return None
        bundle.add(part, pending)
        return bundle

    def hold(self, part: Incoming) -> None:
        """A group's message that is not for the bot, unless its paste ends with a mention."""
        earlier = self._take_held(part)
        if _may_be_cut(part) and len(earlier) < _MAX_PARTS:
            self._unaddressed[part.sender] = [*earlier, part]

    @contextmanager
    def opened(self, first: Incoming, pending: Pending) -> Iterator[Bundle]:
        if first.message is None or first.is_edit:
            bundle = Bundle([first], [pending], 0)
        else:
            held = self._take_held(first)
            parts = [first] if first.is_command else [*held, first]
            bundle = self._latest[first.sender] = Bundle(parts, [pending], self._patience)
        try:
            yield bundle
        finally:
            bundle.handled.set()
            if self._latest.get(first.sender) is bundle:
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


def _is_a_known_command(part: Incoming) -> bool:
    command = parse_command(part.text)
    return part.is_command and command is not None and command.name in COMMANDS
