"""The bodies of requests and replies. They validate, serialise, and give the OpenAPI schemas."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from router_core.types import Verdict

MAX_MESSAGE_CHARS = 1_000_000


class Schema(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, hide_input_in_errors=True, use_attribute_docstrings=True
    )


class MessageTooLong(Exception):
    """Not a ValueError, which pydantic would report as any other bad field."""


def trimmed(text: str) -> str:
    """Drops the blank lines around it. The first line's indentation may be that of code."""
    blank = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, blank) + 1 :].rstrip()


def within_limit(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise MessageTooLong(
            f"A message may have {MAX_MESSAGE_CHARS:,} characters. "
            "Add a longer text with `strelka docs add`, and ask about it."
        )
    return text


Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", ""))]
MessageText = Annotated[Text, AfterValidator(within_limit)]
Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class ChatRequest(Schema):
    message: MessageText
    """A question, or a command such as `/new`."""
    session_id: str | None = Field(None, max_length=200, coerce_numbers_to_str=True)
    """The conversation to continue or to begin. Without it, a new one is begun."""

    @field_validator("message")
    @classmethod
    def _has_words(cls, message: str) -> str:
        if not message.strip():
            raise ValueError("it is empty")
        return trimmed(message)

    @field_validator("session_id")
    @classmethod
    def _is_printable(cls, name: str | None) -> str | None:
        if name and not name.isprintable():
            raise ValueError("it must be of printable characters")
        return name


class FactRequest(Schema):
    fact: Text
    scope: Text | None = Field(None, max_length=100)
    """`owner`, or `global` for everybody. Another name is the owner's, as a tag."""
    tags: list[Text] | Text | None = Field(None, max_length=1000)
    """Words, in a list or with commas between."""
    importance: float | None = Field(None, ge=0, le=1)
    """By default 0.5."""


class RecalledFact(Schema):
    id: int
    fact: str


class Choice(Schema):
    label: str
    message: str
    """Sending it is pressing the button."""


class SentFile(Schema):
    name: str
    base64: str


class TurnObject(Schema):
    """After a command no model has answered: `role` and `model` are null."""

    session_id: str
    answer: str
    role: str | None
    model: str | None
    scores: dict[str, float]
    reason: str
    escalated: bool
    verifier: Verdict
    history_messages: int
    memory_used: list[RecalledFact]
    prompt_tokens: int
    actions: list[dict[str, Any]]
    """What was done, each with a `kind` and a `status`."""
    partial: bool = False
    """The answer is not whole; `notes` says why."""
    notes: list[str] = []
    """What a person must know before they rely on the answer."""
    routed_role: str | None = None
    instead_of: str | None = None
    """The model that was wanted, if another answered."""
    escalation_signal: str | None = None
    faults: list[str] = []
    history_passages: int = 0
    sources: list[dict[str, Any]] = []
    query: dict[str, Any] | None = None
    answer_tokens: int = 0
    thinking_tokens: int = 0
    latency_ms: int = 0
    reader_ms: int | None = None
    first_text_ms: int | None = None
    tools_offered: list[str] = []
    tool_calls: list[dict[str, Any]] = []
    outdated_facts: list[dict[str, int]] = []
    buttons: list[Choice] = []
    files: list[SentFile] = []


class StoredFact(Schema):
    id: int
    scope: str
    fact: str
    tags: list[str]
    importance: float
    created_at: Timestamp
    updated_at: Timestamp
    last_used_at: Timestamp | None
    use_count: int
    pinned: bool
    source: str
    confidence: float
    quote: str
    about: str
    sorted_by: str
    subjects: str
    until: Timestamp | None
    stated_at: Timestamp
    speaker: str


class Facts(Schema):
    facts: list[StoredFact]


class Deleted(Schema):
    deleted: Literal[True]
    id: int


class Health(Schema):
    router: Literal["ok", "degraded"]
    version: str
    ollama_loaded_models: list[str]
    sessions: int
    """Open sessions."""
    sessions_memory: int
    """Sessions with a turn running or waiting."""
    sessions_persistent: int
    """Stored sessions, open or closed."""
    memory_facts: int
    """As many as `GET /memory` lists."""
    problems: list[str]


class Problem(Schema):
    message: str
    """The cause and the remedy."""
    type: str
    code: str


class Error(Schema):
    error: Problem
