"""Commands that save, list and delete facts."""

import math
import re

from bot.commands.call import Button, Call, Reply
from router_core.memory.facts import MAX_FACT_CHARS, fact_from_note
from router_core.types import GLOBAL, Fact

_PAGE = 10
_LISTED_CHARS = 300
_NUMBER = re.compile(r"#?(\d{1,18})", re.ASCII)


async def remember(call: Call) -> Reply:
    new = fact_from_note(call.argument, call.place.scope)
    if not new.text:
        return Reply(call.say("memory.remember_usage"))
    if len(new.text) > MAX_FACT_CHARS:
        return Reply(call.say("memory.too_long", limit=MAX_FACT_CHARS))
    fact, is_new = await call.app.memory.remember(new)
    return Reply(call.say("memory.saved" if is_new else "memory.known", fact=_line(fact)))


async def forget(call: Call) -> Reply:
    if not call.argument:
        return Reply(call.say("memory.forget_usage"))
    scopes = [scope for scope in call.place.readable if call.is_admin or scope != GLOBAL]
    if number := _NUMBER.fullmatch(call.argument):
        gone = await call.app.store.facts.delete(int(number[1]), scopes=scopes)
        return Reply(call.say("memory.forgotten" if gone else "memory.no_such_fact", id=number[1]))

    vector = await call.app.embedder.query(call.argument)
    matches = await call.app.memory.recall(call.argument, vector, scopes=scopes)
    if not matches:
        return Reply(call.say("memory.no_match"))
    buttons = tuple(
        (Button(call.say("memory.forget_button", id=fact.id), f"/forget {fact.id}"),)
        for fact in matches
    )
    return Reply("\n\n".join([call.say("memory.matches"), *map(_line, matches)]), buttons)


async def memory(call: Call) -> Reply:
    store, scopes = call.app.store.facts, call.place.readable
    total = await store.count(scopes=scopes)
    if not total:
        return Reply(call.say("memory.empty"))
    pages, number = math.ceil(total / _PAGE), _NUMBER.fullmatch(call.argument)
    page = min(max(int(number[1]), 1), pages) if number else 1
    lines = [call.say("memory.page", total=total, page=page, pages=pages)]
    for fact in await store.newest(scopes=scopes, limit=_PAGE, offset=(page - 1) * _PAGE):
        shared = [call.say("memory.shared")] if fact.scope == GLOBAL else []
        details = ", ".join([*shared, call.say("memory.uses", count=fact.use_count)])
        lines.append(f"{_line(fact)} ({details})")
    turns = tuple(
        Button(call.say(label), f"/memory {target}")
        for label, target in (("memory.newer", page - 1), ("memory.older", page + 1))
        if 1 <= target <= pages
    )
    return Reply("\n\n".join(lines), (turns,) if turns else ())


def _line(fact: Fact) -> str:
    text = fact.with_tags
    return f"#{fact.id} {text[:_LISTED_CHARS]}" + "…" * (len(text) > _LISTED_CHARS)
