"""`/models`: an admin lists and pulls models, and gives them to roles."""

import re

from bot.commands.call import Button, Call, Reply, in_rows
from router_core.errors import LibraryUnreachable, ModelError, SetupError
from router_core.inference.models import is_in_the_cloud, short_name
from router_core.inference.ollama import OllamaServer
from router_core.settings import RoleConfig
from router_core.types import Role

_NAME = re.compile(r"\w[\w./:-]{0,199}", re.ASCII)
_BUTTON_BYTES = 64
_LISTED = 40
_BAR = 12


async def models(call: Call) -> Reply:
    """`/models [pull MODEL | ROLE [MODEL]]`."""
    action, model, *rest = [*call.argument.split(), "", ""]
    role = call.app.pool.roles.get(Role(action.upper()))
    if any(rest) or (model and not _NAME.fullmatch(model)):
        return Reply(call.say("models.usage"))
    if is_in_the_cloud(model):
        return Reply(call.say("models.cloud", model=model))
    try:
        if action.lower() == "pull" and model:
            return await _pull(call, model)
        if role:
            return await (_assign(call, role, model) if model else _choose(call, role))
        return Reply(call.say("models.usage")) if action else await _overview(call)
    except ModelError as error:
        return Reply(call.say("models.failed", failure=call.say(f"failure.{error.kind}")))


async def _overview(call: Call, heading: str = "") -> Reply:
    library, roles = call.app.server.models, call.app.pool.roles.values()
    installed, loaded = await library.installed(), {model.name for model in await library.loaded()}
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
    offered = sorted(await call.app.pool.queues[role.server].server_state.backend.offered())
    embedder = short_name(call.app.settings.model_embed)
    buttons = [
        Button("✓ " * (short_name(name) == short_name(role.model)) + name, command)
        for name in offered[:_LISTED]
        if name != embedder and not is_in_the_cloud(name)
        if len((command := f"/models {role.name} {name}").encode()) <= _BUTTON_BYTES
    ]
    return Reply(call.say("models.choose", role=role.name, model=role.model), in_rows(buttons, 2))


async def _assign(call: Call, role: RoleConfig, model: str) -> Reply:
    server = call.app.pool.queues[role.server].server_state.backend
    spellings = {short_name(name): name for name in await server.offered()}
    if short_name(model) not in spellings:
        return Reply(call.say("models.absent", model=model))
    model = spellings[short_name(model)]
    if isinstance(server, OllamaServer) and not await server.models.can_chat(model):
        return Reply(call.say("models.cannot_chat", model=model))
    await call.app.pool.assign(role.name, model)
    return Reply(call.say("models.assigned", role=role.name, model=model))


async def _pull(call: Call, model: str) -> Reply:
    call.show_progress(call.say("models.pulling", model=model, bar="░" * _BAR, share=0))
    try:
        async for done, total in call.app.server.models.pull(model):
            bar = ("█" * (_BAR * done // total)).ljust(_BAR, "░")
            call.show_progress(call.say("models.pulling", model=model, bar=bar, share=done / total))
    except LibraryUnreachable:
        return Reply(call.say("models.no_library", model=model))
    except SetupError:
        return Reply(call.say("models.not_pulled", model=model))
    return await _overview(call, call.say("models.pulled", model=model))
