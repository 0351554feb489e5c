"""Recognises a text that repeats a fact. Pure."""

from collections.abc import Collection
from dataclasses import dataclass

from router_core.memory.lexicon import rarity
from router_core.memory.thesaurus import synonyms
from router_core.memory.words import sentences, terms

_ENOUGH = 0.7


@dataclass(frozen=True)
class Imprint:
    weights: dict[str, float]
    """The fact's terms."""
    telltales: frozenset[str]
    """Those that give it away by themselves, such as an address that no other fact has."""

    @classmethod
    def of(cls, text: str, telltales: Collection[str] = ()) -> "Imprint":
        weights = {term: rarity(term) ** 2 for term in terms(text)}
        return cls(weights, frozenset(weights.keys() & telltales))

    def is_among(self, stems: Collection[str]) -> bool:
        found = sum(w for term, w in self.weights.items() if not synonyms(term).isdisjoint(stems))
        enough = found >= _ENOUGH * sum(self.weights.values()) > 0
        return enough or not self.telltales.isdisjoint(stems)

    def is_in(self, text: str) -> bool:
        """Within two sentences: a long text has any few words somewhere."""
        parts = [set(terms(sentence)) for sentence in sentences(text)]
        return any(
            self.is_among(part | parts[at - 1 if at else 0]) for at, part in enumerate(parts)
        )


def without(text: str, imprints: Collection[Imprint]) -> str:
    """The sentences that repeat none of them, alone or together."""
    kept: list[str] = []
    for sentence in sentences(text):
        if not any(imprint.is_in(sentence) for imprint in imprints):
            pair = "\n".join([*kept[-1:], sentence])
            kept += [] if any(imprint.is_in(pair) for imprint in imprints) else [sentence]
    return "\n".join(kept)
