"""Who is let in. Pure."""

from collections.abc import Collection

from router_core.settings import Settings
from router_core.store.members import Member, Standing

BOT_NAME = "bot_name"
"""The key under which the bot's username is stored, for invitations."""


def admin_ids(settings: Settings, owner_id: int | None) -> set[int]:
    return {*settings.admin_ids, *([owner_id] if owner_id else [])}


def is_let_in(member: Member, settings: Settings, admins: Collection[int]) -> bool:
    """An admin's removal outranks the settings. In a group, it is the group that is let in."""
    if member.chat_id in admins or member.standing == Standing.ALLOWED:
        return True
    is_listed = member.chat_id in settings.allowed_ids or member.former_id in settings.allowed_ids
    return is_listed and member.standing != Standing.REFUSED
