"""Database files in the states that backups and restores meet."""

import shutil
import sqlite3
from contextlib import closing

from router_core.store import open_store
from router_core.store.schema import migration_files

LATEST = len(migration_files())
_WITHOUT_DATA = ("-shm", ".lock", ".created")


def sql(path, statement, *values):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement, values).fetchall()


def note_in(path):
    return sql(path, "SELECT value FROM state WHERE key = 'note'")[0][0].strip('"')


async def with_note(path, note):
    async with open_store(path) as store:
        await store.state.put("note", note)
    return path


def of_format(path, version):
    path.parent.mkdir(exist_ok=True)
    script = "".join(file.read_text() for file in migration_files()[:version])
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"BEGIN; {script} PRAGMA user_version = {version}; COMMIT;")
    sql(path, "INSERT INTO state VALUES ('note', '\"old\"')")
    return path


def crash_after(path, statement):
    """Leaves the statement's effect in the write-ahead log alone, as a kill does."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)
        for suffix in ("", "-wal"):
            shutil.copy(f"{path}{suffix}", f"{path}{suffix}.held")
    for suffix in ("", "-wal"):
        shutil.move(f"{path}{suffix}.held", f"{path}{suffix}")


def damage(path, table="facts"):
    [(page,)] = sql(path, "SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {f.name: f.read_bytes() for f in files if not f.name.endswith(_WITHOUT_DATA)}
