"""Who may use the bot, and whose memory each chat sees."""

from bot.app import owner_chat
from router_core.settings import Settings
from router_core.store.members import Member
from router_core.types import GLOBAL, OWNER, ChatContext, chat_scope, user_scope
from router_core.usecases.members import admin_ids, is_let_in


class Access:
    """`user_id` is None for someone who writes as a group or channel: they have no own rights."""

    def __init__(self, settings: Settings, owner_id: int | None) -> None:
        self._settings = settings
        self.owner_id = owner_id

    @property
    def admin_ids(self) -> set[int]:
        return admin_ids(self._settings, self.owner_id)

    def allows(self, member: Member) -> bool:
        return is_let_in(member, self._settings, self.admin_ids)

    def private_chat(self, user_id: int, topic: int | None = None) -> ChatContext:
        return self.chat(Member(user_id), topic, user_id)

    def chat(self, member: Member, topic: int | None, user_id: int | None) -> ChatContext:
        """A private chat's id is its person's. A supergroup goes on under its group's id."""
        home = member.former_id or member.chat_id
        session_id = f"{home}:{topic}" if topic else str(home)
        if home == self.owner_id:
            return owner_chat("telegram", session_id, self.owner_id)
        scope = user_scope(home) if home > 0 else chat_scope(home)
        person = scope if user_id is None else user_scope(user_id)
        if user_id is not None and user_id == self.owner_id:
            person = OWNER
        also = [chat_scope(member.chat_id)] if member.former_id else []
        return ChatContext("telegram", session_id, person, scope, (scope, *also, GLOBAL))
