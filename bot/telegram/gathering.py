"""Puts together what a person sent as one: a long paste, an album, forwards with a comment.

Telegram marks only albums. So a message waits for more only if it is of a kind that comes in parts.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta

from bot.commands import COMMANDS, parse_command
from bot.telegram.incoming import Incoming
from router_core.store.inbox import Pending

_CUT_CHARS = 2000  # an app cuts at a line break in the second half of 4,096
_MAX_PARTS = 100
_SENT_TOGETHER = timedelta(seconds=5)

_Sender = tuple[int, int | None, int | None]


@dataclass
class Bundle:
    parts: list[Incoming]
    pendings: list[Pending]
    patience: float
    grew_at: float = field(default_factory=time.monotonic)
    grew: asyncio.Event = field(default_factory=asyncio.Event)
    is_closed: bool = False
    handled: asyncio.Event = field(default_factory=asyncio.Event)

    async def complete(self) -> None:
        await asyncio.sleep(0)  # the rest of this poll's updates
        while (left := self.grew_at + self._wait - time.monotonic()) > 0:
            self.grew.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.grew.wait(), left)
        self.is_closed = True

    def takes(self, part: Incoming) -> bool:
        last = self.parts[-1]
        if self.is_closed or len(self.parts) >= _MAX_PARTS or _is_a_known_command(part):
            return False
        if not (part.message and last.message) or part.sent_at - last.sent_at > _SENT_TOGETHER:
            return False
        if _may_be_cut(last) and part.message.text:
            return True
        if (album := last.message.media_group_id) and part.message.media_group_id == album:
            return True
        return part.is_forwarded and not self.parts[0].is_command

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
        self._latest: dict[_Sender, Bundle] = {}

    def join(self, part: Incoming, pending: Pending) -> Bundle | None:
        """The bundle that took it, if it belongs to one."""
        bundle = self._latest.get(_sender(part))
        if not (bundle and bundle.takes(part)):
            return None
        bundle.parts.append(part)
        bundle.pendings.append(pending)
        bundle.grew_at = time.monotonic()
        bundle.grew.set()
        return bundle

    @contextmanager
    def opened(self, first: Incoming, pending: Pending) -> Iterator[Bundle]:
        is_alone = first.message is None or first.is_edit
        bundle = Bundle([first], [pending], 0 if is_alone else self._patience)
        if not is_alone:
            self._latest[_sender(first)] = bundle
        try:
            yield bundle
        finally:
            bundle.is_closed = True
            bundle.handled.set()
            if self._latest.get(_sender(first)) is bundle:
                del self._latest[_sender(first)]


def _sender(part: Incoming) -> _Sender:
    return part.chat.id, part.reply_address.topic, part.user_id


def _may_be_cut(part: Incoming) -> bool:
    return bool(part.message and len(part.message.text or "") >= _CUT_CHARS)


def _is_a_known_command(part: Incoming) -> bool:
    command = parse_command(part.text)
    return part.is_command and command is not None and command.name in COMMANDS
