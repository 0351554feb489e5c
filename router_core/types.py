"""The values that pass between the core, the store and the front ends."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Literal, NewType

Role = NewType("Role", str)
FAST = Role("FAST")
INFRA = Role("INFRA")
SMART = Role("SMART")
BUILT_IN_ROLES = (FAST, INFRA, SMART)

Scope = NewType("Scope", str)
OWNER = Scope("owner")
GLOBAL = Scope("global")


def user_scope(user_id: int) -> Scope:
    return Scope(f"user:{user_id}")


def chat_scope(chat_id: int) -> Scope:
    return Scope(f"chat:{chat_id}")


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Place:
    """Who is speaking and where, which decides the session and what may be recalled."""

    front_end: Literal["telegram", "terminal"]
    session_id: str
    person: str
    scope: Scope
    """Where facts and messages that arise here are kept."""
    readable: tuple[Scope, ...]

    @property
    def is_group(self) -> bool:
        return self.scope.startswith("chat:")

    @property
    def session_key(self) -> str:
        return f"{self.front_end}:{self.session_id}"


@dataclass(frozen=True)
class Ask:
    place: Place
    text: str
    at: datetime = field(default_factory=utc_now)
    role: Role | None = None
    """A role that the person asked for, for this message only."""
    again: bool = False
    """The session's last question is put again, and the new answer replaces the old."""


@dataclass(frozen=True)
class Session:
    id: int
    pinned_role: Role | None


@dataclass(frozen=True)
class NewFact:
    text: str
    scope: Scope
    tags: tuple[str, ...] = ()
    importance: float = 0.5
    created_at: datetime | None = None
    updated_at: datetime | None = None
    last_used_at: datetime | None = None
    use_count: int = 0


@dataclass(frozen=True)
class Fact:
    id: int
    scope: Scope
    text: str
    tags: tuple[str, ...]
    importance: float
    created_at: datetime
    updated_at: datetime
    last_used_at: datetime | None
    use_count: int

    @property
    def with_tags(self) -> str:
        """A tag may be part of the sentence, as in "The channel is #general"."""
        tags = (f"#{tag}" for tag in self.tags if f"#{tag}" not in self.text.lower())
        return " ".join([self.text, *tags])


@dataclass(frozen=True)
class Exchange:
    """A finished turn, as later prompts and later routing see it."""

    turn_id: int
    at: datetime
    role: Role
    question: str
    answer: str
    facts: tuple[Fact, ...] = ()
    """The facts that were quoted with the question."""
    is_whole: bool = True


@dataclass(frozen=True)
class ArchivedMessage:
    speaker: str
    text: str
    at: datetime


@dataclass(frozen=True)
class ChatMessage:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class TokenOdds:
    text: str
    log_probability: float


@dataclass(frozen=True)
class Correction:
    """A message for which a person asked for another role."""

    text: str
    role: Role
    vector: bytes | None


class Reason(StrEnum):
    HIGHEST_SCORE = "highest_score"
    FOLLOW_UP = "follow_up"
    EARLIER_TOPIC = "earlier_topic"
    ACKNOWLEDGEMENT = "acknowledgement"
    TOO_CLOSE_TO_SWITCH = "too_close_to_switch"
    OWNERS_WORD = "owners_word"
    OWNERS_EXAMPLE = "owners_example"
    CORRECTED_BEFORE = "corrected_before"
    PINNED = "pinned"
    REQUESTED = "requested"


@dataclass(frozen=True)
class Route:
    role: Role
    scores: dict[Role, float]
    reason: Reason
    evidence: tuple[str, ...] = ()
    """The message's words that spoke most for the role."""


class Signal(StrEnum):
    """Why an answer was handed to SMART."""

    EMPTY = "empty"
    REFUSAL = "refusal"
    DONT_KNOW = "dont_know"
    LOOP = "loop"
    WRONG_LANGUAGE = "wrong_language"
    UNSURE = "unsure"
    FAILED_CHECK = "failed_check"
    DISPUTED = "disputed"
    REPEATED = "repeated"


@dataclass(frozen=True)
class Escalation:
    signal: Signal
    failure: str | None = None
    """The `ModelError.kind`, or "stopped", if SMART gave no answer and the first one stayed."""


class Verdict(StrEnum):
    SKIPPED = "skipped"
    OK = "ok"
    CORRECTED = "corrected"
    FLAGGED = "flagged"
    UNAVAILABLE = "unavailable"


class FaultKind(StrEnum):
    CUT_OFF = "cut_off"
    LOOP = "loop"
    SYNTAX = "syntax"
    ARITHMETIC = "arithmetic"
    CONTRADICTION = "contradiction"
    REVIEW = "review"


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    detail: str = ""


class Ending(StrEnum):
    COMPLETE = "complete"
    OUT_OF_TOKENS = "out_of_tokens"
    CUT_SHORT = "cut_short"
    """We stopped the model, for a loop or to escalate."""
    STOPPED = "stopped"
    BROKEN = "broken"


@dataclass(frozen=True)
class Trace:
    """How an answer came about. It is stored as JSON, so a new field needs a default."""

    route: Route
    role: Role
    model: str
    history_messages: int
    prompt_tokens: int
    answer_tokens: int
    latency_ms: int
    ending: Ending = Ending.COMPLETE
    escalation: Escalation | None = None
    verdict: Verdict = Verdict.SKIPPED
    faults: tuple[Fault, ...] = ()
    destructive: tuple[str, ...] = ()
    """The commands in the answer that destroy data."""
    question_shortened: bool = False

    @property
    def escalated(self) -> bool:
        return self.escalation is not None and self.escalation.failure is None


@dataclass(frozen=True)
class Turn:
    id: int
    question: str
    answer: str
    trace: Trace
    memory_used: tuple[Fact, ...]
