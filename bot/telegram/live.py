"""Telegram's rendering of a turn. Its progress is recorded, so that a restart carries it on."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import assert_never

from bot.locales import Texts
from bot.report import announce, notes
from bot.telegram.markup import Formatted, from_markdown, italic, plain
from bot.telegram.outbox import Address, Outbox
from bot.telegram.preview import Preview
from router_core.events import (
    Correcting,
    Delta,
    Escalated,
    Failed,
    Finished,
    Routed,
    TurnEvent,
    Waiting,
    Withdrawn,
)
from router_core.store.inbox import Inbox, Pending
from router_core.types import Turn


@dataclass(frozen=True)
class LiveAnswer:
    outbox: Outbox
    to: Address
    say: Texts
    inbox: Inbox
    pending: Pending

    async def show(self, events: AsyncGenerator[TurnEvent]) -> None:
        final = plain("")
        preview = Preview(self.outbox, self.to, self.pending.preview_id, self._note_preview)
        async with preview, aclosing(events):
            async for event in events:
                match event:
                    case Routed():
                        pass
                    case Waiting():
                        preview.show_status(announce(event, self.say))
                    case Delta(text):
                        preview.append(text)
                    case Withdrawn():
                        preview.restart()
                    case Escalated() | Correcting():
                        preview.restart(announce(event, self.say))
                    case Failed():
                        final = plain(announce(event, self.say))
                    case Finished(turn):
                        final = self._written_out(turn)
                        self.pending.turn_id, self.pending.parts_sent = turn.id, 0
                        await self.inbox.save_progress(self.pending)
                    case _:
                        assert_never(event)
        await self._send(final)

    @asynccontextmanager
    async def progress(self) -> AsyncIterator[Callable[[str], None]]:
        """Gives a way to show how a slow command is getting on."""
        preview = Preview(
            self.outbox, self.to, self.pending.preview_id, self._note_preview, typing=False
        )
        async with preview:
            yield preview.show_status

    async def deliver(self, turn: Turn) -> None:
        """Send whatever of a stored answer has not been sent."""
        await self._send(self._written_out(turn))

    def _written_out(self, turn: Turn) -> Formatted:
        answer = from_markdown(turn.answer) or plain(turn.answer)
        remarks = "\n".join(notes(turn.trace, self.say))
        return answer + plain("\n\n") + italic(remarks) if remarks else answer

    async def _send(self, text: Formatted) -> None:
        await self.outbox.deliver(
            self.to,
            text,
            replacing=self.pending.preview_id,
            skip=self.pending.parts_sent,
            on_part_sent=self._note_part,
        )

    async def _note_preview(self, message_id: int) -> None:
        self.pending.preview_id = message_id
        await self.inbox.save_progress(self.pending)

    async def _note_part(self) -> None:
        if self.pending.turn_id:
            self.pending.parts_sent += 1
            await self.inbox.save_progress(self.pending)
