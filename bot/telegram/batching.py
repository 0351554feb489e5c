"""Puts together what a person sent as one: a long paste, an album, forwards with a comment.

Telegram marks only albums. So a message waits for more only if it is of a kind that comes in parts.
Any other line only gets linked to the batch before it, which may take it: see `joining.py`.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from aiogram.types import Message

from bot.commands import COMMANDS, command_name
from bot.telegram.edits import Edit
from bot.telegram.incoming import Incoming, Sender, replied_to
from bot.telegram.media import has_a_document
from router_core.store.inbox import Pending
from router_core.waiting import until_set

_CUT_CHARS = 2000  # an app cuts at a line break in the second half of 4,096
_MAX_PARTS = 100
_SENT_TOGETHER = timedelta(seconds=5)


@dataclass(eq=False)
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
    has_waited_for_server: bool = False
    is_being_answered: bool = False
    is_stopped: bool = False
    """A /stop came before its answer began, in a backlog or while a line was joining."""
    handled: asyncio.Event = field(default_factory=asyncio.Event)
    failure: Exception | None = None
    follower: "asyncio.Future[Batch]" = field(default_factory=asyncio.Future)
    """The sender's next message, if it may join this one."""
    checked: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once `may_join` is known: access and the rate limit come first."""
    may_join: bool = False
    head: "Batch | None" = None
    """The batch that it has joined."""
    is_joined: bool = False
    """It holds several lines, and is a question."""

    @property
    def pending(self) -> Pending:
        """The update that records the answer's progress."""
        return self.pendings[0]

    @property
    def next_line(self) -> "Batch | None":
        return self.follower.result() if self.follower.done() else None

    async def until_handled(self) -> None:
        """Its parts wait here, so that they stay stored for as long as its first update does."""
        await self.handled.wait()
        if self.failure:
            raise self.failure

    def offer(self, may_join: bool) -> None:
        self.may_join = may_join
        self.checked.set()

    async def line_to_join(self) -> "Batch | None":
        """Waits for the sender's next line. Returns None if it cannot join."""
        line = await asyncio.shield(self.follower)
        await line.checked.wait()
        return line if line.may_join and len(self.parts) < _MAX_PARTS else None

    def claim(self, line: "Batch") -> None:
        """From here on, a /stop that follows the line means this batch."""
        line.head, self.is_joined, self.is_being_answered = self, True, False

    async def absorb(self, line: "Batch") -> None:
        self.claim(line)
        await line.complete()
        known = {part.source for part in self.parts}
        self.parts += [part for part in line.parts if part.source not in known]
        self.pendings += line.pendings
        self.is_stopped |= line.is_stopped
        self.follower = line.follower

    def is_comment_on(self, line: "Batch") -> bool:
        """A comment is sent just before its forwards, and a quick model may have begun on it."""
        is_soon = line.grew_at - self.grew_at < self.wait_seconds
        return len(self.parts) == 1 and line.incoming.is_forwarded and is_soon

    def add(self, part: Incoming, pending: Pending) -> None:
        self.parts.append(part)
        self.pendings.append(pending)
        self.grew_at = time.monotonic()
        self.grew.set()

    def takes(self, part: Incoming) -> bool:
        last = self.parts[-1]
        if self.pending.turn_id or len(self.parts) >= _MAX_PARTS or part.command_name in COMMANDS:
            return False
        if not (part.message and last.message) or part.sent_at - last.sent_at > _SENT_TOGETHER:
            return False
        if self.is_closed or (part.is_addressed and not self.incoming.is_addressed):
            return False
        if part.message.text and (
            _may_be_cut(last) or all(each.is_forwarded for each in self.parts)
        ):
            return True
        if (album := last.message.media_group_id) and part.message.media_group_id == album:
            return True
        return part.is_forwarded and not self.parts[0].is_command

    def is_followed_by(self, line: Incoming) -> bool:
        """Whether the line may be the rest of the same thought."""
        first, last, message = self.incoming.message, self.parts[-1].message, line.message
        if not (first and last and message) or abs(message.date - last.date) > _SENT_TOGETHER:
            return False
        if self.incoming.is_command or not line.has_content:
            return False
        if line.is_forwarded:
            return True
        if _target(message) not in (None, _target(first)):
            return False
        is_for_another = not line.is_addressed and line.text.startswith("@")
        may_be_a_command = message.voice or message.video_note or command_name(line.text)
        return not (is_for_another or may_be_a_command)

    async def complete(self) -> None:
        """Waits for the parts that may still come."""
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

    def before(self, line: Incoming) -> Batch | None:
        """Returns the batch that the line may join, if any."""
        batch = self._latest.get(line.sender)
        return batch if batch and batch.is_followed_by(line) else None

    def hold(self, part: Incoming) -> None:
        """Keeps a group's unaddressed paste, photo or file, in case the bot is asked about it."""
        earlier, message = self._take_held(part), part.message
        has_a_file = message and (message.photo or has_a_document(message))
        if (_may_be_cut(part) or has_a_file) and len(earlier) < _MAX_PARTS:
            self._unaddressed[part.sender] = [*earlier, part]

    @contextmanager
    def opened(self, first: Incoming, pending: Pending, edit: Edit | None) -> Iterator[Batch]:
        if first.message is None or first.is_edit:
            batch = Batch(first, edit, [first], [pending], 0)
        else:
            held = self._take_held(first) if first.is_addressed else []
            parts = [first] if first.is_command else [*held, first]
            batch = Batch(first, edit, parts, [pending], self._wait_seconds)
            if earlier := self.before(first):
                earlier.follower.set_result(batch)
            self._latest[first.sender] = batch
        try:
            yield batch
        except Exception as error:
            batch.failure = error
            raise
        finally:
            batch.checked.set()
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
    message = part.message
    return bool(message and not message.rich_message and len(message.text or "") >= _CUT_CHARS)


def _target(message: Message) -> object:
    """What it replies to or quotes, if anything."""
    replied = replied_to(message)
    target = (replied and replied.message_id, message.external_reply, message.quote)
    return target if any(target) else None
