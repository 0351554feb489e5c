import sqlite3
from contextlib import closing

import pytest

from router_core.errors import StoreError
from router_core.store import open_store
from tests.core.databases import contents, crash_after, damage, of_format, sql, with_note


@pytest.fixture
def path(tmp_path):
    return tmp_path / "strelka.db"


async def assert_refused_untouched(path, cause):
    before = contents(path.parent)
    with pytest.raises(StoreError, match=f"{cause}.*strelka restore"):
        await with_note(path, "new")
    assert contents(path.parent) == before


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("version", [0, 3, 2024])
async def test_another_programs_database_is_not_touched(path, journal, version):
    sql(path, "CREATE TABLE sessions (session_id TEXT)")
    sql(path, f"PRAGMA user_version = {version}")
    sql(path, f"PRAGMA journal_mode = {journal}")
    await assert_refused_untouched(path, "not Strelka's")


async def test_a_newer_database_and_its_log_are_not_touched(path):
    sql(of_format(path, 1), "PRAGMA journal_mode = WAL")
    crash_after(path, "PRAGMA user_version = 999")
    await assert_refused_untouched(path, "newer Strelka")


async def test_a_full_disk_loses_nothing_and_needs_no_restart(path):
    async with open_store(path) as store:
        await store.state.put("note", "kept")
        await store.db.rows("PRAGMA max_page_count = 1")  # that is, no more than it has
        with pytest.raises(StoreError, match="Free some disk space"):
            await store.state.put("note", "x" * 100_000)
        with pytest.raises(StoreError, match="Free some disk space"):
            await store.db.probe()
        assert await store.state.get("note") == "kept"

        await store.db.rows("PRAGMA max_page_count = 100000")
        await store.db.probe()
        await store.state.put("note", "x" * 100_000)
        written = path.with_suffix(".db-wal").stat().st_size
        await store.db.probe()
        assert path.with_suffix(".db-wal").stat().st_size == written
        assert await store.state.get("probe") is None


async def test_a_lock_is_reported_for_as_long_as_it_is_held(path, monkeypatch):
    monkeypatch.setattr("router_core.store.database.BUSY_SECONDS", 0)
    monkeypatch.setattr("router_core.store.database._PROBE_SECONDS", 0.1)
    async with open_store(path) as store:
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            for attempt in (store.state.put("note", 1), store.db.probe()):
                with pytest.raises(StoreError, match=r"locked.*Close the other program"):
                    await attempt
        await store.state.put("note", 2)
        assert await store.state.get("note") == 2


async def test_a_damaged_page_stays_reported_while_the_rest_works(path):
    damage(await with_note(path, "kept"))
    async with open_store(path) as store:
        with pytest.raises(StoreError, match=r"malformed.*strelka restore"):
            await store.db.rows("SELECT * FROM facts")
        await store.state.put("note", "works")
        with pytest.raises(StoreError, match="strelka restore"):
            await store.db.probe()


async def test_a_failed_rollback_hides_no_cause_and_commits_nothing(path):
    def refuse_rollback(_, argument, *__):
        return sqlite3.SQLITE_DENY if argument == "ROLLBACK" else sqlite3.SQLITE_OK

    async with open_store(path) as store:
        with pytest.raises(ZeroDivisionError):
            async with store.db.transaction() as tx:
                await tx.execute("INSERT INTO state VALUES ('lost', '1')")
                await tx.set_authorizer(refuse_rollback)
                raise ZeroDivisionError
        await tx.set_authorizer(None)
        await store.state.put("kept", 2)
    assert sql(path, "SELECT key FROM state WHERE key IN ('lost', 'kept')") == [("kept",)]
