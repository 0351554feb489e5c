"""Vectors at one bit a dimension, which find a shortlist among years of messages in a blink."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from router_core.inference.embedder import Vectors

_SETTLED = 256


def quantise(vector: Vectors) -> bytes:
    """Eight bits a dimension, as the store keeps it."""
    return np.round(vector * 127 / max(np.abs(vector).max(), 1e-9)).astype(np.int8).tobytes()


def dequantise(blobs: Sequence[bytes]) -> Vectors:
    rows = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-9
    return rows


class BinaryVectors:
    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._ids = np.zeros(0, np.int64)
        self._bits = np.zeros((-(-dimensions // 64), 0), np.uint64)
        self._centre: Vectors | None = None
        self._early: list[tuple[int, bytes]] = []

    @property
    def size(self) -> int:
        return self._ids.nbytes + self._bits.nbytes + len(self._early) * self.dimensions

    def extend(self, vectors: Sequence[tuple[int, bytes]]) -> None:
        # A sign says little until what all vectors share is taken away, and that needs a sample.
        self._early += [each for each in vectors if len(each[1]) == self.dimensions]
        if not self._early or (self._centre is None and len(self._early) < _SETTLED):
            return
        ids, blobs = zip(*self._early, strict=True)
        rows, self._early = dequantise(blobs), []
        if self._centre is None:
            self._centre = rows.mean(axis=0)
        self._ids = np.concatenate([self._ids, ids])
        self._bits = np.hstack([self._bits, self._sketch(rows - self._centre).T])

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """Message ids, in no order."""
        if self._centre is None:
            return [number for number, _ in self._early]
        distances = np.zeros(len(self._ids), np.uint16)
        [own] = self._sketch((vector - self._centre)[None])
        for row, word in zip(self._bits, own, strict=True):
            distances += np.bitwise_count(row ^ word)
        furthest = np.searchsorted(np.bincount(distances).cumsum(), count)
        near = np.flatnonzero(distances <= furthest)
        chosen = near[np.argsort(distances[near], kind="stable")[:count]]
        return list(self._ids[chosen].tolist())

    def _sketch(self, rows: Vectors) -> NDArray[np.uint64]:
        bits = np.zeros((len(rows), 64 * len(self._bits)), bool)
        bits[:, : self.dimensions] = rows > 0
        return np.packbits(bits, axis=1).view(np.uint64)
