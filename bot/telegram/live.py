"""Telegram's rendering of a turn. Its progress is recorded, so that a restart carries it on."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import assert_never

from aiogram.exceptions import TelegramAPIError

from bot.commands import Call, Reply
from bot.commands.answer import answer_buttons
from bot.commands.call import File
from bot.commands.tools import approval_request, update_offers
from bot.markup import Formatted, from_markdown, italic, plain
from bot.reports.turns import announce, notes
from bot.telegram.client import OUTAGES
from bot.telegram.code_files import code_files
from bot.telegram.outbox import Address, Outbox
from bot.telegram.press import Press
from bot.telegram.preview import Preview
from bot.telegram.replies import Send, enclosures, keyboard, send_file, send_reply, send_text
from router_core.errors import StoreError
from router_core.events import (
    ApprovalNeeded,
    Calling,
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

log = logging.getLogger(__name__)


@dataclass
class LiveAnswer:
    inbox: Inbox
    outbox: Outbox
    to: Address
    call: Call
    pending: Pending
    streams: bool = True
    _position: int = 0
    """How many messages this run has come to. The first `pending.parts_sent` were sent before."""

    async def show(self, events: AsyncGenerator[TurnEvent]) -> None:
        final: Turn | str = ""
        calls: list[str] = []
        preview = Preview(
            *(self.outbox, self.to, self.pending.preview_id, self._note_preview),
            can_stop=True,
            streams=self.streams,
        )
        async with preview, aclosing(events):
            async for event in events:
                match event:
                    case Routed():
                        pass
                    case Waiting():
                        preview.show_status(announce(event, self.call.say))
                    case Delta(text):
                        preview.append(text)
                    case Withdrawn():
                        preview.restart()
                    case Escalated() | Correcting():
                        preview.restart(announce(event, self.call.say))
                    case ApprovalNeeded():
                        preview.restart()
                        preview.show_status(self.call.say("tools.waiting"))
                        await send_reply(self.outbox, self.to, approval_request(event, self.call))
                    case Calling():
                        calls.append(announce(event, self.call.say))
                        preview.show_status("")
                        preview.restart("\n".join(calls))
                    case Failed():
                        final = announce(event, self.call.say)
                    case Finished(turn):
                        final = turn
                        self.pending.turn_id, self.pending.parts_sent = turn.id, 0
                    case _:
                        assert_never(event)
        if isinstance(final, Turn):
            await self.deliver(final)
        else:
            await self.outbox.deliver(self.to, plain(final), replacing=self.pending.preview_id)

    async def reply(self, reply: Reply, press: Press | None) -> None:
        """Send whatever of a command's reply has not been sent."""
        self._position += await send_text(
            *(self.outbox, self.to, reply, press, self.pending.preview_id),
            skip=max(self.pending.parts_sent - self._position, 0),
            on_part_sent=self._note_part,
        )
        for send in enclosures(self.outbox, self.to, reply):
            await self._once(send)

    async def tell(self, reply: Reply) -> None:
        """A word beside the answer, which a replay does not send again."""
        await self._once(partial(send_reply, self.outbox, self.to, reply))

    @asynccontextmanager
    async def progress(self, *, typing: bool) -> AsyncIterator[Callable[[str], None]]:
        """Gives a way to show how a slow command is getting on."""
        preview = Preview(
            self.outbox, self.to, self.pending.preview_id, self._note_preview, typing=typing
        )
        async with preview:
            yield preview.show_status

    async def deliver(self, turn: Turn) -> None:
        """Send whatever of a stored answer has not been sent."""
        self._position = await self.outbox.deliver(
            self.to,
            await asyncio.to_thread(self._written_out, turn),
            replacing=self.pending.preview_id,
            keyboard=keyboard(answer_buttons(turn, self.call)),
            skip=self.pending.parts_sent,
            on_part_sent=self._note_part,
        )
        for file in await asyncio.to_thread(code_files, turn.answer):
            await self._once(partial(self._send_code, file))
        for offer in await update_offers(turn.trace, self.call):
            await self.tell(offer)

    async def _send_code(self, file: File) -> None:
        try:
            await send_file(self.outbox, self.to, file)
        except (TelegramAPIError, *OUTAGES) as error:
            log.info("Code was not sent as a file; the answer has it. %s", error)

    def _written_out(self, turn: Turn) -> Formatted:
        answer = from_markdown(turn.answer) or plain(turn.answer)
        remarks = "\n".join(notes(turn.trace, self.call.say))
        return answer + plain("\n\n") + italic(remarks) if remarks else answer

    async def _once(self, send: Send) -> None:
        self._position += 1
        if self._position > self.pending.parts_sent:
            await send()
            await self._note_part()

    async def _note_preview(self, message_id: int) -> None:
        self.pending.preview_id = message_id
        await self._save_progress()

    async def _note_part(self) -> None:
        self.pending.parts_sent += 1
        await self._save_progress()

    async def _save_progress(self) -> None:
        try:
            await self.inbox.save_progress(self.pending)
        except StoreError as error:  # which is no reason to keep the answer back
            log.error("%s", error)
