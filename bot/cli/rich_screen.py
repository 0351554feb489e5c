"""The chat on a real terminal: rendered Markdown, and line editing."""

import logging
import sys
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from bot.cli.keyboard import Keyboard
from bot.cli.screen import MAX_MESSAGE_CHARS, Screen, harmless
from bot.cli.styling import ending, styled_lines
from bot.locales import Texts


class _CurrentStderr:
    """The prompt and the live answer each replace `sys.stderr`, to keep their place."""

    def write(self, text: str) -> None:
        sys.stderr.write(text)


class RichScreen(Screen):
    """An unfinished answer shows only its last screenful, and is printed whole when it ends.

    What has scrolled away cannot be erased, and until the end any of it may be withdrawn.
    """

    def __init__(self) -> None:
        super().__init__(streams=True)
        self._console = Console(markup=False, emoji=False, highlight=False)
        self._keyboard = Keyboard()
        self._status = ""
        for handler in logging.getLogger().handlers:
            if type(handler) is logging.StreamHandler:
                handler.setStream(_CurrentStderr())

    def speak(self, say: Texts) -> None:
        self._keyboard.commands.say = say

    def welcome(self, say: Texts) -> None:
        self.remark(say("terminal.editing"))

    async def messages(self) -> AsyncGenerator[str]:
        with suppress(EOFError):
            while True:
                if len(text := await self._keyboard.read()) > MAX_MESSAGE_CHARS:
                    say = self._keyboard.commands.say
                    self.remark(say("terminal.too_long", limit=MAX_MESSAGE_CHARS))
                elif text:
                    yield text

    @contextmanager
    def busy(self, interrupt: Callable[[], None]) -> Iterator[None]:
        live = Live(
            console=self._console, get_renderable=self._tail, refresh_per_second=12, transient=True
        )
        with self._keyboard.held(interrupt, self._takes_key), live:
            try:
                yield
            finally:
                self.withdraw()
                self._on_answer = None

    def confirm(self, question: str, on_answer: Callable[[bool], None]) -> None:
        self._console.print(Text(harmless(question)))
        self._on_answer, self._status = on_answer, ""

    def _takes_key(self, key: str) -> bool:
        """The answer is typed in the place of the status."""
        if self._on_answer is None:
            return False
        if key in ("\r", "\n"):
            typed, self._status = self._status, ""
            return self._answers(typed)
        self._status = self._status[:-1] if key in ("\b", "\x7f") else self._status + harmless(key)
        return True

    def remark(self, text: str) -> None:
        self._console.print(Text(harmless(text), "dim"))

    def show_wait(self, text: str) -> None:
        self._status = harmless(text)

    show_progress = show_wait

    def add(self, text: str) -> None:
        self._streamed += text

    def withdraw(self) -> None:
        self._streamed = self._status = ""

    def finish(self, answer: str) -> None:
        self.withdraw()
        rows = [
            row
            for line in styled_lines(answer)
            for row in ([line] if line.no_wrap else line.wrap(self._console, self._console.width))
        ]
        self._console.print(Text("\n").join(rows), soft_wrap=True)

    def _tail(self) -> Group:
        width, room = self._console.width, max(self._console.height - 2, 1)
        # Two screenfuls, since markup takes no room. This runs in rich's thread too.
        streamed = ending(self._streamed, 2 * room, 2 * room * width)
        lines = styled_lines(streamed) if streamed else [Text(self._status, "dim")]
        rows = [
            row for line in lines[-room:] for row in line.wrap(self._console, width, no_wrap=False)
        ]
        return Group(*rows[-room:])
