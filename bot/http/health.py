"""`GET /health`. Its first seven fields are those that RAMBA publishes."""

import asyncio

from aiohttp import web

from bot.app import App
from bot.http.asking import APP, http_chat
from bot.http.bodies import json_reply
from bot.jobs.monitoring import find_incidents
from bot.locales import Texts
from bot.runtime.logs import redact
from router_core import __version__
from router_core.errors import ModelError

_ASK_SECONDS = 3


async def health(request: web.Request) -> web.Response:
    app = request.app[APP]
    incidents, loaded = await asyncio.gather(find_incidents(app, _ASK_SECONDS), _loaded(app))
    return json_reply(
        {
            "router": "degraded" if incidents else "ok",
            "version": __version__,
            "ollama_loaded_models": loaded,
            "sessions": await app.store.sessions.count_open(),
            "sessions_memory": app.engine.busy_sessions,
            "sessions_persistent": await app.store.sessions.count_stored(),
            "memory_facts": await app.store.facts.count(scopes=(await http_chat(app)).readable),
            "problems": [redact(incident.as_broken(Texts())) for incident in incidents.values()],
        }
    )


async def _loaded(app: App) -> list[str]:
    try:
        return sorted(await asyncio.wait_for(app.server.loaded(), _ASK_SECONDS))
    except (ModelError, TimeoutError):
        return []  # the problems say why
