import asyncio
import resource
import shutil
import threading
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from bot.cli.backups import backup
from bot.jobs.scheduled import back_up_if_due
from router_core.errors import InputError, StoreError
from router_core.store import copying, open_store
from router_core.store.backups import Backups, Kind
from router_core.types import OWNER, NewFact
from tests.core.databases import LATEST, contents, damage, note_in, of_format, sql, with_note
from tests.helpers import strelka

NOW, DAY = datetime(2026, 3, 1, 12, tzinfo=UTC), timedelta(days=1)


@pytest.fixture
async def backups(tmp_path):
    return Backups(await with_note(tmp_path / "data" / "strelka.db", "kept"))


def names(backups):
    return sorted(file.name for file in backups.folder.iterdir())


async def test_a_backup_of_a_database_in_use_is_one_private_file(app, capsys):
    await app.store.state.put("note", "only in the log")
    assert await backup(None) == 0

    [file] = app.settings.backups_dir.iterdir()
    assert capsys.readouterr().out == f"{file}\n"
    assert (note_in(file), file.stat().st_mode & 0o777) == ("only in the log", 0o600)
    assert sql(file, "PRAGMA journal_mode") == [("delete",)]


async def test_writes_go_on_during_a_backup_and_do_not_restart_it(backups, monkeypatch):
    steps = []

    def write_meanwhile(_):
        steps.append(sql(backups.database, "REPLACE INTO state VALUES ('note', ?)", len(steps)))
        assert len(steps) < 20

    monkeypatch.setattr(copying, "_PAGES_A_STEP", 20)
    monkeypatch.setattr(copying, "halt_if", write_meanwhile)
    assert note_in(await backups.manual(None, NOW)) == "kept"
    assert note_in(backups.database) == str(len(steps) - 1) != "0"


async def test_a_backup_overwrites_nothing_and_migrates_nothing(tmp_path):
    database, file = tmp_path / "data" / "strelka.db", tmp_path / "my copy?.db"
    with pytest.raises(InputError, match="no database"):
        await backup(file)
    assert not database.parent.exists()

    of_format(database, 5)
    await backup(file)
    assert [sql(each, "PRAGMA user_version") for each in (database, file)] == [[(5,)]] * 2
    refused = {"exists": file, "no folder": file / "x", "SQLite": database.with_suffix(".db-wal")}
    for cause, target in refused.items():
        with pytest.raises(InputError, match=cause):
            await backup(target)


async def test_the_job_waits_for_something_to_keep_and_then_for_its_period(app):
    await back_up_if_due(app)
    assert not app.settings.backups_dir.exists()

    await app.memory.remember(NewFact("The NAS is called depo", OWNER))
    await back_up_if_due(app)
    await back_up_if_due(app)
    [file] = app.settings.backups_dir.iterdir()
    assert sql(file, "SELECT fact FROM facts") == [("The NAS is called depo",)]


async def test_only_scheduled_backups_and_stale_precautions_are_rotated(backups):
    backups.folder.mkdir()
    stay = ["before-restore-2026-02-20T000000Z.db", "manual-2020-01-01T000000Z.db", "mine.db"]
    go = ["before-migration-2026-01-01T000000Z.db", "scheduled-2099-01-01T000000Z.db"]
    for name in stay + go:
        shutil.copy(backups.database, backups.folder / name)

    # Each is a restart, which knows only the files.
    made = [await Backups(backups.database).scheduled(DAY, 2, NOW + n * DAY / 2) for n in range(5)]

    assert [bool(file) for file in made] == [True, False, True, False, True]
    assert names(backups) == [*stay, made[2].name, "scheduled-2026-03-03T120000Z.db"]


async def test_older_backups_are_not_opened_to_see_if_one_is_due(backups, monkeypatch):
    *_, latest = [await backups.scheduled(DAY, 7, NOW + n * DAY) for n in range(3)]
    opened, identity_of = set(), backups.identity_of
    monkeypatch.setattr(backups, "identity_of", lambda file: opened.add(file) or identity_of(file))

    assert await backups.scheduled(DAY, 7, NOW + 2.5 * DAY) is None
    assert opened == {backups.database, latest}


@pytest.mark.parametrize("where", ["a page", "the word index"])
async def test_a_damaged_database_rotates_no_backup_away(backups, where):
    sql(backups.database, "INSERT INTO message_words VALUES ('hello')")
    good = await backups.scheduled(DAY, 1, NOW)
    if where == "a page":
        damage(backups.database)
    else:
        sql(backups.database, "DELETE FROM message_words_data WHERE id > 10")

    for days in (1, 2):
        with pytest.raises(StoreError, match="strelka restore"):
            await backups.scheduled(DAY, 1, NOW + days * DAY)
    assert names(backups) == [good.name]


async def test_a_cancelled_backup_stops_and_leaves_nothing(backups, monkeypatch):
    copying_began, halt_if = threading.Event(), copying.halt_if

    def wait_for_the_signal(stop):
        copying_began.set()
        assert stop.wait(10)
        halt_if(stop)

    monkeypatch.setattr(copying, "halt_if", wait_for_the_signal)
    task = asyncio.create_task(backups.scheduled(DAY, 1, NOW))
    await asyncio.to_thread(copying_began.wait, 10)
    backups.remove_leftovers()
    assert len(names(backups)) == 1, "a draft that is being written is no leftover"
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert names(backups) == []


async def test_what_a_killed_backup_left_is_removed(backups):
    (left := backups.folder / ".strelka-partial-x").mkdir(parents=True)
    (left / "draft").write_text("half")
    file = await backups.manual(None, NOW)
    assert names(backups) == [file.name]


async def test_a_disk_that_fills_during_a_backup_leaves_no_file(backups):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    failed = await strelka("backup", preexec_fn=limit_files)
    assert (failed.status, failed.out, names(backups)) == (1, "", [])
    assert "free some space" in failed.err


async def test_programs_that_start_at_once_back_up_once_and_then_migrate(tmp_path):
    path = of_format(tmp_path / "strelka.db", 6)

    async def start():
        async with open_store(path) as store:
            return await store.state.get("note")

    assert await asyncio.gather(start(), start(), start()) == ["old"] * 3
    [file] = Backups(path).made(*Kind)
    assert file.name.startswith("before-migration-")
    assert [sql(each, "PRAGMA user_version") for each in (file, path)] == [[(6,)], [(LATEST,)]]


async def test_without_room_for_a_backup_there_is_no_migration(tmp_path, monkeypatch):
    path = of_format(tmp_path / "strelka.db", 6)
    before = contents(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3 * 2**20))
    with pytest.raises(StoreError, match=r"not upgraded.*3 MB are free"):
        await with_note(path, "new")
    assert contents(tmp_path) == before


async def test_a_migration_that_keeps_failing_changes_nothing_and_fills_no_disk(tmp_path):
    path = of_format(tmp_path / "strelka.db", 5)
    sql(path, "CREATE TABLE tool_calls (in_the_way)")
    for _ in range(4):
        with pytest.raises(StoreError, match="tool_calls"):
            await with_note(path, "new")
    assert (sql(path, "PRAGMA user_version"), len(names(Backups(path)))) == ([(5,)], 3)
