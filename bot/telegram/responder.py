"""Responds to a batch whose turn has come: interprets it, asks the engine, and delivers."""

from dataclasses import dataclass, field, replace

from aiogram import Bot

from bot.app import App
from bot.commands import Call, Reply, open_call, waits_its_turn
from bot.reports.tools import use_line
from bot.telegram.access import Access
from bot.telegram.batching import Batch
from bot.telegram.delivery import Delivery
from bot.telegram.edits import Edit, EditTracker, Original, original_of
from bot.telegram.incoming import Incoming
from bot.telegram.interpreter import Interpreter
from bot.telegram.joining import Joiner
from bot.telegram.media import MediaReader, has_media
from bot.telegram.outbox import Outbox
from bot.telegram.replies import send_reply
from bot.telegram.retries import not_counted
from bot.telegram.server_wait import ServerWait
from router_core.store.inbox import Seen
from router_core.types import ChatContext, TurnRequest


@dataclass(frozen=True)
class Responder:
    app: App
    bot: Bot
    outbox: Outbox
    access: Access
    server_wait: ServerWait
    edits: EditTracker
    _answering: dict[str, Batch] = field(default_factory=dict)
    """By session."""

    async def respond(self, batch: Batch, chat: ChatContext, streams: bool) -> None:
        incoming, pending, store = batch.incoming, batch.pending, self.app.store
        pending.person = chat.person
        if batch.edit and (lines := self.edits.joined_with(incoming)):
            batch.parts, batch.is_joined, batch.edit = lines, True, Edit.OLDER
        elif not batch.edit and waits_its_turn(incoming.text):
            self.edits.drop_joined(incoming.sender)
        self._note_parts(batch)
        call = await self._open_call(batch, chat)
        delivery = Delivery(
            store.inbox, self.outbox, incoming.reply_address, call, pending, streams
        )
        if pending.turn_id:  # it was answered before a restart
            if turn := await store.turns.get(pending.turn_id, chat):
                await delivery.send_answer(turn)
            else:  # a month of downtime has pruned it
                await send_reply(self.outbox, delivery.to, Reply(call.say("chat.given_up")))
            return

        original = await original_of(store, call) if batch.edit else Original()
        is_under_way = pending.parts_sent or pending.done_so_far
        why = batch.edit and not is_under_way and original.obstacle(batch.edit, batch.parts[0])
        if why:
            await send_reply(self.outbox, delivery.to, Reply(call.say(why)))
            return

        media = MediaReader(self.bot, self.app.transcriber, call, delivery.send_note)
        joiner = Joiner(batch, store, call)
        await joiner.resume()
        while await self._attempt(joiner, delivery, media, original):
            pass

    async def _attempt(
        self, joiner: Joiner, delivery: Delivery, media: MediaReader, original: Original
    ) -> bool:
        """Returns True if a line has joined the batch, which must then be read again."""
        batch, call, pending = joiner.batch, delivery.call, delivery.pending
        incoming, edit = batch.incoming, batch.edit
        self._note_parts(batch)
        # After a crash, what the message has set may be the edit's own doing.
        was_applied = edit and await self.app.use_cases.journal.replayed(call)
        outcome = await self._interpret(batch, delivery, media)
        if isinstance(outcome, TurnRequest):
            was_archived = pending.done_so_far == "question"
            if edit is Edit.UNKNOWN and outcome.text == original.question and not was_archived:
                return False
            outcome = replace(
                outcome,
                again=outcome.again or original.question is not None or was_archived,
                inbox_ids=tuple(each.id for each in batch.pendings),
            )
            if pending.is_replay and await self._report_earlier_calls(outcome, delivery):
                return False

        text = "\n".join(part.text for part in batch.parts)
        notes = await original.undo(edit, text, call) if edit and not was_applied else []
        if isinstance(outcome, Reply):
            text = "\n\n".join([outcome.text, *notes])
            await delivery.send_reply(replace(outcome, text=text), incoming.press)
            return False
        if notes:
            await delivery.send_note(Reply("\n\n".join(notes)))
        if not outcome:  # a file that came with no words may be followed by its question
            return bool(media.documents) and not text.strip() and await joiner.take_waiting()
        if not batch.has_waited_for_server:
            await self._wait_for_server(delivery)
            batch.has_waited_for_server = True
        return await joiner.take_waiting() or await self._run_turn(outcome, delivery, joiner)

    def _note_parts(self, batch: Batch) -> None:
        batch.pending.seen = [
            Seen(part.source, part.checksum, is_part=len(batch.parts) > 1)
            for part in batch.parts
            if part.source
        ]
        if batch.is_joined:
            self.edits.note_joined(batch.parts)

    def stop_answering(self, edit: Incoming, chat: ChatContext) -> None:
        batch = self._answering.get(chat.session_key)
        if batch and any(part.source == edit.source for part in batch.parts):
            self.app.engine.stop(chat)

    async def _open_call(self, batch: Batch, chat: ChatContext) -> Call:
        incoming = batch.incoming
        call = await open_call(
            self.app.use_cases,
            chat,
            incoming.say,
            is_admin=incoming.user_id in self.access.admin_ids,
            speaker=incoming.name if chat.is_group else "",
        )
        return replace(
            call,
            at=incoming.sent_at,
            first_sent_at=incoming.message.date if incoming.message and batch.edit else None,
            source=batch.parts[0].source,
            inbox_id=batch.pending.id,
            was_begun=batch.pending.done_so_far == "changes",
        )

    async def _interpret(
        self, batch: Batch, delivery: Delivery, media: MediaReader
    ) -> Reply | TurnRequest | None:
        typing = any(part.message and has_media(part.message) for part in batch.parts)
        async with delivery.preview(typing=typing) as preview:
            media.call = call = replace(delivery.call, show_progress=preview.show_status)
            return await Interpreter(batch, call, media, self.app.store).interpret()

    async def _report_earlier_calls(self, ask: TurnRequest, delivery: Delivery) -> bool:
        """Returns whether the turn called tools before a crash, and so must not run again."""
        say, pending = delivery.call.say, delivery.pending
        if uses := await self.app.store.audit.started_for(pending.id):
            await self._archive_unanswered(ask)
            lines = [say("chat.calls_not_repeated"), *(use_line(use, say) for use in uses)]
            report = Reply("\n".join(lines))
            await send_reply(self.outbox, delivery.to, report, preview_id=pending.preview_id)
        return bool(uses)

    async def _wait_for_server(self, delivery: Delivery) -> None:
        call, pending = delivery.call, delivery.pending
        if await self.server_wait.is_waiting():
            if not pending.parts_sent and self.server_wait.should_notify(call.chat):
                await delivery.send_note(Reply(call.say("chat.warming_up")))
            async with not_counted(self.app.store.inbox, pending):
                await self.server_wait.hold(call.chat)
            self.outbox.note_held(delivery.to)

    async def _run_turn(self, ask: TurnRequest, delivery: Delivery, joiner: Joiner) -> bool:
        """Returns True if the turn was abandoned for a line that joins it."""
        batch, key, engine = joiner.batch, ask.chat.session_key, self.app.engine
        if batch.is_stopped:
            await self._archive_unanswered(ask)
            await delivery.send_reply(Reply(delivery.call.say("chat.stopped")), None)
            return False

        def abandon(line: Batch) -> bool:
            is_in_time = not delivery.has_shown_text or batch.is_comment_on(line)
            return is_in_time and engine.abandon(ask.chat)

        self._answering[key], batch.is_being_answered = batch, True
        try:
            return await joiner.until_joined(delivery.stream(engine.run_turn(ask)), abandon)
        finally:
            batch.is_being_answered = False
            del self._answering[key]

    async def _archive_unanswered(self, ask: TurnRequest) -> None:
        store = self.app.store
        await store.archive.keep_question(await store.sessions.open(ask.chat, ask.at), ask)
