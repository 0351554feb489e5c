"""To a client, `auto` and each role are models."""

from aiohttp import web

from bot.app import App
from bot.http.asking import APP
from bot.http.bodies import json_reply
from bot.http.refusals import Refusal
from router_core.types import Role

AUTO = "auto"


def role_named(app: App, model: str) -> Role | None:
    """None leaves it to the router."""
    if (role := Role(model.upper())) in app.pool.roles:
        return role
    if model.lower() != AUTO:
        names = ", ".join([AUTO, *app.pool.roles])
        raise Refusal(404, "model_not_found", f"There is no such model. Ask for one of {names}.")
    return None


async def list_models(request: web.Request) -> web.Response:
    names = [AUTO, *request.app[APP].pool.roles]
    return json_reply({"object": "list", "data": [_model(name) for name in names]})


async def get_model(request: web.Request) -> web.Response:
    return json_reply(_model(role_named(request.app[APP], request.match_info["id"]) or AUTO))


def _model(name: str) -> dict[str, object]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "strelka"}
