"""Recognises a text that repeats a fact. Pure."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from router_core.memory.lexicon import is_ordinary, query_terms, rarity
from router_core.memory.thesaurus import synonyms
from router_core.memory.words import sentences, terms
from router_core.types import ArchivedMessage, Author

_ENOUGH = 0.7
_SHORT_FACT_TERMS = 2


@dataclass(frozen=True)
class Imprint:
    weights: dict[str, float]
    """The fact's terms."""
    telltales: frozenset[str] = frozenset()
    """Stems that give it away by themselves, such as an address that no other fact has."""

    @classmethod
    def of(cls, text: str, telltales: Collection[str] = ()) -> "Imprint":
        return cls({term: rarity(term) ** 2 for term in terms(text)}, frozenset(telltales))

    def is_among(self, stems: Collection[str]) -> bool:
        found = sum(w for term, w in self.weights.items() if not synonyms(term).isdisjoint(stems))
        enough = found >= _ENOUGH * sum(self.weights.values()) > 0
        return enough or not self.telltales.isdisjoint(stems)

    def is_in(self, text: str) -> bool:
        if not self.telltales.isdisjoint(terms(text)):
            return True
        if len(self.weights) <= _SHORT_FACT_TERMS:
            # "I like tea" is not in every text that has both words: a clause must say just that.
            said = (each for each in sentences(text) if not each.endswith("?"))
            clauses = (terms(part) for each in said for part in re.split(r"[,;]| and | и ", each))
            return any(
                self.is_among(each) and len(each) <= len(self.weights) + 1 for each in clauses
            )
        # Within two sentences: a long text has any few words somewhere.
        parts = [set(terms(sentence)) for sentence in sentences(text)]
        return any(self.is_among(part | parts[max(at - 1, 0)]) for at, part in enumerate(parts))


def values_of(text: str) -> list[str]:
    """The words that could give a fact away: its names, and its numbers but for round ones."""
    return [
        term.word
        for term in query_terms(text)
        if len(term.word.rstrip("0")) >= 3
        if term.word[0].isdigit() or term.word.title() in text[1:] or not is_ordinary(term.stem)
    ]


def without(text: str, imprints: Collection[Imprint]) -> str:
    """The sentences that repeat none of them, alone or together."""
    kept: list[str] = []
    for sentence in sentences(text):
        # A summary is dense and can be rewritten, so here a loose likeness is enough.
        stems = set(terms(sentence))
        if not any(imprint.is_among(stems) for imprint in imprints):
            stems.update(terms(" ".join(kept[-1:])))
            kept += [] if any(imprint.is_among(stems) for imprint in imprints) else [sentence]
    return "\n".join(kept)


def follow_up_answers(later: Sequence[ArchivedMessage], about: Collection[str]) -> Iterator[int]:
    """Until the subject changes, an answer may repeat the fact in words of its own."""
    for message in later:
        if message.author is Author.ASSISTANT:
            yield message.id
        elif len(asked := terms(message.text)) > 1 and set(asked).isdisjoint(about):
            return
