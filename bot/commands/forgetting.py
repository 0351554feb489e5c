"""Commands that forget a fact, and erase the messages that hold it."""

from collections.abc import Sequence

from bot.commands.call import Call, Reply, number_in
from bot.commands.history import heading
from bot.commands.outcomes import clipped, fact_line
from bot.commands.paging import Page, stored_search
from router_core.types import GLOBAL, ArchivedMessage, Fact, NewFact, utc_now

_PAGE = 8


async def forget(call: Call) -> Reply:
    if not call.argument:
        return Reply(call.say("memory.forget_usage"))
    if (number := number_in(call.argument)) is None:
        return await _matches(call)
    if not (fact := await call.app.store.facts.get(number, scopes=call.writable)):
        return Reply(call.say("memory.no_such_fact", id=number))
    # In words, "forget 2" may be about the second item of an answer.
    return offer_to_forget(call, [fact]) if call.is_spoken else await _forget(call, fact)


async def forget_said(call: Call) -> Reply:
    """What was said and never saved is saved for a moment, and forgotten like any fact."""
    if not (search := await stored_search(call)):
        return Reply(call.say("page.expired"))
    [(fact, _)] = await call.app.store.facts.add([NewFact(search[1], call.place.scope)], utc_now())
    return await _forget(call, fact, "memory.forgotten_said")


async def _matches(call: Call) -> Reply:
    if facts := await call.app.memory.search(call.argument, scopes=call.writable):
        return offer_to_forget(call, facts[:_PAGE])
    if not (said := await call.app.forgetting.saying(call.argument, call.place.scope)):
        return Reply(call.say("memory.no_match"))
    search = await call.app.store.searches.add(call.argument, call.place.scope)
    lines = [call.say("memory.only_said", count=len(said)), *_shown(said[:_PAGE], call)]
    return Reply(
        "\n\n".join(lines), ((call.button("memory.forget_said", f"/forget_said {search}"),),)
    )


async def _forget(call: Call, fact: Fact, key: str = "memory.forgotten") -> Reply:
    await call.app.forgetting.forget(fact, call.place.readable)
    lines = [call.say(key, id=fact.id), *[call.say("erase.was_shared")] * (fact.scope == GLOBAL)]
    if held := await call.app.store.erasure.holding(fact.id, scopes=call.writable):
        button = call.button("erase.review", f"/erase {fact.id}")
        return Reply("\n\n".join([*lines, call.say("erase.offer", count=len(held))]), ((button,),))
    return Reply("\n\n".join([*lines, call.say("erase.copies")]))


def _shown(messages: Sequence[ArchivedMessage], call: Call) -> list[str]:
    return [f"{heading(each, call)}\n{clipped(each.text, 200)}" for each in messages]


def offer_to_forget(call: Call, facts: Sequence[Fact]) -> Reply:
    rows = tuple((call.button("memory.forget_button", f"/forget {f.id}", id=f.id),) for f in facts)
    return Reply("\n\n".join([call.say("memory.matches"), *map(fact_line, facts)]), rows)


async def erase(call: Call) -> Reply:
    """`/erase NUMBER [PAGE|yes|no]`, of a fact that was forgotten."""
    first, _, answer = call.argument.partition(" ")
    number, erasure = number_in(first), call.app.store.erasure
    held = [] if number is None else await erasure.holding(number, scopes=call.writable)
    if number is None or not held:
        return Reply(call.say("erase.nothing"))
    if answer == "no":
        return Reply(call.say("erase.kept", id=number))
    if answer == "yes":
        count, is_scrubbed = await erasure.erase(number, scopes=call.writable)
        done = call.say("erase.done" if is_scrubbed else "erase.done_but_busy", count=count)
        return Reply(f"{done}\n\n{call.say('erase.copies')}")
    page = Page.of(number_in(answer), len(held), _PAGE)
    title = call.say("erase.confirm", count=len(held), page=page.number, pages=page.count)
    choices = tuple(
        call.button(f"erase.{word}", f"/erase {number} {word}") for word in ("yes", "no")
    )
    buttons = (*page.buttons(call, f"/erase {number}"), choices)
    return Reply("\n\n".join([title, *_shown(held[page.items], call)]), buttons)
