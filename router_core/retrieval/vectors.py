"""Embeds texts for a store, and finds the stored vectors that are nearest to a query's."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from router_core.inference.embedder import Embedder, Vectors
from router_core.retrieval.calibration import Scale
from router_core.types import Scope

_PAGE = 1000
_SAMPLE_FOR_CENTRE = 256

_Key = TypeVar("_Key")


class VectorStore(Protocol):
    async def new_vectors(
        self, model: str, after: int, *, scopes: Sequence[Scope], limit: int
    ) -> list[tuple[int, int, bytes]]:
        """For each vector after that id: its id, the id of its message or passage, its bytes."""


def quantise(vector: Vectors) -> bytes:
    """Eight bits a dimension, as the store keeps the vectors of messages and passages."""
    return np.round(vector * 127 / max(np.abs(vector).max(), 1e-9)).astype(np.int8).tobytes()


def _dequantise(blobs: Sequence[bytes]) -> Vectors:
    rows = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-9
    return rows


async def embed_batch(
    embedder: Embedder,
    texts: Mapping[_Key, str],
    save: Callable[[str, dict[_Key, bytes]], Awaitable[None]],
    encode: Callable[[Vectors], bytes] = quantise,
) -> int:
    """Saves a vector for each text, and returns how many: 0 if the embedder does not answer."""
    if not texts or (vectors := await embedder.documents(list(texts.values()))) is None:
        return 0
    await save(embedder.model, dict(zip(texts, map(encode, vectors), strict=True)))
    return len(texts)


def similarities(stored: Mapping[int, bytes], query: Vectors, scale: Scale) -> dict[int, float]:
    """The query's similarity to each quantised vector that is of its own size."""
    usable = {number: blob for number, blob in stored.items() if len(blob) == len(query)}
    if not usable:
        return {}
    values = scale.similarity(query, _dequantise(list(usable.values())))
    return dict(zip(usable, values.tolist(), strict=True))


class BinaryVectors:
    """Vectors at one bit a dimension: small and quick, and exact enough for a shortlist."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._ids = np.zeros(0, np.int64)
        self._bits = np.zeros((-(-dimensions // 64), 0), np.uint64)
        self._centre: Vectors | None = None
        self._pending: list[tuple[int, bytes]] = []

    @property
    def size(self) -> int:
        return self._ids.nbytes + self._bits.nbytes + len(self._pending) * self.dimensions

    def extend(self, vectors: Sequence[tuple[int, bytes]]) -> None:
        # A sign says little until what all vectors share is taken away, and that needs a sample.
        self._pending += [each for each in vectors if len(each[1]) == self.dimensions]
        if not self._pending or (self._centre is None and len(self._pending) < _SAMPLE_FOR_CENTRE):
            return
        ids, blobs = zip(*self._pending, strict=True)
        rows, self._pending = _dequantise(blobs), []
        if self._centre is None:
            self._centre = rows.mean(axis=0)
        self._ids = np.concatenate([self._ids, ids])
        self._bits = np.hstack([self._bits, self._signs(rows - self._centre).T])

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """Ids, in no order."""
        if self._centre is None:
            return [number for number, _ in self._pending]
        distances = np.zeros(len(self._ids), np.uint16)
        [own] = self._signs((vector - self._centre)[None])
        for row, word in zip(self._bits, own, strict=True):
            distances += np.bitwise_count(row ^ word)
        furthest = np.searchsorted(np.bincount(distances).cumsum(), count)
        near = np.flatnonzero(distances <= furthest)
        chosen = near[np.argsort(distances[near], kind="stable")[:count]]
        return list(self._ids[chosen].tolist())

    def _signs(self, rows: Vectors) -> NDArray[np.uint64]:
        bits = np.zeros((len(rows), 64 * len(self._bits)), bool)
        bits[:, : self.dimensions] = rows > 0
        return np.packbits(bits, axis=1).view(np.uint64)


class VectorIndex:
    """The vectors of some scopes, kept in step with their store. The caller holds a lock."""

    def __init__(self, store: VectorStore, model: str, scopes: Sequence[Scope]) -> None:
        self._store, self._model, self._scopes = store, model, scopes
        self.reset(0)

    @property
    def size(self) -> int:
        return self._vectors.size

    def reset(self, dimensions: int) -> None:
        self._vectors = BinaryVectors(dimensions)
        self.last_id = self.count = 0

    async def catch_up(self, dimensions: int, newest_id: int) -> None:
        """Reads the vectors that are new. `newest_id` is the store's last, in any scope."""
        if dimensions != self._vectors.dimensions:
            self.reset(dimensions)
        while self.last_id < newest_id:
            new = await self._store.new_vectors(
                self._model, self.last_id, scopes=self._scopes, limit=_PAGE
            )
            self._vectors.extend([(number, blob) for _, number, blob in new])
            self.last_id = new[-1][0] if new else newest_id
            self.count += len(new)

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """Ids, in no order. Some may be of rows that have since been deleted."""
        return self._vectors.nearest(vector, count)
