"""The shipped model, which classifies a message's role and dialogue act from its words."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from router_core.linear import Floats, Indices, Linear, SparseRow, softmax
from router_core.text.features import features, token_features, tokens
from router_core.text.words import STOP_WORDS, stem
from router_core.types import BUILT_IN_ROLES, Role

MODEL_FILE = Path(__file__).with_name("model.npz")
# Each group of features is scaled to this length, so that letter runs do not drown out words.
_GROUP_LENGTHS = {"w": 1.0, "b": 0.7, "c": 1.2, "s": 0.4}
_GROUPS = {group: number for number, group in enumerate(_GROUP_LENGTHS)}


class DialogueAct(IntEnum):
    """A new topic, a follow-up, an acknowledgement, or a return to an earlier topic."""

    NEW = 0
    FOLLOW = 1
    ACK = 2
    BACK = 3


class Vocabulary:
    """The features that the model knows, with their inverse document frequencies."""

    def __init__(self, names: list[str], rarity: Floats) -> None:
        self.names = names
        self.rarity = rarity
        self.columns = {name: column for column, name in enumerate(names)}
        self._groups = np.array([_GROUPS[name[0]] for name in names])
        self._lengths = np.array(list(_GROUP_LENGTHS.values()))

    def row(self, text: str) -> SparseRow:
        known = [self.columns[name] for name in features(text) if name in self.columns]
        columns = np.array(known, dtype=np.intp)
        groups, rarity = self._groups[columns], self.rarity[columns]
        norms = np.sqrt(np.bincount(groups, rarity**2, len(_GROUPS)))
        return columns, rarity * self._lengths[groups] / norms[groups]

    def is_familiar(self, text: str) -> bool:
        """Whether it knows at least half of the words. Otherwise a score is mostly the prior."""
        known = [f"w{stem(word)}" in self.columns for word in tokens(text) if word.isalpha()]
        return 2 * sum(known) >= len(known)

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


@dataclass(frozen=True, eq=False)
class Classifier:
    vocabulary: Vocabulary
    roles: Linear
    acts: Linear
    context: Linear
    """Predicts the dialogue act again, from `acts` and the conversation."""
    sample: HeadSample

    @cached_property
    def sample_rows(self) -> list[SparseRow]:
        """They take a second to compute, and every custom role needs them."""
        return [self.vocabulary.row(text) for text in self.sample.texts]

    def role_scores(self, text: str) -> Floats:
        """The probability of each of `BUILT_IN_ROLES`."""
        return softmax(self.roles.row_logits(self.vocabulary.row(text)))

    def evidence(self, text: str, row: SparseRow, role: Role) -> tuple[str, ...]:
        """Up to three words that added most to a built-in role's score."""
        if role not in BUILT_IN_ROLES:
            return ()
        index, (columns, values) = BUILT_IN_ROLES.index(role), row
        weights = self.roles.weights[columns]
        margins = values * (weights[:, index] - weights.mean(axis=1))
        added = {self.vocabulary.names[at]: each for at, each in zip(columns, margins, strict=True)}
        support = {
            word: sum(added.get(name, 0) for name in token_features(word))
            for word in tokens(text)
            if word.isalpha() and len(word) > 1 and word not in STOP_WORDS
        }
        best = sorted(support, key=support.__getitem__, reverse=True)[:3]
        return tuple(word for word in best if support[word] > 0.15)


@cache
def shipped_classifier() -> Classifier:
    with np.load(MODEL_FILE) as saved:
        names, texts = (saved[part].tobytes().decode().split("\0") for part in ("names", "texts"))
        rarity, roles, acts, context, logits = (
            saved[part].astype(np.float64)
            for part in ("rarity", "roles", "moves", "context", "logits")
        )
        sample = HeadSample(texts, saved["labels"].astype(np.intp), logits)
    vocabulary = Vocabulary(names, rarity)
    return Classifier(vocabulary, Linear(roles), Linear(acts), Linear(context), sample)
