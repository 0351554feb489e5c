"""Commands that save, list and search facts."""

from collections.abc import Sequence
from dataclasses import replace

from bot.commands import fact_card
from bot.commands.call import Button, Call, Reply, Rows, fact_line, in_rows, number_in
from bot.commands.outcomes import describe, waiting_button
from bot.commands.paging import Page, stored_search
from router_core.actions.deeds import FactDeed
from router_core.actions.union import SaveFact
from router_core.types import GLOBAL, Fact, Topic
from router_core.usecases.searches import Search

_PAGE = 10


async def remember(call: Call) -> SaveFact:
    return SaveFact(call.argument or call.quoted)


async def receipt(deed: FactDeed, call: Call) -> Reply:
    if deed.outcome:
        return describe(deed.outcome, call)
    return await memory(replace(call, argument=""))


async def memory(call: Call) -> Reply:
    """`/memory [PAGE | #FACT | WORDS]`. A number past the last page is looked for."""
    number = number_in(call.argument)
    if number is not None and call.argument.startswith("#"):
        return await fact_card.fact(call)
    if not (total := await call.use_cases.facts.count(call)):
        return Reply(call.say("memory.empty"), await waiting_button(call))
    page = Page.of(number, total, _PAGE)
    if call.argument and (number is None or number > max(page.count, 99)):
        return await _found(call, await call.use_cases.searches.save(call, call.argument), 1)
    facts = await call.use_cases.facts.by_topic(call, _PAGE, page.items.start)
    title = call.say("memory.page", total=total, page=page.number, pages=page.count)
    buttons = page.buttons(call, "/memory")
    personal = await call.use_cases.facts.count_personal(call)
    if page.items.stop + _PAGE <= personal < total:
        buttons += ((call.button("memory.to_things", f"/memory {personal // _PAGE + 1}"),),)
    buttons += await waiting_button(call)
    return _listing(call, title, facts, buttons, has_headings=personal > 0)


async def more_facts(call: Call) -> Reply:
    return await _found(call, *await stored_search(call))


async def _found(call: Call, search: Search, number: int | None) -> Reply:
    if not (facts := await call.use_cases.searches.facts(call, search.query)):
        return Reply(call.say("memory.not_found"))
    page = Page.of(number, len(facts), _PAGE)
    title = call.say("page.found", total=len(facts), page=page.number, pages=page.count)
    return _listing(call, title, facts[page.items], page.buttons(call, f"/more_facts {search.id}"))


def _listing(
    call: Call, title: str, facts: Sequence[Fact], more: Rows, *, has_headings: bool = False
) -> Reply:
    lines = [title]
    for fact in facts:
        topic = Topic.THING if fact.scope == GLOBAL else fact.about.topic
        if has_headings and (heading := f"▸ {call.say(f'topic.{topic}')}") not in lines:
            lines.append(heading)
        flags = {"memory.pinned": fact.pinned, "memory.shared": fact.scope == GLOBAL}
        details = [call.say(key) for key, applies in flags.items() if applies]
        if fact.about.until:
            details.append(fact_card.term(call, fact.about.until))
        details.append(call.say("memory.uses", count=fact.use_count))
        lines.append(f"{fact_line(fact)} ({', '.join(details)})")
    cards = [Button(f"#{fact.id}", f"/fact {fact.id}") for fact in facts]
    return Reply("\n\n".join(lines), (*in_rows(cards, 5), *more))
