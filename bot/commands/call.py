"""What a command is given, and what it gives back."""

from dataclasses import dataclass

from bot.app import App
from bot.locales import Texts
from router_core.types import Place


@dataclass(frozen=True)
class Call:
    app: App
    place: Place
    say: Texts
    is_admin: bool
    argument: str = ""


@dataclass(frozen=True)
class Button:
    label: str
    command: str
    """Pressing the button is sending this, so it can do nothing that the presser could not."""


@dataclass(frozen=True)
class Reply:
    text: str
    buttons: tuple[tuple[Button, ...], ...] = ()
