"""The shipped model: what a message's own words say about its role and its move."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from router_core.linear import Floats, Indices, Linear, SparseRow
from router_core.text.features import features, token_features, tokens
from router_core.text.words import STOP_WORDS
from router_core.types import BUILT_IN_ROLES, Role

MODEL_FILE = Path(__file__).with_name("model.npz")
# Each group of features is scaled to this length, so that letter runs do not drown out words.
_GROUP_LENGTHS = {"w": 1.0, "b": 0.7, "c": 1.2, "s": 0.4}
_GROUPS = {group: number for number, group in enumerate(_GROUP_LENGTHS)}


class DialogueAct(IntEnum):
    """What a message does to the conversation."""

    NEW = 0
    FOLLOW = 1
    ACK = 2
    BACK = 3


class Vocabulary:
    def __init__(self, names: list[str], rarity: Floats) -> None:
        self.names = names
        self.rarity = rarity
        self.columns = {name: column for column, name in enumerate(names)}
        self._groups = np.array([_GROUPS[name[0]] for name in names])
        self._lengths = np.array(list(_GROUP_LENGTHS.values()))

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Vocabulary":
        every = [features(text) for text in texts]
        counts = Counter(name for found in every for name in found)
        names = sorted(name for name, count in counts.items() if count > 1 or name[0] == "w")
        return cls(names, np.log(len(every) / np.array([counts[name] for name in names])) + 1)

    def row(self, text: str) -> SparseRow:
        known = [self.columns[name] for name in features(text) if name in self.columns]
        columns = np.array(known, dtype=np.intp)
        groups, rarity = self._groups[columns], self.rarity[columns]
        norms = np.sqrt(np.bincount(groups, rarity**2, len(_GROUPS)))
        return columns, rarity * self._lengths[groups] / norms[groups]

    def rarity_of_stem(self, stem: str) -> float:
        column = self.columns.get(f"w{stem}")
        return 10.0 if column is None else float(self.rarity[column])


@dataclass(frozen=True)
class HeadSample:
    """The messages on which an embedder's head is fitted."""

    texts: list[str]
    labels: Indices
    logits: Floats
    """From word models that were trained without the message."""


@dataclass(frozen=True)
class Classifier:
    vocabulary: Vocabulary
    roles: Linear
    moves: Linear
    context: Linear
    """Weighs the move again, with the conversation in view."""
    sample: HeadSample

    def evidence(self, text: str, row: SparseRow, role: Role) -> tuple[str, ...]:
        """The three words that spoke most for a built-in role."""
        if role not in BUILT_IN_ROLES:
            return ()
        index, (columns, values) = BUILT_IN_ROLES.index(role), row
        weights = self.roles.weights[columns]
        pull = dict(
            zip(columns.tolist(), values * (weights[:, index] - weights.mean(1)), strict=True)
        )
        support = {
            word: sum(
                pull.get(self.vocabulary.columns.get(name), 0) for name in token_features(word)
            )
            for word in tokens(text)
            if word.isalpha() and len(word) > 1 and word not in STOP_WORDS
        }
        best = sorted(support, key=support.__getitem__, reverse=True)[:3]
        return tuple(word for word in best if support[word] > 0.15)

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            names=_packed(self.vocabulary.names),
            texts=_packed(self.sample.texts),
            labels=self.sample.labels.astype(np.int8),
            logits=self.sample.logits.astype(np.float16),
            rarity=self.vocabulary.rarity.astype(np.float16),
            roles=self.roles.weights.astype(np.float16),
            moves=self.moves.weights.astype(np.float16),
            context=self.context.weights.astype(np.float32),
        )


@cache
def shipped_classifier() -> Classifier:
    with np.load(MODEL_FILE) as saved:
        names, texts = (saved[part].tobytes().decode().split("\0") for part in ("names", "texts"))
        rarity, roles, moves, context, logits = (
            saved[part].astype(np.float64)
            for part in ("rarity", "roles", "moves", "context", "logits")
        )
        sample = HeadSample(texts, saved["labels"].astype(np.intp), logits)
    models = Linear(roles), Linear(moves), Linear(context)
    return Classifier(Vocabulary(names, rarity), *models, sample)


def _packed(texts: list[str]) -> np.ndarray:
    return np.frombuffer("\0".join(texts).encode(), np.uint8)
