"""What a message has saved or set, and taking that back when an edit asks for something else."""

from dataclasses import dataclass

from bot.commands import COMMANDS, command_in_words, parse_command
from bot.commands.call import Call
from bot.commands.facts import saved_by_message
from bot.commands.outcomes import fact_line
from bot.commands.reminders import about, cancellation
from bot.commands.typos import resembles_request
from bot.locales import Texts
from router_core.store.reminders import Reminder
from router_core.types import Change, Fact


@dataclass(frozen=True)
class Effects:
    fact: Fact | None = None
    reminders: tuple[Reminder, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.fact or self.reminders)


async def effects_of(call: Call) -> Effects:
    reminders = await call.app.store.reminders.asked_in(call.chat, call.source)
    waiting = tuple(each for each in reminders if not each.is_done)
    return Effects(await saved_by_message(call), waiting)


def command_name(text: str) -> str | None:
    """Of the command that the text gives, with a slash or in words."""
    parsed = parse_command(text) or command_in_words(text)
    return parsed.name if parsed else None


async def take_back(effects: Effects, text: str, call: Call) -> list[str]:
    """Undoes what the edited text no longer asks for. Gives the lines that say so."""
    name, store, lines = command_name(text), call.app.store, list[str]()
    if name and name not in COMMANDS:
        return [call.say("chat.edit_slip")] if effects else []
    say = call.say if parse_command(text) else Texts.for_text(text)
    if effects.fact and not name and resembles_request(text, "remember"):
        lines.append(say("chat.edit_slip"))
    elif effects.fact and name != "remember":
        await call.app.forgetting.outdate(effects.fact, text, Change.EDIT)
        await store.inbox.note_fact(call.source, call.chat.person, None)
        await call.app.forgetting.unsave(effects.fact)
        lines.append(say("chat.edit_removed_fact", fact=fact_line(effects.fact)))
    for reminder in effects.reminders:
        is_its_time = name is None and reminder.answer_source == call.source
        if name == "remind" or is_its_time:
            continue
        if not name and resembles_request(text, "remind"):
            lines.append(about(reminder, "remind.kept", say))
        else:
            await store.reminders.remove(reminder)
            lines.append(cancellation(reminder, say))
    return lines
