"""Takes an update from the poller to the responder: batched, admitted, and in its chat's order."""

import asyncio
import logging
import time
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from weakref import WeakValueDictionary

import aiogram
from aiogram.enums import ChatMemberStatus, ChatType
from aiogram.exceptions import TelegramUnauthorizedError
from aiogram.types import CallbackQuery, ChatMemberUpdated, Message, MessageGenerationStopped, User

from bot.commands import Reply, open_call, waits_its_turn
from bot.telegram.admission import Admission
from bot.telegram.batching import Batch, Batcher
from bot.telegram.client import DEFER_SECONDS, is_chat_closed
from bot.telegram.cooldown import Cooldown
from bot.telegram.edits import Edit
from bot.telegram.incoming import (
    ButtonPress,
    Incoming,
    from_button,
    from_joining,
    from_message,
    replied_to,
)
from bot.telegram.menus import Menus
from bot.telegram.replies import try_to_send
from bot.telegram.responder import Responder
from bot.telegram.retries import CrashCounter, is_given_up, retry_store_errors
from router_core.actions.rules import yes_or_no
from router_core.errors import StoreError
from router_core.locks import KeyedLocks
from router_core.rate_limit import RateLimit
from router_core.store.inbox import Pending
from router_core.types import ChatContext, utc_now

log = logging.getLogger(__name__)

_LATE = timedelta(seconds=2)
_ABSENT = (ChatMemberStatus.LEFT, ChatMemberStatus.KICKED)


class Dispatcher(aiogram.Dispatcher):
    def __init__(self, me: User, admission: Admission, responder: Responder, menus: Menus) -> None:
        # Nothing may suspend an update before it queues for its chat, or two could change places.
        # So there are no filters, which aiogram runs in threads, and no state machine.
        super().__init__(disable_fsm=True)
        self.message.register(self._on_message)
        self.edited_message.register(self._on_edit)
        self.callback_query.register(self._on_button)
        self.stopped_message_generation.register(self._on_stop)
        self.my_chat_member.register(self._on_membership)
        self._me, self._admission, self._responder, self._menus = me, admission, responder, menus
        self._app, self._outbox, self._access = responder.app, responder.outbox, responder.access
        self._batcher = Batcher(self._outbox.pace.next_part)
        self._edits = responder.edits
        self._crashes = CrashCounter(self._app.store.inbox)
        self._rate = RateLimit(self._app.settings.rate_limit)
        self._closed_chats = Cooldown(24 * 3600)
        self._admission_locks, self._session_locks = KeyedLocks(), KeyedLocks()
        self._last_question = WeakValueDictionary[tuple[str, str], Batch]()
        self._notes: set[asyncio.Task[None]] = set()

    async def _on_message(self, message: Message, pending: Pending) -> None:
        chat, joined = message.chat, (user.id for user in message.new_chat_members or ())
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            await self._app.store.members.migrate(
                message.migrate_from_chat_id or chat.id, message.migrate_to_chat_id or chat.id
            )
        elif message.from_user and (message.group_chat_created or self._me.id in joined):
            await self._admission.greet_group(from_joining(chat, message.from_user), as_admin=False)
        elif incoming := from_message(message, self._me, pending.received_at):
            batch = self._batcher.join(incoming, pending)
            self._edits.note(incoming, is_part=batch is not None)
            if not (incoming.is_addressed or (batch and batch.incoming.is_addressed)):
                self._batcher.hold(incoming)
            if batch:
                await batch.until_handled()
            elif incoming.is_addressed:
                await self._handle(incoming, pending)
            elif earlier := self._batcher.before(incoming):
                # A group's line that does not call the bot counts only if it joins one that does.
                with self._batcher.opened(incoming, pending, None) as line:
                    line.offer(may_join=True)
                    await earlier.until_handled()

    async def _on_edit(self, message: Message, pending: Pending) -> None:
        incoming = from_message(message, self._me, pending.received_at, is_edit=True)
        if incoming and (edit := await self._edits.classify(incoming)):
            await self._handle(incoming, pending, edit)

    async def _on_button(self, query: CallbackQuery, pending: Pending) -> None:
        press = ButtonPress(query)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(press.stop_spinner())
            if incoming := from_button(press, pending.received_at):
                await self._handle(incoming, pending)
            press.handled.set()

    async def _on_stop(self, stopped: MessageGenerationStopped) -> None:
        """Drafts exist only in private chats, so the presser is the chat's person."""
        if to := self._outbox.drafts.get((stopped.chat.id, stopped.draft_id)):
            self._app.engine.stop(self._access.private_chat(to.chat_id, to.topic))

    async def _on_membership(self, change: ChatMemberUpdated) -> None:
        before, now = change.old_chat_member.status, change.new_chat_member.status
        is_group = change.chat.type in (ChatType.GROUP, ChatType.SUPERGROUP)
        if is_group and before in _ABSENT and now not in _ABSENT:
            await self._admission.greet_group(
                from_joining(change.chat, change.from_user),
                as_admin=now == ChatMemberStatus.ADMINISTRATOR,
            )
        elif not is_group and now == ChatMemberStatus.KICKED:  # nobody will read the rest
            self._app.engine.stop(self._access.private_chat(change.chat.id))

    async def _handle(self, incoming: Incoming, pending: Pending, edit: Edit | None = None) -> None:
        """Answers a message with the parts that join it, or tells the person that it failed."""
        arrived_at = time.monotonic()
        with self._batcher.opened(incoming, pending, edit) as batch:
            try:
                if chat := await self._admit(batch):
                    await self._queue(batch, chat, arrived_at)
            except TelegramUnauthorizedError:
                raise
            except StoreError as error:
                log.error("%s", error)
                await self._tell(incoming, "chat.store_failed")
            except Exception as error:
                if not is_chat_closed(error):
                    log.exception("A message in chat %d was not answered.", incoming.chat.id)
                    await self._tell(incoming, "chat.crashed")
                elif self._closed_chats.is_due(incoming.chat.id):
                    log.info("Cannot write to chat %d: %s", incoming.chat.id, error)
            if batch.head:
                await batch.head.until_handled()
                return
            may_change_menu = incoming.reply_address.is_private and incoming.is_command
            if may_change_menu or batch.pendings[1:]:
                # All parts at once, and before anything slow: until then a crash repeats the reply.
                await self._app.store.inbox.done(*batch.pendings)
        if may_change_menu:
            await self._menus.refresh(incoming.chat.id)

    async def _admit(self, batch: Batch) -> ChatContext | None:
        """Returns None if the sender has no access, or is over the rate limit."""
        incoming = batch.incoming
        async with self._admission_locks[str(incoming.chat.id)]:
            admit = partial(self._admission.admit, incoming)
            if not (member := await retry_store_errors(self._app.store, batch.pending, admit)):
                return None
        chat = self._access.chat(member, incoming.reply_address.topic, incoming.user_id)
        if not _must_queue(incoming) or self._rate.admits(chat.person, incoming.sent_at):
            return chat
        if self._rate.should_warn(chat.person):
            await self._tell(incoming, "chat.too_fast", chat, limit=self._app.settings.rate_limit)
        return None

    async def _queue(self, batch: Batch, chat: ChatContext, arrived_at: float) -> None:
        """Responds after the session's earlier messages, except to a command such as /stop."""
        self._take_approval(batch, chat)
        incoming, to = batch.incoming, batch.incoming.reply_address
        batch.offer(may_join=not incoming.is_command)
        is_late = batch.pending.is_late and utc_now() - incoming.sent_at > _LATE
        must_queue, is_stop = _must_queue(incoming), incoming.command_name == "stop"
        if must_queue and not incoming.is_command:
            self._last_question[chat.session_key, chat.person] = batch
        elif is_stop and await self._stop_queued_question(chat, is_late=is_late):
            if not is_late:
                self._responder.server_wait.release(chat)
            return
        if batch.edit is Edit.LATEST or (batch.edit and self._edits.joined_with(incoming)):
            self._responder.stop_answering(incoming, chat)
        elif not is_late:
            self._unblock_or_explain(incoming, chat)
        # Wider than the engine's lock: it also covers commands and the delivery of the answer.
        lock = self._session_locks[chat.session_key]
        follows_another = lock.locked()
        async with lock if must_queue or (is_late and not is_stop) else nullcontext():
            if batch.head:
                return
            is_backlog = is_late or (follows_another and self._outbox.was_held(to, arrived_at))
            if is_backlog:
                await self._outbox.pace_backlog(to, just_wrote=follows_another)
            await retry_store_errors(
                self._app.store,
                batch.pending,
                partial(self._respond, batch, chat, streams=not (is_backlog and follows_another)),
                on_first_error=partial(self._tell, incoming, "chat.store_waiting"),
            )

    async def _respond(self, batch: Batch, chat: ChatContext, *, streams: bool) -> None:
        if is_given_up(batch.pending):
            log.warning("A message in chat %d is given up: it crashed us.", batch.incoming.chat.id)
            await self._tell(batch.incoming, "chat.given_up", chat)
            return
        async with self._crashes.counted(batch.pending):
            await batch.complete()
            await self._responder.respond(batch, chat, streams)

    def _take_approval(self, batch: Batch, chat: ChatContext) -> None:
        """Turns "yes" into a press of the button, so that it does not wait behind that turn."""
        incoming, token = batch.incoming, self._app.toolbox.approvals.token_for_words(chat)
        is_own = not (incoming.is_forwarded or incoming.is_edit or batch.pending.is_late)
        replied = replied_to(incoming.message) if incoming.message else None
        is_about_it = token and (not replied or token in str(replied.reply_markup))
        if is_about_it and is_own and (agrees := yes_or_no(incoming.text)) is not None:
            press = replace(incoming, text=f"/approve {token} {'yes' if agrees else 'no'}")
            batch.incoming, batch.parts = press, [press]

    async def _stop_queued_question(self, chat: ChatContext, *, is_late: bool) -> bool:
        """A late /stop means the sender's last question, and not the one being answered now.

        So does one that comes while a turn is starting again with a joined line.
        """
        last = self._last_question.get((chat.session_key, chat.person))
        if last is None:
            return False
        if not (is_late or last.head or last.is_being_answered or last.handled.is_set()):
            await asyncio.sleep(DEFER_SECONDS)  # a line of the same poll may be about to join
        meant = last.head or last
        if meant.is_being_answered or meant.handled.is_set():
            return False
        if not (is_late or (meant.is_joined and not meant.pending.turn_id)):
            return False
        meant.is_stopped = True
        return True

    def _unblock_or_explain(self, incoming: Incoming, chat: ChatContext) -> None:
        """The chat's earlier message may be waiting for Ollama or for a button, for minutes."""
        server_wait, must_queue = self._responder.server_wait, _must_queue(incoming)
        if incoming.is_command and (must_queue or incoming.command_name == "stop"):
            server_wait.release(chat)
        elif must_queue and server_wait.holds(chat) and server_wait.should_notify(chat):
            self._tell_in_background(incoming, "chat.warming_up", chat)
        if must_queue and self._app.toolbox.approvals.is_pending_in(chat):
            self._tell_in_background(incoming, "tools.button_first", chat)

    def _tell_in_background(self, incoming: Incoming, key: str, chat: ChatContext) -> None:
        """A message that waited for the note would lose its place in the queue."""
        self._notes.add(task := asyncio.create_task(self._tell(incoming, key, chat)))
        task.add_done_callback(self._notes.discard)

    async def _tell(
        self, incoming: Incoming, key: str, chat: ChatContext | None = None, **values: object
    ) -> None:
        """Without `chat`, uses the app's language, since the database may be what failed."""
        say = incoming.say
        if chat:
            with suppress(StoreError):
                say = (await open_call(self._app.use_cases, chat, say, is_admin=False)).say
        await try_to_send(self._outbox, incoming.reply_address, Reply(say(key, **values)))


def _must_queue(incoming: Incoming) -> bool:
    return incoming.is_forwarded or waits_its_turn(incoming.text)
