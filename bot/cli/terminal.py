"""The terminal chat: takes messages from a screen, and gives it replies and the events of turns."""

import asyncio
import os
import sys
from collections.abc import Sequence
from contextlib import aclosing
from typing import TextIO, assert_never

from bot.app import App
from bot.cli.saving import save
from bot.cli.screen import Screen, harmless
from bot.commands import Call, Reply, open_call, parse_command, receipts, respond
from bot.commands.outcomes import notices
from bot.commands.tools import update_offers
from bot.jobs.reminders import deliver_reminders
from bot.locales import Texts
from bot.reports.deeds import action_objects
from bot.reports.turns import announce, notes, reply_object, turn_object
from bot.runtime.json_lines import json_line
from router_core.actions.deeds import Deed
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
    Wait,
    Waiting,
    Withdrawn,
)
from router_core.memory.editor import Outcome
from router_core.types import ChatContext, Ending, Turn, TurnRequest
from router_core.waiting import in_background

_PIPE_GRACE_SECONDS = 0.5
_LEAVING = ("/quit", "/exit", "quit", "exit")


class Terminal:
    def __init__(self, app: App, chat: ChatContext, as_json: bool) -> None:
        self._app = app
        self._chat = chat
        self._as_json = as_json
        self._screen = _choose_screen(as_json)
        self._locale = Texts.for_code(os.environ.get("LC_ALL") or os.environ.get("LANG"))
        self._failed = False

    async def run(self) -> int:
        """Returns the exit status: 1 if a message that was piped in got no whole answer."""
        self._app.background_work.learning.listener = self._show_notices
        if self._screen.interactive:
            await self._converse()
            return 0
        async for line in self._screen.messages():
            await self._handle(line)
        await self._app.background_work.finish(pre_read=False)
        return int(self._failed)

    async def _converse(self) -> None:
        self._screen.welcome((await self._call()).say)
        # With a token, the bot takes those that were set over HTTP.
        origins = ["terminal"] if self._app.settings.telegram_bot_token else ["terminal", "http"]
        deliveries = (
            deliver_reminders(self._app, each, self._remind, lambda _: self._call())
            for each in origins
        )
        async with in_background(*deliveries):
            async for line in self._screen.messages():
                if line.lower() in _LEAVING:
                    break
                await self._handle_until_interrupted(line)

    async def _handle_until_interrupted(self, line: str) -> None:
        def interrupt() -> None:
            # A turn keeps what it has written; a slow command is simply given up.
            if not self._app.engine.stop(self._chat):
                handling.cancel()

        handling = asyncio.create_task(self._handle(line))
        with self._screen.busy(interrupt):
            try:
                await handling
            except asyncio.CancelledError:
                if (chat := asyncio.current_task()) and chat.cancelling():
                    raise

    async def _call(self) -> Call:
        """Opened for each message, because a command may have changed the settings."""
        call = await open_call(
            self._app.use_cases,
            self._chat,
            self._locale,
            is_admin=True,
            show_progress=self._screen.show_progress,
        )
        self._screen.speak(call.say)
        return call

    async def _handle(self, line: str) -> None:
        call = await self._call()
        outcome = await respond(line, call)
        if isinstance(outcome, TurnRequest):
            await self._show_turn(outcome, call)
            if not self._screen.interactive:  # a pipe never pauses, so a summary would never run
                await self._app.background_work.settle(_PIPE_GRACE_SECONDS)
        elif outcome and self._as_json and not parse_command(line):
            print_json(reply_object(outcome.text, self._chat.session_id, outcome.deeds))
        elif outcome:
            await _show_reply(outcome, call.say, sys.stderr if self._as_json else sys.stdout)

    async def _show_notices(self, session_key: str, outcomes: Sequence[Outcome]) -> None:
        if session_key == self._chat.session_key:
            call = await self._call()
            for reply in await notices(outcomes, call):
                # Looked up now, because the prompt replaces `sys.stderr` while it is shown.
                await _show_reply(reply, call.say, sys.stderr)

    async def _remind(self, session_key: str, reply: Reply) -> None:
        """Whichever session set it, it is for the person at this terminal."""
        say = (await self._call()).say
        await _show_reply(reply, say, sys.stderr)

    async def _show_turn(self, ask: TurnRequest, call: Call) -> None:
        screen, say = self._screen, call.say
        deeds: list[Deed] = []
        receipt = ""
        async with aclosing(self._app.engine.run_turn(ask)) as events:
            async for event in events:
                match event:
                    case Routed():
                        pass
                    case Waiting():
                        if event.reason is not Wait.READING:
                            screen.show_wait(announce(event, say))
                    case Delta(text):
                        screen.add(text)
                    case Withdrawn():
                        screen.withdraw()
                    case Escalated() | Correcting() | Calling():
                        screen.withdraw()
                        screen.show_wait(announce(event, say))
                    case ApprovalNeeded():
                        screen.withdraw()
                        self._ask_consent(event, say)
                    case Acted():
                        screen.withdraw()
                        reply = await receipts(event.deeds, call, is_last=event.is_last)
                        deeds, receipt = (
                            [*deeds, *event.deeds],
                            f"{receipt}\n\n{reply.text}".strip(),
                        )
                        if reply.text and not self._as_json:
                            await _show_reply(reply, say, sys.stdout)
                        elif event.is_last and self._as_json:
                            print_json(reply_object(receipt, self._chat.session_id, deeds))
                    case Failed():
                        self._fail(announce(event, say), deeds)
                    case Finished(turn):
                        self._finish(
                            turn, call.say_beside(turn.question, turn.answer), receipt, deeds
                        )
                        for offer in await update_offers(turn.trace, call):
                            await _show_reply(offer, say, sys.stderr)
                    case _:
                        assert_never(event)

    def _ask_consent(self, needed: ApprovalNeeded, say: Texts) -> None:
        """A pipe's next line was written before anybody saw the call, so it cannot approve it."""

        def answer(consents: bool) -> None:
            self._app.toolbox.approvals.answer(needed.token, self._chat, consents)

        request = say(
            "tools.approve", name=needed.name, action=needed.action, seconds=round(needed.seconds)
        )
        if self._screen.interactive:
            self._screen.confirm(f"{request}\n{say('terminal.yes_or_no')}", answer)
        else:
            self._screen.remark(say("terminal.cannot_approve", action=needed.action))
            answer(False)

    def _fail(self, problem: str, deeds: Sequence[Deed]) -> None:
        self._failed = True
        self._screen.remark(problem)
        if self._as_json:
            done = {"actions": action_objects(deeds)} if deeds else {}
            print_json({"session_id": self._chat.session_id, "error": problem, **done})

    def _finish(self, turn: Turn, say: Texts, receipt: str, deeds: Sequence[Deed]) -> None:
        self._failed |= turn.trace.ending in (Ending.BROKEN, Ending.NO_RESULT)
        if self._as_json:
            print_json(turn_object(turn, self._chat.session_id, receipt, deeds))
            return
        self._screen.finish(turn.answer)
        for note in notes(turn, say):
            self._screen.remark(note)
        if self._screen.streams:
            self._screen.remark(f"[{turn.trace.role} · {turn.trace.model}]")


def _choose_screen(as_json: bool) -> Screen:
    streams = sys.stdout.isatty() and not as_json
    if streams and sys.stdin.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
        from bot.cli.rich_screen import RichScreen  # slow to import, and no use to a pipe

        return RichScreen()
    return Screen(streams)


async def _show_reply(reply: Reply, say: Texts, stream: TextIO) -> None:
    lines = ["\n\n".join(filter(None, [_marked(reply), reply.answer, reply.ending]))]
    lines += (f"  {button.command} — {button.label}" for row in reply.buttons for button in row)
    for file in reply.files:
        try:
            lines.append(say("terminal.saved", path=await save(file)))
        except OSError as error:
            lines.append(say("terminal.not_saved", name=file.name, detail=error.strerror))
        except StoreError as error:
            lines.append(say("terminal.not_saved", name=file.name, detail=error))
    print(harmless("\n".join(lines)), file=stream, flush=True)


def _marked(reply: Reply) -> str:
    text = reply.text
    for start, end in reversed(reply.marks):
        text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
    return text


def print_json(value: object) -> None:
    print(json_line(value), flush=True)
