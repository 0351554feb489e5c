"""A person's own settings or, in a group, the group's."""

from dataclasses import dataclass, replace
from typing import Any

from router_core.actions.deeds import SettingDeed
from router_core.errors import Rejected
from router_core.store.preferences import PreferenceStore
from router_core.text.zones import find_zone
from router_core.types import Caller, ChatContext, Preferences, Scope

_MAX_INSTRUCTION_CHARS = 500
PRIVATE_ONLY = ("address",)
"""A group has no one name."""


@dataclass(frozen=True)
class ChatPreferences:
    _store: PreferenceStore

    async def of(self, chat: ChatContext) -> tuple[Preferences, Preferences]:
        """The chat's and the speaker's own. They differ only in a group."""
        here = await self._store.of(chat.scope)
        return here, here if chat.person == chat.scope else await self._store.of(Scope(chat.person))

    async def change(self, caller: Caller, name: str, value: str | None) -> SettingDeed:
        """None restores the default."""
        try:
            if caller.chat.is_group and name in PRIVATE_ONLY:
                raise Rejected("settings.private_only")
            require_right_to_change(caller)
            chosen = _checked(name, value)
        except Rejected as rejected:
            return SettingDeed(
                name=name, status="failed", problem=rejected.reason, values=rejected.values
            )
        before = await self._store.of(caller.chat.scope)
        await self._store.put(caller.chat.scope, replace(before, **{name: chosen}))
        return SettingDeed(name=name, value=_text(chosen), earlier=_text(getattr(before, name)))


def _checked(name: str, value: str | None) -> Any:
    if value is None:
        return getattr(Preferences(), name)
    if name == "zone":
        if not (zone := find_zone(value)):
            raise Rejected("settings.unknown_zone")
        return zone
    if len(value) > _MAX_INSTRUCTION_CHARS:
        raise Rejected("settings.too_long", limit=_MAX_INSTRUCTION_CHARS)
    return value


def _text(chosen: object) -> str | None:
    return str(chosen) if chosen else None


def require_right_to_change(caller: Caller) -> None:
    if caller.is_plain_member:
        raise Rejected("settings.admins_only")
