"""Commands that save, list and search facts."""

from collections.abc import Sequence
from dataclasses import replace

from bot.commands import editing
from bot.commands.call import Button, Call, Reply, in_rows, number_in
from bot.commands.outcomes import describe, fact_line, waiting_button
from bot.commands.paging import Page, stored_search
from bot.commands.pins import can_be_pinned
from router_core.memory.editor import Outcome, Result
from router_core.store.facts import fact_key
from router_core.text.tags import MAX_FACT_CHARS, fact_from_note
from router_core.types import GLOBAL, Change, Fact, NewFact

_PAGE = 10


async def remember(call: Call) -> Reply:
    new = fact_from_note(call.argument, call.chat.scope)
    if not new.text:
        return Reply(call.say("memory.remember_usage"))
    if len(new.text) > MAX_FACT_CHARS:
        return Reply(call.say("memory.too_long", limit=MAX_FACT_CHARS))
    new, store = replace(new, author=call.chat.person, message=call.source), call.app.store
    if call.is_edit:
        if saved := await saved_by_message(call):
            return await _rewrite(call, saved, new)
        earlier_id = await store.inbox.fact_of(call.source)
        earlier = earlier_id and await store.facts.get(earlier_id, scopes=call.chat.readable)
        # Unless the message only repeated a fact that still stands, it has nothing left to change.
        if earlier_id and (not earlier or earlier.message == call.source):
            return Reply(call.say("chat.edit_of_a_lost_fact", id=earlier_id))
    outcome = await call.app.fact_editor.remember(new)
    if outcome.fact:
        await store.inbox.note_fact(call.source, call.chat.person, outcome.fact.id)
    return await describe(outcome, call)


async def saved_by_message(call: Call) -> Fact | None:
    """The fact that this message saved, if it is still the sender's to change."""
    if not call.source:
        return None
    fact = await call.app.store.facts.saved_by(call.source, scopes=call.writable)
    is_own = fact and (fact.author == call.chat.person or call.may_change(fact.author))
    return fact if is_own else None


async def _rewrite(call: Call, fact: Fact, new: NewFact) -> Reply:
    app = call.app
    if new.text == fact.text:
        return await describe(Outcome(Result.KNOWN, fact), call)
    if fact.pinned and not await can_be_pinned(call, replace(fact, text=new.text)):
        return Reply(call.say("fact.too_many_pins"))
    # A fact with the same text would be merged into this one, and so change hands.
    for other in await app.memory.neighbours(new.text, fact.scope):
        is_twin = other.id != fact.id and fact_key(other.text) == fact_key(new.text)
        if is_twin and not call.may_change(other.author):
            return Reply(call.say("chat.edit_repeats_a_fact", fact=fact_line(other)))
    return await describe(await app.fact_editor.rewrite(fact, new, Change.EDIT), call)


async def memory(call: Call) -> Reply:
    """`/memory [PAGE | #FACT | WORDS]`. A number past the last page is looked for."""
    store, scopes, number = call.app.store.facts, call.chat.readable, number_in(call.argument)
    if number is not None and call.argument.startswith("#"):
        return await editing.fact(call)
    total = await store.count(scopes=scopes)
    page = Page.of(number, total, _PAGE)
    if not total:
        return Reply(call.say("memory.empty"), await waiting_button(call))
    if call.argument and (number is None or number > max(page.count, 99)):
        search = await call.app.store.searches.add(call.argument, call.chat.scope)
        return await _found(call, search, call.argument, 1)
    facts = await store.newest(scopes=scopes, limit=_PAGE, offset=page.items.start)
    title = call.say("memory.page", total=total, page=page.number, pages=page.count)
    return _listing(
        call, title, facts, (*page.buttons(call, "/memory"), *await waiting_button(call))
    )


async def more_facts(call: Call) -> Reply:
    search = await stored_search(call)
    return await _found(call, *search) if search else Reply(call.say("page.expired"))


async def _found(call: Call, search: int, query: str, number: int | None) -> Reply:
    if not (facts := await call.app.memory.search(query, scopes=call.chat.readable)):
        return Reply(call.say("memory.not_found"))
    page = Page.of(number, len(facts), _PAGE)
    title = call.say("page.found", total=len(facts), page=page.number, pages=page.count)
    return _listing(call, title, facts[page.items], page.buttons(call, f"/more_facts {search}"))


def _listing(
    call: Call, title: str, facts: Sequence[Fact], more: tuple[tuple[Button, ...], ...]
) -> Reply:
    lines = [title]
    for fact in facts:
        flags = {"memory.pinned": fact.pinned, "memory.shared": fact.scope == GLOBAL}
        details = [call.say(key) for key, applies in flags.items() if applies]
        details.append(call.say("memory.uses", count=fact.use_count))
        lines.append(f"{fact_line(fact)} ({', '.join(details)})")
    cards = [Button(f"#{fact.id}", f"/fact {fact.id}") for fact in facts]
    return Reply("\n\n".join(lines), (*in_rows(cards, 5), *more))
