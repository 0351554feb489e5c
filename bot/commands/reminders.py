"""`/remind` and its buttons, the receipts for reminders, and the one that arrives."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.commands.call import Button, Call, Reply, clipped, in_rows, number_in
from bot.commands.digest import digest
from bot.commands.paging import Page
from bot.locales import Texts
from router_core.actions.deeds import ReminderDeed
from router_core.actions.union import (
    Action,
    CancelReminder,
    SetReminder,
    ShowReminders,
    SnoozeReminder,
)
from router_core.reminders.phrases import MAX_CHARS, read_request_warily
from router_core.reminders.timing import MAX_YEARS, MIN_PERIOD_MINUTES
from router_core.text.words import storable
from router_core.types import utc_now
from router_core.types.recurrence import Repeat
from router_core.usecases import Reminder
from router_core.usecases.dialogs import Awaited
from router_core.usecases.reminders import A_MOMENT, MAX_SUBJECT_CHARS, SNOOZES
from router_core.web.leave import MAX_LINKS, lookup_of_links

_TASK_RECEIPTS = {"task": "task.set", "digest": "task.set_digest"}
_PAGE = 8
_LISTED_CHARS = 200
_SOON = timedelta(minutes=2)
_LATE = timedelta(minutes=2)
# `/remind cancel the subscription` is a task.
_MANAGES = re.compile(
    r"(?i)(?:list|ls|show|all|help|cancel|delete|del|remove|rm|stop|off|список|вс[её]|пока\w+|помощь"
    r"|отмен\w+|удал\w+|стоп)(?: (?:all|вс[её]|#?\d+))?[.!?]*"
)


async def remind(call: Call) -> Action | Reply:
    text = storable(call.argument).strip()
    if len(text) > MAX_CHARS:
        return Reply(call.say("remind.too_long", limit=MAX_SUBJECT_CHARS))
    if not text or _MANAGES.fullmatch(text):
        return ShowReminders()
    return SetReminder(read_request_warily(text), text)


async def reminder(call: Call) -> Action | list[Action] | Reply:
    """`page PAGE`, `cancel ID [PAGE]`, `snooze ID 10m|1h|1d` or `pick DEED POSITION`."""
    verb, first, extra, *_ = *call.argument.split(), "", "", ""
    number = number_in(first) or 0
    match verb:
        case "snooze" if extra in SNOOZES:
            return SnoozeReminder(number, extra)
        case "cancel" if extra:
            return [CancelReminder((number,)), ShowReminders(number_in(extra))]
        case "cancel":
            return CancelReminder((number,))
        case "pick":
            chosen = await call.use_cases.reminders.chosen(call, number, extra)
            return chosen or Reply(call.say("remind.gone"), manner="toast")
    return ShowReminders(number)


async def receipt(deed: ReminderDeed, call: Call) -> Reply:
    say = call.say
    if deed.kind == "reminder.list":
        return await (digest(call) if deed.as_digest else _list(call, deed.page))
    if deed.pending:
        return await _ask_which(call, deed)
    if deed.problem:
        now = _moment(utc_now(), call.zone, say)
        reply = call.problem(deed, now=now, minutes=MIN_PERIOD_MINUTES, years=MAX_YEARS)
        if reply.manner == "toast" or deed.problem == "remind.too_many":
            return replace(reply, manner="toast")
        asks_again = deed.status == "asked" and deed.kind == "reminder.set"
        if asks_again and deed.problem != "remind.no_time":
            return not_set(call, f"{reply.text}\n\n{say('remind.no_time')}", deed.earlier)
        return not_set(call, reply.text, deed.earlier)
    if deed.kind == "reminder.cancel":
        return Reply("\n".join(cancellation(each, say) for each in deed.earlier))
    key = "remind.set" if deed.kind == "reminder.set" else "remind.changed"
    parts = [
        say(
            "remind.overdue" if utc_now() - each.due > A_MOMENT else key,
            text=_subject(each, say),
            when=_when(each, say),
        )
        if each.kind == "reminder"
        else say(_TASK_RECEIPTS[each.kind], text=each.text, when=_when(each, say))
        for each in deed.reminders
    ]
    if links := [link for each in deed.reminders for link in task_links(each)[:MAX_LINKS]]:
        parts.append(say("task.opens", links=", ".join(links)))
    if deed.is_hour_assumed:
        parts.append(say("remind.assumed"))
    if call.chat.front_end == "http":
        has_bot = call.use_cases.settings.telegram_bot_token
        parts.append(say("remind.in_telegram" if has_bot else "remind.no_telegram"))
    if deed.kind == "reminder.set":
        parts += [about(each, "remind.replaced", say) for each in deed.earlier]
    return Reply("\n\n".join(parts))


def not_set(call: Call, reason: str, kept: Sequence[Reminder]) -> Reply:
    """The reason, and the reminders that would have been replaced, which stay."""
    lines = [reason, *(about(each, "remind.kept", call.say) for each in kept)]
    buttons = [call.button("remind.cancel", f"/reminder cancel {each.id}") for each in kept]
    return Reply("\n\n".join(lines), in_rows(buttons, 1))


async def _ask_which(call: Call, deed: ReminderDeed) -> Reply:
    awaited = Awaited("reminder", str(deed.id), language=call.say.language)
    await call.use_cases.dialogs.await_answer(call, awaited)
    shown = list(enumerate(deed.reminders[:_PAGE], start=1))
    lines = [call.say(deed.problem), *(_entry(*each, call.say) for each in shown)]
    buttons = [Button(str(number), f"/reminder pick {deed.id} {number}") for number, _ in shown]
    return Reply("\n\n".join(lines), in_rows(buttons, 4))


def cancellation(of: Reminder, say: Texts) -> str:
    return say("remind.cancelled", text=_subject(of, say, _LISTED_CHARS))


def arrival(due: Reminder, now: datetime) -> Reply:
    say = Texts(due.language)
    text = f"⏰ {_subject(due, say) if due.text or due.speaker else say('remind.bare')}"
    if now - due.due > _LATE:
        text += "\n\n" + say("remind.late", moment=_moment(due.due, due.zone, say))
    buttons = [
        Button(say(f"remind.snooze_{key}"), f"/reminder snooze {due.id} {key}") for key in SNOOZES
    ]
    if due.repeat:
        buttons.append(Button(say("remind.stop"), f"/reminder cancel {due.id}"))
    return Reply(text, in_rows(buttons))


def task_links(of: Reminder) -> tuple[str, ...]:
    """The addresses that it opens unasked, since its author typed them."""
    lookup = lookup_of_links(of.text, "", "") if of.kind == "task" else None
    return lookup.links if lookup else ()


def task_heading(due: Reminder, call: Call) -> Reply:
    say = call.say
    name = clipped(due.text, _LISTED_CHARS) if due.kind == "task" else say("task.digest_label")
    text = say("task.heading", text=name)
    if call.at - due.due > _LATE:
        text += "\n" + say("remind.late", moment=_moment(due.due, due.zone, say))
    stop = call.button("remind.stop", f"/reminder cancel {due.id}")
    return Reply(text, ((stop,),) if due.repeat else ())


def about(of: Reminder, key: str, say: Texts) -> str:
    return say(key, text=_subject(of, say, _LISTED_CHARS), when=_when(of, say))


async def _list(call: Call, number: int | None) -> Reply:
    waiting = await call.use_cases.reminders.waiting(call)
    if not waiting:
        return Reply(f"{call.say('remind.none')}\n\n{call.say('remind.usage')}")
    page, buttons = Page.of(number, len(waiting), _PAGE), list[Button]()
    parts = [call.say("remind.list", count=len(waiting))]
    for position, each in list(enumerate(waiting, start=1))[page.items]:
        parts.append(_entry(position, each, call.say))
        command = f"/reminder cancel {each.id} {page.number}"
        buttons.append(call.button("remind.cancel_one", command, number=position))
    text = "\n\n".join((*parts, call.say("remind.usage")))
    return Reply(text, in_rows(buttons) + page.buttons(call, "/reminder page"))


def _entry(position: int, of: Reminder, say: Texts) -> str:
    return f"{position}. {_subject(of, say, _LISTED_CHARS)}\n{_when(of, say)}"


def _subject(of: Reminder, say: Texts, limit: int = MAX_SUBJECT_CHARS) -> str:
    text = clipped(of.text, limit)
    if of.kind != "reminder":
        text = say("task.label", text=text) if of.kind == "task" else say("task.digest_label")
    return (f"{of.speaker}: " if of.speaker else "") + (text or say("remind.no_text"))


def _when(of: Reminder, say: Texts) -> str:
    moment = _moment(of.due, of.zone, say, to_the_second=abs(of.due - utc_now()) < _SOON)
    return say("remind.repeats", moment=moment, rule=_rule(of.repeat, say)) if of.repeat else moment


def _moment(moment: datetime, zone: ZoneInfo, say: Texts, *, to_the_second: bool = False) -> str:
    local = moment.astimezone(zone)
    weekday = say("remind.weekdays").split()[local.weekday()]
    month = say("remind.months").split()[local.month - 1]
    time = f"{local:%H:%M:%S}" if to_the_second else f"{local:%H:%M}"
    return say("remind.moment", weekday=weekday, month=month, at=local, time=time, zone=zone.key)


def _rule(repeat: Repeat, say: Texts) -> str:
    unit = f"{repeat.unit}s" if repeat.every > 1 else repeat.unit
    period = say(f"remind.every_{unit}", count=repeat.every)
    if repeat.unit == "month":
        key = "remind.on_day" if repeat.day < 29 else "remind.on_late_day"
        return say(key, period=period, day=repeat.day)
    if repeat.unit != "week":
        return period
    if repeat.weekdays == (0, 1, 2, 3, 4):
        days = say("remind.working_days")
    else:
        *others, last = (say("remind.on_weekdays").split()[day] for day in repeat.weekdays)
        days = say("remind.and", others=", ".join(others), last=last) if others else last
    days = say("remind.on", days=days)
    return days if repeat.every == 1 else f"{period}, {days}"
