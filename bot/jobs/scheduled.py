"""Scheduled jobs. Each job works from what is stored, so one run makes up for any downtime."""

import asyncio
import ctypes
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, timedelta
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.app import App
from bot.reports.incidents import Incident
from router_core.actions.gate import chances
from router_core.errors import ModelError, StrelkaError
from router_core.memory.extraction.gate import candidates
from router_core.routing.adaptation import fit_to_embedder
from router_core.tools.choice.intent import intent_chances
from router_core.types import FAST, utc_now
from router_core.web.gate import Need, may_need

log = logging.getLogger(__name__)

CLOCK_CHECK_SECONDS = 60.0

Job = Callable[[App], Awaitable[None]]


async def refresh_usage(app: App) -> None:
    await app.store.usage.refresh(app.settings.timezone)


async def prune_sessions(app: App) -> None:
    await refresh_usage(app)  # the statistics come from the traces that are about to go
    if app.clock.is_doubtful():
        return
    now = utc_now()
    idle_since = now - timedelta(days=app.settings.session_idle_days)
    await app.store.reminders.prune(now)
    await app.store.deeds.prune(now)
    await app.store.alerts.prune(now)
    if pruned := await app.store.sessions.prune(idle_since, now):
        log.info("Closed %d idle sessions; their messages stay in the archive.", pruned)


async def catch_up(app: App) -> None:
    """Embeds, sorts and summarises what was imported, and what failed while Ollama was away."""
    app.background_work.wake()


async def sync_documents(app: App) -> None:
    await app.library.sync_folders()
    app.background_work.wake()


async def warm_searches(app: App) -> None:
    """Keeps the owner's search indexes current, so that no message of theirs waits for that."""
    await app.idle.wait()
    await app.retriever.warm((await app.terminal_chat()).readable)


async def load_classifiers(_: App) -> None:
    """Each reads its weights at its first use, which would be the first message's."""
    for classify in (chances, intent_chances, candidates, partial(may_need, Need.SEARCH)):
        await asyncio.to_thread(classify, "I like tea")


async def preload(app: App) -> None:
    """Loads the model of the role that has answered most often lately."""
    roles = app.pool.roles
    recent = Counter(role for role in await app.store.turns.recent_roles() if role in roles)
    with suppress(ModelError):  # the first message will say what is wrong
        await app.pool.preload(roles[max(recent, key=recent.__getitem__, default=FAST)])


async def adapt_router(app: App) -> None:
    when_idle = partial(app.idle.run, pause=app.settings.pause_seconds)
    await fit_to_embedder(app.router, app.embedder, app.settings.cache_dir, when_idle)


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
    await refresh_usage(app)
    cutoff = utc_now() - timedelta(days=settings.retention_days)
    if deleted := await store.retention.delete_before(cutoff):
        app.history.unload()
        log.info("Deleted %d messages older than %g days.", deleted, settings.retention_days)
    await store.retention.scrub()
    if deleted and settings.rag_mode != "off":
        await app.history.warm((await app.terminal_chat()).readable)


async def trim_heap(_: App) -> None:
    await asyncio.to_thread(trim_heap_now)


def trim_heap_now() -> None:
    """glibc keeps the holes that short-lived arrays leave, so a process only ever grows."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


SCHEDULE: dict[Job, timedelta] = {
    prune_sessions: timedelta(hours=1),
    refresh_usage: timedelta(minutes=5),
    catch_up: timedelta(minutes=10),
    sync_documents: timedelta(minutes=10),
    warm_searches: timedelta(minutes=1),
    adapt_router: timedelta(minutes=30),
    back_up_if_due: timedelta(minutes=5),
}
UNATTENDED: dict[Job, timedelta] = {
    apply_retention: timedelta(hours=1),
    trim_heap: timedelta(minutes=1),
}
"""Only the service runs these, and not a terminal chat beside it."""


@asynccontextmanager
async def running_jobs(
    app: App, *, preloading: bool = False, unattended: bool = False
) -> AsyncIterator[None]:
    # Before the first message, or that message would revive a session that is overdue.
    await prune_sessions(app)
    running: set[asyncio.Task[object]] = set()

    async def run(job: Job) -> None:
        task = asyncio.current_task()
        assert task is not None
        running.add(task)
        name = job.__name__
        try:
            await job(app)
            app.incidents.pop(name, None)
        except StrelkaError as error:
            if name not in app.incidents:
                log.error("%s", error)
            # The alerts look at the database and the servers for themselves.
            if job in UNATTENDED or job is back_up_if_due:
                app.incidents[name] = Incident(name, detail=str(error))
        except asyncio.CancelledError:
            pass  # shutting down, which APScheduler would log as a crash
        finally:
            running.discard(task)

    # It would warn of each run that it skips, though a job may rightly wait long for an idle bot.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    # With no limit on lateness, a run that a suspended machine missed happens on waking.
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for job, period in (SCHEDULE | (UNATTENDED if unattended else {})).items():
        seconds = period.total_seconds()
        scheduler.add_job(run, "interval", [job], seconds=seconds, next_run_time=utc_now())
    if preloading:
        scheduler.add_job(run, args=[preload])
        scheduler.add_job(run, args=[load_classifiers])
    scheduler.start()
    app.toolbox.start()
    background_work = asyncio.create_task(app.background_work.run())
    rescheduling = asyncio.create_task(_follow_the_clock_back(scheduler))
    try:
        yield
    finally:
        rescheduling.cancel()
        scheduler.shutdown(wait=False)
        await asyncio.sleep(0)  # the shutdown, which cancels the jobs, is queued on the loop
        background_work.cancel()
        await asyncio.gather(asyncio.wait([background_work, rescheduling]), *running)
        with suppress(StrelkaError):
            await app.pool.save_stats()


async def _follow_the_clock_back(scheduler: AsyncIOScheduler) -> None:
    """A run that was planned under a clock that was ahead would otherwise wait for that date."""
    while True:
        await asyncio.sleep(CLOCK_CHECK_SECONDS)
        for job in scheduler.get_jobs():
            period = getattr(job.trigger, "interval", None)
            if period and job.next_run_time - utc_now() > 2 * period:
                job.modify(next_run_time=utc_now())
