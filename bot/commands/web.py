"""`/web`, the offer to look, and the receipt for a page."""

from dataclasses import replace

from bot.commands import documents
from bot.commands.call import Call, Reply, clipped, number_in
from bot.reports.web import miss_line
from router_core.actions.deeds import WebDeed
from router_core.types import Miss, TurnRequest
from router_core.usecases.dialogs import Awaited

_LABEL_CHARS = 40


async def web(call: Call) -> Reply | TurnRequest:
    """`/web URL [QUESTION]` or `/web QUERY`."""
    if call.argument.strip():
        return call.use_cases.web.look_up(call, call.argument)
    await call.use_cases.dialogs.await_answer(call, Awaited("web", ""))
    return Reply(call.say("web.ask_what"))


async def lookup(call: Call) -> TurnRequest:
    """`/lookup OFFER yes|no`."""
    number, _, word = call.argument.partition(" ")
    return await call.use_cases.web.answer_offer(call, number_in(number) or 0, word == "yes")


async def keep_pages(call: Call) -> Reply | None:
    """None unless the last answer was about pages that the person had just had read."""
    ids = await call.use_cases.web.pages_just_read(call)
    replies = [await documents.docs(replace(call, argument=f"keep d{each}")) for each in ids]
    rows = dict.fromkeys(row for reply in replies for row in reply.buttons)
    return Reply("\n".join(reply.text for reply in replies), tuple(rows)) if replies else None


async def receipt(deed: WebDeed, call: Call, *, is_last: bool) -> Reply:
    """Empty where the notes under the answer will say it."""
    if deed.status == "asked":
        return await _offer(deed, call)
    if deed.attached:
        return documents.receipt(call, deed.attached, keeps=deed.lookup.keeps)
    if not (deed.problem and is_last):
        return Reply("")
    miss = Miss(deed.lookup.targets[0], deed.problem, deed.values)
    return Reply(miss_line(miss, deed.lookup, call.say))


async def _offer(deed: WebDeed, call: Call) -> Reply:
    links, query, say = deed.lookup.links, deed.lookup.query, call.say
    yes, no = f"/lookup {deed.id} yes", f"/lookup {deed.id} no"
    if query:
        text = say("web.offer_search", query=query)
        buttons = [call.button("web.search_button", yes, query=clipped(query, _LABEL_CHARS))]
    else:
        text = say("web.offer_links" if links[1:] else "web.offer_link", links="\n".join(links))
        shown = ", ".join(link.split("://", 1)[-1] for link in links)
        buttons = [call.button("web.open_button", yes, links=clipped(shown, _LABEL_CHARS))]
    if deed.question:
        can_do_without = deed.lookup.need != "sole"
        if can_do_without:
            buttons.append(call.button("web.without_button", no))
        about = deed.lookup.targets[0]
        await call.use_cases.dialogs.await_yes(call, about, yes, no if can_do_without else "")
    return Reply(text, tuple((button,) for button in buttons))
