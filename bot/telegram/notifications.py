"""Sends what nobody has just asked for: reminders, alerts, and notes of extracted facts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from aiogram.exceptions import TelegramBadRequest, TelegramForbiddenError

from bot.app import App
from bot.commands import Reply, open_call
from bot.commands.outcomes import notices
from bot.jobs.reminders import Undeliverable
from bot.locales import Texts
from bot.telegram.access import Access
from bot.telegram.outbox import Address, Outbox
from bot.telegram.replies import send_reply, try_to_send
from router_core.errors import StoreError
from router_core.memory.editor import Outcome
from router_core.store.members import Member


@dataclass(frozen=True)
class Notifier:
    app: App
    outbox: Outbox
    access: Access

    async def announce_facts(self, session_key: str, outcomes: Sequence[Outcome]) -> None:
        if not session_key.startswith("telegram:"):
            return
        member, to = await self._recipient(session_key)
        chat, subject = self.access.chat(member, to.topic, to.chat_id), outcomes[0].subject
        if chat.is_group:  # only its author's "yes" answers the question
            chat = replace(chat, person=subject.author or chat.scope)
        # The chat may have lost its access, or the bot changed its owner, since the message.
        if self.access.allows(member) and subject.scope in chat.readable:
            call = await open_call(self.app.use_cases, chat, Texts(), is_admin=False)
            for notice in await notices(outcomes, call):
                await try_to_send(self.outbox, to, notice)

    async def remind(self, session_key: str, reminder: Reply) -> None:
        member, to = await self._recipient(session_key)
        if not self.access.allows(member):
            raise Undeliverable
        try:
            await send_reply(self.outbox, to, reminder)
        except TelegramForbiddenError:
            raise Undeliverable from None
        except TelegramBadRequest:
            if not to.topic:
                raise Undeliverable from None
            # Its topic has been deleted or closed.
            await self.remind(f"telegram:{to.chat_id}", reminder)

    async def remind_the_owner(self, session_key: str, reminder: Reply) -> None:
        """Delivers a reminder that was set over HTTP, which has no chat of its own."""
        if (owner_id := await self.app.owner_id()) is None:
            raise Undeliverable
        await self.remind(f"telegram:{owner_id}", reminder)

    async def alert_admins(self, text_in: Callable[[Texts], str]) -> None:
        for admin in self.access.admin_ids:
            say = Texts()
            with suppress(StoreError):  # which may be what the alert is about
                member = await self.app.store.members.get(admin)
                chat = self.access.chat(member, None, admin)
                say = Texts(member.language)
                say = (await open_call(self.app.use_cases, chat, say, is_admin=True)).say
            await try_to_send(self.outbox, Address(admin), Reply(text_in(say)))

    async def _recipient(self, session_key: str) -> tuple[Member, Address]:
        chat_id, *topic = map(int, session_key.split(":")[1:])
        member = await self.app.store.members.get(chat_id)
        return member, Address(member.chat_id, *topic)
