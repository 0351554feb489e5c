"""Who calls a use case, what they may do, and how they are told no."""

from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from router_core.types import GLOBAL, ChatContext, Preferences, Scope, utc_now


class Rejected(Exception):
    """The request was not carried out. `reason` is the key of the text that says why."""

    def __init__(self, reason: str, **values: object) -> None:
        super().__init__(reason)
        self.reason = reason
        self.values = values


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
