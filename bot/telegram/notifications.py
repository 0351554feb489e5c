"""Sends what nobody has just asked for: reminders, alerts, and notes of extracted facts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from aiogram.exceptions import TelegramBadRequest, TelegramForbiddenError

from bot.app import App, owner_chat
from bot.commands import Call, Reply, open_call
from bot.commands.outcomes import notices
from bot.jobs.reminders import Undeliverable
from bot.locales import Texts
from bot.telegram.access import Access
from bot.telegram.outbox import Address, Outbox
from bot.telegram.replies import formatted, keyboard, send_reply, try_to_send
from router_core.errors import StoreError
from router_core.memory.editor import Outcome
from router_core.store.members import Member
from router_core.store.reminders import Reminder
from router_core.types import OWNER
from router_core.types.watching import Alert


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

    async def author_of(self, task: Reminder) -> Call:
        """With the rights that they have now."""
        if not task.session_key.startswith("telegram:"):
            chat = owner_chat("http", task.session_key.partition(":")[2], self.access.owner_id)
            return await open_call(self.app.use_cases, chat, Texts(task.language), is_admin=True)
        user_id = self.access.owner_id if task.person == OWNER else None
        if task.person.startswith("user:"):
            user_id = int(task.person.removeprefix("user:"))
        member, to = await self._recipient(task.session_key)
        chat = self.access.chat(member, to.topic, user_id)
        is_removed = user_id and (await self.app.store.members.get(user_id)).is_removed
        if is_removed or not (self.access.allows(member) and task.scope in chat.readable):
            raise Undeliverable
        is_admin = user_id in self.access.admin_ids
        return await open_call(self.app.use_cases, chat, Texts(task.language), is_admin=is_admin)

    async def chats_for(self, alert: Alert) -> list[Call]:
        """The owner gets what the chosen chat does not take, and a chat what its topic does not."""
        chosen = (self.app.settings.alert_chat, self.access.owner_id)
        keys = [f"telegram:{each}" for each in chosen if each]
        if alert.session_key:
            keys = [alert.session_key, ":".join(alert.session_key.split(":")[:2])]
        calls = []
        for key in dict.fromkeys(filter(None, [alert.shown_in, *keys])):
            member, to = await self._recipient(key)
            is_admin = to.chat_id in self.access.admin_ids
            # A private chat that is only in `shown_in` may be a former owner's.
            if is_admin or (key in keys and not alert.session_key) or not to.is_private:
                chat = self.access.chat(member, to.topic, to.chat_id if to.is_private else None)
                say = Texts.for_code(member.language)
                calls.append(await open_call(self.app.use_cases, chat, say, is_admin=is_admin))
        return calls

    async def post(self, to: Call, reply: Reply, replacing: int | None) -> int | None:
        _, address = await self._recipient(to.chat.session_key)
        await self.outbox.pace_backlog(address, just_wrote=False)
        try:
            return await self.outbox.post(
                address, formatted(reply), replacing, keyboard(reply.buttons)
            )
        except (TelegramBadRequest, TelegramForbiddenError):
            raise Undeliverable from None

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
