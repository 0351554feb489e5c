"""Tells a person what became of a fact, and takes their answer to a suggestion."""

from dataclasses import replace

from bot.commands.call import Button, Call, Reply, Rows, clipped, fact_line, number_in
from bot.locales import Texts
from router_core.memory.editor import Outcome, Result
from router_core.text.words import has_cyrillic
from router_core.types import Change, Fact, Proposal, Source


async def describe(outcome: Outcome, call: Call) -> Reply:
    fact, lines, buttons = outcome.fact, [], list[Button]()
    if fact:
        lines.append(call.say(f"outcome.{outcome.result}", fact=fact_line(fact)))
        if outcome.version_id:
            buttons.append(
                call.button("fact.undo", f"/fact {fact.id} restore {outcome.version_id}")
            )
        elif outcome.result is Result.SAVED and fact.origin.source is Source.EXTRACTED:
            buttons.append(call.button("fact.undo", f"/fact {fact.id} undo"))
    if outcome.proposal and outcome.result is Result.KNOWN:
        buttons.append(
            call.button("suggestion.save_anyway", f"/suggestion {outcome.proposal.id} yes")
        )
    elif outcome.proposal:
        offered = await offer(outcome.proposal, call, shown=fact)
        return Reply("\n\n".join([*lines, offered.text]), offered.buttons)
    return Reply("\n\n".join(lines), (tuple(buttons),) if buttons else ())


async def notice(outcome: Outcome, call: Call) -> Reply:
    """Tells of an extracted fact, in the language in which it was stated."""
    subject = outcome.proposal.new if outcome.proposal else outcome.fact
    russian = subject is not None and has_cyrillic(subject.origin.quote)
    return await describe(outcome, replace(call, say=Texts("ru" if russian else "en")))


async def suggestion(call: Call) -> Reply:
    """`/suggestion [NUMBER yes|no]`. Alone, it shows the latest one that waits."""
    number, _, answer = call.argument.partition(" ")
    waiting = await call.use_cases.facts.proposals(call)
    if not call.argument:
        return await offer(waiting[0], call) if waiting else Reply(call.say("suggestion.none"))
    proposal = next((each for each in waiting if each.id == number_in(number)), None)
    if proposal is None:
        return Reply(call.say("suggestion.gone"))
    if answer not in ("yes", "no"):
        return await offer(proposal, call)
    if outcome := await call.use_cases.facts.settle(call, proposal, accepts=answer == "yes"):
        reply = await describe(outcome, call)
    else:
        reply = Reply(call.say("suggestion.kept" if proposal.saved_id else "suggestion.declined"))
    return replace(reply, buttons=(*reply.buttons, *await waiting_button(call)))


async def waiting_button(call: Call) -> Rows:
    count = len(await call.use_cases.facts.proposals(call))
    return ((call.button("suggestion.waiting", "/suggestion", count=count),),) if count else ()


async def offer(proposal: Proposal, call: Call, shown: Fact | None = None) -> Reply:
    """`shown` is a fact that the person sees just above."""
    target, saved = await call.use_cases.facts.facts_in(proposal)
    new = fact_line(saved) if saved else clipped(proposal.new.text)
    if target is None:
        text, yes = call.say("suggestion.create", new=new), "suggestion.save"
    else:
        merges = proposal.change is Change.MERGE
        key, yes = ("alike", "suggestion.merge") if merges else ("conflict", "suggestion.replace")
        text = call.say(f"suggestion.{key}", old=fact_line(target), new=new)
        if shown and saved and shown.id == saved.id:
            text = call.say(f"suggestion.{key}_with", old=fact_line(target))
    no = "suggestion.keep_both" if saved else "suggestion.skip"
    choices = ((yes, "yes"), (no, "no"))
    buttons = tuple(call.button(key, f"/suggestion {proposal.id} {word}") for key, word in choices)
    await call.use_cases.dialogs.await_yes(call, text[:10], *(button.command for button in buttons))
    return Reply(text, (buttons,))
