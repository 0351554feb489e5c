"""One fact in full, with the buttons that change it."""

from bot.commands.call import Button, Call, Reply, in_rows
from bot.commands.outcomes import clipped
from router_core.types import GLOBAL, Change, Fact

_VERSIONS_SHOWN = 4


async def card(call: Call, fact: Fact) -> Reply:
    say, zone, origin = call.say, call.zone, fact.origin
    lines = [
        f"#{fact.id} {fact.with_tags}\n",
        say("fact.details", importance=fact.importance, uses=fact.use_count),
        say(
            "fact.origin",
            source=say(f"source.{origin.source}"),
            day=fact.created_at.astimezone(zone).date(),
            confidence=origin.confidence,
        ),
        *[say("fact.quote", quote=clipped(origin.quote))]
        * (bool(origin.quote) and fact.scope != GLOBAL),
        *[say("fact.is_pinned")] * fact.pinned,
        *[say("fact.is_shared")] * (fact.scope == GLOBAL),
    ]
    versions = (await call.app.store.versions.of(fact.id, scopes=call.chat.readable))[
        :_VERSIONS_SHOWN
    ]
    restoring = []
    for number, version in enumerate(versions, 1):
        kind = "merged" if version.change is Change.MERGE else "earlier"
        day, text = version.at.astimezone(zone).date(), clipped(version.was.text, 200)
        lines.append(say(f"fact.{kind}", number=number, day=day, text=text))
        command = f"/fact {fact.id} restore {version.id}"
        restoring.append(call.button("fact.restore", command, number=number))
    back = (call.button("fact.list", "/memory"),)
    if fact.scope not in call.writable or not call.may_change(fact.author):
        return Reply("\n".join(lines), (back,))
    return Reply("\n".join(lines), (*in_rows(_actions(call, fact)), *in_rows(restoring, 2), back))


def _actions(call: Call, fact: Fact) -> list[Button]:
    names = ["text", "tags", "importance", "unpin" if fact.pinned else "pin"]
    if call.is_admin and not (fact.scope == GLOBAL and call.chat.is_group):
        names.append("unshare" if fact.scope == GLOBAL else "share")
    buttons = [call.button(f"fact.{name}", f"/fact {fact.id} {name}") for name in names]
    return [*buttons, call.button("fact.delete", f"/fact {fact.id} delete")]
