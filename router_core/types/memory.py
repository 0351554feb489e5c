"""What is remembered: facts, past messages, summaries and a conversation's window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum

from router_core.types.chats import Role, Scope
from router_core.types.documents import DocumentPassage, DocumentSize
from router_core.types.tables import QueryResult


def within_calendar(moment: datetime) -> datetime:
    """Programs write the years 1 and 9999 for "no date", and those overflow in other zones."""
    return min(max(moment, datetime(1900, 1, 2, tzinfo=UTC)), datetime(2999, 1, 1, tzinfo=UTC))


class Source(StrEnum):
    TYPED = "typed"
    IMPORTED = "imported"
    EXTRACTED = "extracted"


@dataclass(frozen=True)
class Origin:
    source: Source = Source.TYPED
    confidence: float = 1.0
    quote: str = ""
    """The person's own words, from which a fact was extracted."""


class Topic(StrEnum):
    """All but the first are about the person, and enter the profile in this order."""

    THING = "thing"
    HEALTH = "health"
    IDENTITY = "identity"
    LIKES = "likes"
    PEOPLE = "people"
    HOME = "home"
    WORK = "work"


class SortedBy(StrEnum):
    NOBODY = "nobody"
    GUESS = "guess"
    MODEL = "model"
    PERSON = "person"


@dataclass(frozen=True)
class About:
    topic: Topic = Topic.THING
    sorted_by: SortedBy = SortedBy.NOBODY
    subjects: str = ""
    """The requests that it bears on: "food, recipes, restaurants" for an allergy."""
    until: datetime | None = None
    """The last moment of a fact that has a term."""

    @property
    def is_personal(self) -> bool:
        return self.topic is not Topic.THING

    def has_lapsed(self, now: datetime) -> bool:
        return self.until is not None and self.until < now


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
    origin: Origin = Origin()
    pinned: bool = False
    author: str | None = None
    """The person who added it, where that is known."""
    message: str | None = None
    """The chat message that saved it. An edit of that message replaces it."""
    speaker: str = ""
    """The author's name, in a group."""
    about: About = About()
    reworded_at: datetime | None = None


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
    origin: Origin = Origin()
    pinned: bool = False
    author: str | None = None
    message: str | None = None
    speaker: str = ""
    about: About = About()
    reworded_at: datetime | None = None

    @property
    def stated_at(self) -> datetime:
        return within_calendar(self.reworded_at or self.created_at)

    @property
    def with_tags(self) -> str:
        """The text, followed by the tags that it does not already hold."""
        tags = (f"#{tag}" for tag in self.tags if f"#{tag}" not in self.text.lower())
        return " ".join([self.text, *tags])


class Change(StrEnum):
    EDIT = "edit"
    REPLACE = "replace"
    MERGE = "merge"


@dataclass(frozen=True)
class Version:
    """What a fact said before a change, or a fact that was merged into it."""

    id: int
    fact_id: int
    change: Change
    at: datetime
    was: NewFact


@dataclass(frozen=True)
class Proposal:
    """A change to the facts that waits for a person's button."""

    id: int
    new: NewFact
    change: Change | None = None
    """What `new` does to the target; with none, it is simply saved."""
    target_id: int | None = None
    saved_id: int | None = None
    """The fact that holds `new`, where that is saved already."""


class Author(StrEnum):
    PERSON = "person"
    ASSISTANT = "assistant"
    SUMMARY = "summary"


@dataclass(frozen=True)
class ImportedMessage:
    conversation: str
    ref: str | None
    author: Author
    speaker: str
    text: str
    at: datetime | None
    bare_text: str = ""
    """The text without what the importer added, if it has any. It tells a known message."""


@dataclass(frozen=True)
class ArchivedMessage:
    id: int
    scope: Scope
    ref: str
    author: Author
    speaker: str
    """A name, which imported messages and those of a group have."""
    text: str
    at: datetime
    forgotten: bool = False
    """It holds a forgotten fact, so no model may see it."""
    outdated: bool = False
    unanswered: bool = False
    """A question that no model could answer."""
    person: str | None = None


@dataclass(frozen=True)
class Passage:
    message: ArchivedMessage
    start: int
    end: int

    @property
    def text(self) -> str:
        whole = self.message.text
        part = " ".join(whole[self.start : self.end].split())
        return f"{'…' if self.start else ''}{part}{'…' if self.end < len(whole) else ''}"


@dataclass(frozen=True)
class Recalled:
    """What memory offers for one message, best first."""

    facts: tuple[Fact, ...] = ()
    passages: tuple[Passage, ...] = ()
    documents: tuple[DocumentPassage, ...] = ()
    in_focus: tuple[DocumentSize, ...] = ()
    """The documents that the message is about, even if nothing of them is quoted."""
    versions: tuple[Version, ...] = ()
    """What was true before, for a question about the past."""
    result: QueryResult | None = None
    """Of a query over a table. It is quoted as the first of `documents`."""
    is_uncomputed: bool = False
    """The message is about a table, and no valid query came."""


@dataclass(frozen=True)
class Exchange:
    """A finished turn, as later prompts and later routing see it."""

    turn_id: int
    at: datetime
    role: Role
    question: str
    answer: str
    quoted: Recalled = Recalled()
    """What came with the question."""
    is_whole: bool = True
    message_ids: tuple[int, ...] = ()
    speaker: str = ""
    had_images: bool = False
    document_ids: tuple[int, ...] = ()
    tools_offered: tuple[str, ...] = ()
    query: str = ""
    """The SQL that the answer was computed by."""


@dataclass(frozen=True)
class Summary:
    """A coordinate sums up one block of turns; the meta-coordinate, the coordinates before it."""

    id: int
    text: str
    is_meta: bool = False
    is_folded: bool = False
    """It is a part of the meta-coordinate already."""


@dataclass(frozen=True)
class Window:
    """All that a prompt holds before the new message."""

    exchanges: Sequence[Exchange] = ()
    summaries: Sequence[Summary] = ()
    anchors: Sequence[Fact] = ()
    profile: Sequence[Fact] = ()
    """The facts about the person that may fit, the most needed first."""


@dataclass(frozen=True)
class WindowChange:
    """What a turn does to its window."""

    facts: tuple[Fact, ...]
    """The recalled facts that the model sees, wherever in the prompt they are."""
    quoted: Recalled
    """What comes with the new message."""
    dropped: tuple[Exchange, ...]

    def with_found(self, found: Recalled) -> "WindowChange":
        """With the facts and the history that a tool has shown the model."""
        facts = {each.id: each for each in (*self.facts, *found.facts)}
        passages = {each.message.id: each for each in (*found.passages, *self.quoted.passages)}
        quoted = replace(self.quoted, passages=(*passages.values(),))
        return WindowChange((*facts.values(),), quoted, self.dropped)
