"""Commands that forget a fact, and erase the messages that hold it."""

from collections.abc import Sequence

from bot.commands.call import Call, Reply, number_in
from bot.commands.history import heading
from bot.commands.outcomes import clipped, fact_line
from router_core.types import Fact

_MATCHES_SHOWN = 8


async def forget(call: Call) -> Reply:
    if not call.argument:
        return Reply(call.say("memory.forget_usage"))
    if (number := number_in(call.argument)) is None:
        matches = await call.app.memory.search(call.argument, scopes=call.writable)
        if not matches:
            return Reply(call.say("memory.no_match"))
        return offer_to_forget(call, matches[:_MATCHES_SHOWN])
    if not (fact := await call.app.store.facts.get(number, scopes=call.writable)):
        return Reply(call.say("memory.no_such_fact", id=number))
    await call.app.forgetting.forget(fact, call.place.readable)
    text = call.say("memory.forgotten", id=number)
    if held := await call.app.store.erasure.holding(number, scopes=call.writable):
        button = call.button("erase.review", f"/erase {number}")
        return Reply(f"{text} {call.say('erase.offer', count=len(held))}", ((button,),))
    return Reply(f"{text}\n\n{call.say('erase.copies')}")


def offer_to_forget(call: Call, facts: Sequence[Fact]) -> Reply:
    rows = tuple((call.button("memory.forget_button", f"/forget {f.id}", id=f.id),) for f in facts)
    return Reply("\n\n".join([call.say("memory.matches"), *map(fact_line, facts)]), rows)


async def erase(call: Call) -> Reply:
    """`/erase NUMBER [yes|no]`, of a fact that was forgotten."""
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
    shown = (f"{heading(each, call)}\n{clipped(each.text, 200)}" for each in held[:_MATCHES_SHOWN])
    buttons = tuple(
        call.button(f"erase.{word}", f"/erase {number} {word}") for word in ("yes", "no")
    )
    return Reply("\n\n".join([call.say("erase.confirm", count=len(held)), *shown]), (buttons,))
