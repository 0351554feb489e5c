"""Everything that the bot can be told to do, however it is told."""

from dataclasses import dataclass
from typing import Literal

from router_core.reminders.phrases import Request
from router_core.reminders.vocabulary import When
from router_core.types.watching import Check


@dataclass(frozen=True)
class SetReminder:
    request: Request
    words: str = ""
    """As the person put it, for an answer to "when?" to complete."""
    whom: str = ""
    """In a group, the member whom it is for, if not the asker."""
    answer_source: str | None = None
    """The message that gave the time, if that was an answer to "when?"."""
    keeps_asking: bool = False
    """The time is such an answer, so a refused one is asked for again."""
    is_task: bool = False
    """Its subject is for the bot to write at that time, and not for the person to do."""


@dataclass(frozen=True)
class ChangeReminder:
    ids: tuple[int, ...]
    """Those that may be meant. If there are several, the person is asked which."""
    when: When
    is_sure: bool = True
    """If not, the person is asked even about a single one."""


@dataclass(frozen=True)
class CancelReminder:
    ids: tuple[int, ...]
    all_of_them: bool = False
    is_sure: bool = True


@dataclass(frozen=True)
class SnoozeReminder:
    id: int
    length: str


@dataclass(frozen=True)
class ShowReminders:
    page: int | None = None
    as_digest: bool = False


@dataclass(frozen=True)
class AddToList:
    name: str
    """As the person said it. Empty leaves the list to the executor."""
    items: tuple[str, ...]


@dataclass(frozen=True)
class RemoveFromList:
    name: str
    items: tuple[str, ...]


@dataclass(frozen=True)
class TickOff:
    item_id: int


@dataclass(frozen=True)
class ClearList:
    name: str


@dataclass(frozen=True)
class ShowList:
    name: str
    page: int | None = None


@dataclass(frozen=True)
class SaveFact:
    text: str
    points: bool = False
    """It is a bare "remember that", which means what is replied to or was last said."""


@dataclass(frozen=True)
class ForgetFact:
    query: str = ""
    id: int | None = None
    """With it the fact goes at once. Otherwise the person is asked, since there is no Undo."""


@dataclass(frozen=True)
class ShowFacts:
    pass


@dataclass(frozen=True)
class ChangeSetting:
    name: str
    value: str | None
    """None restores the default."""


@dataclass(frozen=True)
class SetWatch:
    check: Check
    target: str
    seconds: int | None = None
    limit: int | None = None
    pattern: str = ""
    port: int | None = None
    gigabytes: float | None = None
    is_a_name: bool = False
    """The target is such as "the NAS", whose address a fact may have."""


WatchChange = Literal["watch.pause", "watch.resume", "watch.remove"]


@dataclass(frozen=True)
class ChangeWatch:
    kind: WatchChange
    id: int | None = None
    named: str = ""


@dataclass(frozen=True)
class ShowWatches:
    page: int | None = None


@dataclass(frozen=True)
class Undo:
    deed_id: int | None
    """None means the person's last deed here."""


ReminderAction = SetReminder | ChangeReminder | CancelReminder | SnoozeReminder | ShowReminders
ListAction = AddToList | RemoveFromList | TickOff | ClearList | ShowList
FactAction = SaveFact | ForgetFact | ShowFacts
WatchAction = SetWatch | ChangeWatch | ShowWatches
Action = ReminderAction | ListAction | FactAction | WatchAction | ChangeSetting | Undo
