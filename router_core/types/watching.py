"""Alerts, watches, and what a check finds."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, StrEnum, auto
from typing import Any

from router_core.types.chats import OWNER, Scope


class Urgency(IntEnum):
    USUAL = 0
    URGENT = 1
    """Quiet hours do not hold it back."""
    FAILING_DISK = 2
    """Nor does a storm hide it."""


@dataclass(frozen=True)
class NewAlert:
    key: str
    """Equal for an alert's repeats, and for the news of its end."""
    title: str
    text: str = ""
    urgency: Urgency = Urgency.USUAL
    is_resolved: bool = False
    scope: Scope = OWNER
    session_key: str = ""
    """The chat that it is for. Empty for the one that the settings name."""
    is_news: bool = False
    """It is never a repeat, so even an end gets a message of its own, unless its key is muted."""


@dataclass(frozen=True)
class Alert:
    id: int
    scope: Scope
    session_key: str
    key: str
    title: str
    text: str
    urgency: Urgency
    count: int
    first_at: datetime
    last_at: datetime
    resolved_at: datetime | None
    muted_until: datetime | None
    summary_id: int | None
    """That of the summary which stands for it in the chat."""
    is_summary: bool
    revision: int
    shown_at: datetime | None
    shown_in: str | None
    """The key of the session in which its message is."""
    message_id: int | None


@dataclass(frozen=True)
class AlertGroup:
    """The alerts of one title."""

    title: str
    count: int
    resolved: int


class Check(StrEnum):
    ANSWERS = auto()
    """An address, a port or a host."""
    CERTIFICATE = auto()
    DISK = auto()
    COMMAND = auto()
    CHANGES = auto()
    """Of a page or a feed."""
    JOB = auto()
    PROXMOX = auto()


@dataclass(frozen=True)
class WatchSpec:
    check: Check
    target: str
    seconds: int
    """Between checks or, for a job, the longest that it may stay silent."""
    limit: int | None = None
    """The fewest days of a certificate, or the least free percentage of a disk."""
    pattern: str = ""
    """A text that a command's output should not have. With none, any change is told."""
    gigabytes: float | None = None
    """The least free room of a disk, in place of a percentage."""


@dataclass(frozen=True)
class Trouble:
    """Something that is wrong. `reason` is the key of the text that says what."""

    reason: str
    values: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    """Tells it from the others of one check, and stays the same for as long as it lasts."""
    hides: tuple[str, ...] = ()
    """The names, or their starts up to a slash, of troubles that are unknown while it lasts."""


@dataclass(frozen=True)
class WatchState:
    """What has been told, and so must outlive a restart."""

    down_since: dict[str, datetime] = field(default_factory=dict)
    """By the name of each trouble."""
    seen: tuple[str, ...] | None = None
    """Digests of the lines or entries that are no news. None before the first check."""
    troubles: dict[str, Trouble] = field(default_factory=dict)
    """Those of `down_since`, as they were told."""
    mount: str = ""
    """Where the watched disk is mounted."""


@dataclass(frozen=True)
class Watch:
    spec: WatchSpec
    scope: Scope
    person: str
    session_key: str
    language: str
    reported_at: datetime
    """When it was set or resumed or, for a job, when that last reported."""
    id: int = 0
    is_paused: bool = False
    state: WatchState = field(default_factory=WatchState)
