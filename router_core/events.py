"""What a turn tells its front end. A turn ends with `Finished`, `Failed` or a last `Acted`."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from router_core.actions.deeds import Deed
from router_core.errors import ModelError
from router_core.types import Fault, Role, Route, Signal, ToolUse, Turn


@dataclass(frozen=True)
class Routed:
    route: Route


class Wait(StrEnum):
    QUEUE = "queue"
    LOADING = "loading"
    READING = "reading"
    THINKING = "thinking"
    COMPUTING = "computing"
    SEARCHING = "searching"
    FETCHING = "fetching"


@dataclass(frozen=True)
class Waiting:
    """Why there is no text yet."""

    reason: Wait
    subject: str
    """The model, the query or the sites."""
    position: int = 0


@dataclass(frozen=True)
class Delta:
    text: str


@dataclass(frozen=True)
class Withdrawn:
    """The text so far is no part of the answer, which starts again."""


@dataclass(frozen=True)
class Escalated:
    """The text so far is withdrawn: a stronger role answers instead."""

    role: Role
    signal: Signal


@dataclass(frozen=True)
class Correcting:
    """The text so far is withdrawn: a corrected answer follows."""

    faults: tuple[Fault, ...]


@dataclass(frozen=True)
class ApprovalNeeded:
    """The turn waits until the asker answers through `Approvals`, or the time is up."""

    token: str
    name: str
    action: str
    """Exactly what would be done."""
    seconds: float


@dataclass(frozen=True)
class Calling:
    """The text so far is withdrawn: a tool is running."""

    name: str
    arguments: str


@dataclass(frozen=True)
class Acted:
    """Each deed is done and recorded, and needs its receipt."""

    deeds: Sequence[Deed]
    is_last: bool = False
    """The message asked for nothing else. The receipts replace any text so far."""


@dataclass(frozen=True)
class Finished:
    """The turn is stored. Its answer replaces whatever was streamed."""

    turn: Turn


@dataclass(frozen=True)
class Failed:
    """There is no answer: a model failed or, with no error, the person stopped it first."""

    error: ModelError | None
    tools: tuple[ToolUse, ...] = ()
    has_yielded: bool = False
    """It was unattended, and a person wrote."""


TurnEvent = (
    Routed
    | Waiting
    | Delta
    | Withdrawn
    | Escalated
    | Correcting
    | ApprovalNeeded
    | Calling
    | Acted
    | Finished
    | Failed
)
