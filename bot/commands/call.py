"""What a command is given, and what it gives back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO, Literal

from bot.locales import Texts
from router_core.actions.deeds import Deed
from router_core.types import ChatContext, Fact
from router_core.usecases import Caller, Rejected, UseCases

_LISTED_CHARS = 300
# A button that is not the presser's, or is out of date, leaves its message as it is.
_TOASTS = (
    "not_yours",
    "answer.stale",
    "remind.gone",
    "list.gone",
    "undo.gone",
    "tools.gone",
    "web.gone",
    "alert.gone",
    "watch.gone",
    "settings.admins_only",
)


@dataclass(frozen=True, kw_only=True)
class Call(Caller):
    use_cases: UseCases
    say: Texts
    argument: str = ""
    show_progress: Callable[[str], None] = lambda _: None
    """For a slow command. Each text replaces the one before."""
    is_spoken: bool = False
    """The command was given in plain words, as "forget…", so it may have been misunderstood."""
    client_language: str = "en"
    """The language of the person's Telegram or terminal, which a preference overrides."""
    was_begun: bool = False
    """Before a crash, this message's command had already changed something."""

    def say_beside(self, question: str, answer: str) -> Texts:
        """For the notes under an answer: a chosen language, or else the one that both are in."""
        asked, answered = Texts.for_text(question), Texts.for_text(answer)
        is_chosen = self.preferences.language or self.say.language != self.client_language
        return self.say if is_chosen or asked != answered else asked

    def explain(self, rejected: Rejected) -> "Reply":
        values = {
            name: fact_line(value) if isinstance(value, Fact) else value
            for name, value in rejected.values.items()
        }
        text = self.say(rejected.reason, **values)
        return Reply(text, manner="toast" if rejected.reason.endswith(_TOASTS) else "replace")

    def problem(self, deed: Deed, **more: object) -> "Reply":
        return self.explain(Rejected(deed.problem, **deed.values, **more))

    def button(self, key: str, command: str, **values: object) -> "Button":
        return Button(self.say(key, **values), command)


@dataclass(frozen=True)
class Button:
    label: str
    command: str
    """Pressing the button is sending this, so it can do nothing that the presser could not."""


Rows = tuple[tuple[Button, ...], ...]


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
    buttons: Rows = ()
    marks: tuple[tuple[int, int], ...] = ()
    """The spans of the text to highlight, in order."""
    picture: Picture | None = None
    files: tuple[File, ...] = ()
    manner: Literal["replace", "apart", "toast"] = "replace"
    """After a button press: replace the button's message, send a new one, or show a toast."""
    letters: tuple[tuple[int, "Reply"], ...] = ()
    """What to send to other Telegram chats, by their ids."""
    deeds: Sequence[Deed] = ()
    """Those that it is the receipt for."""
    answer: str = ""
    """A model's, in Markdown, if nobody was waiting for its turn. It follows the text."""
    ending: str = ""
    """Follows the answer."""


async def open_call(
    use_cases: UseCases,
    chat: ChatContext,
    say: Texts,
    *,
    is_admin: bool,
    show_progress: Callable[[str], None] = lambda _: None,
    speaker: str = "",
) -> Call:
    """With the chat's preferences. In a group, a person keeps their own language and zone."""
    here, own = await use_cases.preferences.of(chat)
    return Call(
        use_cases=use_cases,
        chat=chat,
        say=Texts(own.language or here.language or here.answer_language or say.language),
        is_admin=is_admin,
        zone=(own.zone if chat.is_group else None) or here.zone or use_cases.settings.timezone,
        preferences=here,
        speaker=speaker,
        show_progress=show_progress,
        client_language=say.language,
    )


def number_in(text: str) -> int | None:
    """Reads "12" or "#12"."""
    found = re.fullmatch(r"#?(\d{1,18})", text.strip(), re.ASCII)
    return int(found[1]) if found else None


def in_rows(buttons: list[Button], per_row: int = 3) -> Rows:
    starts = range(0, len(buttons), per_row)
    return tuple(tuple(buttons[start : start + per_row]) for start in starts)


def clipped(text: str, chars: int = _LISTED_CHARS) -> str:
    return f"{text[:chars]}…" if len(text) > chars else text


def fact_line(fact: Fact) -> str:
    return f"#{fact.id} {said_by(fact.speaker, fact.with_tags)}"


def said_by(speaker: str, text: str) -> str:
    return f"{speaker}: {clipped(text)}" if speaker else clipped(text)


def ticked(label: str, is_chosen: bool) -> str:
    return f"✓ {label}" if is_chosen else label
