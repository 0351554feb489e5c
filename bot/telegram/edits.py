"""What an edit means, which depends on what its message was and what came after it."""

from collections import OrderedDict
from dataclasses import replace
from enum import Enum, auto
from typing import TypeVar

from bot.telegram.incoming import Incoming, Sender
from router_core.store.inbox import Inbox, Seen

K = TypeVar("K")
V = TypeVar("V")

_KEPT = 5000


class Edit(Enum):
    IGNORED = auto()
    """Nothing that we read has changed, or the message was never for the bot."""
    UNKNOWN = auto()
    """There is no record of the message."""
    OF_A_PART = auto()
    NOW_ADDRESSED = auto()
    OLDER = auto()
    """Or of a message from before a restart."""
    LATEST = auto()


class EditTracker:
    """A message's record is stored once it is handled, so the recent ones are also kept here.

    Nothing here suspends, which keeps the updates in order.
    """

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._recent = OrderedDict[str, Seen]()
        self._latest = OrderedDict[Sender, str]()

    def note(self, incoming: Incoming, *, is_part: bool) -> None:
        assert incoming.source
        if is_part and (before := self._recent.get(self._latest.get(incoming.sender, ""))):
            _put(self._recent, before.source, replace(before, is_part=True))
        if is_part or incoming.is_addressed:
            _put(self._recent, incoming.source, Seen(incoming.source, incoming.checksum, is_part))
        _put(self._latest, incoming.sender, incoming.source)

    async def classify(self, edit: Incoming) -> Edit:
        assert edit.source
        seen = self._recent.get(edit.source) or await self._inbox.seen(edit.source)
        is_news = seen.checksum != edit.checksum if seen else edit.is_addressed and edit.text
        if not is_news:
            return Edit.IGNORED
        is_part = seen is not None and seen.is_part
        _put(self._recent, edit.source, Seen(edit.source, edit.checksum, is_part))
        if is_part:
            return Edit.OF_A_PART
        if self._latest.get(edit.sender) == edit.source:
            return Edit.LATEST if seen else Edit.NOW_ADDRESSED
        return Edit.OLDER if seen else Edit.UNKNOWN


def _put(recent: OrderedDict[K, V], key: K, value: V) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > _KEPT:
        recent.popitem(last=False)
