"""Lets a model list reminders, and set or cancel one with the asker's approval."""

import asyncio
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from router_core.errors import BadArguments, ToolFailed
from router_core.reminders.phrases import read_answer
from router_core.reminders.timing import MAX_YEARS, MIN_PERIOD_MINUTES, Problem, Timing, timing_of
from router_core.store.reminders import MAX_PER_PERSON, Reminder, ReminderStore
from router_core.text.words import has_cyrillic, storable
from router_core.tools.builtin.moments import Moment, iso_moment
from router_core.tools.builtin.optional_arguments import given
from router_core.tools.builtin.reminder_texts import approval_text, describe
from router_core.tools.tool import Arguments, Tool, parameters, text_parameter
from router_core.types import ToolSchema, TurnRequest, utc_now

_MAX_TEXT = 1000
_LISTED = 20
_LISTED_CHARS = 100
_MAX_ID = 2**63 - 1
_FORMS = 'give only a time, like "tomorrow at 9:00", "in 20 minutes" or "every Monday at 8:00"'
_PROBLEMS = {
    Problem.NO_TIME: f"names no exact time: {_FORMS}",
    Problem.UNCLEAR: f"is unclear: {_FORMS}",
    Problem.PAST: "is in the past: give a later time",
    Problem.IMPOSSIBLE: "does not exist: give a real date and time",
    Problem.TOO_OFTEN: f"is too often: the shortest period is {MIN_PERIOD_MINUTES} minutes",
    Problem.TOO_FAR: f"is too far: give a time within {MAX_YEARS} years",
}

_SET = ToolSchema(
    "set_reminder",
    "Set a reminder for the user, once or repeating.",
    parameters(
        when=text_parameter('In the user\'s own words, e.g. "tomorrow at 9:00"', 200),
        text=text_parameter("What to remind about, in the user's language", _MAX_TEXT),
    ),
)
_LIST = ToolSchema("list_reminders", "List the waiting reminders, with their ids.", parameters())
_CANCEL = ToolSchema(
    "cancel_reminder",
    "Cancel a reminder. Call list_reminders first to find its id.",
    parameters(id={"type": "integer", "description": "From list_reminders"}),
)


def reminder_tools(store: ReminderStore, default_zone: ZoneInfo) -> list[Tool]:
    reminders = _Reminders(store, default_zone)
    return [
        Tool(_SET, reminders.add, read_only=False, describe=reminders.describe_adding),
        Tool(_LIST, reminders.listed, read_only=True),
        Tool(_CANCEL, reminders.cancel, read_only=False, describe=reminders.describe_cancelling),
    ]


@dataclass(frozen=True)
class _Reminders:
    store: ReminderStore
    default_zone: ZoneInfo

    async def listed(self, arguments: Arguments, ask: TurnRequest) -> str:
        if not (waiting := await self.store.waiting(scopes=[ask.chat.scope])):
            return "There are no reminders."
        lines = [f"id {each.id}: {describe(_shortened(each))}" for each in waiting[:_LISTED]]
        if len(waiting) > _LISTED:
            lines.append(f"And {len(waiting) - _LISTED} later ones, which /remind lists.")
        return "\n".join([f"Reminders waiting: {len(waiting)}.", *lines])

    async def describe_adding(self, arguments: Arguments, ask: TurnRequest) -> str:
        return approval_text("set", await self._new(arguments, ask), _language(ask))

    async def add(self, arguments: Arguments, ask: TurnRequest) -> str:
        if not (added := await self.store.add(await self._new(arguments, ask))):
            raise ToolFailed(f"Nothing was set: the user has {MAX_PER_PERSON} reminders already.")
        result = f"The reminder is set (id {added.id}): {describe(added)}."
        if added.due < utc_now():
            result += " That time has passed since the user wrote, so it is being sent at once."
        return result

    async def describe_cancelling(self, arguments: Arguments, ask: TurnRequest) -> str:
        return approval_text("cancel", await self._cancellable(arguments, ask), _language(ask))

    async def cancel(self, arguments: Arguments, ask: TurnRequest) -> str:
        found = await self._cancellable(arguments, ask)
        await self.store.remove(found)
        return f"The reminder is cancelled: {describe(found)}."

    async def _new(self, arguments: Arguments, ask: TurnRequest) -> Reminder:
        chat, zone = ask.chat, ask.preferences.zone or self.default_zone
        when, text = given(arguments, "when"), storable(arguments["text"]).strip()
        if not 0 < len(text) <= _MAX_TEXT:
            raise BadArguments(f"text must say what to remind about, in 1-{_MAX_TEXT} characters.")
        timing = await asyncio.to_thread(_timing, when, ask.at.astimezone(UTC), zone)
        if isinstance(timing, Problem):
            now = Moment(ask.at.astimezone(zone), has_time=True)
            raise BadArguments(f'"{when}" {_PROBLEMS[timing]} (it is now {now}).')
        return Reminder(
            scope=chat.scope,
            person=chat.person,
            session_key=chat.session_key,
            speaker=ask.speaker[:40] if chat.is_group else "",
            language=_language(ask),
            zone=zone,
            text=text,
            due=timing.due,
            repeat=timing.repeat,
            source=ask.source,
        )

    async def _cancellable(self, arguments: Arguments, ask: TurnRequest) -> Reminder:
        number, chat = int(arguments["id"]), ask.chat
        found = await self.store.get(number if 0 < number < _MAX_ID else 0, scopes=[chat.scope])
        if not found or found.is_done:
            raise BadArguments(f"No reminder has id {number}: take an id from list_reminders.")
        # Anonymous admins and channels all write under the group's id, which proves no ownership.
        is_own = found.person == chat.person != chat.scope
        if chat.is_group and not (is_own or ask.is_admin):
            raise BadArguments("Somebody else set that reminder: only they or an admin can cancel.")
        return found


def _timing(when: str, now: datetime, zone: ZoneInfo) -> Timing | Problem:
    try:
        exact = iso_moment(when, zone)
    except (ValueError, OverflowError):
        return Problem.IMPOSSIBLE
    if not exact:
        request = read_answer("", when)
        return timing_of(request.when, now, zone) if request else Problem.NO_TIME
    if exact.year > now.year + MAX_YEARS:
        return Problem.TOO_FAR
    return Timing(exact.astimezone(UTC)) if exact > now else Problem.PAST


def _shortened(reminder: Reminder) -> Reminder:
    text = " ".join(reminder.text.split())
    return replace(reminder, text=f"{text[:_LISTED_CHARS]}…" if len(text) > _LISTED_CHARS else text)


def _language(ask: TurnRequest) -> str:
    return ask.preferences.language or ("ru" if has_cyrillic(ask.text) else "en")
