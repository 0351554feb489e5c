"""The actions that set up, check and run Strelka."""

import asyncio
import gc
import logging
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from bot.app import App, open_app
from bot.cli.terminal import Terminal
from bot.jobs.alerts import Alerts
from bot.jobs.scheduled import running_jobs
from bot.jobs.watches import keep_watch
from bot.reports.health import Level
from bot.runtime.instance import sole_instance
from bot.setup.console import Console
from bot.setup.doctor import examine
from bot.setup.first_run import Depth, set_up
from bot.setup.ollama import existing_ollama
from router_core.errors import InputError
from router_core.settings import Settings, load_settings
from router_core.usecases.members import configured_owner


async def start() -> int:
    console = Console()
    async with set_up(Depth.BOT, console, _bot_name) as settings:
        if settings.telegram_bot_token or settings.http_port:
            async with sole_instance(settings.data_dir):
                return await _run_service(settings)
        console.say("There is no bot token, so this is the terminal chat.")
        return await _run_chat(settings, "default", as_json=False)


async def run() -> int:
    settings = load_settings()
    if not (settings.telegram_bot_token or settings.http_port):
        raise InputError(
            "There is no bot token. Set TELEGRAM_BOT_TOKEN, or run `strelka`. "
            "For the HTTP API alone, set STRELKA_HTTP_PORT and STRELKA_HTTP_TOKEN."
        )
    async with sole_instance(settings.data_dir), existing_ollama(settings) as pointed:
        return await _run_service(pointed)


async def chat(session: str, as_json: bool) -> int:
    if not (session and session.isprintable()):
        raise InputError("--session needs a name of printable characters.")
    async with set_up(Depth.CHAT, Console(), _bot_name) as settings:
        return await _run_chat(settings, session, as_json)


async def setup() -> int:
    console = Console()
    async with set_up(Depth.AGAIN, console, _bot_name):
        console.say("Set-up is complete. `strelka` starts it.")
    return 0


async def unpair(hands_over: bool) -> int:
    async with open_app(load_settings()) as app:
        former, next_id = await app.owner_id(), configured_owner(app.settings)
        paired = await app.store.ownership.unpair(next_id, hands_over=hands_over)
    print(f"User {paired} is unpaired." if paired else "Nobody was paired.")
    if hands_over:
        print("The owner's memory goes to whoever is the owner next.")
    elif former != next_id:
        print("Their memory stays theirs, and they have it again if they pair again.")
    if app.settings.guest_owner:
        print("STRELKA_GUEST_OWNER names a user who acts as the next owner too: check it.")
    return 0


async def doctor() -> int:
    healthy = True
    async for finding in examine(load_settings(), _bot_name):
        print(finding, flush=True)
        healthy &= finding.level is not Level.BAD
    return 0 if healthy else 1


async def _run_service(settings: Settings) -> int:
    logging.getLogger().setLevel(settings.log_level)
    async with open_app(settings) as app, running_jobs(app, preloading=True, unattended=True):
        front_ends = [_telegram(app) if settings.telegram_bot_token else Alerts(app).run()]
        front_ends += _http(app) if settings.http_port or settings.alert_port else []
        front_ends.append(keep_watch(app))
        # By default the collector interrupts nearly every turn, and at times walks all of aiogram.
        gc.freeze()
        gc.set_threshold(20_000)
        with suppress(asyncio.CancelledError):  # being told to stop is how a service ends well
            await _side_by_side(front_ends)
    return 0


def _telegram(app: App) -> Coroutine[Any, Any, None]:
    from bot.telegram.service import serve  # aiogram takes seconds to import

    assert app.settings.telegram_bot_token
    return serve(app, app.settings.telegram_bot_token.get_secret_value())


async def _bot_name(token: str, settings: Settings) -> str:
    from bot.telegram.client import bot_name  # aiogram takes seconds to import

    return await bot_name(token, settings)


def _http(app: App) -> list[Coroutine[Any, Any, None]]:
    from bot.http.server import serve, serve_alerts

    ports = {serve: app.settings.http_port, serve_alerts: app.settings.alert_port}
    return [run(app) for run, port in ports.items() if port]


async def _side_by_side(works: list[Coroutine[Any, Any, None]]) -> None:
    """Until one fails. They are cancelled together, so that they drain at the same time."""
    try:
        async with asyncio.TaskGroup() as tasks:
            for work in works:
                tasks.create_task(work)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _run_chat(settings: Settings, session_id: str, as_json: bool) -> int:
    # The chat itself says what the engine would log.
    logging.getLogger("router_core.engine").setLevel(logging.ERROR)
    logging.getLogger().setLevel(logging.WARNING)
    async with open_app(settings) as app, running_jobs(app, preloading=sys.stdin.isatty()):
        return await Terminal(app, await app.terminal_chat(session_id), as_json).run()
