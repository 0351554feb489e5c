"""Tells what an edit of a message has taken back."""

from bot.commands import COMMANDS, command_name, parse_command
from bot.commands.call import Call, fact_line
from bot.commands.receipts import receipts
from bot.commands.reminders import about, cancellation
from bot.locales import Texts
from router_core.usecases.edits import Effects


async def take_back(effects: Effects, text: str, call: Call) -> list[str]:
    """Undoes what the edited text no longer asks for. Returns the lines that say so."""
    name = command_name(text)
    say = call.say if parse_command(text) else Texts.for_text(text)
    if name and name not in COMMANDS:
        return [say("chat.edit_slip")] if effects else []
    removed, kept = await call.use_cases.edits.take_back(call, effects, text, name)
    lines = [say("chat.edit_slip")] if kept.fact else []
    if undone := await call.use_cases.edits.undo_others(call, effects, say.language):
        lines.append((await receipts(undone, call)).text)
    if removed.fact:
        lines.append(say("chat.edit_removed_fact", fact=fact_line(removed.fact)))
    lines += [cancellation(each, say) for each in removed.reminders]
    return lines + [about(each, "remind.kept", say) for each in kept.reminders]
