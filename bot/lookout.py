"""Finds what is broken just now, for the alerts and for `/health` over HTTP."""

import asyncio
import shutil
from contextlib import suppress

from bot.app import App
from bot.troubles import Trouble, Troubles
from router_core.errors import ModelError, StoreError
from router_core.inference.models import short_name
from router_core.inference.ollama import OllamaServer
from router_core.settings.servers import MAIN_SERVER

_LOW_DISK_BYTES = 200 * 2**20


async def find_troubles(app: App, patience_seconds: float) -> Troubles:
    in_use = {role.model for role in app.pool.roles.values()}
    found = {n: t for n, t in app.troubles.items() if t.kind != "failing" or t.subject in in_use}
    looks = (_look_at_server(app, name, patience_seconds) for name in app.pool.queues)
    for troubles in await asyncio.gather(*looks):
        found |= troubles
    for server in app.toolbox.servers.states() if app.settings.tools.enable else ():
        if not server.is_up:
            found[f"mcp:{server.name}"] = Trouble("mcp", server.name, server.problem or "")
    try:
        await app.store.db.probe()
    except StoreError as error:
        found["database"] = Trouble("database", detail=str(error))
    with suppress(OSError):
        if shutil.disk_usage(folder := app.settings.data_dir).free < _LOW_DISK_BYTES:
            found["disk"] = Trouble("disk", str(folder))
    return found


def out_of_sight(known: Troubles, found: Troubles) -> Troubles:
    """The missing or failing models of servers that are down, of which nothing new is known."""
    down = (name.removeprefix("server:") for name in found if name.startswith("server:"))
    theirs = tuple(f"model:{server}:" for server in down)
    return {name: trouble for name, trouble in known.items() if name.startswith(theirs)}


async def _look_at_server(app: App, name: str, seconds: float) -> Troubles:
    server = app.pool.queues[name].server_state.backend
    models = {role.model for role in app.pool.roles_on(name)}
    embedder = app.embedder.model if name == MAIN_SERVER else ""
    if not (models or embedder):
        return {}
    try:
        offered = await asyncio.wait_for(server.offered(), seconds)
    except (ModelError, TimeoutError):
        return {f"server:{name}": Trouble("server", server.url)}
    if not isinstance(server, OllamaServer):  # llama.cpp answers to any name
        return {}
    missing = (model for model in models if short_name(model) not in offered)
    troubles = [Trouble("model", model) for model in missing]
    if embedder and short_name(embedder) not in offered:
        troubles.append(Trouble("embedder", embedder))
    elif embedder and app.embedder.keeps_failing:
        troubles.append(Trouble("embedder_failing", embedder))
    return {f"model:{name}:{trouble.subject}": trouble for trouble in troubles}
