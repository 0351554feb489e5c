"""Who may use the bot, and whose memory each chat sees."""

from collections import OrderedDict, defaultdict, deque
from datetime import datetime, timedelta

from aiogram.enums import ChatType
from aiogram.types import Chat

from bot.app import owner_place
from router_core.settings import Settings
from router_core.types import GLOBAL, OWNER, Place, chat_scope, user_scope

_MINUTE = timedelta(minutes=1)
_REFUSALS_KEPT = 10_000


class Access:
    """`user_id` is None for someone who writes as a group or channel: they have no own rights."""

    def __init__(self, settings: Settings, owner_id: int | None) -> None:
        self._settings = settings
        self.owner_id = owner_id
        self._refused: OrderedDict[int, datetime] = OrderedDict()

    @property
    def admin_ids(self) -> set[int]:
        return {*self._settings.admin_ids, *([self.owner_id] if self.owner_id else [])}

    def allows(self, chat: Chat) -> bool:
        """A private chat's id is its person's. In a group, it is the group that is allowed."""
        return chat.id in self.admin_ids or chat.id in self._settings.allowed_ids

    def should_refuse_aloud(self, chat: Chat, now: datetime) -> bool:
        """Once a day, so that a stranger cannot make the bot talk."""
        if chat.id in self._refused and now - self._refused[chat.id] < timedelta(days=1):
            return False
        self._refused[chat.id] = now
        if len(self._refused) > _REFUSALS_KEPT:
            self._refused.popitem(last=False)
        return True

    def place(self, chat: Chat, topic: int | None, user_id: int | None) -> Place:
        session_id = f"{chat.id}:{topic}" if topic else str(chat.id)
        if chat.type == ChatType.PRIVATE and chat.id == self.owner_id:
            return owner_place("telegram", session_id, self.owner_id)
        scope = user_scope(chat.id) if chat.type == ChatType.PRIVATE else chat_scope(chat.id)
        person = scope if user_id is None else user_scope(user_id)
        if user_id is not None and user_id == self.owner_id:
            person = OWNER
        return Place("telegram", session_id, person, scope, (scope, GLOBAL))


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._sent = defaultdict[str, deque[datetime]](lambda: deque(maxlen=per_minute))
        self._warned: set[str] = set()

    def admits(self, person: str, sent_at: datetime) -> bool:
        """By the time of sending, so that a backlog after downtime is not a flood."""
        sent = self._sent[person]
        if sent and len(sent) == self._per_minute and sent_at - sent[0] < _MINUTE:
            return False
        sent.append(sent_at)
        self._warned.discard(person)
        return True

    def should_warn(self, person: str) -> bool:
        first = person not in self._warned
        self._warned.add(person)
        return first
