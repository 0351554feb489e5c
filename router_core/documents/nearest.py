"""The sketches of some scopes' vectors, kept in step with the store."""

import asyncio
from collections.abc import Sequence

from router_core.inference.embedder import Vectors
from router_core.retrieval.vectors import BinaryVectors
from router_core.store.passages import PassageIndex
from router_core.types import Scope

_PAGE = 2000
_MOST_STALE = 1.2


class Nearest:
    def __init__(
        self, index: PassageIndex, model: str, scopes: Sequence[Scope], dimensions: int
    ) -> None:
        self._index, self._model, self._scopes = index, model, scopes
        self._sketches = BinaryVectors(dimensions)
        self._last = self._held = 0
        self._state = (0, 0)
        self._lock = asyncio.Lock()

    async def passages(self, vector: Vectors, count: int) -> list[int]:
        """Ids, in no order. Some may be of deleted passages, or of other sessions' attachments."""
        async with self._lock:
            if (state := await self._index.vector_state(scopes=self._scopes)) != self._state:
                await self._catch_up()
                live = await self._index.count_vectors(self._model, self._last, scopes=self._scopes)
                if not live <= self._held <= _MOST_STALE * live:
                    self._sketches = BinaryVectors(self._sketches.dimensions)
                    self._last = self._held = 0
                    await self._catch_up()
                self._state = state
            return self._sketches.nearest(vector, count)

    async def _catch_up(self) -> None:
        while new := await self._index.new_vectors(
            self._model, self._last, scopes=self._scopes, limit=_PAGE
        ):
            self._sketches.extend([(passage, blob) for _, passage, blob in new])
            self._last, self._held = new[-1][0], self._held + len(new)
