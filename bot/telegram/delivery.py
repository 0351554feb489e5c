"""Delivers the response to one batch, and records its progress so that a restart resumes it."""

import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import assert_never

from bot.commands import Call, Reply, receipts
from bot.commands.answer import answer_buttons
from bot.commands.call import File
from bot.commands.tools import approval_request, update_offers
from bot.markup import Formatted, from_markdown, italic, plain
from bot.markup.blocks import Block, parse_blocks
from bot.reports.turns import announce, notes
from bot.telegram.client import CALL_ERRORS
from bot.telegram.incoming import ButtonPress
from bot.telegram.outbox import Address, Outbox
from bot.telegram.preview import Preview
from bot.telegram.replies import Send, follow_ups, keyboard, send_file, send_reply, send_text
from router_core.errors import StoreError
from router_core.events import (
    Acted,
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
from router_core.threads import off_loop_if_long
from router_core.types import Turn

log = logging.getLogger(__name__)

_LONG_CHARS, _LONG_LINES = 3000, 80
_MAX_FILES = 3
_EXTENSIONS = {
    name: name
    for name in "py sh js ts c cpp go java php lua sql json yaml yml toml ini xml html css".split()  # noqa: SIM905
} | {
    "python": "py",
    "bash": "sh",
    "shell": "sh",
    "javascript": "js",
    "typescript": "ts",
    "rust": "rs",
    "c++": "cpp",
    "csharp": "cs",
    "kotlin": "kt",
    "ruby": "rb",
    "nginx": "conf",
    "powershell": "ps1",
    "markdown": "md",
    "golang": "go",
    "hcl": "tf",
    "terraform": "tf",
}


@dataclass
class Delivery:
    inbox: Inbox
    outbox: Outbox
    to: Address
    call: Call
    pending: Pending
    streams: bool
    has_shown_text: bool = False
    _position: int = 0
    """Counts this run's messages. A restart skips the first `pending.parts_sent` of them."""

    def preview(
        self, *, typing: bool = True, can_stop: bool = False, streams: bool = True
    ) -> Preview:
        message_id, on_sent = self.pending.preview_id, self._note_preview
        return Preview(
            self.outbox,
            self.to,
            message_id,
            on_sent,
            typing=typing,
            can_stop=can_stop,
            streams=streams,
        )

    async def stream(self, events: AsyncGenerator[TurnEvent]) -> None:
        final: Turn | Reply | str = ""
        calls: list[str] = []
        self.has_shown_text = False
        async with self.preview(can_stop=True, streams=self.streams) as preview, aclosing(events):
            async for event in events:
                match event:
                    case Routed():
                        pass
                    case Waiting():
                        preview.show_status(announce(event, self.call.say))
                    case Delta(text):
                        self.has_shown_text = self.streams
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
                    case Acted(deeds, is_last=True):
                        final = await receipts(deeds, self.call)
                    case Acted(deeds):
                        if (receipt := await receipts(deeds, self.call, is_last=False)).text:
                            await self.send_note(receipt)
                    case Failed():
                        final = announce(event, self.call.say)
                    case Finished(turn):
                        final = turn
                        self.pending.turn_id, self.pending.parts_sent = turn.id, 0
                    case _:
                        assert_never(event)
        if isinstance(final, Turn):
            await self.send_answer(final)
        elif isinstance(final, Reply):
            await self.send_reply(final, None)
        else:
            await self.outbox.deliver(self.to, plain(final), replacing=self.pending.preview_id)

    async def send_reply(self, reply: Reply, press: ButtonPress | None) -> None:
        """Sends whatever of a command's reply has not been sent."""
        self._position += await send_text(
            self.outbox,
            self.to,
            reply,
            press,
            self.pending.preview_id,
            skip=max(self.pending.parts_sent - self._position, 0),
            on_part_sent=self._note_part,
        )
        for send in follow_ups(self.outbox, self.to, reply):
            await self._once(send)

    async def send_note(self, reply: Reply) -> None:
        """Sends a message beside the answer, unless it was sent before a restart."""
        await self._once(partial(send_reply, self.outbox, self.to, reply))

    async def send_answer(self, turn: Turn) -> None:
        """Sends whatever of a stored answer has not been sent."""
        self._position = await self.outbox.deliver(
            self.to,
            await off_loop_if_long(len(turn.question + turn.answer), self._render, turn),
            replacing=self.pending.preview_id,
            keyboard=keyboard(answer_buttons(turn, self.call)),
            skip=self.pending.parts_sent,
            on_part_sent=self._note_part,
        )
        for file in await off_loop_if_long(len(turn.answer), _code_files, turn.answer):
            await self._once(partial(self._send_code, file))
        for offer in await update_offers(turn.trace, self.call):
            await self.send_note(offer)

    async def _send_code(self, file: File) -> None:
        try:
            await send_file(self.outbox, self.to, file, self.call.say)
        except CALL_ERRORS as error:
            log.info("Code was not sent as a file; the answer has it. %s", error)

    def _render(self, turn: Turn) -> Formatted:
        answer = from_markdown(turn.answer) or plain(turn.answer)
        remarks = "\n".join(notes(turn, self.call.say_beside(turn.question, turn.answer)))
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


def _code_files(answer: str) -> list[File]:
    """Returns the code blocks that are too long to copy from a phone's screen."""
    if len(answer) < _LONG_CHARS and answer.count("\n") < _LONG_LINES:
        return []
    long = [
        node
        for node in _fences(parse_blocks(answer))
        if len(node.content) >= _LONG_CHARS or node.content.count("\n") >= _LONG_LINES
    ]
    files = []
    for number, node in enumerate(long[:_MAX_FILES], 1):
        extension = _EXTENSIONS.get(node.info.strip().partition(" ")[0].lower(), "txt")
        name = f"code-{number}.{extension}" if long[1:] else f"code.{extension}"
        files.append(File(name, node.content.encode(errors="replace")))
    return files


def _fences(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from [block] if block.type == "fence" else _fences(block.children)
