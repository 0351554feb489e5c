"""`/digest`: the day's reminders, open lists and, for an admin, the night's alerts and watches."""

from bot.commands.call import Call, Reply, clipped
from bot.commands.lists import list_title
from bot.commands.watches import watch_line
from bot.reports.alerts import group_lines

_SHOWN = 12
_ITEM_CHARS = 80


async def digest(call: Call) -> Reply:
    say = call.say
    sections = {"digest.reminders": await _reminders(call), "digest.lists": await _lists(call)}
    if call.is_admin and not call.chat.is_group:
        sections["digest.alerts"] = group_lines(await call.use_cases.alerts.of_the_night(call), say)
        sections["digest.watches"] = await _watches(call)
    parts = ["\n".join([say(key), *lines]) for key, lines in sections.items() if lines]
    return Reply("\n\n".join(parts) or say("digest.empty"))


async def _reminders(call: Call) -> list[str]:
    today = call.at.astimezone(call.zone).date()
    lines = [
        f"{due:%H:%M} {clipped(each.text, _ITEM_CHARS) or call.say('remind.no_text')}"
        for each in await call.use_cases.reminders.waiting(call)
        if each.kind == "reminder" and (due := each.due.astimezone(call.zone)).date() <= today
    ]
    return _first(lines, call)


async def _lists(call: Call) -> list[str]:
    lists: dict[str, list[str]] = {}
    for item in await call.use_cases.lists.items(call):
        lists.setdefault(item.list, []).append(clipped(item.text, _ITEM_CHARS))
    lines = [
        f"{list_title(n, call.say)}: {', '.join(_first(its, call))}" for n, its in lists.items()
    ]
    return _first(lines, call)


async def _watches(call: Call) -> list[str]:
    every = await call.use_cases.watches.listed(call)
    notable = [each for each in every if each.is_paused or each.state.down_since]
    lines = _first([watch_line(each, call.say) for each in notable], call)
    well = len(every) - len(notable)
    return [*lines, call.say("digest.well", count=well)] if well else lines


def _first(lines: list[str], call: Call) -> list[str]:
    more = len(lines) - _SHOWN
    return [*lines[:_SHOWN], call.say("digest.more", count=more)] if more > 0 else lines
