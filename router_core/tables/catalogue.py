"""Finds the tables that a message may be about, and queries them."""

import asyncio
from collections.abc import Callable, MutableMapping, Sequence
from functools import partial
from typing import TypeVar

from cachetools import TTLCache

from router_core.isolation.parent import isolated
from router_core.store.documents import DocumentStore
from router_core.store.passages import DocumentFilter
from router_core.tables.loading import load
from router_core.text.file_names import is_workbook
from router_core.types.files import Document
from router_core.types.tables import BadQuery, Database, Hint, QueryResult

_Result = TypeVar("_Result")
MAX_FILES = 3
QUERY_SECONDS, QUERY_BYTES = 15, 512 * 2**20
_LOAD_SECONDS, _LOAD_MEGABYTES = 60, 2048
_KEPT_SECONDS = 900


class Tables:
    def __init__(self, store: DocumentStore) -> None:
        self._store = store
        self._loaded: MutableMapping[tuple[Document, ...], Database] = TTLCache(2, _KEPT_SECONDS)

    async def among(self, ids: Sequence[int], view: DocumentFilter) -> list[Document]:
        """The first few of the documents that are tables, and have had no rows forgotten."""
        found = sorted(await self._store.by_id(ids, view), key=lambda each: ids.index(each.id))
        tables = [each for each in found if each.unit == "rows" or is_workbook(each.name)]
        return [each for each in tables[:MAX_FILES] if await self._store.index.is_whole(each)]

    async def database(self, documents: Sequence[Document]) -> Database:
        """Raises `BadQuery` if it is past the limits, or has no table."""
        if not (database := self._loaded.get(key := (*documents,))):
            contents = [(each, await self._store.index.chunks(each)) for each in documents]
            call = partial(load, contents)
            database = self._loaded[key] = await _limited(call, _LOAD_SECONDS, _LOAD_MEGABYTES)
        if not database.tables:
            raise BadQuery("There is no table.")
        return database


async def query(database: Database, sql: str, hints: Sequence[Hint] = ()) -> QueryResult:
    """Raises `BadQuery`."""
    call = partial(_run_query, database, sql, hints)
    return await _limited(call, QUERY_SECONDS, QUERY_BYTES >> 20)


def _run_query(database: Database, sql: str, hints: Sequence[Hint]) -> QueryResult:
    from router_core.tables.querying import run_query  # so that the bot never imports sqlglot

    return run_query(database, sql, hints)


async def _limited(call: Callable[[], _Result], seconds: int, megabytes: int) -> _Result:
    try:
        return await asyncio.to_thread(isolated, call, seconds=seconds, megabytes=megabytes)
    except BadQuery:
        raise
    except (TimeoutError, MemoryError):
        raise BadQuery("That needs too much time or memory.") from None
    except Exception as error:  # an odd file or query must cost only the computation
        raise BadQuery(f"That failed with {type(error).__name__}.") from None
