"""What an edit means, which depends on what its message was and what became of it."""

from collections import OrderedDict
from dataclasses import dataclass
from enum import Enum, auto

from bot.telegram.incoming import Incoming, Sender

_SENDERS_KEPT = 5000


class Edit(Enum):
    OLDER = auto()
    """Or of a message from before a restart."""
    UNCHANGED = auto()
    OF_A_PART = auto()
    NOW_ADDRESSED = auto()
    LATEST = auto()


@dataclass(frozen=True)
class _Sent:
    hashes: dict[int, int]
    """Of each part's text, by its id."""
    is_addressed: bool


class LatestMessages:
    def __init__(self) -> None:
        self._sent = OrderedDict[Sender, _Sent]()

    def note(self, incoming: Incoming, *, is_a_part: bool = False) -> None:
        assert incoming.message
        before = self._sent.pop(incoming.sender, None)
        hashes = {incoming.message.message_id: hash(incoming.text)}
        hashes |= before.hashes if before and is_a_part else {}
        self._sent[incoming.sender] = _Sent(hashes, incoming.is_addressed or is_a_part)
        if len(self._sent) > _SENDERS_KEPT:
            self._sent.popitem(last=False)

    def edited(self, edit: Incoming) -> Edit:
        assert edit.message
        sent = self._sent.get(edit.sender)
        if not sent or edit.message.message_id not in sent.hashes:
            return Edit.OLDER
        if sent.is_addressed and sent.hashes[edit.message.message_id] == hash(edit.text):
            return Edit.UNCHANGED
        if len(sent.hashes) > 1:
            return Edit.OF_A_PART
        self.note(edit)
        return Edit.LATEST if sent.is_addressed else Edit.NOW_ADDRESSED
