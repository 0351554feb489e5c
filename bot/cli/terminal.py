"""The terminal's rendering of a turn: streamed to a person, and whole to a pipe."""

import asyncio
import json
import os
import re
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from functools import partial
from typing import TextIO, assert_never

from bot.app import App
from bot.commands import Call, Reply, parse_command, respond
from bot.commands.outcomes import notice
from bot.locales import Texts
from bot.report import announce, notes, reply_object, turn_object
from router_core.events import (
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
from router_core.memory.curator import Outcome
from router_core.types import Ask, Ending, Place, Turn

_PIPE_GRACE_SECONDS = 0.5
# A model's text must not move the cursor or retitle the window.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Terminal:
    def __init__(self, app: App, place: Place, as_json: bool) -> None:
        self._app = app
        self._place = place
        self._as_json = as_json
        self._streams = sys.stdout.isatty() and not as_json
        self._say = Texts.for_code(os.environ.get("LC_ALL") or os.environ.get("LANG"))
        self._streamed = ""
        self._failed = False

    async def run(self) -> int:
        """Gives 1 if a message that was piped in got no whole answer."""
        interactive = sys.stdin.isatty()
        if interactive:
            _remark(self._say("terminal.welcome"))
        call = Call(self._app, self._place, self._say, True, "", _show_progress)
        upkeep = self._app.upkeep
        upkeep.listener = partial(self._show_notice, call)
        async for line in _lines("> " if interactive else ""):
            outcome = await respond(line, call)
            if isinstance(outcome, Ask):
                await self._show_turn(outcome, interactive)
                if not interactive:  # a pipe never pauses, so a summary would never get its turn
                    await upkeep.settle(_PIPE_GRACE_SECONDS)
            elif outcome and self._as_json and not parse_command(line):
                print_json(reply_object(outcome.text, self._place.session_id))
            elif outcome:
                self._show_reply(outcome, sys.stderr if self._as_json else sys.stdout)
        if not interactive:
            await upkeep.finish(pre_read=False)
        return int(self._failed and not interactive)

    async def _show_notice(self, call: Call, session_key: str, outcome: Outcome) -> None:
        if session_key == self._place.session_key:
            self._show_reply(await notice(outcome, call), sys.stderr)

    def _show_reply(self, reply: Reply, file: TextIO) -> None:
        choices = [
            f"  {button.command} — {button.label}" for row in reply.buttons for button in row
        ]
        text = _CONTROL.sub("", "\n".join([_marked(reply), *choices]))
        print(text, file=file, flush=True)

    async def _show_turn(self, ask: Ask, interactive: bool) -> None:
        loop, before = asyncio.get_running_loop(), signal.getsignal(signal.SIGINT)
        if interactive:
            stop = self._app.engine.stop
            signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(stop, self._place))
        try:
            await self._render(ask)
        finally:
            signal.signal(signal.SIGINT, before)

    async def _render(self, ask: Ask) -> None:
        async with aclosing(self._app.engine.run_turn(ask)) as events:
            async for event in events:
                match event:
                    case Routed():
                        pass
                    case Waiting():
                        if self._streams and event.reason is not Wait.READING:
                            _remark(announce(event, self._say))
                    case Delta(text):
                        if self._streams:
                            self._streamed += text
                            print(_CONTROL.sub("", text), end="", flush=True)
                    case Withdrawn():
                        self._end_line()
                    case Escalated() | Correcting():
                        if self._streams:
                            self._end_line()
                            _remark(announce(event, self._say))
                    case Failed():
                        self._fail(announce(event, self._say))
                    case Finished(turn):
                        self._finish(turn)
                    case _:
                        assert_never(event)

    def _fail(self, problem: str) -> None:
        self._failed = True
        _remark(problem)
        if self._as_json:
            print_json({"session_id": self._place.session_id, "error": problem})

    def _finish(self, turn: Turn) -> None:
        self._failed |= turn.trace.ending is Ending.BROKEN
        if self._as_json:
            print_json(turn_object(turn, self._place.session_id))
            return
        if self._end_line() != turn.answer:
            print(_CONTROL.sub("", turn.answer), flush=True)
        for note in notes(turn.trace, self._say):
            _remark(note)
        if self._streams:
            _remark(f"[{turn.trace.role} · {turn.trace.model}]")

    def _end_line(self) -> str:
        """Gives what had been streamed."""
        streamed, self._streamed = self._streamed, ""
        if streamed:
            print(flush=True)
        return streamed


def _marked(reply: Reply) -> str:
    text = reply.text
    for start, end in reversed(reply.marks):
        text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
    return text


def print_json(value: object) -> None:
    # Valid inside a JSON string, these are line ends to many readers of JSON Lines.
    line = json.dumps(value, ensure_ascii=False)
    print(re.sub("[\x85\u2028\u2029]", lambda end: f"\\u{ord(end[0]):04x}", line), flush=True)


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"{_CONTROL.sub('', text)}\r", end="", file=sys.stderr, flush=True)


def _remark(text: str) -> None:
    print(_CONTROL.sub("", text), file=sys.stderr, flush=True)


async def _lines(prompt: str) -> AsyncIterator[str]:
    """Read in a daemon thread, so that jobs keep running and exit never waits for a line."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        # A reader of its own: Python aborts at exit if a thread holds the lock of `sys.stdin`.
        with suppress(RuntimeError), open(sys.stdin.fileno(), "rb", closefd=False) as stdin:
            for line in stdin:
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while True:
        print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := await lines.get()):
            return
        if text := line.decode("utf-8-sig", errors="replace").strip():
            yield text
