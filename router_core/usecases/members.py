"""Who may use the bot: the rule, and an admin's changes to it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from router_core.errors import Rejected
from router_core.settings import Settings
from router_core.store import Store
from router_core.store.members import Member, Standing
from router_core.types import Caller, utc_now

BOT_NAME = "bot_name"
"""The key under which the bot's username is stored, for invitations."""
INVITATION_DAYS = 7


def configured_owner(settings: Settings) -> int | None:
    return next(iter(settings.admin_ids), None)


def admin_ids(settings: Settings, owner_id: int | None) -> set[int]:
    return {*settings.admin_ids, *([owner_id] if owner_id else [])}


def is_let_in(member: Member, settings: Settings, admins: Collection[int]) -> bool:
    """An admin's removal outranks the settings. In a group, it is the group that is let in."""
    if member.chat_id in admins or member.standing == Standing.ALLOWED:
        return True
    is_listed = member.chat_id in settings.allowed_ids or member.former_id in settings.allowed_ids
    return is_listed and member.standing != Standing.REFUSED


@dataclass(frozen=True)
class AccessChange:
    member: Member
    had_access: bool
    has_access: bool

    @property
    def grants_a_request(self) -> bool:
        return self.has_access and self.member.standing == Standing.ASKED


@dataclass(frozen=True)
class Members:
    _settings: Settings
    _store: Store

    async def by_kind(self, caller: Caller) -> dict[str, list[Member]]:
        """Admins, those who ask for access, and the people and groups that have it."""
        admins, stored = await self._admins(caller), await self._store.members.all()
        known = {each.chat_id for each in stored} | {each.former_id for each in stored}
        kinds: dict[str, list[Member]] = {"admin": [], "asking": [], "person": [], "group": []}
        for member in [*stored, *map(Member, (admins | set(self._settings.allowed_ids)) - known)]:
            if member.chat_id in admins:
                kinds["admin"].append(member)
            elif is_let_in(member, self._settings, admins):
                kinds["person" if member.chat_id > 0 else "group"].append(member)
            elif member.standing == Standing.ASKED:
                kinds["asking"].append(member)
        return kinds

    async def change_access(self, caller: Caller, chat_id: int, action: str) -> AccessChange:
        """`action` is "allow", "remove" or, for a request, "decline"."""
        if chat_id in (admins := await self._admins(caller)):
            raise Rejected("users.is_admin")
        member = await self._store.members.get(chat_id)
        had_access, allows = is_let_in(member, self._settings, admins), action == "allow"
        if action == "decline" and had_access:  # another admin was quicker
            return AccessChange(member, had_access, has_access=True)
        await self._store.members.set_standing(
            member.chat_id,
            Standing.ALLOWED if allows else Standing.REFUSED,
            # An old Decline button must not undo a removal. Typing the command does.
            declined=action == "decline" and (bool(caller.source) or not member.is_removed),
        )
        return AccessChange(member, had_access, allows)

    async def invite(self, caller: Caller) -> str:
        """Returns a link that lets one person in."""
        caller.require_admin()
        if not (bot := await self._store.state.get(BOT_NAME)):
            raise Rejected("users.no_bot")
        code = await self._store.members.invite(utc_now() + timedelta(days=INVITATION_DAYS))
        return f"https://t.me/{bot}?start={code}"

    async def _admins(self, caller: Caller) -> set[int]:
        caller.require_admin()
        owner_id = await self._store.ownership.owner_id(configured_owner(self._settings))
        return admin_ids(self._settings, owner_id)
