"""Sets, lists, cancels and snoozes reminders."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from router_core.reminders.phrases import Request, read_request
from router_core.reminders.timing import Problem, Timing, timing_of
from router_core.reminders.vocabulary import When
from router_core.store.reminders import MAX_PER_PERSON, Reminder, ReminderStore
from router_core.usecases.caller import Caller, Rejected

MAX_SUBJECT_CHARS = 1000
A_MOMENT = timedelta(seconds=5)
SNOOZES = {"10m": timedelta(minutes=10), "1h": timedelta(hours=1), "1d": timedelta(days=1)}


@dataclass(frozen=True)
class Added:
    reminder: Reminder
    is_hour_assumed: bool = False
    replaced: Sequence[Reminder] = ()


@dataclass(frozen=True)
class Reminders:
    _store: ReminderStore

    async def waiting(self, caller: Caller) -> list[Reminder]:
        return await self._store.waiting(scopes=[caller.chat.scope])

    async def set_by_message(self, caller: Caller) -> list[Reminder]:
        """Those that the caller's message set or gave the time for, even if they have arrived."""
        return await self._store.asked_in(caller.chat, caller.source)

    async def set(
        self,
        caller: Caller,
        request: Request,
        *,
        language: str,
        default_text: str = "",
        words: str = "",
        answer_source: str | None = None,
    ) -> Added | Problem:
        """Replaces those that the message had set before an edit.

        When the time came in a second message, that is `answer_source`, and `words` are the first.
        """
        if len(request.subject) > MAX_SUBJECT_CHARS:
            raise Rejected("remind.too_long", limit=MAX_SUBJECT_CHARS)
        chat, earlier = caller.chat, await self.set_by_message(caller)
        last = earlier[-1] if earlier else None
        timing: Timing | Problem
        is_same_time = last and last.request and read_request(last.request).when == request.when
        if last and is_same_time and not answer_source:
            # Only the subject was edited, and the time that came in a second message stands.
            timing, answer_source = Timing(last.due, last.repeat), last.answer_source
        else:
            timing = await asyncio.to_thread(_timing, request.when, caller, last)
        if isinstance(timing, Problem):
            return timing
        if last and last.is_done and timing.due == last.due <= caller.at:
            raise Rejected("remind.arrived")
        text = request.subject
        if request.has_no_subject:  # An edit comes without the forward that its message came with.
            text = default_text or (last.text if last else text)
        new = Reminder(
            scope=chat.scope,
            person=chat.person,
            session_key=chat.session_key,
            speaker=caller.speaker[:40] if chat.is_group else "",
            language=language,
            zone=caller.zone,
            text=text,
            due=timing.due,
            repeat=timing.repeat,
            source=caller.source,
            answer_source=answer_source,
            request=words if answer_source else "",
        )
        added = await self._add(new, earlier)
        replaced = [each for each in earlier if each.id != added.id and not each.is_done]
        return Added(added, timing.is_assumed, replaced)

    async def cancel(self, caller: Caller, number: int) -> Reminder:
        found = await self._own(caller, number, may_have_arrived=False)
        await self._store.remove(found)
        return found

    async def snooze(self, caller: Caller, number: int, length: str) -> Added:
        """`length` is a key of `SNOOZES`."""
        found = await self._own(caller, number, may_have_arrived=True)
        # To the minute, so that a double tap makes the same reminder, which is stored once.
        now = caller.at.replace(second=0, microsecond=0)
        due = (now.astimezone(found.zone) if length == "1d" else now) + SNOOZES[length]
        return Added(await self._add(replace(found, due=due, repeat=None, source=None)))

    async def _own(self, caller: Caller, number: int, *, may_have_arrived: bool) -> Reminder:
        found = await self._store.get(number, scopes=[caller.chat.scope])
        if not found or (found.is_done and not may_have_arrived):
            raise Rejected("remind.gone")
        caller.require_author(found.person, "remind.not_yours")
        return found

    async def _add(self, new: Reminder, replacing: Sequence[Reminder] = ()) -> Reminder:
        if not (added := await self._store.add(new, replacing)):
            raise Rejected("remind.too_many", limit=MAX_PER_PERSON)
        return added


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
