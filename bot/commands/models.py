"""`/models`: an admin lists and pulls models, and gives them to roles."""

import re

from bot.commands.call import Button, Call, Reply, in_rows, ticked
from router_core.errors import LibraryUnreachable, ModelError, OllamaTooOld, SetupError
from router_core.settings import RoleConfig
from router_core.types import Role

_NAME = re.compile(r"\w[\w./:-]{0,199}", re.ASCII)
_BUTTON_BYTES = 64
_LISTED = 40
_BAR = 12


async def models(call: Call) -> Reply:
    """`/models [pull MODEL | ROLE [MODEL]]`."""
    action, model, *rest = [*call.argument.split(), "", ""]
    role = call.use_cases.conversations.roles.get(Role(action.upper()))
    if any(rest) or (model and not _NAME.fullmatch(model)):
        return Reply(call.say("models.usage"))
    try:
        if action.lower() == "pull" and model:
            return await _pull(call, model)
        if role and model:
            model = await call.use_cases.models.assign(call, role, model)
            return Reply(call.say("models.assigned", role=role.name, model=model))
        if role:
            return await _choose(call, role)
        return Reply(call.say("models.usage")) if action else await _overview(call)
    except ModelError as error:
        return Reply(call.say("models.failed", failure=call.say(f"failure.{error.kind}")))


async def _overview(call: Call, heading: str = "") -> Reply:
    roles = call.use_cases.conversations.roles.values()
    installed, loaded = await call.use_cases.models.installed(call)
    lines = [heading, ""] if heading else []
    lines += [*(f"{role.name} — {role.model}" for role in roles), "", call.say("models.installed")]
    for name, size in sorted(installed.items())[:_LISTED]:
        key = "models.loaded_line" if name in loaded else "models.line"
        lines.append(call.say(key, model=name, gigabytes=size / 1e9))
    buttons = [
        call.button("models.change", f"/models {each.name}", role=each.name) for each in roles
    ]
    return Reply("\n".join([*lines, "", call.say("models.usage")]), in_rows(buttons, 2))


async def _choose(call: Call, role: RoleConfig) -> Reply:
    choices = await call.use_cases.models.choices(call, role)
    buttons = [
        Button(ticked(name, is_current), command)
        for name, is_current in list(choices.items())[:_LISTED]
        if len((command := f"/models {role.name} {name}").encode()) <= _BUTTON_BYTES
    ]
    return Reply(call.say("models.choose", role=role.name, model=role.model), in_rows(buttons, 2))


async def _pull(call: Call, model: str) -> Reply:
    progress = call.use_cases.models.pull(call, model)
    call.show_progress(call.say("models.pulling", model=model, bar="░" * _BAR, share=0))
    try:
        async for done, total in progress:
            bar = ("█" * (_BAR * done // total)).ljust(_BAR, "░")
            call.show_progress(call.say("models.pulling", model=model, bar=bar, share=done / total))
    except LibraryUnreachable:
        return Reply(call.say("models.no_library", model=model))
    except OllamaTooOld:
        return Reply(call.say("models.needs_newer", model=model))
    except SetupError:
        return Reply(call.say("models.not_pulled", model=model))
    return await _overview(call, call.say("models.pulled", model=model))
