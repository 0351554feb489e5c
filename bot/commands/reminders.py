"""Sets, lists, cancels and snoozes reminders, and words the one that arrives."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.commands.call import Button, Call, Reply, Rows, clipped, in_rows, number_in
from bot.commands.paging import Page
from bot.locales import Texts
from router_core.reminders.intents import intent_of_argument
from router_core.reminders.phrases import (
    MAX_CHARS,
    Request,
    asks_for_a_reminder,
    looks_like_a_time,
    read_answer,
    read_request,
)
from router_core.reminders.timing import MAX_YEARS, MIN_PERIOD_MINUTES, Problem
from router_core.text.words import storable
from router_core.types import utc_now
from router_core.types.recurrence import Repeat
from router_core.usecases import Rejected, Reminder
from router_core.usecases.dialogs import Awaited
from router_core.usecases.reminders import A_MOMENT, MAX_SUBJECT_CHARS, SNOOZES, Added

_PAGE = 8
_LISTED_CHARS = 200
_QUOTED_CHARS = 300
_SOON = timedelta(minutes=2)
_LATE = timedelta(minutes=2)


async def remind(call: Call) -> Reply:
    text = storable(call.argument).strip()
    if len(text) > MAX_CHARS:
        return Reply(call.say("remind.too_long", limit=MAX_SUBJECT_CHARS))
    if not text or (wish := intent_of_argument(text)) == "list":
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
        return await _not_set(asking, asking.say("remind.not_a_time"))
    return None


async def change_time(call: Call, answer: str) -> Reply | None:
    """After an edit of the answer to "when?". None if the edited message was no such answer."""
    earlier = await call.use_cases.reminders.set_by_message(call)
    if not (found := next((each for each in earlier if each.answer_source == call.source), None)):
        return None
    reply = await take_time(call, Awaited("remind", found.request, found.source), answer)
    return reply or await _not_set(call, call.say("remind.edit_is_no_time"))


async def reminder(call: Call) -> Reply:
    """`page PAGE`, `cancel ID [PAGE]` or `snooze ID 10m|1h|1d`."""
    action, number, extra, *_ = *call.argument.split(), "", "", ""
    reminders = call.use_cases.reminders
    if action == "snooze" and extra in SNOOZES:
        try:
            return _receipt(call, await reminders.snooze(call, number_in(number) or 0, extra))
        except Rejected as rejected:
            return replace(call.explain(rejected), manner="toast")
    if action != "cancel":
        return await _list(call, number_in(number))
    cancelled = cancellation(await reminders.cancel(call, number_in(number) or 0), call.say)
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
        Button(say(f"remind.snooze_{key}"), f"/reminder snooze {due.id} {key}") for key in SNOOZES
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
    is_plain = request.kind == "reminder"
    try:
        result = await call.use_cases.reminders.set(
            call,
            request,
            language=call.say.language,
            default_text=_quote(call) if is_plain else call.say(f"remind.{request.kind}"),
            words=text,
            answer_source=answer_source,
        )
    except Rejected as rejected:
        return await _not_set(call, call.explain(rejected).text)
    if isinstance(result, Added):
        return _receipt(call, result)
    now = _moment(utc_now(), call.zone, call.say)
    reason = call.say(f"remind.{result}", now=now, minutes=MIN_PERIOD_MINUTES, years=MAX_YEARS)
    if keeps_waiting or result is Problem.NO_TIME:
        await _await_time(call, text, answer_source)
    if keeps_waiting and result is not Problem.NO_TIME:
        reason += "\n\n" + call.say("remind.no_time")
    return await _not_set(call, reason)


async def _await_time(call: Call, text: str, answer_source: str | None) -> None:
    awaited = Awaited("remind", text, call.source, _quote(call), answer_source)
    await call.use_cases.dialogs.await_answer(call, awaited)


def _quote(call: Call) -> str:
    return clipped(storable(call.quoted).removeprefix("⏰").strip(), _QUOTED_CHARS)


async def _not_set(call: Call, reason: str) -> Reply:
    """The reason, and the reminders that the message had set before an edit, which stay."""
    earlier = await call.use_cases.reminders.set_by_message(call)
    kept = [each for each in earlier if not each.is_done]
    lines = [reason, *(about(each, "remind.kept", call.say) for each in kept)]
    return Reply("\n\n".join(lines), _cancel_buttons(call, kept))


def _receipt(call: Call, added: Added) -> Reply:
    say, new = call.say, added.reminder
    key = "remind.overdue" if utc_now() - new.due > A_MOMENT else "remind.set"
    parts = [say(key, text=_subject(new, say), when=_when(new, say))]
    if added.is_hour_assumed:
        parts.append(say("remind.assumed"))
    if call.chat.front_end == "http":
        has_bot = call.use_cases.settings.telegram_bot_token
        parts.append(say("remind.in_telegram" if has_bot else "remind.no_telegram"))
    parts += [about(each, "remind.replaced", say) for each in added.replaced]
    return Reply("\n\n".join(parts), _cancel_buttons(call, [new]))


def _cancel_buttons(call: Call, of: Sequence[Reminder]) -> Rows:
    return in_rows([call.button("remind.cancel", f"/reminder cancel {each.id}") for each in of], 1)


def about(of: Reminder, key: str, say: Texts) -> str:
    return say(key, text=_subject(of, say, _LISTED_CHARS), when=_when(of, say))


async def _list(call: Call, number: int | None) -> Reply:
    waiting = await call.use_cases.reminders.waiting(call)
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


def _subject(of: Reminder, say: Texts, limit: int = MAX_SUBJECT_CHARS) -> str:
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
