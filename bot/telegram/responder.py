"""Gives a bundle whose turn has come its command's reply, or its answer."""

from dataclasses import dataclass, field, replace

from aiogram import Bot

from bot.app import App
from bot.commands import Call, Reply, open_call
from bot.commands.effects import command_name, take_back
from bot.reports.tools import use_line
from bot.telegram.access import Access
from bot.telegram.composing import compose
from bot.telegram.edits import Edit
from bot.telegram.gathering import Bundle
from bot.telegram.incoming import Incoming
from bot.telegram.live import LiveAnswer
from bot.telegram.media import has_media
from bot.telegram.outbox import Outbox
from bot.telegram.replies import send_reply
from bot.telegram.tries import uncharged
from bot.telegram.warm_up import WarmUp
from router_core.store import Store
from router_core.store.inbox import Seen
from router_core.types import ChatContext, TurnRequest
from router_core.usecases.edits import Effects

_REPLACEABLE = ("remember", "remind")


@dataclass(frozen=True)
class Responder:
    app: App
    bot: Bot
    outbox: Outbox
    access: Access
    warm_up: WarmUp
    _answering: dict[str, int | None] = field(default_factory=dict)
    """The id of the message that each session is answering."""

    def stop_answering(self, incoming: Incoming, chat: ChatContext) -> None:
        message = incoming.message
        if message and self._answering.get(chat.session_key) == message.message_id:
            self.app.engine.stop(chat)

    async def respond(
        self,
        incoming: Incoming,
        bundle: Bundle,
        chat: ChatContext,
        edit: Edit | None,
        streams: bool,
    ) -> None:
        to, pending, message = incoming.reply_address, bundle.pendings[0], incoming.message
        pending.person = chat.person
        pending.seen = [
            Seen(part.source, part.checksum, is_part=len(bundle.parts) > 1)
            for part in bundle.parts
            if part.source
        ]
        call = await open_call(
            self.app.use_cases,
            chat,
            incoming.say,
            is_admin=incoming.user_id in self.access.admin_ids,
            speaker=incoming.name if chat.is_group else "",
        )
        call = replace(
            call,
            at=incoming.sent_at,
            first_sent_at=message.date if message and edit else None,
            source=bundle.parts[0].source,
            inbox_id=pending.id,
            was_begun=pending.done_so_far == "changes",
        )
        live = LiveAnswer(self.app.store.inbox, self.outbox, to, call, pending, streams)
        if pending.turn_id:
            if stored := await self.app.store.turns.get(pending.turn_id, chat):
                await live.deliver(stored)
            else:  # a month of downtime has pruned it
                await send_reply(self.outbox, to, Reply(call.say("chat.given_up")))
            return
        before = await _edited_question(self.app.store, call) if edit else None
        effects = await call.use_cases.edits.effects(call) if edit else Effects()
        is_under_way = pending.parts_sent or pending.done_so_far
        if edit and not is_under_way and (why := _obstacle(edit, incoming, before, effects)):
            await send_reply(self.outbox, to, Reply(call.say(why)))
            return
        async with live.progress(typing=bool(message and has_media(message))) as show:
            working = replace(call, show_progress=show)
            outcome = await compose(bundle.parts, working, self.app, self.bot, live.tell)
        if isinstance(outcome, TurnRequest):
            was_kept = pending.done_so_far == "question"
            if edit is Edit.UNKNOWN and outcome.text == before and not was_kept:
                return
            outcome = replace(
                outcome,
                again=outcome.again or before is not None or was_kept,
                inbox_ids=tuple(each.id for each in bundle.pendings),
            )
            if pending.is_replay and await self._reports_calls(outcome, live):
                return
        notes = await take_back(effects, incoming.text, call) if effects else []
        is_new = edit is Edit.LATEST and before is None and not effects
        if is_new and command_name(incoming.text) not in _REPLACEABLE:
            notes.append(call.say("chat.edit_as_new"))
        if isinstance(outcome, Reply):
            text = "\n\n".join([outcome.text, *notes])
            await live.reply(replace(outcome, text=text), incoming.press)
            return
        if notes:
            await live.tell(Reply("\n\n".join(notes)))
        if outcome:
            await self._answer(outcome, live, bundle)

    async def _reports_calls(self, ask: TurnRequest, live: LiveAnswer) -> bool:
        """A turn that had called tools before a crash would call them again."""
        store, say = self.app.store, live.call.say
        if uses := await store.audit.started_for(live.pending.id):
            await store.archive.keep_question(await store.sessions.open(ask.chat, ask.at), ask)
            lines = [say("chat.calls_not_repeated"), *(use_line(use, say) for use in uses)]
            report = Reply("\n".join(lines))
            await send_reply(self.outbox, live.to, report, preview_id=live.pending.preview_id)
        return bool(uses)

    async def _answer(self, ask: TurnRequest, live: LiveAnswer, bundle: Bundle) -> None:
        if await self.warm_up.is_waiting():
            if not live.pending.parts_sent and self.warm_up.should_say_so(ask.chat):
                await live.tell(Reply(live.call.say("chat.warming_up")))
            async with uncharged(self.app.store.inbox, live.pending):
                await self.warm_up.hold(ask.chat)
            self.outbox.note_held(live.to)
        if bundle.is_stopped:
            store = self.app.store
            await store.archive.keep_question(await store.sessions.open(ask.chat, ask.at), ask)
            await live.tell(Reply(live.call.say("chat.stopped")))
            return
        key, message = ask.chat.session_key, bundle.parts[-1].message
        self._answering[key] = message.message_id if message else None
        bundle.is_being_answered = True
        try:
            await live.show(self.app.engine.run_turn(ask))
        finally:
            bundle.is_being_answered = False
            del self._answering[key]


def _obstacle(edit: Edit, incoming: Incoming, before: str | None, effects: Effects) -> str | None:
    """The key of the text that says why the edit cannot take effect, if it cannot."""
    is_request = not incoming.is_forwarded and command_name(incoming.text) in _REPLACEABLE
    if edit is Edit.OF_A_PART:
        return None if effects and is_request else "chat.edit_of_a_part"
    if effects:  # What was said in a recording is not changed by its caption.
        is_spoken = incoming.message and incoming.message.voice
        return "chat.edit_not_applied" if is_spoken else None
    if before is not None or edit in (Edit.LATEST, Edit.NOW_ADDRESSED):
        return None
    # A message that we have no record of may have saved something, which would then be doubled.
    return None if edit is Edit.OLDER and is_request else "chat.edit_not_applied"


async def _edited_question(store: Store, call: Call) -> str | None:
    """Its text before the edit. None unless it is the conversation's last question."""
    question = await store.archive.last_question(await store.sessions.find(call.chat))
    # Earlier releases stored only the last part of a source, the message's number.
    is_it = question and f":{call.source}".endswith(f":{question.source}")
    return question.text if question and is_it else None
