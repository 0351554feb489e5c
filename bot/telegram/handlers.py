"""Takes each kind of update, and passes on to the desk those that want a reply."""

import asyncio

from aiogram import Dispatcher
from aiogram.enums import ChatMemberStatus, ChatType
from aiogram.types import (
    CallbackQuery,
    ChatMemberUpdated,
    Message,
    MessageGenerationStopped,
    User,
)

from bot.app import App
from bot.telegram.access import Access
from bot.telegram.desk import Desk
from bot.telegram.doorman import Doorman
from bot.telegram.edits import Edit, EditTracker
from bot.telegram.incoming import from_button, from_joining, from_message
from bot.telegram.outbox import Outbox
from bot.telegram.press import Press
from router_core.store.inbox import Pending
from router_core.store.members import Member

_ABSENT = (ChatMemberStatus.LEFT, ChatMemberStatus.KICKED)


class Handlers:
    def __init__(
        self,
        app: App,
        me: User,
        outbox: Outbox,
        access: Access,
        doorman: Doorman,
        desk: Desk,
    ) -> None:
        self._app = app
        self._me = me
        self._outbox = outbox
        self._access = access
        self._doorman = doorman
        self._desk = desk
        self._gatherer = desk.gatherer
        self._edits = EditTracker(app.store.inbox)

    def dispatcher(self) -> Dispatcher:
        # Nothing may suspend an update before it queues for its chat, or two could change places.
        # So there are no filters, which aiogram runs in threads, and no state machine.
        dispatcher = Dispatcher(disable_fsm=True)
        dispatcher.message.register(self._on_message)
        dispatcher.edited_message.register(self._on_edit)
        dispatcher.callback_query.register(self._on_button)
        dispatcher.stopped_message_generation.register(self._on_stop)
        dispatcher.my_chat_member.register(self._on_membership)
        return dispatcher

    async def _on_message(self, message: Message, pending: Pending) -> None:
        chat, joined = message.chat, (user.id for user in message.new_chat_members or ())
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            ids = (message.migrate_from_chat_id or chat.id, message.migrate_to_chat_id or chat.id)
            await self._app.store.members.migrate(*ids)
        elif message.from_user and (message.group_chat_created or self._me.id in joined):
            await self._doorman.greet_group(from_joining(chat, message.from_user), as_admin=False)
        elif incoming := from_message(message, self._me, pending.received_at):
            bundle = self._gatherer.join(incoming, pending)
            self._edits.note(incoming, is_part=bundle is not None)
            if bundle:
                await bundle.handled.wait()  # it stays stored for as long as the first part does
            elif incoming.is_addressed:
                await self._desk.handle(incoming, pending)
            else:
                self._gatherer.hold(incoming)

    async def _on_edit(self, message: Message, pending: Pending) -> None:
        incoming = from_message(message, self._me, pending.received_at, is_edit=True)
        if incoming and (edit := await self._edits.classify(incoming)) is not Edit.IGNORED:
            await self._desk.handle(incoming, pending, edit)

    async def _on_button(self, query: CallbackQuery, pending: Pending) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task((press := Press(query)).stop_spinner())
            if incoming := from_button(press, pending.received_at):
                await self._desk.handle(incoming, pending)
            press.handled.set()

    async def _on_stop(self, stopped: MessageGenerationStopped) -> None:
        """Drafts exist only in private chats, so the presser is the chat's person."""
        if to := self._outbox.drafts.get((stopped.chat.id, stopped.draft_id)):
            self._app.engine.stop(self._access.chat(Member(to.chat_id), to.topic, to.chat_id))

    async def _on_membership(self, change: ChatMemberUpdated) -> None:
        before, now = change.old_chat_member.status, change.new_chat_member.status
        is_group = change.chat.type in (ChatType.GROUP, ChatType.SUPERGROUP)
        if is_group and before in _ABSENT and now not in _ABSENT:
            await self._doorman.greet_group(
                from_joining(change.chat, change.from_user),
                as_admin=now == ChatMemberStatus.ADMINISTRATOR,
            )
        elif not is_group and now == ChatMemberStatus.KICKED:  # nobody will read the rest
            self._app.engine.stop(self._access.chat(Member(change.chat.id), None, change.chat.id))
