import asyncio
import sqlite3
from contextlib import closing

import pytest

from router_core.errors import StoreError
from router_core.store import open_store
from router_core.store.schema import migration_files


async def test_a_new_database_is_private_migrated_and_in_wal_mode(tmp_path):
    path = tmp_path / "new" / "strelka.db"
    async with open_store(path) as store:
        assert (await store.db.rows("PRAGMA journal_mode"))[0][0] == "wal"
        assert (await store.db.rows("PRAGMA user_version"))[0][0] == len(migration_files())
    assert path.stat().st_mode & 0o777 == 0o600


def test_migrations_are_numbered_without_gaps():
    numbers = [int(file.name[:4]) for file in migration_files()]
    assert numbers and numbers == list(range(1, len(numbers) + 1))


async def test_two_programs_can_create_the_database_at_once(tmp_path):
    async def write(key):
        async with open_store(tmp_path / "db") as store:
            await store.state.put(key, 1)
            return await store.state.get(key)

    assert await asyncio.gather(*map(write, "abcd")) == [1] * 4


async def test_a_newer_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(StoreError, match="newer Strelka"):
        async with open_store(tmp_path / "db"):
            pass


async def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "db").write_text("my notes\n" * 100)
    with pytest.raises(StoreError, match="backup"):
        async with open_store(tmp_path / "db"):
            pass
    assert (tmp_path / "db").read_text() == "my notes\n" * 100


async def test_a_cancelled_transaction_leaves_nothing(app):
    written = asyncio.Event()

    async def write_and_hang():
        async with app.store.db.transaction() as tx:
            await tx.execute("INSERT INTO state VALUES ('lost', '1')")
            written.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(write_and_hang())
    await written.wait()
    task.cancel()
    await app.store.state.put("kept", 2)

    assert (await app.store.state.get("lost"), await app.store.state.get("kept")) == (None, 2)
