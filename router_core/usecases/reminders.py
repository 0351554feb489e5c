"""Sets, changes, cancels, snoozes and lists reminders."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal, assert_never

from router_core.actions.deeds import ReminderDeed
from router_core.actions.journal import Journal
from router_core.actions.rules import choice_among, means_the_digest, own_words_in
from router_core.actions.union import (
    CancelReminder,
    ChangeReminder,
    ReminderAction,
    SetReminder,
    ShowReminders,
    SnoozeReminder,
)
from router_core.errors import Rejected
from router_core.reminders.phrases import DEFAULT_TEXTS, read_request
from router_core.reminders.timing import Problem, Timing, moved, timing_of
from router_core.reminders.vocabulary import When
from router_core.store.reminders import (
    MAX_PER_PERSON,
    MAX_TASKS_PER_PERSON,
    Reminder,
    ReminderStore,
)
from router_core.text.words import storable
from router_core.types import Caller
from router_core.types.recurrence import SECONDS
from router_core.usecases.dialogs import Awaited, Dialogs
from router_core.web.links import links_in

MAX_SUBJECT_CHARS = 1000
A_MOMENT = timedelta(seconds=5)
SNOOZES = {"10m": timedelta(minutes=10), "1h": timedelta(hours=1), "1d": timedelta(days=1)}
_SHORTEST_TASK_PERIOD = 3600
_QUOTED_CHARS = 300
_NAME_CHARS = 40


@dataclass(frozen=True)
class Reminders:
    _store: ReminderStore
    _dialogs: Dialogs
    _journal: Journal

    async def waiting(self, caller: Caller) -> list[Reminder]:
        return await self._store.waiting(scopes=[caller.chat.scope])

    async def set_by_message(self, caller: Caller) -> list[Reminder]:
        """Those that the caller's message set or gave the time for, even if they have arrived."""
        return await self._store.asked_in(caller.chat, caller.source)

    async def chosen(
        self, caller: Caller, deed_id: int, answer: str
    ) -> ChangeReminder | CancelReminder | None:
        """The action that asked "which?", for the reminder that the answer names."""
        entry = await self._journal.get(deed_id, caller.chat)
        if not (entry and isinstance(asked := entry.deed, ReminderDeed) and asked.pending):
            return None
        at = choice_among(answer, [each.name for each in asked.reminders])
        return (
            None
            if at is None
            else replace(asked.pending, ids=(asked.reminders[at].id,), is_sure=True)
        )

    async def carry_out(
        self,
        caller: Caller,
        action: ReminderAction,
        language: str,
        *,
        replaces: bool,
        is_alone: bool,
    ) -> ReminderDeed:
        """`replaces` those that the message set before an edit. `is_alone` in its message."""
        kind: Literal["reminder.set", "reminder.change", "reminder.cancel"] = "reminder.set"
        earlier = await self.set_by_message(caller) if replaces else []
        try:
            match action:
                case SetReminder():
                    return await self._set(caller, action, language, earlier, is_alone)
                case SnoozeReminder():
                    return await self._snooze(caller, action)
                case ChangeReminder():
                    kind = "reminder.change"
                    return await self._change(caller, action)
                case CancelReminder():
                    kind = "reminder.cancel"
                    return await self._cancel(caller, action)
                case ShowReminders():
                    return ReminderDeed(
                        kind="reminder.list", page=action.page, as_digest=action.as_digest
                    )
                case _:
                    assert_never(action)
        except Rejected as rejected:
            return ReminderDeed(
                kind=kind,
                status="failed",
                problem=rejected.reason,
                values=rejected.values,
                earlier=_standing(earlier),
            )

    async def undo(self, caller: Caller, deed: ReminderDeed) -> ReminderDeed:
        ids = {each.id for each in deed.reminders}
        standing = tuple(each for each in await self.waiting(caller) if each.id in ids)
        if ids and not standing:
            return ReminderDeed(kind="reminder.cancel", status="failed", problem="remind.gone")
        for each in standing:
            await self._store.remove(each)
        restored = [await self._store.add(_from_now_on(each, caller)) for each in deed.earlier]
        if not (again := tuple(filter(None, restored))):
            return ReminderDeed(kind="reminder.cancel", earlier=standing)
        kind: Literal["reminder.change", "reminder.set"]
        kind = "reminder.change" if standing else "reminder.set"
        return ReminderDeed(kind=kind, reminders=again, earlier=standing)

    async def _set(
        self,
        caller: Caller,
        action: SetReminder,
        language: str,
        earlier: Sequence[Reminder],
        is_alone: bool,
    ) -> ReminderDeed:
        request, answer_source, chat = action.request, action.answer_source, caller.chat
        if chat.front_end == "guest":  # there is no chat that it could be sent to
            raise Rejected("guest.no_reminders")
        if len(request.subject) > MAX_SUBJECT_CHARS:
            raise Rejected("remind.too_long", limit=MAX_SUBJECT_CHARS)
        if action.is_task and request.has_no_subject:
            raise Rejected("task.needs_text")
        # A task's addresses are opened unasked, so none may come from a forward or an answer.
        if action.is_task and {*links_in(request.subject)} - {
            *links_in(own_words_in(action.words))
        }:
            raise Rejected("task.foreign_link")
        last, quote = earlier[-1] if earlier else None, _quote(caller)
        timing: Timing | Problem
        is_same_time = last and last.request and read_request(last.request).when == request.when
        if last and is_same_time and not answer_source:
            # Only the subject was edited, and the time that came in a second message stands.
            timing, answer_source = Timing(last.due, last.repeat), last.answer_source
        else:
            timing = await asyncio.to_thread(_timing, request.when, caller, last)
        if isinstance(timing, Problem):
            if asks := timing is Problem.NO_TIME or action.keeps_asking:
                # With no source, the answer replaces none of the message's other reminders.
                source = caller.source if is_alone else None
                awaited = Awaited(
                    "remind", action.words, source, quote, answer_source, action, language
                )
                await self._dialogs.await_answer(caller, awaited)
            return ReminderDeed(
                kind="reminder.set",
                status="asked" if asks else "failed",
                problem=f"remind.{timing}",
                subject=request.subject,
                is_task=action.is_task,
                earlier=_standing(earlier),
            )
        if last and last.is_done and timing.due == last.due <= caller.at:
            raise Rejected("remind.arrived")
        text = request.subject
        if request.has_no_subject:  # An edit comes without the forward that its message came with.
            default = DEFAULT_TEXTS[request.kind][language] if request.kind != "reminder" else quote
            text = default or (last.text if last else text)
        new = Reminder(
            scope=chat.scope,
            person=chat.person,
            session_key=chat.session_key,
            speaker=(action.whom or caller.speaker)[:_NAME_CHARS] if chat.is_group else "",
            language=language,
            zone=caller.zone,
            text=text,
            due=timing.due,
            repeat=timing.repeat,
            source=caller.source,
            answer_source=answer_source,
            request=action.words if answer_source else "",
            kind=_kind_of(action),
        )
        added = await self._add(new, earlier)
        return ReminderDeed(
            kind="reminder.set",
            reminders=(added,),
            earlier=tuple(each for each in _standing(earlier) if each.id != added.id),
            is_hour_assumed=timing.is_assumed,
            length=request.when.delay[2] if request.when.delay else 0,
        )

    async def _change(self, caller: Caller, action: ChangeReminder) -> ReminderDeed:
        old, *others = meant = await self._own(caller, action.ids)
        asked = ReminderDeed(kind="reminder.change", status="asked", reminders=meant)
        if others or not action.is_sure:
            return replace(asked, problem="remind.change_which", pending=action)
        timing = moved(action.when, old.due, old.repeat, caller.at, caller.zone)
        if timing is Problem.NO_TIME:
            return replace(asked, problem="remind.change_to_when")
        if isinstance(timing, Problem):
            problem = f"remind.{timing}"
            return ReminderDeed(kind=asked.kind, status="failed", problem=problem, earlier=meant)
        new = replace(old, due=timing.due, repeat=timing.repeat, zone=caller.zone)
        return ReminderDeed(
            kind=asked.kind,
            reminders=(await self._add(new, meant),),
            earlier=meant,
            length=action.when.delay[2] if action.when.delay else 0,
        )

    async def _cancel(self, caller: Caller, action: CancelReminder) -> ReminderDeed:
        meant = await self._own(caller, action.ids)
        if (meant[1:] and not action.all_of_them) or not action.is_sure:
            return ReminderDeed(
                kind="reminder.cancel",
                status="asked",
                problem="remind.cancel_which",
                reminders=meant,
                pending=action,
            )
        for each in meant:
            await self._store.remove(each)
        return ReminderDeed(kind="reminder.cancel", earlier=meant)

    async def _snooze(self, caller: Caller, action: SnoozeReminder) -> ReminderDeed:
        if not (found := await self._store.get(action.id, scopes=[caller.chat.scope])):
            raise Rejected("remind.gone")
        caller.require_author(found.person, "remind.not_yours")
        # To the minute, so that a double tap makes the same reminder, which is stored once.
        now = caller.at.replace(second=0, microsecond=0)
        start = now.astimezone(found.zone) if action.length == "1d" else now
        new = replace(found, due=start + SNOOZES[action.length], repeat=None, source=None)
        return ReminderDeed(kind="reminder.set", reminders=(await self._add(new),))

    async def _own(self, caller: Caller, ids: Sequence[int]) -> tuple[Reminder, ...]:
        """Those of them that wait, and that the caller may change. There is at least one."""
        if not (found := [each for each in await self.waiting(caller) if each.id in ids]):
            raise Rejected("remind.gone" if ids else "remind.no_such")
        if not (own := tuple(each for each in found if caller.may_change(each.person))):
            raise Rejected("remind.not_yours")
        return own

    async def _add(self, new: Reminder, replacing: Sequence[Reminder] = ()) -> Reminder:
        period = new.repeat.every * SECONDS[new.repeat.unit] if new.repeat else math.inf
        if new.kind != "reminder" and period < _SHORTEST_TASK_PERIOD:
            raise Rejected("task.too_often")
        if not (added := await self._store.add(new, replacing)):
            if new.kind != "reminder":
                raise Rejected("task.too_many", tasks=MAX_TASKS_PER_PERSON, limit=MAX_PER_PERSON)
            raise Rejected("remind.too_many", limit=MAX_PER_PERSON)
        return added


def _kind_of(action: SetReminder) -> Literal["reminder", "task", "digest"]:
    if not action.is_task:
        return "reminder"
    return "digest" if means_the_digest(action.request.subject) else "task"


def _standing(reminders: Sequence[Reminder]) -> tuple[Reminder, ...]:
    return tuple(each for each in reminders if not each.is_done)


def _from_now_on(reminder: Reminder, caller: Caller) -> Reminder:
    if reminder.repeat and reminder.due < caller.at:
        return replace(reminder, due=reminder.repeat.after(caller.at, reminder.zone))
    return reminder


def _quote(caller: Caller) -> str:
    text = storable(caller.quoted).removeprefix("⏰").strip()
    return f"{text[:_QUOTED_CHARS]}…" if len(text) > _QUOTED_CHARS else text


def _timing(when: When, caller: Caller, earlier: Reminder | None) -> Timing | Problem:
    """Counts from the message's date or, if that time was over when it was edited, from then."""
    timing = timing_of(when, caller.first_sent_at or caller.at, caller.zone)
    if isinstance(timing, Problem) or timing.due > caller.at:
        return timing
    if timing.repeat:
        return replace(timing, due=timing.repeat.after(caller.at, caller.zone))
    if earlier and abs(timing.due - earlier.due) < A_MOMENT:
        return replace(timing, due=earlier.due)
    return timing_of(when, caller.at, caller.zone)
