"""Who asks, what they may do, and what they ask of a model."""

from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from router_core.errors import Rejected
from router_core.types.chats import (
    GLOBAL,
    ChatContext,
    ClientOptions,
    Preferences,
    Role,
    Scope,
    utc_now,
)
from router_core.types.web import Lookup


@dataclass(frozen=True, kw_only=True)
class Caller:
    chat: ChatContext
    is_admin: bool
    zone: ZoneInfo
    preferences: Preferences = field(default_factory=Preferences)
    """In a group, the group's own."""
    speaker: str = ""
    source: str | None = None
    """The front end's id for the message. An edit keeps it."""
    at: datetime = field(default_factory=utc_now)
    """When the message was written, edited or pressed, which may be long before it is read."""
    first_sent_at: datetime | None = None
    """For an edit, when the message was first written."""
    inbox_id: int | None = None
    quoted: str = ""
    """The text that the message replies to, or the forward that comes with it."""

    @property
    def is_edit(self) -> bool:
        return self.first_sent_at is not None

    @property
    def is_plain_member(self) -> bool:
        """In a group, and no admin."""
        return self.chat.is_group and not self.is_admin

    @property
    def writable(self) -> list[Scope]:
        """Only an admin changes what is shared with everybody."""
        return [scope for scope in self.chat.readable if self.is_admin or scope != GLOBAL]

    def may_change(self, author: str | None) -> bool:
        """In a group, only a thing's author or an admin may change or delete it."""
        # All who write as the group or as a channel have the group's name, so it proves nothing.
        return not self.is_plain_member or author == self.chat.person != self.chat.scope

    def require_author(self, author: str | None, reason: str) -> None:
        if not self.may_change(author):
            raise Rejected(reason)

    def require_admin(self) -> None:
        if not self.is_admin:
            raise Rejected("chat.admins_only")


@dataclass(frozen=True)
class SourceText:
    """A piece of a file, a page or a tool's result, as a client found it."""

    text: str
    number: str = ""
    """By which the client wants it cited."""
    name: str = ""


@dataclass(frozen=True)
class Material:
    """What a client or a search adds to a message. It serves one answer, and is never stored."""

    instructions: str = ""
    """The client's, on how to use it."""
    sources: tuple[SourceText, ...] = ()
    memories: str = ""
    summary: str = ""
    """Of the messages that the client no longer sends."""
    unseen: tuple[str, ...] = ()
    """The files and collections that it names, but sends nothing of."""
    request: str = ""
    """Our own, on how to answer. It comes last, where a small model heeds it."""


@dataclass(frozen=True)
class TurnRequest:
    chat: ChatContext
    text: str
    at: datetime = field(default_factory=utc_now)
    role: Role | None = None
    """A role that the person asked for, for this message only."""
    again: bool = False
    """The session's last question is put again, and the new answer replaces the old."""
    forwarded: bool = False
    """The words are somebody else's, so they state nothing about the person."""
    continues: bool = False
    """It asks for the rest of an answer, so its `role` says nothing about routing."""
    speaker: str = ""
    """The person's name, where several people share the conversation."""
    source: str | None = None
    """What the front end calls this message, by which an edit of it is recognised."""
    images: tuple[bytes, ...] = field(default=(), repr=False)
    preferences: Preferences = field(default_factory=Preferences)
    client_options: ClientOptions = field(default_factory=ClientOptions)
    material: Material = field(default_factory=Material, repr=False)
    begun: str = ""
    """The start of the answer, which the person has already. The model writes on from it."""
    is_admin: bool = False
    inbox_ids: tuple[int, ...] = ()
    """The stored updates that brought it. They are marked along with whatever is stored for it."""
    own_words: str = ""
    """What the person typed or spoke. Nothing else can ask for an action."""
    caller: Caller | None = None
    """With whose rights an action is done."""
    passed_on: str = ""
    """What others wrote, in a forward, a quotation or a reply. Its links may be offered."""
    lookup: Lookup | None = None
    """What it needs from the web, if a command or an earlier turn has settled that."""
    language: str = "en"
    """The person's, for a message with no words but a link."""
    subject: str = ""
    """An alert's words, by which its facts, its past and its tools are looked for."""
    only_reads: bool = False
    """It is offered no tool that changes anything."""
    is_unattended: bool = False
    """Nobody has just written it, so it orders nothing, and it may yield to a person's turn."""
