"""Takes the answer to a question of the bot's about a reminder: "when?" or "which?"."""

from dataclasses import replace

from bot.commands import reminders
from bot.commands.call import Call, Reply, number_in
from bot.commands.receipts import act
from bot.locales import Texts
from router_core.actions.union import SetReminder
from router_core.reminders.phrases import (
    MAX_CHARS,
    looks_like_a_time,
    read_answer,
    read_request,
)
from router_core.text.words import storable
from router_core.usecases.dialogs import Awaited


async def take_time(call: Call, awaited: Awaited, answer: str) -> Reply | None:
    """The message after "when?". None if the person has moved on."""
    words, answer = awaited.start, storable(answer).strip()
    action = awaited.reminder or SetReminder(read_request(words), words)
    answer_source = call.source if call.source != awaited.source else None
    asking = replace(call, source=awaited.source, quoted=awaited.quoted)
    if awaited.language:
        asking = replace(asking, say=Texts(awaited.language))
    if len(answer) <= MAX_CHARS and (request := read_answer(action.request, answer)):
        completed = replace(action, request=request, answer_source=answer_source, keeps_asking=True)
        return await act(replace(asking, is_spoken=True), completed)
    if looks_like_a_time(answer):
        await call.use_cases.dialogs.await_answer(
            call, replace(awaited, answer_source=answer_source)
        )
        return await _not_set(asking, "remind.not_a_time")
    return None


async def change_time(call: Call, answer: str) -> Reply | None:
    """After an edit of the answer to "when?". None if the edited message was no such answer."""
    earlier = await call.use_cases.reminders.set_by_message(call)
    if not (found := next((each for each in earlier if each.answer_source == call.source), None)):
        return None
    request = replace(read_request(found.request), subject=found.text)
    action = SetReminder(request, found.request)
    awaited = Awaited(
        "remind", found.request, found.source, reminder=action, language=found.language
    )
    return await take_time(call, awaited, answer) or await _not_set(call, "remind.edit_is_no_time")


async def take_choice(call: Call, awaited: Awaited, answer: str) -> Reply | None:
    """The message after "which?". None if it names none of them."""
    action = await call.use_cases.reminders.chosen(call, number_in(awaited.start) or 0, answer)
    spoken = replace(call, say=Texts(awaited.language), is_spoken=True)
    return await act(spoken, action) if action else None


async def _not_set(call: Call, key: str) -> Reply:
    earlier = await call.use_cases.reminders.set_by_message(call)
    return reminders.not_set(call, call.say(key), [each for each in earlier if not each.is_done])
