"""Lets in who is allowed, keeps each chat in order, and renders the outcome."""

import asyncio
import logging
from contextlib import nullcontext, suppress

from aiogram import Dispatcher
from aiogram.exceptions import TelegramAPIError, TelegramForbiddenError
from aiogram.types import CallbackQuery, Message, User

from bot.app import PAIRED_OWNER, App
from bot.commands import Call, Reply, parse_command, respond, waits_its_turn
from bot.telegram.access import Access, RateLimit
from bot.telegram.client import OUTAGES
from bot.telegram.incoming import Incoming, from_button, from_message
from bot.telegram.live import LiveAnswer
from bot.telegram.markup import plain
from bot.telegram.outbox import Outbox
from bot.telegram.pairing import Claim, Pairing
from bot.telegram.replies import send_reply
from router_core.errors import StoreError
from router_core.locks import KeyedLocks
from router_core.store.inbox import Pending
from router_core.types import Ask, Place, utc_now

log = logging.getLogger(__name__)

_MAX_ATTEMPTS = 3


class Handlers:
    def __init__(
        self, app: App, me: User, outbox: Outbox, access: Access, pairing: Pairing
    ) -> None:
        self._app = app
        self._me = me
        self._outbox = outbox
        self._access = access
        self._pairing = pairing
        self._rate = RateLimit(app.settings.rate_limit)
        self._order = KeyedLocks()

    def dispatcher(self) -> Dispatcher:
        # Nothing may suspend an update before it queues for its chat, or two could change places.
        # So there are no filters, which aiogram runs in threads, and no state machine.
        dispatcher = Dispatcher(disable_fsm=True)
        dispatcher.message.register(self._on_message)
        dispatcher.callback_query.register(self._on_button)
        return dispatcher

    async def _on_message(self, message: Message, pending: Pending) -> None:
        if incoming := from_message(message, self._me):
            await self._handle(incoming, pending)

    async def _on_button(self, query: CallbackQuery, pending: Pending) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_stop_spinner(query))
            if incoming := from_button(query):
                await self._handle(incoming, pending)

    async def _handle(self, incoming: Incoming, pending: Pending) -> None:
        try:
            if (claim := self._claim(incoming)) is not Claim.WRONG:
                await self._pair(incoming, claim)
            elif not self._access.allows(incoming.chat):
                await self._refuse(incoming)
            elif pending.attempts > _MAX_ATTEMPTS:
                await self._tell(incoming, "chat.given_up")
            elif incoming.text is None:
                await self._tell(incoming, "chat.text_only")
            else:
                await self._admit(incoming, incoming.text, pending)
        except TelegramForbiddenError as error:
            log.info("Cannot write to chat %d: %s", incoming.chat.id, error.message)
        except StoreError as error:
            log.error("%s", error)
            await self._tell(incoming, "chat.store_failed")
        except Exception:
            log.exception("A message in chat %d was not answered.", incoming.chat.id)
            await self._tell(incoming, "chat.crashed")

    async def _admit(self, incoming: Incoming, text: str, pending: Pending) -> None:
        place = self._access.place(incoming.chat, incoming.reply_address.topic, incoming.user_id)
        queues = incoming.is_forwarded or waits_its_turn(text)
        if queues and not self._rate.admits(place.person, incoming.sent_at):
            if self._rate.should_warn(place.person):
                await self._tell(incoming, "chat.too_fast", limit=self._app.settings.rate_limit)
            return
        # Wider than the engine's lock: it also covers commands and the delivery of the answer.
        async with self._order[place.session_key] if queues else nullcontext():
            await self._answer(incoming, place, text, pending)

    async def _answer(self, incoming: Incoming, place: Place, text: str, pending: Pending) -> None:
        to, store = incoming.reply_address, self._app.store
        live = LiveAnswer(self._outbox, to, incoming.say, store.inbox, pending)
        stored = await store.turns.last(place) if pending.turn_id else None
        if stored and stored.id == pending.turn_id:
            await live.deliver(stored)
            return
        is_admin = incoming.user_id in self._access.admin_ids
        if incoming.is_forwarded:  # somebody else's words are never this person's command
            outcome: Reply | Ask | None = Ask(place, text, forwarded=True)
        else:
            async with live.progress() as show:
                outcome = await respond(
                    text, Call(self._app, place, incoming.say, is_admin, "", show)
                )
        if isinstance(outcome, Ask):
            await live.show(self._app.engine.run_turn(outcome))
        elif outcome:
            await send_reply(
                self._outbox, to, outcome, incoming.pressed_message_id or pending.preview_id
            )

    def _claim(self, incoming: Incoming) -> Claim:
        command = parse_command(incoming.text or "")
        if incoming.reply_address.is_private and command and command.name == "start":
            return self._pairing.claim(command.argument, utc_now())
        return Claim.WRONG

    async def _pair(self, incoming: Incoming, claim: Claim) -> None:
        if claim is Claim.EXPIRED:
            await self._tell(incoming, "access.link_expired")
            return
        self._access.owner_id = incoming.chat.id
        await self._app.store.state.put(PAIRED_OWNER, incoming.chat.id)
        log.info("User %d is now the owner.", incoming.chat.id)
        await self._tell(incoming, "access.paired")

    async def _refuse(self, incoming: Incoming) -> None:
        chat = incoming.chat
        if self._access.should_refuse_aloud(chat, utc_now()):
            log.info("Refused chat %d. To let it in, add it to STRELKA_ALLOWED_IDS.", chat.id)
            key = "access.stranger" if incoming.reply_address.is_private else "access.strange_group"
            await self._tell(incoming, key, id=chat.id)

    async def _tell(self, incoming: Incoming, key: str, **values: object) -> None:
        await self._outbox.deliver(incoming.reply_address, plain(incoming.say(key, **values)))


async def _stop_spinner(query: CallbackQuery) -> None:
    with suppress(TelegramAPIError, *OUTAGES):  # an old press cannot be answered, yet still counts
        await query.answer()
