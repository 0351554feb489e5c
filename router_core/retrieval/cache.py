"""Keeps an index in memory for each set of scopes that searches, within a bound on their size."""

import time
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar
from weakref import WeakKeyDictionary

from cachetools import FIFOCache, TTLCache

from router_core.types import Scope

_MAX_BYTES = 16 * 2**20
_IN_USE_SECONDS = 3600

_held = WeakKeyDictionary[object, int]()
"""The bytes in each cache. They share the bound, and the one that holds most makes room."""


class _Index(Protocol):
    @property
    def size(self) -> int:
        """In bytes, roughly."""


_Key = tuple[Scope, ...]
_T = TypeVar("_T", bound=_Index)


class IndexCache(Generic[_T]):
    """An index takes seconds to build, so the largest and those in use may exceed the bound."""

    def __init__(self, create: Callable[[_Key], _T], max_indexes: int = 32) -> None:
        self._create = create
        # Each use puts its index last. An LRUCache would also count `_shrink`'s reading as a use.
        self._indexes = FIFOCache[_Key, _T](max_indexes)
        self._in_use = TTLCache[_Key, bool](max_indexes, _IN_USE_SECONDS, time.monotonic)

    def get(self, scopes: Sequence[Scope]) -> _T:
        key = tuple(scopes)
        index = self._indexes.pop(key) if key in self._indexes else self._create(key)
        self._shrink()
        self._indexes[key], self._in_use[key] = index, True
        return index

    def values(self) -> list[_T]:
        return list(self._indexes.values())

    def clear(self) -> None:
        self._indexes.clear()
        _held[self] = 0

    def _shrink(self) -> None:
        sizes = {key: index.size for key, index in self._indexes.items()}
        if sizes:
            del sizes[max(sizes, key=sizes.__getitem__)]
        own = sum(sizes.values())
        others = [size for cache, size in _held.items() if cache is not self]
        room = min(max([_MAX_BYTES - sum(others), *others]), _MAX_BYTES)
        for key, size in sizes.items():
            if own > room and key not in self._in_use:
                del self._indexes[key]
                own -= size
        _held[self] = own
