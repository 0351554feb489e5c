"""Listens, checks the token, and gives every failure its JSON."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from bot.app import App
from bot.http.auth import APP, GUEST_RATE, check_alert_token, check_token
from bot.http.bodies import MAX_BODY_BYTES, json_reply
from bot.http.errors import as_api_error
from bot.http.monitoring import METRICS, Metrics
from bot.http.openai.conversations import CONVERSATIONS, Conversations
from bot.http.routes import ALERT_ROUTES, ROUTES, Route, describe
from bot.reports.incidents import Incident
from router_core.errors import SetupError
from router_core.rate_limit import RateLimit
from router_core.settings.host import is_local

log = logging.getLogger(__name__)

# aiohttp waits this long twice over before it cancels a request.
_DRAIN_SECONDS = 2.5
_RETRY_SECONDS = 5


async def serve(app: App) -> None:
    """Runs until cancelled."""
    await _keep_serving(app, "http", serving)


async def serve_alerts(app: App) -> None:
    await _keep_serving(app, "alert_port", serving_alerts)


async def _keep_serving(
    app: App, name: str, opened: Callable[[App], AbstractAsyncContextManager[None]]
) -> None:
    """Beside the bot, it waits for an address that is taken or not up."""
    while True:
        try:
            async with opened(app):
                app.incidents.pop(name, None)
                await asyncio.Event().wait()
        except SetupError as error:
            if not app.settings.telegram_bot_token:
                raise
            if name not in app.incidents:
                log.error("%s Trying again until it works.", error)
            app.incidents[name] = Incident("http", detail=str(error))
        await asyncio.sleep(_RETRY_SECONDS)


@asynccontextmanager
async def serving(app: App) -> AsyncIterator[None]:
    site, metrics = _site(app, ROUTES, check_token), Metrics(app)
    site[METRICS], site[CONVERSATIONS] = metrics, Conversations(app)
    site[GUEST_RATE] = RateLimit(app.settings.rate_limit)
    await site[CONVERSATIONS].note_stored()
    site.router.add_get("/openapi.json", _description)
    app.engine.observers.append(metrics.observe)
    try:
        async with _listening(site, app.settings.http_host, app.settings.http_port, "HTTP") as url:
            log.info("The HTTP API is at %s.", url)
            if not is_local(url):
                log.warning("It is plain HTTP beyond loopback, so let only a TLS proxy reach it.")
            yield
    finally:
        app.engine.observers.remove(metrics.observe)


@asynccontextmanager
async def serving_alerts(app: App) -> AsyncIterator[None]:
    site = _site(app, ALERT_ROUTES, check_alert_token)
    async with _listening(site, app.settings.alert_host, app.settings.alert_port, "ALERT") as url:
        log.info("Alerts are taken at %s.", url)
        yield


def _site(
    app: App, routes: Sequence[Route], check: Callable[[web.Request], None]
) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            check(request)
            return await handler(request)
        except Exception as error:
            failure = as_api_error(error)
            return json_reply(failure.body, failure.status, failure.headers)

    site = web.Application(middlewares=[guard], client_max_size=MAX_BODY_BYTES)
    site[APP] = app
    site.add_routes(web.route(route.method, route.path, route.handle) for route in routes)
    return site


@asynccontextmanager
async def _listening(
    site: web.Application, host: str, port: int | None, setting: str
) -> AsyncIterator[str]:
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
    try:
        await _start(listener := web.TCPSite(runner, host, port), f"{host}:{port}", setting)
        yield listener.name
    finally:
        await runner.cleanup()


async def _start(listener: web.TCPSite, address: str, setting: str) -> None:
    try:
        await listener.start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise SetupError(
            f"Cannot listen on {address}: {cause}. "
            f"Change STRELKA_{setting}_PORT or STRELKA_{setting}_HOST."
        ) from error


async def _description(request: web.Request) -> web.Response:
    return web.json_response(describe())


def _without_the_request(record: logging.LogRecord) -> bool:
    """aiohttp quotes the line that it cannot parse, which may be the one with the token."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)
