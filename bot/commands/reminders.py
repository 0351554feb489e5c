"""Sets, lists, cancels and snoozes reminders, and words the one that arrives."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.commands.awaiting import Awaited, await_argument
from bot.commands.call import Button, Call, Reply, in_rows, number_in
from bot.commands.outcomes import clipped
from bot.commands.paging import Page
from bot.locales import Texts
from router_core.reminders.managing import wish_after_the_command
from router_core.reminders.phrases import (
    MAX_CHARS,
    Request,
    asks_for_a_reminder,
    looks_like_a_time,
    read_answer,
    read_request,
)
from router_core.reminders.timing import MAX_YEARS, MIN_PERIOD_MINUTES, Problem, Timing, timing_of
from router_core.reminders.vocabulary import When
from router_core.store.reminders import MAX_PER_PERSON, Reminder
from router_core.text.words import storable
from router_core.types import utc_now
from router_core.types.recurrence import Repeat

_MAX_SUBJECT = 1000
_PAGE = 8
_LISTED_CHARS = 200
_QUOTED_CHARS = 300
_SOON = timedelta(minutes=2)
_LATE = timedelta(minutes=2)
_A_MOMENT = timedelta(seconds=5)
_SNOOZES = {"10m": timedelta(minutes=10), "1h": timedelta(hours=1), "1d": timedelta(days=1)}


async def remind(call: Call) -> Reply:
    text = storable(call.argument).strip()
    if len(text) > MAX_CHARS:
        return Reply(call.say("remind.too_long", limit=_MAX_SUBJECT))
    if not text or (wish := wish_after_the_command(text)) == "list":
        return await _list(call, 1)
    if wish:
        listed = await _list(call, 1)
        note = call.say("remind.use_buttons" if listed.buttons else "remind.nothing_to_change")
        return replace(listed, text=f"{note}\n\n{listed.text}")
    return await _set(call, text, read_request(text))


async def take_time(call: Call, awaited: Awaited, answer: str) -> Reply | None:
    """The message after "when?". None if the person has moved on."""
    text, answer = awaited.start, storable(answer).strip()
    answer_source = call.source if call.source != awaited.source else None
    asking = replace(call, source=awaited.source, quoted=awaited.quoted)
    if asks_for_a_reminder(text):  # It began in plain words, and goes on in their language.
        asking = replace(asking, say=Texts.for_text(text))
    if len(answer) <= MAX_CHARS and (request := read_answer(text, answer)):
        return await _set(asking, text, request, answer_source, keeps_waiting=True)
    if looks_like_a_time(answer):
        await _await_time(asking, text, answer_source)
        earlier = await call.app.store.reminders.asked_in(call.chat, awaited.source)
        return _refusal(asking, asking.say("remind.not_a_time"), earlier)
    return None


async def change_time(call: Call, answer: str) -> Reply | None:
    """After an edit of the answer to "when?". None if the edited message was no such answer."""
    earlier = await call.app.store.reminders.asked_in(call.chat, call.source)
    if not (found := next((each for each in earlier if each.answer_source == call.source), None)):
        return None
    reply = await take_time(call, Awaited("remind", found.request, found.source), answer)
    return reply or _refusal(call, call.say("remind.edit_is_no_time"), earlier)


async def reminder(call: Call) -> Reply:
    """`page PAGE`, `cancel ID [PAGE]` or `snooze ID 10m|1h|1d`."""
    action, number, extra, *_ = *call.argument.split(), "", "", ""
    if action != "cancel" and not (action == "snooze" and extra in _SNOOZES):
        return await _list(call, number_in(number))
    store = call.app.store.reminders
    found = await store.get(number_in(number) or 0, scopes=[call.chat.scope])
    if not found or (found.is_done and action == "cancel"):
        return Reply(call.say("remind.gone"), manner="toast")
    if not call.may_change(found.person):
        return Reply(call.say("remind.not_yours"), manner="toast")
    if action == "snooze":
        # To the minute, so that a double tap makes the same reminder, which is stored once.
        local = call.at.replace(second=0, microsecond=0)
        if extra == "1d":
            local = local.astimezone(found.zone)
        due = local + _SNOOZES[extra]
        reply = await _add(call, replace(found, due=due, repeat=None, source=None))
        return reply if reply.buttons else replace(reply, manner="toast")
    await store.remove(found)
    cancelled = cancellation(found, call.say)
    if not extra:
        return Reply(cancelled)
    rest = await _list(call, number_in(extra))
    return replace(rest, text=f"{cancelled}\n\n{rest.text}")


def cancellation(of: Reminder, say: Texts) -> str:
    return say("remind.cancelled", text=_subject(of, say, _LISTED_CHARS))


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


async def _set(
    call: Call,
    text: str,
    request: Request,
    answer_source: str | None = None,
    *,
    keeps_waiting: bool = False,
) -> Reply:
    chat = call.chat
    earlier = await call.app.store.reminders.asked_in(chat, call.source)
    last = earlier[-1] if earlier else None
    if len(request.subject) > _MAX_SUBJECT:
        return _refusal(call, call.say("remind.too_long", limit=_MAX_SUBJECT), earlier)
    timing: Timing | Problem
    is_same_time = last and last.request and read_request(last.request).when == request.when
    if last and is_same_time and not answer_source:
        # Only the subject was edited, and the time that came in a second message stands.
        timing, answer_source = Timing(last.due, last.repeat), last.answer_source
    else:
        timing = await asyncio.to_thread(_timing, request.when, call, last)
    if isinstance(timing, Problem):
        limits = {"minutes": MIN_PERIOD_MINUTES, "years": MAX_YEARS}
        now = _moment(utc_now(), call.zone, call.say)
        reason = call.say(f"remind.{timing}", now=now, **limits)
        if keeps_waiting or timing is Problem.NO_TIME:
            await _await_time(call, text, answer_source)
        if keeps_waiting and timing is not Problem.NO_TIME:
            reason += "\n\n" + call.say("remind.no_time")
        return _refusal(call, reason, earlier)
    if last and last.is_done and timing.due == last.due <= call.at:
        return Reply(call.say("remind.arrived"))
    new = Reminder(
        scope=chat.scope,
        person=chat.person,
        session_key=chat.session_key,
        speaker=call.speaker[:40] if chat.is_group else "",
        language=call.say.language,
        zone=call.zone,
        text=_text_of(request, call, last),
        due=timing.due,
        repeat=timing.repeat,
        source=call.source,
        answer_source=answer_source,
        request=text if answer_source else "",
    )
    return await _add(call, new, is_assumed=timing.is_assumed, earlier=earlier)


def _timing(when: When, call: Call, earlier: Reminder | None) -> Timing | Problem:
    """From the message's date. An edit to a new time that is over by then counts from the edit."""
    timing = timing_of(when, call.first_sent_at or call.at, call.zone)
    if isinstance(timing, Problem) or timing.due > call.at:
        return timing
    if timing.repeat:
        return replace(timing, due=timing.repeat.after(call.at, call.zone))
    if earlier and abs(timing.due - earlier.due) < _A_MOMENT:
        return replace(timing, due=earlier.due)
    return timing_of(when, call.at, call.zone)


async def _await_time(call: Call, text: str, answer_source: str | None) -> None:
    await await_argument(call, Awaited("remind", text, call.source, _quote(call), answer_source))


def _text_of(request: Request, call: Call, earlier: Reminder | None) -> str:
    if not request.has_no_subject:
        return request.subject
    if request.kind != "reminder":
        return call.say(f"remind.{request.kind}")
    # An edit comes without the forward that its message came with.
    return _quote(call) or (earlier.text if earlier else request.subject)


def _quote(call: Call) -> str:
    return clipped(storable(call.quoted).removeprefix("⏰").strip(), _QUOTED_CHARS)


def _refusal(call: Call, reason: str, earlier: Sequence[Reminder]) -> Reply:
    """A slip in an edit does not cost the reminders that the message had set."""
    kept = [each for each in earlier if not each.is_done]
    lines = [reason, *(about(each, "remind.kept", call.say) for each in kept)]
    return Reply("\n\n".join(lines), tuple(row for each in kept for row in _cancel(call, each)))


async def _add(
    call: Call, new: Reminder, *, is_assumed: bool = False, earlier: Sequence[Reminder] = ()
) -> Reply:
    if not (added := await call.app.store.reminders.add(new, earlier)):
        return Reply(call.say("remind.too_many", limit=MAX_PER_PERSON))
    key = "remind.overdue" if utc_now() - added.due > _A_MOMENT else "remind.set"
    text = call.say(key, text=_subject(added, call.say), when=_when(added, call.say))
    if is_assumed:
        text += "\n\n" + call.say("remind.assumed")
    if call.chat.front_end == "http":
        has_bot = call.app.settings.telegram_bot_token
        text += "\n\n" + call.say("remind.in_telegram" if has_bot else "remind.no_telegram")
    for each in earlier:
        if each.id != added.id and not each.is_done:
            text += "\n\n" + about(each, "remind.replaced", call.say)
    return Reply(text, _cancel(call, added))


def _cancel(call: Call, of: Reminder) -> tuple[tuple[Button, ...], ...]:
    return ((call.button("remind.cancel", f"/reminder cancel {of.id}"),),)


def about(of: Reminder, key: str, say: Texts) -> str:
    return say(key, text=_subject(of, say, _LISTED_CHARS), when=_when(of, say))


async def _list(call: Call, number: int | None) -> Reply:
    waiting = await call.app.store.reminders.waiting(scopes=[call.chat.scope])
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
    text = clipped(of.text, limit)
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
