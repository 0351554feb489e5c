"""What came of an action. A front end words the receipt from this alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Protocol

from pydantic import Field

from router_core.actions.union import Action, CancelReminder, ChangeReminder, SetWatch
from router_core.memory.editor import Outcome, Result
from router_core.memory.forgetting import Found, Receipt
from router_core.store.reminders import Reminder
from router_core.types import Caller, Lookup, Role
from router_core.types.files import Attached
from router_core.types.watching import Watch

Way = Literal["command", "rule", "reader", "tool"]
"""How the action was recognised. A button is a command."""


@dataclass(frozen=True, kw_only=True)
class _Deed:
    status: Literal["done", "asked", "failed"] = "done"
    problem: str = ""
    """The key of the text that says why it failed, or what is asked."""
    values: dict[str, Any] = field(default_factory=dict)
    """For that text."""
    way: Way = "command"
    language: str = "en"
    id: int = 0
    undoes: bool = False


@dataclass(frozen=True, kw_only=True)
class ReminderDeed(_Deed):
    kind: Literal["reminder.set", "reminder.change", "reminder.cancel", "reminder.list"]
    reminders: tuple[Reminder, ...] = ()
    """Those that now stand, or that the person must choose from."""
    earlier: tuple[Reminder, ...] = ()
    """Those that it removed or, if it is not done, would have."""
    subject: str = ""
    """Of one that is not set."""
    is_task: bool = False
    """Of one that is not set."""
    as_digest: bool = False
    """Of a list."""
    is_hour_assumed: bool = False
    length: int = 0
    """The seconds, if it was set as a length of time."""
    pending: ChangeReminder | CancelReminder | None = None
    """What waits for the answer to "which?"."""
    page: int | None = None


@dataclass(frozen=True, kw_only=True)
class ListDeed(_Deed):
    kind: Literal["list.add", "list.remove", "list.clear", "list.show"]
    name: str = ""
    """Empty for all the lists."""
    items: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    """Those that were there already or, for a removal, were not."""
    page: int | None = None


@dataclass(frozen=True, kw_only=True)
class FactDeed(_Deed):
    """What is forgotten or only shown is never recorded."""

    kind: Literal["fact.save", "fact.forget", "fact.show"]
    outcome: Outcome | None = None
    texts: Annotated[tuple[str, ...], Field(exclude=True)] = ()
    query: Annotated[str, Field(exclude=True)] = ""
    found: Annotated[Found | None, Field(exclude=True)] = None
    receipt: Annotated[Receipt | None, Field(exclude=True)] = None
    was_shared: bool = False


@dataclass(frozen=True, kw_only=True)
class SettingDeed(_Deed):
    kind: Literal["setting.change"] = "setting.change"
    name: str
    value: str | None = None
    earlier: str | None = None


@dataclass(frozen=True, kw_only=True)
class WatchDeed(_Deed):
    kind: Literal["watch.set", "watch.pause", "watch.resume", "watch.remove", "watch.list"]
    target: str = ""
    watch: Watch | None = None
    earlier: Watch | None = None
    """The one whose place it has taken."""
    pending: SetWatch | None = None
    """What waits for an address."""
    page: int | None = None


@dataclass(frozen=True)
class Question:
    """A message whose answer waits for the reply to an offer."""

    text: str
    source: str | None = None
    role: Role | None = None
    is_forwarded: bool = False


@dataclass(frozen=True, kw_only=True)
class WebDeed(_Deed):
    kind: Literal["web.read", "web.search"]
    lookup: Lookup
    question: Question | None = None
    document_id: int | None = None
    attached: Annotated[Attached | None, Field(exclude=True)] = None


@dataclass(frozen=True, kw_only=True)
class FailedUndo(_Deed):
    kind: Literal["undo"] = "undo"


Deed = Annotated[
    ReminderDeed | ListDeed | FactDeed | SettingDeed | WatchDeed | WebDeed | FailedUndo,
    Field(discriminator="kind"),
]


def can_be_undone(deed: Deed) -> bool:
    if deed.status != "done" or deed.undoes:
        return False
    match deed:
        case ReminderDeed():
            return deed.kind != "reminder.list"
        case ListDeed():
            return deed.kind != "list.show" and bool(deed.items)
        case FactDeed():
            return deed.outcome is not None and deed.outcome.result is Result.SAVED
        case WatchDeed():
            return deed.watch is not None
    return isinstance(deed, SettingDeed)


class Execute(Protocol):
    """The executor, for the layers below it."""

    async def __call__(
        self,
        caller: Caller,
        actions: Sequence[Action],
        way: Way,
        language: str,
        question: str = "",
    ) -> list[Deed]: ...
