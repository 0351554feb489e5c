"""What a command is given, and what it gives back."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from bot.app import App
from bot.locales import Texts
from router_core.types import GLOBAL, Place, Scope


@dataclass(frozen=True)
class Call:
    app: App
    place: Place
    say: Texts
    is_admin: bool
    argument: str = ""
    show_progress: Callable[[str], None] = lambda _: None
    """For a slow command. Each text replaces the one before."""
    is_spoken: bool = False
    """It was put in words, as "forget…", so it may have been misunderstood."""

    @property
    def writable(self) -> list[Scope]:
        """Only an admin changes what is shared with everybody."""
        return [scope for scope in self.place.readable if self.is_admin or scope != GLOBAL]

    def button(self, key: str, command: str, **values: object) -> "Button":
        return Button(self.say(key, **values), command)


@dataclass(frozen=True)
class Button:
    label: str
    command: str
    """Pressing the button is sending this, so it can do nothing that the presser could not."""


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str


@dataclass(frozen=True)
class Reply:
    text: str
    buttons: tuple[tuple[Button, ...], ...] = ()
    marks: tuple[tuple[int, int], ...] = ()
    """The stretches of the text that stand out, in order."""
    picture: Picture | None = None


def number_in(text: str) -> int | None:
    """Of "12" or "#12"."""
    found = re.fullmatch(r"#?(\d{1,18})", text.strip(), re.ASCII)
    return int(found[1]) if found else None


def in_rows(buttons: list[Button], per_row: int = 3) -> tuple[tuple[Button, ...], ...]:
    starts = range(0, len(buttons), per_row)
    return tuple(tuple(buttons[start : start + per_row]) for start in starts)
