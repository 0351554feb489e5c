"""`/fact NUMBER [ACTION [VALUE]]`: one fact in full, and the buttons that change it."""

import re
from datetime import datetime

from bot.commands.call import Button, Call, Reply, clipped, fact_line, in_rows, number_in, ticked
from bot.commands.forgetting import offer_to_forget
from router_core.types import GLOBAL, Change, Fact, Topic
from router_core.usecases.dialogs import Awaited

_VERSIONS_SHOWN = 4
_ACTIONS = "text tags importance about lasting pin unpin share unshare delete undo restore"


async def fact(call: Call) -> Reply:
    number, action, value, *_ = [*call.argument.split(maxsplit=2), "", "", ""]
    if (fact_id := number_in(number)) is None or (action and action not in _ACTIONS.split()):
        return Reply(call.say("fact.usage"))
    facts = call.use_cases.facts
    found = await facts.get(call, fact_id, to_change=bool(action))
    match action:
        case "text":
            if not await facts.rewrite(call, fact_id, value):
                return await _ask_for(call, found, action)
        case "tags" if not value:
            return await _ask_for(call, found, action)
        case "tags":
            await facts.set_tags(call, fact_id, value)
        case "importance" if re.fullmatch(r"0(?:[.,]\d+)?|1(?:[.,]0+)?", value, re.ASCII):
            await facts.set_importance(call, fact_id, float(value.replace(",", ".")))
        case "importance":
            steps = ("0.1", "0.3", "0.5", "0.7", "1")
            buttons = tuple(Button(step, f"/fact {fact_id} importance {step}") for step in steps)
            return Reply(call.say("fact.choose_importance", fact=fact_line(found)), (buttons,))
        case "about" if value in tuple(Topic):
            await facts.set_topic(call, fact_id, Topic(value))
        case "about":
            return _ask_for_topic(call, found)
        case "lasting":
            await facts.lift_term(call, fact_id)
        case "pin" | "unpin":
            await facts.set_pinned(call, fact_id, action == "pin")
        case "share" if value != "yes" and call.is_admin:
            yes = call.button("fact.share", f"/fact {fact_id} share yes")
            cancel = call.button("fact.cancel", f"/fact {fact_id}")
            await call.use_cases.dialogs.await_yes(call, f"#{fact_id} ", yes.command)
            return Reply(call.say("fact.confirm_share", fact=fact_line(found)), ((yes, cancel),))
        case "share":
            await facts.share(call, fact_id)
        case "unshare":
            await facts.unshare(call, fact_id)
        case "undo" if await facts.undo_automatic_save(call, fact_id):
            return Reply(call.say("suggestion.declined"))
        case "undo" | "delete":
            return await offer_to_forget(call, found)
        case "restore":
            return await _card(call, await facts.restore(call, fact_id, number_in(value) or 0))
    return await _card(call, await facts.get(call, fact_id))


async def _ask_for(call: Call, fact: Fact, what: str) -> Reply:
    await call.use_cases.dialogs.await_answer(call, Awaited("fact", f"{fact.id} {what}"))
    cancel = call.button("fact.cancel", f"/fact {fact.id}")
    return Reply(call.say(f"fact.send_{what}", fact=fact_line(fact)), ((cancel,),))


def _ask_for_topic(call: Call, fact: Fact) -> Reply:
    buttons = [
        Button(
            ticked(call.say(f"topic.{topic}"), topic is fact.about.topic),
            f"/fact {fact.id} about {topic}",
        )
        for topic in Topic
    ]
    return Reply(call.say("fact.choose_topic", fact=fact_line(fact)), in_rows(buttons, 2))


def term(call: Call, until: datetime) -> str:
    key = "memory.lapsed" if until < call.at else "memory.until"
    return call.say(key, day=until.astimezone(call.zone).date())


async def _card(call: Call, fact: Fact) -> Reply:
    say, origin, day = call.say, fact.origin, fact.created_at.astimezone(call.zone).date()
    source = say(f"source.{origin.source}")
    lines = [
        f"#{fact.id} {fact.with_tags}\n",
        say("fact.details", importance=fact.importance, uses=fact.use_count),
        say("fact.origin", source=source, day=day, confidence=origin.confidence),
    ]
    if origin.quote and fact.scope != GLOBAL:
        lines.append(say("fact.quote", quote=clipped(origin.quote)))
    if fact.speaker:
        lines.append(say("fact.speaker", name=fact.speaker))
    if _may_be_in_the_profile(call, fact) and fact.about.is_personal:
        lines.append(say("fact.in_profile", topic=say(f"topic.{fact.about.topic}")))
    if fact.about.until:
        lines.append(say("fact.term", term=term(call, fact.about.until)))
    if fact.pinned:
        lines.append(say("fact.is_pinned"))
    if fact.scope == GLOBAL:
        lines.append(say("fact.is_shared"))
    versions, restoring = await call.use_cases.facts.versions(call, fact.id), []
    for number, version in enumerate(versions[:_VERSIONS_SHOWN], 1):
        kind = "merged" if version.change is Change.MERGE else "earlier"
        day, text = version.at.astimezone(call.zone).date(), clipped(version.was.text, 200)
        lines.append(say(f"fact.{kind}", number=number, day=day, text=text))
        command = f"/fact {fact.id} restore {version.id}"
        restoring.append(call.button("fact.restore", command, number=number))
    back = (call.button("fact.list", "/memory"),)
    if fact.scope not in call.writable or not call.may_change(fact.author):
        return Reply("\n".join(lines), (back,))
    return Reply("\n".join(lines), (*in_rows(_actions(call, fact)), *in_rows(restoring, 2), back))


def _may_be_in_the_profile(call: Call, fact: Fact) -> bool:
    return not (call.chat.is_group or fact.scope == GLOBAL)


def _actions(call: Call, fact: Fact) -> list[Button]:
    names = ["text", "tags", "importance", "unpin" if fact.pinned else "pin"]
    if _may_be_in_the_profile(call, fact):
        names.append("about")
    if fact.about.until:
        names.append("lasting")
    if call.is_admin and not (fact.scope == GLOBAL and call.chat.is_group):
        names.append("unshare" if fact.scope == GLOBAL else "share")
    return [call.button(f"fact.{name}", f"/fact {fact.id} {name}") for name in [*names, "delete"]]
