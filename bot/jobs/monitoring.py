"""Finds what is broken just now, for the alerts and for `/health` over HTTP."""

import asyncio
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from bot.app import App
from bot.reports.incidents import Incident, Incidents
from router_core.errors import ModelError, StoreError
from router_core.events import Failed, Finished
from router_core.inference.models import short_name
from router_core.inference.ollama import OllamaServer
from router_core.settings.servers import MAIN_SERVER
from router_core.waiting import wait_for

_LOW_DISK_BYTES = 200 * 2**20
_FAILURES_IN_A_ROW = 3
_NOT_THE_MODELS = ("unreachable", "missing", "busy", "blind", "no_text")


@dataclass
class FailingModels:
    """Reports a model that keeps failing, which its server may still list."""

    incidents: Incidents
    _failures: Counter[str] = field(default_factory=Counter)

    def observe(self, event: Finished | Failed) -> None:
        if isinstance(event, Finished):
            trace = event.turn.trace
            self._failures.pop(trace.model, None)
            self.incidents.pop(f"failing:{trace.model}", None)
            if trace.detour and trace.detour.failure:
                self._note(trace.detour.wanted, trace.detour.failure)
        elif event.error:
            self._note(event.error.model, event.error.kind)

    def _note(self, model: str, kind: str) -> None:
        if kind not in _NOT_THE_MODELS:
            self._failures[model] += 1
            if self._failures[model] >= _FAILURES_IN_A_ROW:
                self.incidents[f"failing:{model}"] = Incident("failing", model)


async def find_incidents(app: App, patience_seconds: float) -> Incidents:
    in_use = {role.model for role in app.pool.roles.values()}
    found = {n: t for n, t in app.incidents.items() if t.kind != "failing" or t.subject in in_use}
    looks = (_check_server(app, name, patience_seconds) for name in app.pool.queues)
    for incidents in await asyncio.gather(*looks):
        found |= incidents
    for server in app.toolbox.servers.states() if app.settings.tools.enable else ():
        if not server.is_up:
            found[f"mcp:{server.name}"] = Incident("mcp", server.name, server.problem or "")
    try:
        await app.store.db.probe()
    except StoreError as error:
        found["database"] = Incident("database", detail=str(error))
    with suppress(OSError):
        if shutil.disk_usage(folder := app.settings.data_dir).free < _LOW_DISK_BYTES:
            found["disk"] = Incident("disk", str(folder))
    return found


def on_servers_that_are_down(known: Incidents, found: Incidents) -> Incidents:
    """The missing or failing models of servers that are down, of which nothing new is known."""
    down = (name.removeprefix("server:") for name in found if name.startswith("server:"))
    theirs = tuple(f"model:{server}:" for server in down)
    return {name: incident for name, incident in known.items() if name.startswith(theirs)}


async def _check_server(app: App, name: str, seconds: float) -> Incidents:
    server = app.pool.queues[name].server_state.backend
    models = {role.model for role in app.pool.roles_on(name)}
    embedder = app.embedder.model if name == MAIN_SERVER else ""
    if not (models or embedder):
        return {}
    try:
        offered = await wait_for(server.offered(), seconds)
    except (ModelError, TimeoutError):
        return {f"server:{name}": Incident("server", server.url)}
    if not isinstance(server, OllamaServer):  # llama.cpp answers to any name
        return {}
    missing = (model for model in models if short_name(model) not in offered)
    incidents = [Incident("model", model) for model in missing]
    if embedder and short_name(embedder) not in offered:
        incidents.append(Incident("embedder", embedder))
    elif embedder and app.embedder.keeps_failing:
        incidents.append(Incident("embedder_failing", embedder))
    return {f"model:{name}:{incident.subject}": incident for incident in incidents}
