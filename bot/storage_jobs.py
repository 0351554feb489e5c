"""The scheduled jobs that back the database up and delete old messages from it."""

import asyncio
import logging
from datetime import timedelta

from bot.app import App
from router_core.types import utc_now

log = logging.getLogger(__name__)


async def back_up_if_due(app: App) -> None:
    settings, backups = app.settings, app.store.backups
    await asyncio.to_thread(backups.remove_leftovers)
    if not settings.backup_hours or await app.store.db.is_unused():
        return
    period = timedelta(hours=settings.backup_hours)
    if file := await backups.scheduled(period, settings.backups_kept, utc_now()):
        log.info("Backed the database up to %s.", file)


async def apply_retention(app: App) -> None:
    settings, store = app.settings, app.store
    if not settings.retention_days or app.clock.is_doubtful():
        return
    await store.usage.refresh(settings.timezone)
    cutoff = utc_now() - timedelta(days=settings.retention_days)
    if deleted := await store.retention.delete_before(cutoff):
        app.history.unload()
        log.info("Deleted %d messages older than %g days.", deleted, settings.retention_days)
    await store.retention.scrub()
    if deleted and settings.rag_mode != "off":
        await app.history.warm((await app.terminal_chat()).readable)
