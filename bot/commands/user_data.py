"""The command that erases a person's data."""

import time

from bot.commands.call import Call, Reply, number_in
from router_core.types import GLOBAL, Scope

_CONFIRM_SECONDS = 600


async def erase_me(call: Call) -> Reply:
    """`/erase_me`, then `/erase_me TIME` by its button: an old button only asks again."""
    if call.argument == "no":
        return Reply(call.say("export.not_erased"))
    now, asked_at = int(time.time()), number_in(call.argument) or 0
    if not 0 <= now - asked_at <= _CONFIRM_SECONDS:
        choices = (("export.erase_yes", f"/erase_me {now}"), ("fact.cancel", "/erase_me no"))
        return Reply(call.say("export.confirm"), (tuple(call.button(*each) for each in choices),))
    call.app.engine.discard_turns(own_scopes(call))
    is_scrubbed = await call.app.store.user_data.erase(scopes=own_scopes(call))
    call.app.history.unload()
    call.app.background_work.wake()
    done = call.say("export.erased" if is_scrubbed else "export.erased_but_busy")
    return Reply(f"{done}\n\n{call.say('erase.copies')}")


def own_scopes(call: Call) -> list[Scope]:
    return [scope for scope in call.chat.readable if scope != GLOBAL]
