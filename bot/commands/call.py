"""What a command is given, and what it gives back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Literal
from zoneinfo import ZoneInfo

from bot.app import App
from bot.locales import Texts
from router_core.types import GLOBAL, ChatContext, Preferences, Scope, utc_now


@dataclass(frozen=True)
class Call:
    app: App
    chat: ChatContext
    say: Texts
    is_admin: bool
    argument: str = ""
    show_progress: Callable[[str], None] = lambda _: None
    """For a slow command. Each text replaces the one before."""
    is_spoken: bool = False
    """It was put in words, as "forget…", so it may have been misunderstood."""
    preferences: Preferences = field(default_factory=Preferences)
    """The place's: in a group, the group's own."""
    own_zone: ZoneInfo | None = None
    """In a group, the speaker's time zone, if they have set one."""
    speaker: str = ""
    client_language: str = "en"
    """That of the person's Telegram or terminal, which a preference overrides."""
    quoted: str = ""
    """The text that the message replies to."""
    source: str | None = None
    """What the front end calls the message. An edit of it has the same."""
    at: datetime = field(default_factory=utc_now)
    """When it was written, edited or pressed, which may be long before we read it."""
    first_sent_at: datetime | None = None
    """Set for an edit: when its message was written."""
    inbox_id: int | None = None
    was_begun: bool = False
    """Before a crash, this message's command had already changed something."""

    @property
    def is_edit(self) -> bool:
        return self.first_sent_at is not None

    @property
    def zone(self) -> ZoneInfo:
        return self.own_zone or self.preferences.zone or self.app.settings.timezone

    @property
    def writable(self) -> list[Scope]:
        """Only an admin changes what is shared with everybody."""
        return [scope for scope in self.chat.readable if self.is_admin or scope != GLOBAL]

    def may_change(self, author: str | None) -> bool:
        """In a group, a thing is its author's to change or delete, or an admin's."""
        if self.is_admin or not self.chat.is_group:
            return True
        # All who write as the group or as a channel have the group's name, so it proves nothing.
        return author == self.chat.person != self.chat.scope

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
class File:
    name: str
    content: bytes | Callable[[IO[bytes]], None]
    """The bytes or, for a file of any size, a blocking function that writes them."""

    def write_to(self, stream: IO[bytes]) -> None:
        if isinstance(self.content, bytes):
            stream.write(self.content)
        else:
            self.content(stream)


@dataclass(frozen=True)
class Reply:
    text: str
    buttons: tuple[tuple[Button, ...], ...] = ()
    marks: tuple[tuple[int, int], ...] = ()
    """The stretches of the text that stand out, in order."""
    picture: Picture | None = None
    files: tuple[File, ...] = ()
    manner: Literal["replace", "apart", "toast"] = "replace"
    """After a button: it takes the place of the button's message, follows it, or only flashes."""
    letters: tuple[tuple[int, "Reply"], ...] = ()
    """What to send to other Telegram chats, by their ids."""


async def open_call(
    app: App,
    chat: ChatContext,
    say: Texts,
    *,
    is_admin: bool,
    show_progress: Callable[[str], None] = lambda _: None,
    speaker: str = "",
) -> Call:
    """With the settings of the place. In a group, a person keeps their own language and zone."""
    own = here = await app.store.preferences.of(chat.scope)
    if chat.person != chat.scope:
        own = await app.store.preferences.of(Scope(chat.person))
    return Call(
        app,
        chat,
        Texts(own.language or here.language or say.language),
        is_admin,
        show_progress=show_progress,
        preferences=here,
        own_zone=own.zone if chat.is_group else None,
        speaker=speaker,
        client_language=say.language,
    )


def number_in(text: str) -> int | None:
    """Of "12" or "#12"."""
    found = re.fullmatch(r"#?(\d{1,18})", text.strip(), re.ASCII)
    return int(found[1]) if found else None


def in_rows(buttons: list[Button], per_row: int = 3) -> tuple[tuple[Button, ...], ...]:
    starts = range(0, len(buttons), per_row)
    return tuple(tuple(buttons[start : start + per_row]) for start in starts)
