"""Lets a line that follows a question at once join its turn, so that both get one answer.

Each line is first a batch of its own, in its chat's queue. It is taken only by one that turned out
to be a question, so commands and answers to the bot's questions work as they do alone.
"""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from bot.commands import Call
from bot.telegram.batching import Batch
from router_core.actions.rules import yes_or_no
from router_core.store import Store


@dataclass
class Joiner:
    batch: Batch
    store: Store
    call: Call
    _is_open: bool = True

    async def resume(self) -> None:
        """After a crash, takes the lines that had joined. If it had acted, no other may."""
        pending = self.batch.pending
        if not pending.is_replay:
            return
        while self.batch.next_line and self.batch.next_line.pending.joined_to == pending.id:
            if not (line := await self.batch.line_to_join()):
                break
            await self.batch.absorb(line)
        deeds = await self.store.deeds.of_update(self.call)
        self._is_open = not (deeds or await self.store.audit.started_for(pending.id))
        await self._record()

    async def take_waiting(self) -> bool:
        """Returns whether the batch has grown."""
        size = len(self.batch.parts)
        while self.batch.next_line and (line := await self._next()):
            await self.batch.absorb(line)
        if has_grown := len(self.batch.parts) > size:
            await self._record()
        return has_grown

    async def until_joined(
        self, turn: Coroutine[Any, Any, None], abandon: Callable[[Batch], bool]
    ) -> bool:
        """Runs the turn. Returns True if it was given up for a line, which has then joined."""
        running, waiting = asyncio.create_task(turn), asyncio.create_task(self._next())
        try:
            await asyncio.wait([running, waiting], return_when=asyncio.FIRST_COMPLETED)
            line = None if running.done() else waiting.result()
            if not (line and abandon(line)):
                await asyncio.wait([running])
                running.result()
                return False
            self.batch.claim(line)
        finally:
            waiting.cancel()
            if running.cancel():
                await asyncio.wait([running])
        await self.batch.absorb(line)
        await self._record()
        # A turn that had just failed may have archived its question, which is then reworded.
        await self.store.inbox.resume(self.batch.pending)
        return True

    async def _next(self) -> Batch | None:
        line = await self.batch.line_to_join() if self._is_open else None
        return None if line is None or await self._accepts_an_offer() else line

    async def _accepts_an_offer(self) -> bool:
        """Only a "yes" that stands alone is read as consent to what the last answer offered."""
        if self.batch.parts[1:] or not yes_or_no(self.batch.incoming.text):
            return False
        last = await self.store.turns.last(self.call.chat)
        return bool(last and "?" in last.answer.rstrip().rpartition("\n")[2])

    async def _record(self) -> None:
        if self.batch.is_joined:
            await self.store.inbox.note_joined(*self.batch.pendings)
