"""The command that searches the archive."""

from dataclasses import replace
from datetime import UTC, datetime

from bot.commands.call import Call, Reply, number_in
from bot.commands.paging import Page, stored_search
from router_core.memory.history.excerpts import excerpt, matches
from router_core.types import ArchivedMessage
from router_core.usecases.searches import Search

_PAGE = 5
_MAX_SECONDS = 2**35
_EXCERPT_CHARS = 240
_MARKS_PER_EXCERPT = 12  # Telegram drops a message's styles after about a hundred


async def search_history(call: Call) -> Reply:
    if not call.argument:
        return Reply(call.say("history.usage"))
    return await _results(call, await call.use_cases.searches.save(call, call.argument), 1)


async def more_history(call: Call) -> Reply:
    """`[at SECONDS] SEARCH PAGE`. On every page, "yesterday" counts from the search's own time."""
    if call.argument.startswith("at "):
        seconds, _, rest = call.argument.removeprefix("at ").partition(" ")
        at = datetime.fromtimestamp(min(number_in(seconds) or 0, _MAX_SECONDS), UTC)
        call = replace(call, argument=rest, at=at)
    return await _results(call, *await stored_search(call))


def heading(message: ArchivedMessage, call: Call) -> str:
    who = message.speaker[:40] or call.say(f"history.{message.author}")
    return f"{message.at.astimezone(call.zone):%Y-%m-%d} · {who}"


async def _results(call: Call, search: Search, number: int | None) -> Reply:
    if not (hits := await call.use_cases.searches.history(call, search.query)):
        return Reply(call.say("history.nothing"))
    page, marks = Page.of(number, len(hits), _PAGE), list[tuple[int, int]]()
    text = call.say("page.found", total=len(hits), page=page.number, pages=page.count)
    for hit in hits[page.items]:
        text += f"\n\n{heading(hit.message, call)}\n"
        part = excerpt(hit.message, hit.stems, _EXCERPT_CHARS).text
        spans = matches(part, hit.stems)[:_MARKS_PER_EXCERPT]
        marks += ((len(text) + start, len(text) + end) for start, end in spans)
        text += part
    buttons = page.buttons(call, f"/more_history at {int(call.at.timestamp())} {search.id}")
    return Reply(text, buttons, tuple(marks))
