"""Listens, checks the token, and gives every failure its JSON."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from bot.app import App
from bot.http.auth import APP, GUEST_RATE, check_token
from bot.http.bodies import MAX_BODY_BYTES, json_reply
from bot.http.errors import as_api_error
from bot.http.monitoring import METRICS, Metrics
from bot.http.openai.conversations import CONVERSATIONS, Conversations
from bot.http.routes import ROUTES, describe
from bot.reports.incidents import Incident
from router_core.errors import SetupError
from router_core.rate_limit import RateLimit
from router_core.settings.host import is_local

log = logging.getLogger(__name__)

# aiohttp waits this long twice over before it cancels a request.
_DRAIN_SECONDS = 2.5
_RETRY_SECONDS = 5


async def serve(app: App) -> None:
    """Runs until cancelled. Beside the bot, it waits for an address that is taken or not up."""
    while True:
        try:
            async with serving(app):
                app.incidents.pop("http", None)
                await asyncio.Event().wait()
        except SetupError as error:
            if not app.settings.telegram_bot_token:
                raise
            if "http" not in app.incidents:
                log.error("%s Trying again until it works.", error)
            app.incidents["http"] = Incident("http", detail=str(error))
        await asyncio.sleep(_RETRY_SECONDS)


@asynccontextmanager
async def serving(app: App) -> AsyncIterator[None]:
    host, port, metrics = app.settings.http_host, app.settings.http_port, Metrics(app)
    site = web.Application(middlewares=[_guard], client_max_size=MAX_BODY_BYTES)
    site[APP], site[METRICS], site[CONVERSATIONS] = app, metrics, Conversations(app)
    site[GUEST_RATE] = RateLimit(app.settings.rate_limit)
    await site[CONVERSATIONS].note_stored()
    site.add_routes(web.route(route.method, route.path, route.handle) for route in ROUTES)
    site.router.add_get("/openapi.json", _description)
    log.addFilter(_without_the_request)
    # A client that hangs up ends its turn, and frees the GPU.
    runner = web.AppRunner(
        site,
        handler_cancellation=True,
        shutdown_timeout=_DRAIN_SECONDS,
        access_log=None,
        logger=log,
    )
    await runner.setup()
    app.engine.observers.append(metrics.observe)
    try:
        await _listen(web.TCPSite(runner, host, port), f"{host}:{port}")
        yield
    finally:
        await runner.cleanup()
        app.engine.observers.remove(metrics.observe)


async def _listen(site: web.TCPSite, address: str) -> None:
    try:
        await site.start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise SetupError(
            f"Cannot listen on {address}: {cause}. Change STRELKA_HTTP_PORT or STRELKA_HTTP_HOST."
        ) from error
    log.info("The HTTP API is at %s.", site.name)
    if not is_local(site.name):
        log.warning("It is plain HTTP beyond loopback, so let only a TLS proxy reach it.")


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        check_token(request)
        return await handler(request)
    except Exception as error:
        failure = as_api_error(error)
        return json_reply(failure.body, failure.status, failure.headers)


async def _description(request: web.Request) -> web.Response:
    return web.json_response(describe())


def _without_the_request(record: logging.LogRecord) -> bool:
    """aiohttp quotes the line that it cannot parse, which may be the one with the token."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)
