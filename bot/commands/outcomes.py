"""Tells a person what became of a fact, and takes their answer to a suggestion."""

from dataclasses import replace

from bot.commands.call import Button, Call, Reply, number_in
from bot.locales import Texts
from router_core.memory.editor import Outcome, Result
from router_core.text.words import has_cyrillic
from router_core.types import Change, Fact, Proposal, Source

_LISTED_CHARS = 300


def fact_line(fact: Fact) -> str:
    return f"#{fact.id} {clipped(fact.with_tags)}"


def clipped(text: str, chars: int = _LISTED_CHARS) -> str:
    return text[:chars] + "…" * (len(text) > chars)


def not_yours(call: Call) -> Reply:
    return Reply(call.say("memory.not_yours"), manner="toast")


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
    """Unasked, so it is in the language in which the fact was stated."""
    subject = outcome.proposal.new if outcome.proposal else outcome.fact
    russian = subject is not None and has_cyrillic(subject.origin.quote)
    return await describe(outcome, replace(call, say=Texts("ru" if russian else "en")))


async def suggestion(call: Call) -> Reply:
    """`/suggestion [NUMBER yes|no]`. Alone, it shows the latest one that waits."""
    number, _, answer = call.argument.partition(" ")
    waiting = await call.app.store.proposals.waiting(scopes=call.writable)
    if not call.argument:
        return await offer(waiting[0], call) if waiting else Reply(call.say("suggestion.none"))
    proposal = next((each for each in waiting if each.id == number_in(number)), None)
    if proposal is None:
        return Reply(call.say("suggestion.gone"))
    if answer in ("yes", "no") and not await _may_settle(call, proposal, accepts=answer == "yes"):
        return not_yours(call)
    if answer == "yes":
        reply = await describe(await call.app.fact_editor.accept(proposal), call)
    elif answer == "no":
        await call.app.fact_editor.decline(proposal)
        reply = Reply(call.say("suggestion.kept" if proposal.saved_id else "suggestion.declined"))
    else:
        return await offer(proposal, call)
    return replace(reply, buttons=(*reply.buttons, *await waiting_button(call)))


async def _may_settle(call: Call, proposal: Proposal, *, accepts: bool) -> bool:
    """Accepting changes the older fact, so that is for its author. Either author may decline."""
    target = await call.app.store.facts.get(proposal.target_id or 0, scopes=call.writable)
    may_propose = call.may_change(proposal.new.author)
    if target is None:
        return may_propose
    return call.may_change(target.author) or (may_propose and not accepts)


async def waiting_button(call: Call) -> tuple[tuple[Button, ...], ...]:
    count = len(await call.app.store.proposals.waiting(scopes=call.writable))
    return ((call.button("suggestion.waiting", "/suggestion", count=count),),) if count else ()


async def offer(proposal: Proposal, call: Call, shown: Fact | None = None) -> Reply:
    """`shown` is a fact that the person sees just above."""
    facts, scopes = call.app.store.facts, [proposal.new.scope]
    target = await facts.get(proposal.target_id or 0, scopes=scopes)
    saved = await facts.get(proposal.saved_id or 0, scopes=scopes)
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
    return Reply(text, (buttons,))
