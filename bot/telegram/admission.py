"""Lets chats in or refuses them: the owner's link, invitations, strangers and new groups."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from aiogram import Bot

from bot.app import App
from bot.commands import Button, Reply, parse_command
from bot.commands.users import request_for_access
from bot.locales import Texts
from bot.telegram.access import Access
from bot.telegram.client import CALL_ERRORS
from bot.telegram.cooldown import Cooldown
from bot.telegram.incoming import Incoming
from bot.telegram.outbox import Address, Outbox
from bot.telegram.pairing import Claim, Pairing
from bot.telegram.replies import send_reply, try_to_send
from router_core.locks import KeyedLocks
from router_core.store.members import Member, Standing
from router_core.types import user_scope, utc_now

log = logging.getLogger(__name__)

_ASK = "/ask_access"
_OWN_DATA_COMMANDS = ("export", "erase_me")
_MAX_ASKING = 50


class Admission:
    def __init__(
        self, app: App, bot: Bot, outbox: Outbox, access: Access, pairing: Pairing
    ) -> None:
        self._app = app
        self._members = app.store.members
        self._bot = bot
        self._outbox = outbox
        self._access = access
        self._pairing = pairing
        self._joinings, self._greetings = Cooldown(60), Cooldown(60)  # Telegram tells of it twice
        self._joining_locks = KeyedLocks()
        self._refusals = Cooldown(24 * 3600)  # so that a stranger cannot make the bot talk

    async def admit(self, incoming: Incoming) -> Member | None:
        """Returns the chat's record, or None if the message has had its reply here."""
        await self.read_owner()
        code = _start_code(incoming)
        if code and (claim := self._pairing.claim(code, utc_now())) is not Claim.WRONG:
            await self._pair(incoming, claim)
            return None
        async with self._joining_locks[str(incoming.chat.id)]:  # it may be about to be let in
            member = await self._members.get(incoming.chat.id)
        if self._access.allows(member):
            if await self._refuse_if_removed(incoming):
                return None
            return await self._update_member(member, incoming)
        if _is_about_own_data(incoming) and await self._has_data(member):
            return member
        if code and await self._members.redeem(code, incoming.chat.id, utc_now()):
            log.info("User %d came in by an invitation.", incoming.chat.id)
            await self._update_member(Member(incoming.chat.id), incoming)
            await self._tell(incoming, "access.welcome")
        elif incoming.text == _ASK and not incoming.is_edit:
            await self._request_access(member, incoming)
        elif not incoming.is_edit:
            await self._refuse(member, incoming, had_a_link=bool(code))
        return None

    async def read_owner(self) -> None:
        """Reads the owner again, since `strelka unpair` may have changed it."""
        before, self._access.owner_id = self._access.owner_id, await self._app.owner_id()
        if before != self._access.owner_id:
            self._app.history.unload()  # messages have changed their scope
            if self._access.owner_id is None:
                self._pairing.offer(utc_now())

    async def greet_group(self, incoming: Incoming, *, as_admin: bool) -> None:
        async with self._joining_locks[str(incoming.chat.id)]:
            member = await self._join(incoming)
        if member is None:
            return
        if not self._access.allows(member):
            await self._refuse(member, incoming)
        elif self._greetings.is_due(member.former_id or member.chat_id):
            await self._tell(incoming, "access.group_hello")
            with suppress(*CALL_ERRORS):
                me = await self._bot.get_me()  # the mode may have been changed since the start
                if not (as_admin or me.can_read_all_group_messages):
                    await self._tell(incoming, "access.privacy_mode", name=me.username)

    async def _join(self, incoming: Incoming) -> Member | None:
        """Allows the group if a bot admin added the bot. None if it only became a supergroup."""
        chat_id = incoming.chat.id
        is_first_report = self._joinings.is_due((chat_id, incoming.user_id))
        if self._access.allows(member := await self._members.get(chat_id)):
            return member
        if is_first_report:
            await asyncio.sleep(self._outbox.pace.next_part)  # it may be a group's new supergroup
            member = await self._members.get(chat_id)
            # An upgrade looks like a joining by whoever made it, but has no second report.
            if member.former_id and member.chat_id == chat_id:
                return None
        await self.read_owner()
        if incoming.user_id not in self._access.admin_ids:
            return member
        await self._members.set_standing(member.chat_id, Standing.ALLOWED)
        log.info("Admin %d let group %d in by adding the bot.", incoming.user_id, member.chat_id)
        return await self._update_member(replace(member, standing=Standing.ALLOWED), incoming)

    async def _refuse_if_removed(self, incoming: Incoming) -> bool:
        """A group's access does not cover somebody whom an admin has removed."""
        user_id = incoming.user_id
        if incoming.reply_address.is_private or not user_id or user_id in self._access.admin_ids:
            return False
        if not (await self._members.get(user_id)).is_removed:
            return False
        if self._refusals.is_due((incoming.chat.id, user_id)):
            await self._tell(incoming, "removed.in_group")
        return True

    async def _has_data(self, member: Member) -> bool:
        scopes = [user_scope(member.chat_id)]
        return member.chat_id > 0 and await self._app.store.user_data.exist(scopes=scopes)

    async def _update_member(self, member: Member, incoming: Incoming) -> Member:
        """Saves the chat's name and language. A group's is that of whoever spoke there first."""
        name = incoming.chat_name or member.name
        is_settled = member.name and not incoming.reply_address.is_private
        language = member.language if is_settled else incoming.say.language
        if (name, language) != (member.name, member.language):
            await self._members.describe(member.chat_id, name, language)
        return replace(member, name=name, language=language)

    async def _pair(self, incoming: Incoming, claim: Claim) -> None:
        if claim is Claim.EXPIRED:
            await self._tell(incoming, "access.link_expired")
            return
        await self._app.store.ownership.pair(incoming.chat.id)
        await self.read_owner()
        log.info("User %d is now the owner.", incoming.chat.id)
        await self._tell(incoming, "access.paired")

    async def _refuse(self, member: Member, incoming: Incoming, had_a_link: bool = False) -> None:
        is_first = self._refusals.is_due(member.chat_id)
        if had_a_link:
            is_first |= self._refusals.is_due((member.chat_id, "link"))
        if not is_first:
            return
        log.info("Refused chat %d. To let it in, send `/users allow ID`.", member.chat_id)
        say = incoming.say
        key = "access.stranger" if incoming.reply_address.is_private else "access.strange_group"
        parts = [say("access.bad_link")] if had_a_link else []
        parts.append(say(key, id=member.chat_id))
        if await self._has_data(member):
            parts.append(say("removed.own_data"))
        may_ask = member.standing is None and bool(self._access.admin_ids)
        buttons = ((Button(say("access.ask"), _ASK),),) if may_ask else ()
        await send_reply(self._outbox, incoming.reply_address, Reply(" ".join(parts), buttons))

    async def _request_access(self, member: Member, incoming: Incoming) -> None:
        asking = sum(each.standing == Standing.ASKED for each in await self._members.all())
        if member.standing or asking >= _MAX_ASKING or not self._access.admin_ids:
            if incoming.press:
                key = "access.asked_before" if member.standing else "access.cannot_ask"
                await incoming.press.toast(incoming.say(key))
            return
        await self._members.set_standing(member.chat_id, Standing.ASKED)
        member = await self._update_member(member, incoming)
        for admin in self._access.admin_ids:
            say = Texts((await self._members.get(admin)).language)
            await try_to_send(self._outbox, Address(admin), request_for_access(member, say))
        reply = Reply(incoming.say("access.asked", id=member.chat_id))
        await send_reply(self._outbox, incoming.reply_address, reply, incoming.press)

    async def _tell(self, incoming: Incoming, key: str, **values: object) -> None:
        await send_reply(self._outbox, incoming.reply_address, Reply(incoming.say(key, **values)))


def _start_code(incoming: Incoming) -> str:
    command = parse_command(incoming.text) if incoming.reply_address.is_private else None
    return command.argument if command and command.name == "start" else ""


def _is_about_own_data(incoming: Incoming) -> bool:
    """Only a bare command or its button counts: what came with it could reach a model."""
    message = incoming.message
    is_bare = not message or (message.text and not (message.reply_to_message or incoming.is_edit))
    return bool(is_bare) and incoming.command_name in _OWN_DATA_COMMANDS
