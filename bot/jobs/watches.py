"""Checks each watch at its interval, and stores an alert when its state changes."""

import asyncio
import logging
import random
from functools import partial

from bot.app import App
from bot.reports.alerts import alert_for
from router_core.errors import StoreError, ToolFailed
from router_core.tools.child import run_child
from router_core.types import OWNER, user_scope, utc_now
from router_core.types.watching import Check, Watch
from router_core.usecases.members import admin_ids
from router_core.usecases.watches import DEFAULT_SECONDS, watchable_commands
from router_core.waiting import until_set
from router_core.watch.checks import Checker
from router_core.watch.intake import take_alerts
from router_core.watch.state import Progress, advance

log = logging.getLogger(__name__)

_RECHECK_SECONDS = 10
"""A terminal chat beside the bot may have set one."""
_AT_ONCE = 20
_OUTPUT_CHARS = 1_000_000
SECOND = 1.0
"""Of an interval. Tests shorten it."""


async def keep_watch(app: App) -> None:
    """Runs until cancelled."""
    store, running = app.store.watches, dict[int, asyncio.Task[None]]()
    checker, is_start = Checker(app.web, partial(_run_command, app)), True
    async with asyncio.TaskGroup() as tasks:
        while True:
            store.changed.clear()
            try:
                admins = {OWNER, *map(user_scope, admin_ids(app.settings, await app.owner_id()))}
                wanted = await store.active_ids(people=admins)
                for number in running.keys() - wanted:
                    running.pop(number).cancel()
                is_crowd = is_start and len(wanted) > _AT_ONCE
                for number in wanted - running.keys():
                    if watch := await store.get(number):
                        running[number] = tasks.create_task(_follow(app, checker, watch, is_crowd))
                is_start = False
            except StoreError as error:
                log.warning("Watches are waiting for the database. %s", error)
            await until_set(store.changed, _RECHECK_SECONDS)


async def _follow(app: App, checker: Checker, watch: Watch, is_crowd: bool) -> None:
    spec, progress = watch.spec, Progress(watch.state)
    seconds = min(spec.seconds, DEFAULT_SECONDS) if spec.check is Check.JOB else spec.seconds
    if is_crowd:  # or they would all fall in one second of each minute
        await asyncio.sleep(random.uniform(0, min(seconds, DEFAULT_SECONDS)))
    loop = asyncio.get_running_loop()
    while True:
        started = loop.time()
        try:
            progress = await _check(app, checker, watch, progress)
        except Exception as error:  # one watch must not end the others
            log.error("Watch %d was not checked: %s", watch.id, type(error).__name__)
        # A failure is confirmed soon, however seldom the target is checked.
        pause = min(seconds, DEFAULT_SECONDS) if progress.failing else seconds
        await asyncio.sleep(started + pause * SECOND - loop.time())


async def _check(app: App, checker: Checker, watch: Watch, before: Progress) -> Progress:
    store, now = app.store, utc_now()
    if watch.spec.check is Check.JOB:
        watch = await store.watches.get(watch.id) or watch
    progress, changes = advance(before, watch.spec.check, await checker.observe(watch, now), now)
    if changes or progress.state != before.state:
        async with store.db.transaction():
            if current := await store.watches.get(watch.id):  # it may have been erased meanwhile
                await store.watches.save_state(current, progress.state)
                alerts = [alert_for(current, change, now) for change in changes]
                await take_alerts(store, alerts, now)
    return progress


async def _run_command(app: App, name: str) -> str:
    settings = app.settings
    if name not in watchable_commands(settings):
        raise ToolFailed(name)
    table, chars = settings.tools.commands[name], _OUTPUT_CHARS
    async with asyncio.timeout(table.seconds):
        arguments = table.argument_list({})
        output = await run_child(arguments, env=table.env, ok_codes=table.ok_codes, max_chars=chars)
    return output.report
