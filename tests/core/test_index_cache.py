"""The bound on the memory of the search indexes."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from router_core.memory.history.index import HistoryIndex
from router_core.memory.history.table import MessageTable
from router_core.retrieval import cache
from router_core.retrieval.cache import IndexCache
from router_core.store.archive_index import Entry
from router_core.types import OWNER, Author, ImportedMessage, utc_now
from tests.faults.traffic import words
from tests.helpers import found_in_history

MB, HOUR = 2**20, 3600


class Users:
    def __init__(self):
        self.now, self.built = 0, []
        self.indexes = IndexCache(self._build)

    def _build(self, scopes):
        self.built += scopes
        return SimpleNamespace(size=0)

    def use(self, **megabytes):
        """Gives those that had to be built."""
        self.built = []
        for name, size in megabytes.items():
            self.indexes.get([name]).size = size * MB
        return self.built


@pytest.fixture
def users(monkeypatch):
    monkeypatch.setattr(cache, "_MAX_BYTES", 32 * MB)
    monkeypatch.setattr(cache, "_held", {})
    monkeypatch.setattr(cache, "time", SimpleNamespace(monotonic=lambda: made.now))
    made = Users()
    return made


def test_idle_indexes_go_oldest_first_until_the_rest_fit_and_the_largest_stays(users):
    users.use(huge=500, old=15, middle=15, recent=15)
    users.now += HOUR
    users.use(new=0)
    assert users.use(huge=500, recent=15, middle=15, old=15) == ["old"]


def test_idle_indexes_that_fit_stay(users):
    users.use(huge=500, first=16, second=16)
    users.now += 1000 * HOUR
    users.use(new=0)
    assert users.use(huge=500, first=16, second=16) == []


def test_an_index_in_use_stays_whatever_its_size(users):
    users.use(huge=500, busy=100, idle=100)
    users.now += HOUR - 1
    users.use(busy=100)
    users.now += HOUR - 1
    users.use(new=0)
    assert users.use(busy=100, idle=100) == ["idle"]


def test_caches_share_the_bound_and_the_one_that_holds_most_makes_room(users):
    small = Users()
    users.use(huge=500, old=15, recent=15, new=0)
    small.use(huge=500, only=5, new=0)
    users.now += HOUR
    assert small.use(new=0, only=5, huge=500, another=0) == ["another"]
    assert users.use(new=0, recent=15, old=15) == ["old"]


def test_the_number_of_indexes_is_bounded_even_while_all_are_in_use(users):
    users.use(first=0, second=0, **{f"other{n}": 0 for n in range(30)})
    users.use(first=0, new=0)
    assert users.use(first=0, second=0) == ["second"]


async def remember(app, scope, *texts):
    messages = [ImportedMessage("chat", None, Author.PERSON, "", text, utc_now()) for text in texts]
    await app.store.archive.add_imported(messages, scope, utc_now())


async def test_a_dropped_index_is_rebuilt_with_what_came_since(app):
    await remember(app, OWNER, "The plumber is called Osric")
    assert await found_in_history(app, "plumber") == ["The plumber is called Osric"]
    app.history.unload()
    await remember(app, OWNER, "The plumber comes on Monday")
    assert len(await found_in_history(app, "plumber")) == 2


async def test_an_index_knows_its_size_within_a_factor_of_two(app):
    await remember(app, OWNER, *(words(number, 5) for number in range(400)))
    await HistoryIndex(app.store, [OWNER], app.embedder).warm(None)  # fills the caches of words
    index = HistoryIndex(app.store, [OWNER], app.embedder)
    tracemalloc.start()
    try:
        await index.warm(None)
        taken, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert taken / 2 < index.size < taken * 2


async def test_building_an_index_does_not_hold_all_its_rows_at_once(app):
    await remember(app, OWNER, *(words(number % 50, 10) for number in range(2000)))
    await HistoryIndex(app.store, [OWNER], app.embedder).warm(None)
    index = HistoryIndex(app.store, [OWNER], app.embedder)
    tracemalloc.start()
    try:
        await index.warm(None)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 420 * 2000


@pytest.mark.parametrize("step", [2, 10**6])
async def test_a_table_finds_its_messages_and_does_not_grow_with_other_peoples(step):
    table = MessageTable()
    await table.extend([Entry(n * step, 1, "person", "", 0, "disk") for n in (1, 2, 3)])
    asked = np.array([3 * step, 0, step + 1, step, 9 * step])
    assert table.positions(asked).tolist() == [3, 1]
    assert table.size < 2000
