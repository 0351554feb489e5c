"""A person's own settings or, in a group, the group's."""

from dataclasses import dataclass, replace
from typing import Any

from router_core.store.preferences import PreferenceStore
from router_core.text.zones import find_zone
from router_core.types import ChatContext, Preferences, Scope
from router_core.usecases.caller import Caller, Rejected

_MAX_INSTRUCTION_CHARS = 500


@dataclass(frozen=True)
class ChatPreferences:
    _store: PreferenceStore

    async def of(self, chat: ChatContext) -> tuple[Preferences, Preferences]:
        """The chat's and the speaker's own. They differ only in a group."""
        here = await self._store.of(chat.scope)
        return here, here if chat.person == chat.scope else await self._store.of(Scope(chat.person))

    async def change(self, caller: Caller, name: str, value: str | None) -> Preferences:
        """None restores the default. Returns all the chat's preferences, as saved."""
        require_right_to_change(caller)
        chosen: Any = value
        if value is None:
            chosen = getattr(Preferences(), name)
        elif name == "zone" and not (chosen := find_zone(value)):
            raise Rejected("settings.unknown_zone")
        elif len(value) > _MAX_INSTRUCTION_CHARS:
            raise Rejected("settings.too_long", limit=_MAX_INSTRUCTION_CHARS)
        changed = replace(caller.preferences, **{name: chosen})
        await self._store.put(caller.chat.scope, changed)
        return changed


def require_right_to_change(caller: Caller) -> None:
    if caller.is_plain_member:
        raise Rejected("settings.admins_only")
