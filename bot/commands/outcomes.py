"""Tells a person what became of a fact, and takes their answer to a suggestion."""

from collections.abc import Sequence
from dataclasses import replace

from bot.commands.call import Call, Reply, Rows, fact_line, in_rows, number_in, said_by
from bot.locales import Texts
from router_core.memory.editor import Outcome, Result
from router_core.types import Change, Proposal, Source

_OFFERED_AT_ONCE = 5  # their numbers must fit in a button


def describe(outcome: Outcome, call: Call) -> Reply:
    assert outcome.fact
    fact, undo = outcome.fact, ""
    if outcome.version_id:
        undo = f"/fact {fact.id} restore {outcome.version_id}"
    elif outcome.result is Result.SAVED and fact.origin.source is Source.EXTRACTED:
        undo = f"/fact {fact.id} undo"
    text = call.say(f"outcome.{outcome.result}", fact=fact_line(fact))
    return Reply(text, ((call.button("fact.undo", undo),),) if undo else ())


async def notices(outcomes: Sequence[Outcome], call: Call) -> list[Reply]:
    """Tells of one person's facts, in their language. What is asked comes last, as one question."""
    first = outcomes[0].subject
    call = replace(call, say=Texts.for_text(first.origin.quote or first.text))
    told = [describe(each, call) for each in outcomes if each.fact]
    proposals = [each.proposal for each in outcomes if each.proposal]
    return [*told, await offer(call, *proposals[:_OFFERED_AT_ONCE])] if proposals else told


async def suggestion(call: Call) -> Reply:
    """`/suggestion [NUMBER[,NUMBER…] [yes|no|both]]`. Alone, it shows the latest one that waits."""
    numbers, _, answer = call.argument.partition(" ")
    waiting = await call.use_cases.facts.proposals(call)
    if not call.argument:
        return await offer(call, waiting[0]) if waiting else Reply(call.say("suggestion.none"))
    ids = {number_in(each) for each in numbers.split(",")}
    if not (chosen := [each for each in reversed(waiting) if each.id in ids]):
        return Reply(call.say("suggestion.gone"))
    if answer not in ("yes", "no", "both"):
        return await offer(call, chosen[0])
    replies = [await _settle(call, proposal, answer) for proposal in chosen]
    undos = [button for reply in replies for row in reply.buttons for button in row]
    if undos[1:]:
        undos = [call.button("undo.numbered", e.command, number=n) for n, e in enumerate(undos, 1)]
    text = "\n\n".join(dict.fromkeys(reply.text for reply in replies))
    return Reply(text, (*in_rows(undos), *await waiting_button(call)))


async def _settle(call: Call, proposal: Proposal, answer: str) -> Reply:
    facts = call.use_cases.facts
    if answer == "both" and not proposal.saved_id:
        return describe(await facts.keep_both(call, proposal), call)
    if outcome := await facts.settle(call, proposal, accepts=answer == "yes"):
        return describe(outcome, call)
    return Reply(call.say("suggestion.kept" if proposal.saved_id else "suggestion.declined"))


async def waiting_button(call: Call) -> Rows:
    count = len(await call.use_cases.facts.proposals(call))
    return ((call.button("suggestion.waiting", "/suggestion", count=count),),) if count else ()


async def offer(call: Call, *proposals: Proposal) -> Reply:
    questions = [await _question(call, each) for each in proposals]
    text, (yes, no) = "\n\n".join(each for each, _ in questions), questions[0][1]
    command = f"/suggestion {','.join(str(each.id) for each in proposals)}"
    more = {}
    if proposals[1:]:
        yes, no, more = "yes_to_all", "skip", {"one_by_one": command}
        if not any(each.target_id for each in proposals):
            lines = (f"• {said_by(each.new.speaker, each.new.text)}" for each in proposals)
            text = call.say("suggestion.create", new="\n".join(lines))
    elif proposals[0].target_id and not proposals[0].saved_id:
        more = {"keep_both": f"{command} both"}
    choices = {yes: f"{command} yes", **more, no: f"{command} no"}
    await call.use_cases.dialogs.await_yes(call, text[:10], choices[yes], choices[no])
    return Reply(text, (tuple(call.button(f"suggestion.{k}", v) for k, v in choices.items()),))


async def _question(call: Call, proposal: Proposal) -> tuple[str, tuple[str, str]]:
    """Its text, and the names of the buttons for yes and for no."""
    target, saved = await call.use_cases.facts.facts_in(proposal)
    new = fact_line(saved) if saved else said_by(proposal.new.speaker, proposal.new.text)
    if target is None:
        return call.say("suggestion.create", new=new), ("save", "skip")
    key, yes = ("alike", "merge") if proposal.change is Change.MERGE else ("conflict", "replace")
    text = call.say(f"suggestion.{key}", old=fact_line(target), new=new)
    return text, (yes, "keep_both" if saved else "skip")
