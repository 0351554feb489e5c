import time
from datetime import UTC, datetime, timedelta

from bot.app import open_app
from bot.jobs import scheduled as jobs
from bot.jobs.scheduled import prune_sessions, refresh_usage, running_jobs
from bot.locales import Texts
from router_core.settings import load_settings
from router_core.types import FAST, OWNER, SMART, NewFact, utc_now
from tests.doubles.server import until
from tests.helpers import EVERYDAY, GUEST, HOME, PROXMOX, found_in_history, turn_of

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC).date()


async def test_an_overdue_session_is_pruned_at_start_and_its_messages_stay(app, models):
    models.script("Проверьте IOMMU.", "Paris.", "Paris.")
    month_ago = utc_now() - timedelta(days=31)
    old = await app.store.sessions.open(HOME, month_ago)
    await app.store.sessions.pin(old, SMART)
    await turn_of(app, PROXMOX, at=month_ago)
    await turn_of(app, EVERYDAY, GUEST, at=utc_now() - timedelta(days=29))

    async with running_jobs(app):
        assert await app.store.db.rows("SELECT 1 FROM turns WHERE session_id = ?", [old.id]) == []
        fresh = (await turn_of(app, EVERYDAY)).trace

    assert (fresh.role, fresh.history_messages) == (FAST, 0)
    assert await app.store.turns.last(GUEST)
    assert (await found_in_history(app, "захватывать"))[0] == PROXMOX
    assert await found_in_history(app, "захватывать", GUEST) == []
    oldest, *_ = await app.store.usage.since(LONG_AGO)
    assert (oldest.day, oldest.role, oldest.turns) == (month_ago.date().isoformat(), SMART, 1)


async def test_the_idle_period_is_configurable(models, configure):
    configure(session_idle_days=2)
    async with open_app(load_settings()) as app:
        await app.store.sessions.open(HOME, utc_now() - timedelta(days=3))
        await prune_sessions(app)
        assert await app.store.sessions.find(HOME) is None


async def test_usage_is_counted_once_by_local_day_person_role_and_model(models, configure):
    configure(timezone="Asia/Tokyo")
    evening = datetime(2026, 3, 1, 20, tzinfo=UTC)
    models.script("Paris.", "Hello there!", "I don't know.", "It is Paris.")
    async with open_app(load_settings()) as app:
        first = await turn_of(app, EVERYDAY, at=evening)
        await refresh_usage(app)
        second = await turn_of(app, "Good morning!", at=evening)
        await turn_of(app, EVERYDAY, GUEST, at=evening)
        await refresh_usage(app)
        await refresh_usage(app)
        owner, guest = await app.store.usage.since(LONG_AGO)

    assert (owner.day, owner.person, owner.role, owner.turns) == ("2026-03-02", "owner", FAST, 2)
    for total in ("prompt_tokens", "answer_tokens", "latency_ms"):
        assert getattr(owner, total) == getattr(first.trace, total) + getattr(second.trace, total)
    assert (guest.person, guest.model, guest.verdict) == ("user:7", "qwen3.5:9b", "ok")
    assert (owner.escalations, guest.escalations) == (0, 1)


async def test_jobs_keep_running_on_their_schedule(app, monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setitem(jobs.SCHEDULE, prune_sessions, timedelta(seconds=0.05))
    async with running_jobs(app):
        for count, place in enumerate((HOME, GUEST), 1):
            await app.store.sessions.open(place, utc_now() - timedelta(days=40))
            await until(lambda count=count: caplog.text.count("Closed 1 idle") == count)
    assert await app.store.sessions.count_open() == 0


async def test_a_job_that_outlasts_its_period_is_no_warning(app, monkeypatch, caplog):
    ticks = []

    async def waits(_):
        await until(lambda: ticks[5:])

    async def tick(_):
        ticks.append(1)

    monkeypatch.setattr(jobs, "SCHEDULE", dict.fromkeys((waits, tick), timedelta(seconds=0.02)))
    async with running_jobs(app):
        await until(lambda: ticks[4:])
    assert "skipped" not in caplog.text


async def test_a_terminal_chat_makes_backups_too(app):
    await app.memory.remember(NewFact("The NAS is at 10.0.0.7", OWNER))
    async with running_jobs(app):
        assert await until(app.store.backups.latest)


async def test_a_backup_that_fails_is_a_trouble_until_it_works(app, models, monkeypatch):
    monkeypatch.setitem(jobs.SCHEDULE, jobs.back_up_if_due, timedelta(seconds=0.02))
    await app.memory.remember(NewFact("The NAS is at 10.0.0.7", OWNER))
    app.settings.backups_dir.write_text("in the way")
    async with running_jobs(app, unattended=True):
        [incident] = await until(lambda: list(app.incidents.values()))
        assert "backup fails" in incident.as_broken(Texts())
        app.settings.backups_dir.unlink()
        await until(lambda: not app.incidents)
    assert len(list(app.settings.backups_dir.glob("scheduled-*.db"))) == 1


async def test_jobs_go_on_after_the_clock_was_ahead(app, monkeypatch):
    runs, schedulers = [], []

    async def job(_):
        runs.append(True)

    class Scheduler(jobs.AsyncIOScheduler):
        def start(self):
            schedulers.append(self)
            super().start()

    monkeypatch.setattr(jobs, "SCHEDULE", {job: timedelta(hours=1)})
    monkeypatch.setattr(jobs, "AsyncIOScheduler", Scheduler)
    monkeypatch.setattr(jobs, "CLOCK_CHECK_SECONDS", 0.01)
    async with running_jobs(app):
        await until(lambda: runs)
        [planned] = schedulers[0].get_jobs()
        planned.modify(next_run_time=utc_now() + timedelta(days=365))  # as such a clock leaves it
        await until(lambda: len(runs) == 2, seconds=5)


async def test_nothing_is_deleted_for_its_age_just_after_the_clock_leaps(
    models, configure, monkeypatch
):
    configure(retention_days=30)
    models.script("Paris.")
    async with open_app(load_settings()) as app:
        await turn_of(app, EVERYDAY, at=utc_now() - timedelta(days=40))
        leapt = time.time() + 40 * 86400
        monkeypatch.setattr(time, "time", lambda: leapt)
        await prune_sessions(app)
        await jobs.apply_retention(app)
        assert await app.store.turns.last(HOME)
