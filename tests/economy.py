"""A pytest plugin that spares the suite what no test is about."""

import gc
import os
import sqlite3
import ssl
import sys
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace

import pytest

_migrated = []
_MEMORY = "/dev/shm"
_certificates = SimpleNamespace(create_default_context=cache(ssl.create_default_context))


def pytest_configure(config):
    # Container images often set it, and then each worker compiles the product and pytest's plugins.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle ones spin
    if _can_hold_the_tests(_MEMORY):
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", _MEMORY)

    from tests.forking import ADDRESS, fork_server  # it notes the environment

    if ADDRESS not in os.environ:
        stack = ExitStack()
        stack.enter_context(fork_server())
        config.add_cleanup(stack.close)


def _can_hold_the_tests(path):
    """In a container it is small, and runs none of the scripts that tests write."""
    if not os.access(path, os.W_OK):
        return False
    disk = os.statvfs(path)
    return disk.f_bavail * disk.f_frsize > 2**33 and not disk.f_flag & os.ST_NOEXEC


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imports leave little garbage, and each full collection would walk all of aiogram."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_unconfigure():
    gc.freeze()  # or Python collects once more as it leaves


@pytest.fixture(autouse=True)
def no_cost_of_tls(monkeypatch):
    """Each aiogram client reads every root certificate, and sleeps 0.25 s for TLS to close."""
    if module := sys.modules.get("aiogram.client.session.aiohttp"):
        monkeypatch.setattr(module, "ssl", _certificates)
        monkeypatch.setattr(module.AiohttpSession, "close", _close_at_once)


async def _close_at_once(self):
    if self._session is not None:
        await self._session.close()


@pytest.fixture
def quick_new_databases(monkeypatch):
    """Copies a new database from one that the real migrations made, which is quicker."""
    from router_core.store import opening

    migrate = opening.migrate

    async def copy_or_migrate(db):
        [(version,)] = await db.rows("PRAGMA user_version")
        in_its_thread, connection = db._connection._execute, db._connection._conn
        if version:
            await migrate(db)
        elif _migrated:
            await in_its_thread(_migrated[0].backup, connection)
        else:
            await migrate(db)
            _migrated.append(sqlite3.connect(":memory:", check_same_thread=False))
            await in_its_thread(connection.backup, _migrated[0])

    monkeypatch.setattr(opening, "migrate", copy_or_migrate)
