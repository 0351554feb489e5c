"""Lets in who is allowed, keeps each chat in order, and says so when a message fails."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from datetime import timedelta
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from aiogram.exceptions import TelegramAPIError, TelegramUnauthorizedError

from bot.app import App
from bot.commands import Reply, open_call, parse_command, waits_its_turn
from bot.runtime.rate_limit import RateLimit
from bot.telegram.client import OUTAGES, is_closed_to_us
from bot.telegram.doorman import Doorman
from bot.telegram.edits import Edit
from bot.telegram.gathering import Bundle, Gatherer, Work
from bot.telegram.incoming import Incoming
from bot.telegram.menus import Menus
from bot.telegram.replies import send_reply
from bot.telegram.responder import Responder
from bot.telegram.tries import Tries
from router_core.errors import StoreError
from router_core.locks import KeyedLocks
from router_core.store.failures import UnusableDatabase
from router_core.store.inbox import Pending
from router_core.types import ChatContext, utc_now

log = logging.getLogger(__name__)

T = TypeVar("T")

_LATE = timedelta(seconds=2)
_STORE_TRIES = 3
_PROBE_SECONDS = 1.0


class Desk:
    def __init__(self, app: App, responder: Responder, doorman: Doorman, menus: Menus) -> None:
        self.gatherer = Gatherer(responder.outbox.pace.gather)
        self._app = app
        self._responder = responder
        self._outbox, self._access = responder.outbox, responder.access
        self._doorman = doorman
        self._menus = menus
        self._rate, self._tries = RateLimit(app.settings.rate_limit), Tries(app.store.inbox)
        self._door, self._order = KeyedLocks(), KeyedLocks()
        self._last_question = WeakValueDictionary[tuple[str, str], Bundle]()
        self._asides: set[asyncio.Task[None]] = set()

    async def handle(self, incoming: Incoming, pending: Pending, edit: Edit | None = None) -> None:
        with self.gatherer.opened(incoming, pending) as bundle:
            try:
                await self._admit(incoming, bundle, edit)
            except TelegramUnauthorizedError:
                raise
            except StoreError as error:
                log.error("%s", error)
                await self._tell(incoming, "chat.store_failed")
            except Exception as error:
                if not is_closed_to_us(error):
                    log.exception("A message in chat %d was not answered.", incoming.chat.id)
                    await self._tell(incoming, "chat.crashed")
                elif self._access.should_refuse_aloud((incoming.chat.id, "closed"), utc_now()):
                    log.info("Cannot write to chat %d: %s", incoming.chat.id, error)
            may_change_menu = incoming.reply_address.is_private and incoming.is_command
            if may_change_menu or bundle.pendings[1:]:
                # All parts at once, and before anything slow: until then a crash repeats the reply.
                await self._app.store.inbox.done(*bundle.pendings)
        if may_change_menu:
            await self._menus.refresh(incoming.chat.id)

    async def _admit(self, incoming: Incoming, bundle: Bundle, edit: Edit | None) -> None:
        arrived_at, to = time.monotonic(), incoming.reply_address
        async with self._door[str(incoming.chat.id)]:
            admit = partial(self._doorman.admit, incoming)
            if not (member := await self._outlasting_the_store(admit, bundle)):
                return
        chat = self._access.chat(member, to.topic, incoming.user_id)
        queues = incoming.is_forwarded or waits_its_turn(incoming.text)
        is_late = bundle.pendings[0].is_late and utc_now() - incoming.sent_at > _LATE
        if queues and not self._rate.admits(chat.person, incoming.sent_at):
            if self._rate.should_warn(chat.person):
                limit = self._app.settings.rate_limit
                await self._tell(incoming, "chat.too_fast", chat, limit=limit)
            return
        if queues and not incoming.is_command:
            self._last_question[chat.session_key, chat.person] = bundle
        elif is_late and _is_a_stop(incoming) and self._stop_waiting_question(chat):
            return
        if edit is Edit.LATEST:
            self._responder.stop_answering(incoming, chat)
        elif not is_late:
            self._attend_to_a_held_chat(incoming, chat, queues)
        # Wider than the engine's lock: it also covers commands and the delivery of the answer.
        order = self._order[chat.session_key]
        follows_another = order.locked()
        async with order if queues or (is_late and not _is_a_stop(incoming)) else nullcontext():
            if is_late := is_late or (follows_another and self._outbox.was_held(to, arrived_at)):
                await self._outbox.pace_backlog(to, just_wrote=follows_another)
            streams = not (is_late and follows_another)
            respond = partial(self._responder.respond, incoming, bundle, chat, edit, streams)
            attempt = partial(self._attempt, incoming, bundle, chat, respond)
            say_why = partial(self._tell, incoming, "chat.store_waiting")
            await self._outlasting_the_store(attempt, bundle, say_why)

    async def _attempt(
        self, incoming: Incoming, bundle: Bundle, chat: ChatContext, work: Work
    ) -> None:
        if self._tries.are_used_up(bundle.pendings[0]):
            log.warning("A message in chat %d is given up: it crashed us.", incoming.chat.id)
            await self._tell(incoming, "chat.given_up", chat)
            return
        async with self._tries.counted(bundle.pendings[0]):
            await bundle.answer(work)

    async def _outlasting_the_store(
        self,
        work: Callable[[], Awaitable[T]],
        bundle: Bundle,
        say_why: Callable[[], Awaitable[None]] | None = None,
    ) -> T:
        """A lock or a full disk passes. The message then goes on as it would after a crash."""
        store = self._app.store
        for failures in range(_STORE_TRIES - 1):
            try:
                return await work()
            except UnusableDatabase:
                raise
            except StoreError as error:
                log.error("%s A message waits for that.", error)
            if say_why and not failures:
                await say_why()
            await store.db.until_writable(_PROBE_SECONDS)
            await store.inbox.resume(bundle.pendings[0])
        return await work()

    def _stop_waiting_question(self, chat: ChatContext) -> bool:
        """A late /stop means the sender's last question, and not the one being answered now."""
        meant = self._last_question.get((chat.session_key, chat.person))
        if meant is None or meant.is_being_answered or meant.handled.is_set():
            return False
        meant.is_stopped = True
        return True

    def _attend_to_a_held_chat(self, incoming: Incoming, chat: ChatContext, queues: bool) -> None:
        """Its earlier message waits for a button or for Ollama, which may take minutes."""
        warm_up = self._responder.warm_up
        if incoming.is_command and (queues or _is_a_stop(incoming)):
            warm_up.release(chat)
        elif queues and warm_up.holds(chat) and warm_up.should_say_so(chat):
            self._say_aside(incoming, "chat.warming_up", chat)
        if queues and self._app.toolbox.approvals.is_pending_in(chat):
            self._say_aside(incoming, "tools.button_first", chat)

    def _say_aside(self, incoming: Incoming, key: str, chat: ChatContext) -> None:
        """Without holding up the message, which would then lose its place in the queue."""
        self._asides.add(task := asyncio.create_task(self._tell(incoming, key, chat)))
        task.add_done_callback(self._asides.discard)

    async def _tell(
        self, incoming: Incoming, key: str, chat: ChatContext | None = None, **values: object
    ) -> None:
        """With no place, in the language of the person's app: the database may be what failed."""
        say = incoming.say
        with suppress(StoreError):
            say = (
                (await open_call(self._app.use_cases, chat, say, is_admin=False)).say
                if chat
                else say
            )
        try:
            await send_reply(self._outbox, incoming.reply_address, Reply(say(key, **values)))
        except (TelegramAPIError, *OUTAGES) as error:
            log.info("Cannot write to chat %d: %s", incoming.chat.id, error)


def _is_a_stop(incoming: Incoming) -> bool:
    command = parse_command(incoming.text)
    return command is not None and command.name == "stop"
