"""What an edit means, which depends on what its message did and what came after it."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from cachetools import LRUCache, TTLCache

from bot.commands import Call, command_name
from bot.commands.effects import take_back
from bot.telegram.incoming import Incoming, Sender
from router_core.store import Store
from router_core.store.inbox import Inbox, Seen
from router_core.usecases.edits import Effects

_KEPT = 5000
_JOINED_SECONDS = 3600
_REPLACEABLE = ("remember", "remind")


class Edit(Enum):
    """Which message was edited."""

    UNKNOWN = auto()
    """There is no record of it."""
    OF_A_PART = auto()
    NOW_ADDRESSED = auto()
    """The sender's latest, which was not for the bot until the edit."""
    OLDER = auto()
    """An earlier one, or any from before a restart."""
    LATEST = auto()


class EditTracker:
    """Remembers recent messages, since the inbox records each only once it is handled."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._recent = LRUCache[str, Seen](_KEPT)
        self._latest = LRUCache[Sender, str](_KEPT)
        self._joined: TTLCache[Sender, list[Incoming]] = TTLCache(_KEPT, _JOINED_SECONDS)

    def note(self, incoming: Incoming, *, is_part: bool) -> None:
        assert incoming.source
        if is_part and (before := self._recent.get(self._latest.get(incoming.sender, ""))):
            self._recent[before.source] = replace(before, is_part=True)
        if is_part or incoming.is_addressed:
            self._recent[incoming.source] = Seen(incoming.source, incoming.checksum, is_part)
        self._latest[incoming.sender] = incoming.source

    def note_joined(self, lines: list[Incoming]) -> None:
        """Keeps the sender's last question of several lines, to put it again with one edited."""
        self._joined[lines[0].sender] = list(lines)
        for line in lines:
            assert line.source
            seen = self._recent.get(line.source) or Seen(line.source, line.checksum, True)
            self._recent[line.source] = replace(seen, is_part=True)

    def drop_joined(self, sender: Sender) -> None:
        self._joined.pop(sender, None)

    def joined_with(self, edit: Incoming) -> list[Incoming] | None:
        """Returns the lines of that question as they now stand, if the edit is of one."""
        lines = self._joined.get(edit.sender, [])
        if all(line.source != edit.source for line in lines):
            return None
        return [edit if line.source == edit.source else line for line in lines]

    async def classify(self, edit: Incoming) -> Edit | None:
        """Returns None if nothing that we read has changed, or the message is not for the bot."""
        assert edit.source
        seen = self._recent.get(edit.source) or await self._inbox.seen(edit.source)
        is_news = seen.checksum != edit.checksum if seen else edit.is_addressed and edit.text
        if not is_news:
            return None
        is_part = seen is not None and seen.is_part
        self._recent[edit.source] = Seen(edit.source, edit.checksum, is_part)
        if is_part:
            return Edit.OF_A_PART
        if self._latest.get(edit.sender) == edit.source:
            return Edit.LATEST if seen else Edit.NOW_ADDRESSED
        return Edit.OLDER if seen else Edit.UNKNOWN


@dataclass(frozen=True)
class Original:
    """What a message did before it was edited."""

    question: str | None = None
    """Its text, if it is the conversation's last question."""
    effects: Effects = field(default_factory=Effects)

    def obstacle(self, edit: Edit, incoming: Incoming) -> str | None:
        """Returns the key of the text that says why the edit cannot take effect, if it cannot."""
        is_request = not incoming.is_forwarded and command_name(incoming.text) in _REPLACEABLE
        if edit is Edit.OF_A_PART:
            return None if self.effects and is_request else "chat.edit_of_a_part"
        if self.effects:  # What was said in a recording is not changed by its caption.
            is_spoken = incoming.message and incoming.message.voice
            return "chat.edit_not_applied" if is_spoken else None
        if self.question is not None or edit in (Edit.LATEST, Edit.NOW_ADDRESSED):
            return None
        # A message that we have no record of may have saved something, which would be doubled.
        return None if edit is Edit.OLDER and is_request else "chat.edit_not_applied"

    async def undo(self, edit: Edit, text: str, call: Call) -> list[str]:
        """Takes back what the new `text` no longer asks for. Returns notes for the person."""
        if self.effects:
            return await take_back(self.effects, text, call)
        is_new = edit is Edit.LATEST and self.question is None
        if is_new and command_name(text) not in _REPLACEABLE:
            return [call.say("chat.edit_as_new")]
        return []


async def original_of(store: Store, call: Call) -> Original:
    question = await store.archive.last_question(await store.sessions.find(call.chat))
    # Earlier releases stored only the last part of a source, the message's number.
    is_it = question and f":{call.source}".endswith(f":{question.source}")
    effects = await call.use_cases.edits.effects(call)
    return Original(question.text if question and is_it else None, effects)
