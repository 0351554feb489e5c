"""Trains the ranking from the corpus: `make recall-model`, with an embedder configured."""

import asyncio
import json
import tempfile
from collections.abc import Sequence
from contextlib import aclosing
from datetime import UTC
from pathlib import Path

import numpy as np

from router_core.inference.embedder import Embedder
from router_core.inference.server import ModelServer
from router_core.memory.closeness import Calibration
from router_core.memory.history.corpus import Conversation, load_conversations
from router_core.memory.history.index import Candidates
from router_core.memory.history.search import MODEL_FILE, History
from router_core.memory.network import Network, fit_network
from router_core.routing.linear import Floats
from router_core.settings import load_settings
from router_core.store import open_store
from router_core.types import OWNER, utc_now

Case = tuple[Candidates, set[str]]


async def cases_of(conversation: Conversation, embedder: Embedder) -> dict[str, list[Case]]:
    cases: dict[str, list[Case]] = {"by_words": [], "by_meaning": []}
    now = conversation.messages[-1].at or utc_now()
    vectors = await embedder.many_queries(question for question, _ in conversation.questions)
    if not vectors:
        raise SystemExit("Set STRELKA_MODEL_EMBED to a multilingual embedder that is installed.")
    with tempfile.TemporaryDirectory() as folder:
        async with open_store(Path(folder, "strelka.db")) as store:
            history = History(store, embedder, Calibration(embedder), UTC)
            await store.archive.add_imported(conversation.messages, OWNER, now)
            while await history.embed_missing():
                pass
            for question, refs in conversation.questions:
                for name, vector in (("by_words", None), ("by_meaning", vectors[question])):
                    if found := await history.candidates(question, vector, now, scopes=[OWNER]):
                        cases[name].append((found, refs))
    return cases


def inputs_of(found: Candidates) -> Floats:
    more = [] if found.by_meaning is None else [found.by_meaning]
    return np.hstack([found.by_words, *more])


def fit(cases: Sequence[Case]) -> Network:
    labels = [[each.ref in refs for each in found.messages] for found, refs in cases]
    weights = [
        np.where(row, 3 / len(refs), 1) for row, (_, refs) in zip(labels, cases, strict=True)
    ]
    inputs = np.vstack([inputs_of(found) for found, _ in cases])
    return fit_network(inputs, np.hstack(labels), np.hstack(weights), units=4, penalty=20.0)


async def main() -> None:
    settings = load_settings()
    async with aclosing(ModelServer(settings)) as server:
        embedder = Embedder(server, settings.model_embed)
        every = [await cases_of(each, embedder) for each in load_conversations()]
    networks = {
        name: fit([case for cases in every for case in cases[name]]).as_json() for name in every[0]
    }
    MODEL_FILE.write_text(json.dumps(networks) + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
