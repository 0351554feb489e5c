"""Commands that forget a fact or something that was said, and erase its copies."""

from collections.abc import Sequence

from bot.commands.call import Button, Call, Reply, clipped, fact_line, number_in
from bot.commands.history import heading
from bot.commands.paging import Page
from router_core.actions.deeds import FactDeed
from router_core.actions.union import ForgetFact
from router_core.memory.forgetting import Found, Receipt, handle_of
from router_core.memory.mentions import Statement
from router_core.types import ArchivedMessage, Fact
from router_core.usecases import FilePassage
from router_core.usecases.forgetting import STATEMENTS_LISTED

_PAGE = 8
_SHOWN_CHARS = 200

_Rows = list[tuple[Button, ...]]


async def forget(call: Call) -> ForgetFact | Reply:
    if not call.argument:
        return Reply(call.say("memory.forget_usage"))
    if (number := number_in(call.argument)) is None:
        return ForgetFact(call.argument)
    if call.is_spoken:  # "forget 2" may be about the second item of an answer
        return await offer_to_forget(call, await call.use_cases.forgetting.fact(call, number))
    return ForgetFact(id=number)


async def receipt(deed: FactDeed, call: Call) -> Reply:
    if deed.found:
        return await _matches(call, deed.query, deed.found)
    if not deed.receipt:
        return Reply(call.say("undo.unsaved", text=clipped(deed.texts[0])))
    lines = [call.say("memory.forgotten", id=deed.receipt.number)]
    if deed.was_shared:
        lines.append(call.say("erase.was_shared"))
    return await _offer_to_erase(call, deed.receipt, lines)


async def forget_said(call: Call) -> Reply:
    """`/forget_said SEARCH [MESSAGE|latest]`. With neither, all that the search listed."""
    search, _, which = call.argument.partition(" ")
    query = (await call.use_cases.searches.saved(call, number_in(search))).query
    if which == "latest":
        return await _latest(call, query, [])
    receipt = await call.use_cases.forgetting.forget_said(call, query, which)
    return await _offer_to_erase(call, receipt, [call.say("memory.forgotten_said")])


async def erase(call: Call) -> Reply:
    """`/erase NUMBER [PAGE|yes|no]`, of a fact that was forgotten."""
    first, _, answer = call.argument.partition(" ")
    forgetting, number = call.use_cases.forgetting, number_in(first)
    if number is None or not (hidden := await forgetting.hidden(call, number)):
        return Reply(call.say("erase.nothing"), manner="toast")
    if answer == "no":
        return Reply(call.say("erase.kept", id=number))
    if answer == "yes":
        is_scrubbed = await forgetting.erase(call, number)
        done = call.say("erase.done" if is_scrubbed else "erase.done_but_busy", count=len(hidden))
        return Reply(f"{done}\n\n{call.say('erase.copies')}")
    copies: list[ArchivedMessage | FilePassage] = [*hidden.messages, *hidden.passages]
    page = Page.of(number_in(answer), len(copies), _PAGE)
    lines = [call.say("erase.confirm", count=len(copies), page=page.number, pages=page.count)]
    lines += [
        f"{_title(call, each)}\n{clipped(each.text, _SHOWN_CHARS)}" for each in copies[page.items]
    ]
    choices = tuple(
        call.button(f"erase.{word}", f"/erase {number} {word}") for word in ("yes", "no")
    )
    return Reply("\n\n".join(lines), (*page.buttons(call, f"/erase {number}"), choices))


async def offer_to_forget(call: Call, fact: Fact) -> Reply:
    lines, rows = _listed_facts(call, Found([fact], [], []))
    await call.use_cases.dialogs.await_yes(call, lines[0], rows[0][0].command)
    return Reply("\n\n".join(lines), tuple(rows))


def _title(call: Call, source: ArchivedMessage | FilePassage) -> str:
    if isinstance(source, FilePassage):
        return call.say("erase.passage", name=source.name)
    return heading(source, call)


async def _matches(call: Call, query: str, found: Found) -> Reply:
    lines, rows = _listed_facts(call, found)
    if not (rows or found.statements):
        return await _latest(call, query, [call.say("memory.no_match")])
    search = (await call.use_cases.searches.save(call, query)).id
    if statements := found.statements[:STATEMENTS_LISTED]:
        key = "memory.also_said" if rows else "memory.only_said"
        said, buttons = _listed_statements(call, statements, search)
        lines += [call.say(key, count=len(found.statements)), *said]
        if len(statements) > 1:
            buttons.append((call.button("memory.forget_listed", f"/forget_said {search}"),))
        elif not rows:
            command = buttons[0][0].command
            buttons = [(call.button("memory.forget_said", command),)]
        rows += buttons
    if len(found.facts) == 1 or len(rows) == 1:
        await call.use_cases.dialogs.await_yes(call, lines[0], rows[0][0].command)
    rows.append((call.button("memory.something_else", f"/forget_said {search} latest"),))
    return Reply("\n\n".join(lines), tuple(rows))


async def _latest(call: Call, query: str, lines: list[str]) -> Reply:
    if not (statements := await call.use_cases.forgetting.latest_statements(call, query)):
        return Reply(call.say("memory.no_match"))
    search = (await call.use_cases.searches.save(call, query)).id
    said, rows = _listed_statements(call, statements, search)
    return Reply("\n\n".join([*lines, call.say("memory.latest"), *said]), tuple(rows))


def _listed_facts(call: Call, found: Found) -> tuple[list[str], _Rows]:
    lines, rows = [], _Rows()
    for fact in found.facts[:_PAGE]:
        earlier = [
            call.say("memory.earlier", text=clipped(version.was.text, _SHOWN_CHARS))
            for version in found.versions
            if version.fact_id == fact.id
        ]
        lines.append("\n".join([fact_line(fact), *earlier[:2]]))
        rows.append((call.button("memory.forget_button", f"/forget {fact.id}", id=fact.id),))
    return [call.say("memory.matches"), *lines] if lines else [], rows


def _listed_statements(
    call: Call, statements: Sequence[Statement], search: int
) -> tuple[list[str], _Rows]:
    lines, rows = [], _Rows()
    for number, each in enumerate(statements, 1):
        lines.append(f"{number}. {_title(call, each.source)}\n{clipped(each.text, _SHOWN_CHARS)}")
        command = f"/forget_said {search} {handle_of(each)}"
        rows.append((call.button("memory.forget_message", command, number=number),))
    return lines, rows


async def _offer_to_erase(call: Call, receipt: Receipt, lines: list[str]) -> Reply:
    if receipt.files_on_disk:
        lines.append(call.say("erase.on_disk", names=clipped(", ".join(receipt.files_on_disk))))
    rows = _Rows()
    for reminder in receipt.reminders[:_PAGE]:
        lines.append(call.say("erase.in_reminder", text=clipped(reminder.text, _SHOWN_CHARS)))
        rows.append((call.button("erase.cancel_reminder", f"/reminder cancel {reminder.id}"),))
    if not (hidden := await call.use_cases.forgetting.hidden(call, receipt.number)):
        return Reply("\n\n".join([*lines, call.say("erase.copies")]), tuple(rows))
    if hidden.messages:
        lines.append(call.say("erase.offer", count=len(hidden.messages)))
    if names := sorted({each.name for each in hidden.passages}):
        lines.append(call.say("erase.offer_files", names=clipped(", ".join(names))))
    review = call.button("erase.review", f"/erase {receipt.number}")
    return Reply("\n\n".join(lines), ((review,), *rows))
