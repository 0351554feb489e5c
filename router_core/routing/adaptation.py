"""Fits the router's head to the configured embedder. The sample's vectors are cached on disk."""

import asyncio
import hashlib
import logging
import tempfile
import zipfile
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from router_core.inference.embedder import BACKGROUND_BATCH, BATCH, Embedder, Vectors
from router_core.routing.embedding_head import fit_head
from router_core.routing.router import Router

log = logging.getLogger(__name__)

_SAVE_EVERY = 256
_SAME_VECTOR = 0.99

_Call = Callable[[], Coroutine[Any, Any, Vectors | None]]


async def fit_to_embedder(
    router: Router,
    embedder: Embedder,
    folder: Path,
    when_idle: Callable[[_Call], Awaitable[Vectors | None]] | None = None,
) -> bool:
    """Returns whether the router now uses the embedder. `when_idle` makes each call to it."""
    if router.head is not None:
        return True
    sample = router.classifier.sample
    key = hashlib.sha256("\0".join([embedder.model, *sample.texts]).encode()).hexdigest()[:16]
    cache = folder / f"routing-{key}.npy"

    async def embed(texts: Sequence[str]) -> Vectors | None:
        call = partial(embedder.queries, texts)
        return await (when_idle(call) if when_idle else call())

    size = BACKGROUND_BATCH if when_idle else BATCH
    if (vectors := await _sample_vectors(sample.texts, embed, size, cache)) is None:
        return False
    head = await asyncio.to_thread(fit_head, vectors, sample.labels, sample.logits)
    router.use_vectors(head, vectors, await embedder.many_queries(router.owners_examples))
    return True


async def _sample_vectors(
    texts: Sequence[str],
    embed: Callable[[Sequence[str]], Awaitable[Vectors | None]],
    size: int,
    cache: Path,
) -> Vectors | None:
    if (first := await embed(texts[:1])) is None:
        return None
    rows = _load(cache, first[0]) or list(first)
    saved = len(rows)
    if saved < len(texts):
        log.info("Fitting the router to the embedder, once: %d messages to go.", len(texts) - saved)
    while len(rows) < len(texts):
        if (batch := await embed(texts[len(rows) : len(rows) + size])) is None:
            return None
        rows.extend(batch)
        if len(rows) == len(texts) or len(rows) - saved >= _SAVE_EVERY:
            _save(cache, np.array(rows))
            saved = len(rows)
    # At the cache's precision, so that the first run routes as the later ones will.
    return np.array(rows, np.float16).astype(np.float32)


def _load(cache: Path, first: Vectors) -> list[Vectors]:
    """The cached vectors; none if the file is damaged, or another model now has the same name."""
    try:
        rows = np.load(cache).astype(np.float32)
        return list(rows) if rows[0] @ first > _SAME_VECTOR else []
    except (OSError, ValueError, EOFError, IndexError, zipfile.BadZipFile):
        return []


def _save(cache: Path, vectors: Vectors) -> None:
    try:
        cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=cache.parent, delete=False) as file:
            np.save(file, vectors.astype(np.float16))
        Path(file.name).replace(cache)
    except OSError as error:
        log.warning(
            "Cannot write %s: %s. The work will be redone next time.", cache, error.strerror
        )
