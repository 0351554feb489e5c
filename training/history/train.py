"""Trains the ranking from the corpus: `make recall-model`, with an embedder configured."""

import asyncio
import json
import tempfile
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from router_core.inference.embedder import Embedder
from router_core.inference.ollama import OllamaServer
from router_core.linear import Floats
from router_core.memory.history.index import Candidates
from router_core.memory.history.search import MODEL_FILE, History
from router_core.retrieval.calibration import Calibration
from router_core.settings import load_settings
from router_core.store import open_store
from router_core.types import OWNER, utc_now
from training.history.corpus import Conversation, load_conversations

_PENALTY = 5.0

Case = tuple[Candidates, set[str]]


async def cases_of(conversation: Conversation, embedder: Embedder) -> list[Case]:
    cases: list[Case] = []
    now = conversation.messages[-1].at or utc_now()
    vectors = await embedder.many_queries(question for question, _ in conversation.questions)
    if not vectors:
        raise SystemExit("Set STRELKA_MODEL_EMBED to a multilingual embedder that is installed.")
    with tempfile.TemporaryDirectory() as folder:
        async with open_store(Path(folder, "strelka.db")) as store:
            history = History(store, embedder, Calibration(embedder))
            await store.archive.add_imported(conversation.messages, OWNER, now)
            while await history.embed_missing():
                pass
            for question, refs in conversation.questions:
                for vector in (None, vectors[question]):
                    if found := await history.candidates(question, vector, now, scopes=[OWNER]):
                        cases.append((found, refs))
    return cases


def fit(cases: Sequence[Case]) -> Floats:
    """The weights under which the right messages take most of each question's softmax.

    scikit-learn has no ranking loss, so this calls the solver that it uses itself.
    """
    labels = [np.array([each.ref in refs for each in found.messages]) for found, refs in cases]
    usable = [(found, row) for (found, _), row in zip(cases, labels, strict=True) if row.any()]
    targets = np.concatenate([row / row.sum() for _, row in usable])
    question = np.repeat(np.arange(len(usable)), [len(row) for _, row in usable])
    inputs = np.vstack([found.evidence for found, _ in usable])
    spread = inputs.std(axis=0) + 1e-9

    def objective(weights: Floats) -> tuple[float, Floats]:
        scores = inputs @ (weights / spread)
        odds = np.exp(scores - scores.max()) + 1e-300
        shares = odds / np.bincount(question, odds)[question]
        loss = _PENALTY / 2 * weights @ weights - targets @ np.log(shares)
        return float(loss), (shares - targets) @ inputs / spread + _PENALTY * weights

    fitted = minimize(objective, np.zeros(len(spread)), method="L-BFGS-B", jac=True)
    return np.asarray(fitted.x / spread)


async def main() -> None:
    settings = load_settings()
    async with aclosing(OllamaServer(settings)) as server:
        embedder = Embedder(server, settings.model_embed)
        every = [await cases_of(each, embedder) for each in load_conversations()]
    cases = [case for each in every for case in each]
    weights = {
        name: fit([case for case in cases if case[0].ranking == name]).round(3).tolist()
        for name in ("by_words", "by_meaning")
    }
    MODEL_FILE.write_text(json.dumps(weights) + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
