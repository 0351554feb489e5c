"""`/fact NUMBER [ACTION [VALUE]]`, which the buttons under a fact send."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from bot.commands.awaiting import Awaited, await_argument
from bot.commands.call import Button, Call, Reply, number_in
from bot.commands.card import card
from bot.commands.forgetting import offer_to_forget
from bot.commands.outcomes import fact_line, not_yours
from bot.commands.pins import can_be_pinned
from router_core.text.tags import MAX_FACT_CHARS, fact_from_note
from router_core.types import GLOBAL, Change, Fact, Source, utc_now

_MAX_TAGS = 20


async def fact(call: Call) -> Reply:
    number, action, value, *_ = [*call.argument.split(maxsplit=2), "", "", ""]
    scopes = call.writable if action else call.chat.readable
    if (fact_id := number_in(number)) is None or (action and action not in _ACTIONS):
        return Reply(call.say("fact.usage"))
    if not (found := await call.app.store.facts.get(fact_id, scopes=scopes)):
        return Reply(call.say("fact.missing", id=fact_id))
    if action and not call.may_change(found.author):
        return not_yours(call)
    if action and (reply := await _ACTIONS[action](replace(call, argument=value), found)):
        return reply
    return await card(call, await call.app.store.facts.get(fact_id, scopes=scopes) or found)


async def _ask_for(call: Call, fact: Fact, what: str) -> Reply:
    await await_argument(call, Awaited("fact", f"{fact.id} {what}"))
    cancel = call.button("fact.cancel", f"/fact {fact.id}")
    return Reply(call.say(f"fact.send_{what}", fact=fact_line(fact)), ((cancel,),))


async def _text(call: Call, fact: Fact) -> Reply | None:
    new = fact_from_note(call.argument, fact.scope)
    if not new.text:
        return await _ask_for(call, fact, "text")
    if len(new.text) > MAX_FACT_CHARS:
        return Reply(call.say("memory.too_long", limit=MAX_FACT_CHARS))
    if fact.pinned and not await can_be_pinned(call, replace(fact, text=new.text)):
        return Reply(call.say("fact.too_many_pins"))
    await call.app.fact_editor.rewrite(fact, new, Change.EDIT)
    return None


async def _tags(call: Call, fact: Fact) -> Reply | None:
    if not call.argument:
        return await _ask_for(call, fact, "tags")
    tags = tuple(re.findall(r"\w[\w-]*", call.argument.lower()))
    if len(tags) > _MAX_TAGS or any(len(tag) > 50 for tag in tags):
        return Reply(call.say("fact.too_many_tags", limit=_MAX_TAGS))
    await call.app.store.facts.save_details(replace(fact, tags=tags), utc_now())
    return None


async def _importance(call: Call, fact: Fact) -> Reply | None:
    if not re.fullmatch(r"0(?:[.,]\d+)?|1(?:[.,]0+)?", call.argument, re.ASCII):
        steps = ("0.1", "0.3", "0.5", "0.7", "1")
        buttons = tuple(Button(step, f"/fact {fact.id} importance {step}") for step in steps)
        return Reply(call.say("fact.choose_importance", fact=fact_line(fact)), (buttons,))
    importance = float(call.argument.replace(",", "."))
    await call.app.store.facts.save_details(replace(fact, importance=importance), utc_now())
    return None


async def _pin(call: Call, fact: Fact) -> Reply | None:
    if not await can_be_pinned(call, fact):
        return Reply(call.say("fact.too_many_pins"))
    await call.app.store.facts.save_details(replace(fact, pinned=True), utc_now())
    return None


async def _unpin(call: Call, fact: Fact) -> None:
    await call.app.store.facts.save_details(replace(fact, pinned=False), utc_now())


async def _share(call: Call, fact: Fact) -> Reply | None:
    if not call.is_admin:
        return Reply(call.say("chat.admins_only"))
    if call.argument != "yes":
        yes = call.button("fact.share", f"/fact {fact.id} share yes")
        cancel = call.button("fact.cancel", f"/fact {fact.id}")
        return Reply(call.say("fact.confirm_share", fact=fact_line(fact)), ((yes, cancel),))
    moved = await call.app.store.facts.move(fact, GLOBAL, utc_now())
    return None if moved else Reply(call.say("fact.already_there"))


async def _unshare(call: Call, fact: Fact) -> Reply | None:
    if fact.scope != GLOBAL:
        return None
    if call.chat.is_group:
        return Reply(call.say("chat.private_only"))
    if not await call.app.store.facts.move(fact, call.chat.scope, utc_now()):
        return Reply(call.say("fact.already_there"))
    await call.app.forgetting.unshare(fact, call.chat)
    return None


async def _delete(call: Call, fact: Fact) -> Reply:
    return offer_to_forget(call, [fact])


async def _undo(call: Call, fact: Fact) -> Reply:
    """Of an automatic save. Once the fact has a history, more than that would be lost."""
    versions = await call.app.store.versions.of(fact.id, scopes=call.writable)
    if versions or fact.origin.source is not Source.EXTRACTED:
        return offer_to_forget(call, [fact])
    await call.app.forgetting.unsave(fact)
    return Reply(call.say("suggestion.declined"))


async def _restore(call: Call, fact: Fact) -> Reply:
    version = await call.app.store.versions.get(number_in(call.argument) or 0, scopes=call.writable)
    if version is None or version.fact_id != fact.id:
        return Reply(call.say("suggestion.gone"))
    return await card(call, await call.app.fact_editor.restore(fact, version))


_ACTIONS: dict[str, Callable[[Call, Fact], Awaitable[Reply | None]]] = {
    "text": _text,
    "tags": _tags,
    "importance": _importance,
    "pin": _pin,
    "unpin": _unpin,
    "share": _share,
    "unshare": _unshare,
    "delete": _delete,
    "undo": _undo,
    "restore": _restore,
}
