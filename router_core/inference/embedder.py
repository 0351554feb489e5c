"""Turns texts into vectors. A failure gives None, and callers then work on words alone."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from router_core.errors import ModelError, ModelMissing, ModelTimeout, ServerUnreachable
from router_core.inference.ollama import OllamaServer
from router_core.text.words import storable

log = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

BATCH = 32
BACKGROUND_BATCH = 8
"""A turn cancels the batch in progress, whose work is lost."""
_MAX_CHARS = 1000
_RETRY_SECONDS = 60
_BATCH_SECONDS = 60
_QUERY_SECONDS = 10
_FAILURES_IN_A_ROW = 3
# Ollama adds none of the prefixes that these models were trained with: (query, document).
_PREFIXES = {
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    "qwen3-embedding": ("Instruct: Find the notes that answer the question\nQuery: ", ""),
    "nomic-embed": ("search_query: ", "search_document: "),
    "e5-": ("query: ", "passage: "),
}


class Embedder:
    def __init__(self, server: OllamaServer, model: str) -> None:
        self.model = model
        self.dimensions: int | None = None
        """Known after the first reply."""
        self._server = server
        self._query_prefix, self._document_prefix = next(
            (pair for family, pair in _PREFIXES.items() if family in model.lower()), ("", "")
        )
        self._failed_at: float | None = None
        self._failures = 0
        self._probe_error: ModelError | None = None

    @property
    def keeps_failing(self) -> bool:
        """Whether it is installed and reachable, yet fails the probe or several requests."""
        return _is_the_models_fault(self._probe_error) or self._failures >= _FAILURES_IN_A_ROW

    async def probe(self) -> None:
        """Embeds one word to check the model, unless it is known to work."""
        if not self.model or (self.dimensions and self._failed_at is None):
            return
        try:
            vectors = await self._request(["probe"], _BATCH_SECONDS)
        except ModelError as error:
            self._probe_error = error
            self._back_off(error)
        else:
            # One word proves nothing about an embedder that fails only on real texts.
            if self._probe_error or self._failed_at is None:
                self._note_success(vectors)

    async def query(self, text: str) -> Vectors | None:
        """One message's vector, with a short timeout because a person is waiting."""
        vectors = await self.queries([text], _QUERY_SECONDS)
        return None if vectors is None else vectors[0]

    async def queries(
        self, texts: Sequence[str], seconds: float = _BATCH_SECONDS
    ) -> Vectors | None:
        return await self._embed(self._query_prefix, texts, seconds)

    async def many_queries(self, texts: Iterable[str]) -> dict[str, Vectors]:
        return await _in_batches(texts, self.queries)

    async def prefetched(self, texts: Iterable[str]) -> dict[str, "LazyVector"]:
        """For many messages at once, where a batch is quicker than a call for each doubt."""
        vectors = await self.many_queries(texts := list(texts))
        return {text: LazyVector(self, text, vectors.get(text)) for text in texts}

    async def many_documents(self, texts: Iterable[str]) -> dict[str, Vectors]:
        return await _in_batches(texts, self.documents)

    async def documents(self, texts: Sequence[str]) -> Vectors | None:
        return await self._embed(self._document_prefix, texts, _BATCH_SECONDS)

    async def _embed(self, prefix: str, texts: Sequence[str], seconds: float) -> Vectors | None:
        """Unit-length rows. None for a while after a failure, so that no more turns wait."""
        is_backing_off = self._failed_at and time.monotonic() - self._failed_at < _RETRY_SECONDS
        if not self.model or is_backing_off:
            return None
        try:
            prefixed = [prefix + storable(text[:_MAX_CHARS]) for text in texts]
            vectors = await self._request(prefixed, seconds)
        except ModelError as error:
            if _is_the_models_fault(error):
                self._failures += 1
            self._back_off(error)
            return None
        self._note_success(vectors)
        return vectors

    def _back_off(self, error: ModelError) -> None:
        if self._failed_at is None:
            log.warning("No embeddings, so working on words alone. %s", error)
        self._failed_at = time.monotonic()

    def _note_success(self, vectors: Vectors) -> None:
        self._failed_at, self._failures, self._probe_error = None, 0, None
        self.dimensions = vectors.shape[1]

    async def _request(self, texts: Sequence[str], seconds: float) -> Vectors:
        try:
            async with asyncio.timeout(seconds):
                rows = await self._server.embed(self.model, texts)
        except TimeoutError:
            raise ModelTimeout(self.model) from None
        if len(rows) != len(texts) or len({len(row) for row in rows}) != 1 or not rows[0]:
            raise ModelError(self.model, "it did not return one vector for each text")
        vectors = np.nan_to_num(np.asarray(rows, dtype=np.float32))
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors


@dataclass
class LazyVector:
    """A message's vector, fetched only if its words leave a doubt.

    Ollama rereads the model's vocabulary at every call, which takes over 100 ms for a multilingual
    one. Each user of the vector decides for itself, so that its result never depends on another's.
    """

    embedder: Embedder
    text: str
    vector: Vectors | None = None

    async def get(self) -> Vectors | None:
        if self.vector is None:
            self.vector = await self.embedder.query(self.text)
        return self.vector

    async def along_with(self, wanted: Sequence[str]) -> dict[str, Vectors]:
        """These texts' vectors. The same call brings this one, which a later step may want."""
        found = {} if self.vector is None else {self.text: self.vector}
        if missing := [text for text in dict.fromkeys([self.text, *wanted]) if text not in found]:
            vectors = await self.embedder.queries(missing, _QUERY_SECONDS)
            found |= {} if vectors is None else dict(zip(missing, vectors, strict=True))
        self.vector = found.get(self.text)
        return {text: found[text] for text in wanted if text in found}


def _is_the_models_fault(error: ModelError | None) -> bool:
    return error is not None and not isinstance(error, ModelMissing | ServerUnreachable)


async def _in_batches(
    texts: Iterable[str], embed: Callable[[Sequence[str]], Awaitable[Vectors | None]]
) -> dict[str, Vectors]:
    """The vector of each text, leaving out the batches that failed."""
    distinct, found = list(dict.fromkeys(texts)), dict[str, Vectors]()
    for start in range(0, len(distinct), BATCH):
        batch = distinct[start : start + BATCH]
        if (vectors := await embed(batch)) is not None:
            found |= zip(batch, vectors, strict=True)
    return found
