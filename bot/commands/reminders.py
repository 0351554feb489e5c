"""Sets, lists, cancels and snoozes reminders, and words the one that arrives."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.commands.awaiting import await_argument
from bot.commands.call import Button, Call, Reply, in_rows, number_in
from bot.commands.paging import Page
from bot.locales import Texts
from router_core.memory.words import has_cyrillic, storable
from router_core.reminders.phrases import (
    MAX_CHARS,
    Request,
    asks_for_a_reminder,
    read_answer,
    read_request,
)
from router_core.reminders.recurrence import Repeat
from router_core.reminders.timing import MAX_YEARS, MIN_PERIOD_MINUTES, Problem, timing_of
from router_core.store.reminders import MAX_PER_PERSON, Reminder
from router_core.types import utc_now

_MAX_SUBJECT = 1000
_PAGE = 8
_LISTED_CHARS = 200
_LATE = timedelta(minutes=2)
_SNOOZES = {"10m": timedelta(minutes=10), "1h": timedelta(hours=1), "1d": timedelta(days=1)}
_ANSWER = "␞"  # Stands between a request and the answer to "when?".


async def remind(call: Call) -> Reply:
    if not call.argument.strip():
        return await _list(call, 1)
    text, was_asked, answer = storable(call.argument).partition(_ANSWER)
    if max(len(text), len(answer)) > MAX_CHARS:
        return Reply(call.say("remind.too_long", limit=_MAX_SUBJECT))
    if not was_asked:
        return await _set(call, text, read_request(text))
    if asks_for_a_reminder(text):  # It began in plain words, and goes on in their language.
        call = replace(call, say=Texts("ru" if has_cyrillic(text) else "en"))
    if request := read_answer(text, answer):
        return await _set(call, text, request)
    if asks_for_a_reminder(answer):
        return await _set(call, answer, read_request(answer))
    return Reply(call.say("remind.not_a_time"))


async def reminder(call: Call) -> Reply:
    """`page PAGE`, `cancel ID [PAGE]` or `snooze ID 10m|1h|1d`."""
    action, number, extra, *_ = *call.argument.split(), "", "", ""
    if action != "cancel" and not (action == "snooze" and extra in _SNOOZES):
        return await _list(call, number_in(number))
    store = call.app.store.reminders
    found = await store.get(number_in(number) or 0, scopes=[call.place.scope])
    if not found or (found.is_done and action == "cancel"):
        return Reply(call.say("remind.gone"), manner="toast")
    if call.place.is_group and found.person != call.place.person and not call.is_admin:
        return Reply(call.say("remind.not_yours"), manner="toast")
    if action == "snooze":
        # To the minute, so that a double tap makes the same reminder, which is stored once.
        local = utc_now().replace(second=0, microsecond=0)
        if extra == "1d":
            local = local.astimezone(found.zone)
        reply = await _add(call, replace(found, due=local + _SNOOZES[extra], repeat=None))
        return reply if reply.buttons else replace(reply, manner="toast")
    await store.remove(found)
    cancelled = call.say("remind.cancelled", text=_subject(found, call.say, _LISTED_CHARS))
    if not extra:
        return Reply(cancelled)
    rest = await _list(call, number_in(extra))
    return replace(rest, text=f"{cancelled}\n\n{rest.text}")


def arrival(due: Reminder, now: datetime) -> Reply:
    say = Texts(due.language)
    text = f"⏰ {_subject(due, say) if due.text or due.speaker else say('remind.bare')}"
    if now - due.due > _LATE:
        text += "\n\n" + say("remind.late", moment=_moment(due.due, due.zone, say))
    buttons = [
        Button(say(f"remind.snooze_{key}"), f"/reminder snooze {due.id} {key}") for key in _SNOOZES
    ]
    if due.repeat:
        buttons.append(Button(say("remind.stop"), f"/reminder cancel {due.id}"))
    return Reply(text, in_rows(buttons))


async def _set(call: Call, text: str, request: Request) -> Reply:
    if len(request.subject) > _MAX_SUBJECT:
        return Reply(call.say("remind.too_long", limit=_MAX_SUBJECT))
    now, place = utc_now(), call.place
    timing = await asyncio.to_thread(timing_of, request.when, now, call.zone)
    if isinstance(timing, Problem):
        if timing is Problem.NO_TIME:
            await await_argument(call, "remind", f"{text} {_ANSWER}")
        limits = {"minutes": MIN_PERIOD_MINUTES, "years": MAX_YEARS}
        return Reply(call.say(f"remind.{timing}", now=_moment(now, call.zone, call.say), **limits))
    speaker = call.speaker[:40] if place.is_group else ""
    new = Reminder(
        *(place.scope, place.person, place.session_key, speaker, call.say.language, call.zone),
        *(request.subject, timing.due, timing.repeat),
    )
    return await _add(call, new, is_assumed=timing.is_assumed)


async def _add(call: Call, new: Reminder, *, is_assumed: bool = False) -> Reply:
    if not (added := await call.app.store.reminders.add(new)):
        return Reply(call.say("remind.too_many", limit=MAX_PER_PERSON))
    text = call.say("remind.set", text=_subject(added, call.say), when=_when(added, call.say))
    if is_assumed:
        text += "\n\n" + call.say("remind.assumed")
    return Reply(text, ((call.button("remind.cancel", f"/reminder cancel {added.id}"),),))


async def _list(call: Call, number: int | None) -> Reply:
    waiting = await call.app.store.reminders.waiting(scopes=[call.place.scope])
    if not waiting:
        return Reply(f"{call.say('remind.none')}\n\n{call.say('remind.usage')}")
    page, buttons = Page.of(number, len(waiting), _PAGE), list[Button]()
    parts = [call.say("remind.list", count=len(waiting))]
    for position, each in list(enumerate(waiting, start=1))[page.items]:
        subject = _subject(each, call.say, _LISTED_CHARS)
        parts.append(f"{position}. {subject}\n{_when(each, call.say)}")
        command = f"/reminder cancel {each.id} {page.number}"
        buttons.append(call.button("remind.cancel_one", command, number=position))
    text = "\n\n".join((*parts, call.say("remind.usage")))
    return Reply(text, in_rows(buttons) + page.buttons(call, "/reminder page"))


def _subject(of: Reminder, say: Texts, limit: int = _MAX_SUBJECT) -> str:
    text = of.text if len(of.text) <= limit else f"{of.text[:limit]}…"
    return (f"{of.speaker}: " if of.speaker else "") + (text or say("remind.no_text"))


def _when(of: Reminder, say: Texts) -> str:
    moment = _moment(of.due, of.zone, say)
    return say("remind.repeats", moment=moment, rule=_rule(of.repeat, say)) if of.repeat else moment


def _moment(moment: datetime, zone: ZoneInfo, say: Texts) -> str:
    local = moment.astimezone(zone)
    weekday = say("remind.weekdays").split()[local.weekday()]
    month = say("remind.months").split()[local.month - 1]
    return say("remind.moment", weekday=weekday, month=month, at=local, zone=zone.key)


def _rule(repeat: Repeat, say: Texts) -> str:
    period = say(f"remind.every_{repeat.unit}{'s' * (repeat.every > 1)}", count=repeat.every)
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
