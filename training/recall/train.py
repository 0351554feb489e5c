"""Trains recall's model from the corpus: `make recall-model`, with an embedder configured.

The networks see only calibrated similarity, never a vector, so they serve any embedder.
"""

import asyncio
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

import numpy as np

from router_core.inference.embedder import Embedder, Vectors
from router_core.inference.ollama import OllamaServer
from router_core.linear import Floats
from router_core.memory.recall.evidence import OWN, Evidence, gather
from router_core.memory.recall.index import FactIndex
from router_core.memory.recall.relevance import MODEL_FILE, Network
from router_core.retrieval.calibration import Calibration, Scale
from router_core.retrieval.lexicon import query_terms
from router_core.retrieval.wording import WORDING_FILE, wording
from router_core.settings import load_settings
from router_core.text.tags import without_outer_tags
from router_core.types import INFRA
from training.fitting import fit_logistic, sparse_matrix
from training.recall.corpus import Household, Message, load_households
from training.recall.network import as_json, fit_network
from training.routing.corpus import load_corpus

_FOLDS = 4
_SMALL_STORE = 6
_EVERYDAY = "everyday"
_EVERYDAY_STRIDE = 6
_WORDING_SHIFT = 1.0
"""Towards "personal". The thresholds for documents and for history are set on this scale."""
_SILENT = 0.75
"""The share of messages that need no fact on which the models are set to stay silent."""

Scales = Mapping[str, Scale | None]
"""By message."""


@dataclass(frozen=True)
class Case:
    message: Message
    evidence: Evidence
    labels: Floats
    fold: int
    is_whole_store: bool


def train(
    households: Sequence[Household], vectors: Mapping[str, Vectors], scales: Scales
) -> Mapping[str, object]:
    cases = {name: list[Case]() for name in ("by_words", "by_meaning")}
    for fold in range(_FOLDS):
        others = [each for n, each in enumerate(households) if n % _FOLDS != fold]
        weights = _fit_wording(others)
        for household in households[fold::_FOLDS]:
            cases["by_words"] += _cases(household, fold, weights, vectors, {})
            cases["by_meaning"] += _cases(household, fold, weights, vectors, scales)
    return {name: as_json(_fit_and_shift(name, found)) for name, found in cases.items()}


def with_everyday_messages(households: Sequence[Household]) -> list[Household]:
    """Most of what people send needs no fact, and is longer and looser than a question about one.

    The router's corpus has plenty of that. Its INFRA messages may well be about a household's
    machines, so only those that name nobody's own are taken.
    """
    examples = [turns[0] for turns in load_corpus()]
    texts = [each.text for each in examples if each.role != INFRA or not OWN.search(each.text)]
    step = len(households) * _EVERYDAY_STRIDE
    return [
        replace(each, messages=each.messages + [_everyday(text) for text in texts[n::step]])
        for n, each in zip(range(0, step, _EVERYDAY_STRIDE), households, strict=True)
    ]


def _everyday(text: str) -> Message:
    return Message(text, _EVERYDAY, frozenset())


def _fit_wording(households: Sequence[Household]) -> dict[str, float]:
    messages = [message for household in households for message in household.messages]
    features = [wording(message.text) for message in messages]
    counts = Counter(name for found in features for name in found)
    columns = {name: n for n, name in enumerate(sorted(n for n in counts if counts[n] >= 3))}
    rows = [np.array(sorted(columns[n] for n in found if n in columns)) for found in features]
    inputs = sparse_matrix([(row, np.ones(len(row))) for row in rows], len(columns))
    labels = np.array([int(bool(message.answers)) for message in messages])
    weights = fit_logistic(inputs, labels, penalty=1.5).weights[:, 0]
    # Every message has this feature, so it holds the bias.
    weights[columns["^"]] += weights[-1] + _WORDING_SHIFT
    return {name: round(float(weights[n]), 2) for name, n in columns.items()}


def _cases(
    household: Household,
    fold: int,
    weights: Mapping[str, float],
    vectors: Mapping[str, Vectors],
    scales: Scales,
) -> Iterator[Case]:
    facts = {n: (n, note, vectors[_text(note)].tobytes()) for n, note in household.facts.items()}
    whole, random = FactIndex(list(facts.values())), np.random.default_rng(0)
    for message in household.messages:
        terms, vector = query_terms(message.text), vectors[message.text]
        scale = scales.get(message.text)
        personal = sum(weights.get(name, 0.0) for name in wording(message.text))
        # Everybody starts with a handful of facts.
        few = {*random.choice(whole.ids, random.integers(_SMALL_STORE)).tolist(), *message.answers}
        if not message.answers:  # and the one that is most tempting may be among them
            few.add(whole.ids[whole.matches(terms).sum(axis=0).argmax()])
        for fact_index in (whole, FactIndex([facts[n] for n in sorted(few)])):
            if terms and fact_index.ids:
                similarity = (
                    scale.similarity(vector, fact_index.vectors).astype(float) if scale else None
                )
                evidence = gather(message.text, terms, fact_index, similarity, personal)
                labels = np.array([fact_index.ids[row] in message.answers for row in evidence.rows])
            else:
                evidence, labels = Evidence(np.zeros(0, int), np.zeros((0, 0)), None), np.zeros(0)
            yield Case(message, evidence, labels.astype(float), fold, fact_index is whole)


def _fit_and_shift(name: str, cases: Sequence[Case]) -> Network:
    """The line between recall and silence is drawn on households that a network has not seen."""

    def inputs(case: Case) -> Floats:
        evidence = case.evidence
        return evidence.by_words if evidence.by_meaning is None else evidence.by_meaning

    def fit(chosen: Callable[[Case], bool]) -> Network:
        used = [case for case in cases if len(case.labels) and chosen(case)]
        # Speaking up when nothing is wanted is worse than adding a wrong fact to a right one.
        weights = [
            np.where(case.labels, 1, 0.12 if case.message.answers else 1.5)
            * (1 if case.is_whole_store else 0.3)
            * (0.4 if case.message.kind == _EVERYDAY else 1)
            for case in used
        ]
        labels = np.concatenate([case.labels for case in used])
        stacked = np.vstack([inputs(case) for case in used])
        return fit_network(stacked, labels, np.concatenate(weights))

    networks = [fit(lambda case, fold=fold: case.fold != fold) for fold in range(_FOLDS)]  # type: ignore[misc]
    unwanted, wanted, everyday = (list[float]() for _ in range(3))
    for case in (case for case in cases if case.is_whole_store):
        scores = networks[case.fold](inputs(case)) if len(case.labels) else np.zeros(0)
        if case.message.answers:
            wanted.append(scores[case.labels > 0].max(initial=-99))
        else:
            kind = everyday if case.message.kind == _EVERYDAY else unwanted
            kind.append(scores.max(initial=-99))
    line = float(np.quantile(unwanted, _SILENT))
    found, noise = (np.mean(np.array(each) > line) for each in (wanted, everyday))
    print(
        f"{name}, on unseen households: {found:.1%} found; {noise:.1%} of everyday messages recall"
    )
    network = fit(lambda _: True)
    network.inner[-1, 0] -= line
    return network


def _text(note: str) -> str:
    return without_outer_tags(note)


async def main() -> None:
    settings, households = load_settings(), with_everyday_messages(load_households())
    async with aclosing(OllamaServer(settings)) as server:
        embedder = Embedder(server, settings.model_embed)
        vectors = await embedder.many_queries(m.text for each in households for m in each.messages)
        notes = (_text(note) for each in households for note in each.facts.values())
        vectors |= await embedder.many_documents(notes)
        calibration = Calibration(embedder)
        scales = {text: await calibration.scale_for(text, vectors[text]) for text in vectors}
    if not (scales and all(scales.values())):
        raise SystemExit("Set STRELKA_MODEL_EMBED to a multilingual embedder that is installed.")
    for file, model in (
        (MODEL_FILE, train(households, vectors, scales)),
        (WORDING_FILE, _fit_wording(households)),
    ):
        text = json.dumps(model, ensure_ascii=False, sort_keys=True)
        file.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
