"""Writes to a chat unasked: a reminder, an alert, or a word about an extracted fact."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from aiogram.exceptions import TelegramAPIError, TelegramBadRequest, TelegramForbiddenError

from bot.app import App
from bot.commands import Reply, open_call
from bot.commands.outcomes import notice
from bot.jobs.reminders import Undeliverable
from bot.locales import Texts
from bot.telegram.access import Access
from bot.telegram.client import OUTAGES
from bot.telegram.outbox import Address, Outbox
from bot.telegram.replies import send_letter, send_reply
from router_core.errors import StoreError
from router_core.memory.editor import Outcome
from router_core.store.members import Member

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Notices:
    app: App
    outbox: Outbox
    access: Access

    async def of_a_fact(self, session_key: str, outcome: Outcome) -> None:
        if not session_key.startswith("telegram:"):
            return
        member, to = await self._addressee(session_key)
        chat = self.access.chat(member, to.topic, to.chat_id)
        # The chat may have lost its access, or the bot changed its owner, since the message.
        if self.access.allows(member) and outcome.scope in chat.readable:
            call = await open_call(self.app.use_cases, chat, Texts(), is_admin=False)
            try:
                await send_reply(self.outbox, to, await notice(outcome, call))
            except (TelegramAPIError, *OUTAGES) as error:
                log.info("Chat %d was not told of a fact; /memory shows it. %s", to.chat_id, error)

    async def remind(self, session_key: str, reminder: Reply) -> None:
        member, to = await self._addressee(session_key)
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
        """Of what they asked for over HTTP, where there is no chat to write to."""
        if (owner_id := await self.app.owner_id()) is None:
            raise Undeliverable
        await self.remind(f"telegram:{owner_id}", reminder)

    async def alert_admins(self, word: Callable[[Texts], str]) -> None:
        for admin in self.access.admin_ids:
            say = Texts()
            with suppress(StoreError):  # which may be the very trouble
                member = await self.app.store.members.get(admin)
                chat = self.access.chat(member, None, admin)
                say = (
                    await open_call(self.app.use_cases, chat, Texts(member.language), is_admin=True)
                ).say
            await send_letter(self.outbox, admin, Reply(word(say)))

    async def _addressee(self, session_key: str) -> tuple[Member, Address]:
        chat_id, *topic = map(int, session_key.split(":")[1:])
        member = await self.app.store.members.get(chat_id)
        return member, Address(member.chat_id, *topic)
