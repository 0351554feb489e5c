"""Lets a model list reminders, and set or cancel one with the asker's approval."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from zoneinfo import ZoneInfo

from router_core.actions.deeds import Execute, ReminderDeed
from router_core.actions.union import CancelReminder, SetReminder
from router_core.errors import BadArguments, ToolFailed
from router_core.reminders.phrases import Request, read_time
from router_core.reminders.timing import MAX_YEARS, MIN_PERIOD_MINUTES, Problem, timing_of
from router_core.reminders.vocabulary import When
from router_core.store.reminders import MAX_PER_PERSON, Reminder, ReminderStore
from router_core.text.words import has_cyrillic, storable
from router_core.tools.builtin.moments import Moment, iso_moment
from router_core.tools.builtin.optional_arguments import given
from router_core.tools.builtin.reminder_texts import approval_text, describe
from router_core.tools.tool import Arguments, DeedResult, Tool, parameters, text_parameter
from router_core.types import Caller, ToolSchema, TurnRequest, utc_now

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


def reminder_tools(store: ReminderStore, default_zone: ZoneInfo, execute: Execute) -> list[Tool]:
    reminders = _Reminders(store, default_zone, execute)
    return [
        Tool(_SET, reminders.add, read_only=False, describe=reminders.describe_adding),
        Tool(_LIST, reminders.listed, read_only=True),
        Tool(_CANCEL, reminders.cancel, read_only=False, describe=reminders.describe_cancelling),
    ]


@dataclass(frozen=True)
class _Reminders:
    store: ReminderStore
    default_zone: ZoneInfo
    execute: Execute

    async def listed(self, arguments: Arguments, ask: TurnRequest) -> str:
        if not (waiting := await self.store.waiting(scopes=[ask.chat.scope])):
            return "There are no reminders."
        lines = [f"id {each.id}: {describe(_shortened(each))}" for each in waiting[:_LISTED]]
        if len(waiting) > _LISTED:
            lines.append(f"And {len(waiting) - _LISTED} later ones, which /remind lists.")
        return "\n".join([f"Reminders waiting: {len(waiting)}.", *lines])

    async def describe_adding(self, arguments: Arguments, ask: TurnRequest) -> str:
        _, new = await self._new(arguments, ask)
        return approval_text("set", new, _language(ask))

    async def add(self, arguments: Arguments, ask: TurnRequest) -> str:
        action, _ = await self._new(arguments, ask)
        if not (deed := await self._do(action, ask)).reminders:
            raise ToolFailed(f"Nothing was set: the user has {MAX_PER_PERSON} reminders already.")
        [added] = deed.reminders
        result = f"The reminder is set (id {added.id}): {describe(added)}."
        if added.due < utc_now():
            result += " That time has passed since the user wrote, so it is being sent at once."
        return DeedResult(result, deed)

    async def describe_cancelling(self, arguments: Arguments, ask: TurnRequest) -> str:
        return approval_text("cancel", await self._cancellable(arguments, ask), _language(ask))

    async def cancel(self, arguments: Arguments, ask: TurnRequest) -> str:
        found = await self._cancellable(arguments, ask)
        deed = await self._do(CancelReminder((found.id,)), ask)
        return DeedResult(f"The reminder is cancelled: {describe(found)}.", deed)

    async def _do(self, action: SetReminder | CancelReminder, ask: TurnRequest) -> ReminderDeed:
        [deed] = await self.execute(self._caller(ask), [action], "tool", _language(ask))
        assert isinstance(deed, ReminderDeed)
        return deed

    def _caller(self, ask: TurnRequest) -> Caller:
        """With no inbox id: after a crash, the audit log keeps a call from running again."""
        zone = ask.caller.zone if ask.caller else ask.preferences.zone or self.default_zone
        return Caller(
            chat=ask.chat,
            is_admin=ask.is_admin,
            zone=zone,
            speaker=ask.speaker,
            source=ask.source,
            at=ask.at.astimezone(UTC),
        )

    async def _new(self, arguments: Arguments, ask: TurnRequest) -> tuple[SetReminder, Reminder]:
        """The action, and the reminder that it would set."""
        caller = self._caller(ask)
        said, text = given(arguments, "when"), storable(arguments["text"]).strip()
        if not 0 < len(text) <= _MAX_TEXT:
            raise BadArguments(f"text must say what to remind about, in 1-{_MAX_TEXT} characters.")
        when = await asyncio.to_thread(_when, said, caller.zone)
        timing = timing_of(when, caller.at, caller.zone)
        if isinstance(timing, Problem):
            now = Moment(ask.at.astimezone(caller.zone), has_time=True)
            raise BadArguments(f'"{said}" {_PROBLEMS[timing]} (it is now {now}).')
        new = Reminder(
            scope=ask.chat.scope,
            person=ask.chat.person,
            session_key=ask.chat.session_key,
            speaker=ask.speaker[:40] if ask.chat.is_group else "",
            language=_language(ask),
            zone=caller.zone,
            text=text,
            due=timing.due,
            repeat=timing.repeat,
        )
        return SetReminder(Request(when, text)), new

    async def _cancellable(self, arguments: Arguments, ask: TurnRequest) -> Reminder:
        number, chat = int(arguments["id"]), ask.chat
        found = await self.store.get(number if 0 < number < _MAX_ID else 0, scopes=[chat.scope])
        if not found or found.is_done:
            raise BadArguments(f"No reminder has id {number}: take an id from list_reminders.")
        if not self._caller(ask).may_change(found.person):
            raise BadArguments("Somebody else set that reminder: only they or an admin can cancel.")
        return found


def _when(said: str, zone: ZoneInfo) -> When:
    """A model may write an ISO time with an offset, which the grammar refuses from a person."""
    with suppress(ValueError, OverflowError):
        if exact := iso_moment(said, zone):
            at = exact.astimezone(zone)
            return When((at.hour, at.minute), "exact", date=(at.day, at.month), year=at.year)
    return read_time(said) or When()


def _shortened(reminder: Reminder) -> Reminder:
    text = " ".join(reminder.text.split())
    return replace(reminder, text=f"{text[:_LISTED_CHARS]}…" if len(text) > _LISTED_CHARS else text)


def _language(ask: TurnRequest) -> str:
    return ask.preferences.language or ("ru" if has_cyrillic(ask.text) else "en")
