"""A turn, and the record of how it came about."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from router_core.types.chats import Role
from router_core.types.documents import Citation, DocumentPassage, Excerpt
from router_core.types.memory import Fact, Passage
from router_core.types.tables import Computation
from router_core.types.tools import FactUpdate, ToolCall, ToolUse
from router_core.types.web import WebUse


@dataclass(frozen=True)
class ChatMessage:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    images: tuple[bytes, ...] = field(default=(), repr=False)
    calls: tuple[ToolCall, ...] = ()
    """Those that an assistant's message makes, or the one that a tool's message answers."""
    documents: tuple[DocumentPassage, ...] = field(default=(), repr=False, compare=False)
    """What a tool found. A prompt quotes as many of them as fit, in the place of `content`."""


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
    SEES_IMAGES = "sees_images"
    CALLS_TOOLS = "calls_tools"


@dataclass(frozen=True)
class Route:
    role: Role
    scores: dict[Role, float]
    reason: Reason
    evidence: tuple[str, ...] = ()
    """The message's words that spoke most for the role."""
    follows: bool = False
    """The message seems to be about the last turn, whatever decided its role."""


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


@dataclass(frozen=True)
class Detour:
    """Another model answered than the role's own."""

    wanted: str
    role: Role
    """Whose model it was."""
    failure: str | None = None
    """The `ModelError.kind` of the wanted model; with none, the loaded one was simply quicker."""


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
    RESULT = "result"
    REVIEW = "review"
    """Only in stored traces."""
    OUTDATED = "outdated"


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
    NO_RESULT = "no_result"
    """No call to a tool succeeded, and the answer is our own words to that effect."""


@dataclass(frozen=True)
class Omission:
    """What a model did not see of a text of many lines."""

    lines: int
    of_lines: int
    errors: int
    of_errors: int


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
    system_shortened: bool = False
    detour: Detour | None = None
    thinking_tokens: int = 0
    first_text_ms: int | None = None
    passages: int = 0
    """How many excerpts of past conversations came with the message."""
    false_promise: bool = False
    """The answer claims a deed that nothing backs."""
    claim_replaced: bool = False
    """It did, and now says what the bot can do instead."""
    reader_ms: int | None = None
    """How long the model took to read the message for actions, if it was asked."""
    omission: Omission | None = None
    earlier_shortened: bool = False
    """An earlier message in the prompt was shown only in part."""
    earlier_omission: Omission | None = None
    images: int = 0
    citations: tuple[Citation, ...] = ()
    """The passages of documents that came with the message, in their documents' order."""
    excerpts: tuple[Excerpt, ...] = ()
    parts_seen: tuple[int, int] | None = None
    """How many of how many passages: of a client's material, or of an older trace's file."""
    computation: Computation | None = None
    is_uncomputed: bool = False
    """The message is about a table, and no valid query came."""
    tools_offered: tuple[str, ...] = ()
    tools: tuple[ToolUse, ...] = ()
    lacked_tools: bool = False
    """The message asked for a look or an action, and the model cannot call tools."""
    updates: tuple[FactUpdate, ...] = ()
    web: WebUse | None = None
    subject: str = ""
    """The words of the alert that it explains."""
    precedent_ids: tuple[int, ...] = ()
    """The ids of the past episode's messages that came with that alert."""
    precedent_day: str = ""
    is_task: bool = False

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
    person: str
    history_used: tuple[Passage, ...] = ()
