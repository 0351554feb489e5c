"""Talks to whoever is setting up, on standard error. With no terminal it never waits."""

import getpass
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Console:
    def __init__(self) -> None:
        self.interactive = sys.stdin.isatty() and sys.stderr.isatty()

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def confirm(self, question: str) -> bool:
        while True:
            print(f"{question} [Y/n] ", end="", file=sys.stderr, flush=True)
            with _interruptible():
                line = sys.stdin.readline()
            answer = line.strip().lower()
            if not line or answer in ("n", "no", "н", "нет"):
                return False
            if answer in ("", "y", "yes", "д", "да"):
                return True

    def ask_secret(self, prompt: str) -> str:
        with _interruptible():
            try:
                return getpass.getpass(prompt).strip()
            except EOFError:
                return ""

    @contextmanager
    def progress(self, title: str) -> Iterator[Callable[[int, int | None], None]]:
        """Shows a progress bar. Yields a function that takes the bytes done and their total."""
        from rich import console, progress  # slow to import, and only downloads need it

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.DownloadColumn(),
            progress.TimeRemainingColumn(),
        )
        bar = progress.Progress(*columns, console=console.Console(stderr=True))
        task = bar.add_task(title, total=None)

        def advance(done: int, total: int | None) -> None:
            bar.update(task, completed=done, total=total)
            bar.start()  # only now, so that a source that never answers leaves no empty bar

        try:
            yield advance
        finally:
            if bar.live.is_started:
                bar.stop()


@contextmanager
def _interruptible() -> Iterator[None]:
    """While a prompt blocks the event loop, the loop's own signal handlers cannot run."""
    before = {
        number: signal.signal(number, signal.default_int_handler)
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
