"""The command that erases a person's data."""

import time

from bot.commands.call import Button, Call, Reply, number_in
from router_core.types import GLOBAL, Scope

_CONFIRM_SECONDS = 600


async def erase_me(call: Call) -> Reply:
    """`/erase_me`, then `/erase_me TIME [all]` by its button: an old button only asks again."""
    if call.argument == "no":
        return Reply(call.say("export.not_erased"))
    moment, _, extent = call.argument.partition(" ")
    now, scopes = int(time.time()), own_scopes(call)
    if not 0 <= now - (number_in(moment) or 0) <= _CONFIRM_SECONDS:
        yes = call.button("export.erase_yes", f"/erase_me {now}")
        rows: list[tuple[Button, ...]] = [(yes, call.button("fact.cancel", "/erase_me no"))]
        if await call.app.store.user_data.has_group_things(scopes=scopes):
            rows.append((call.button("export.erase_all", f"/erase_me {now} all"),))
        return Reply(call.say("export.confirm"), tuple(rows))
    call.app.engine.discard_turns(scopes)
    is_scrubbed = await call.app.forgetting.erase_person(scopes, with_group_things=extent == "all")
    call.app.background_work.wake()
    done = call.say("export.erased" if is_scrubbed else "export.erased_but_busy")
    return Reply(f"{done}\n\n{call.say('erase.copies')}")


def own_scopes(call: Call) -> list[Scope]:
    return [scope for scope in call.chat.readable if scope != GLOBAL]
