"""Recognises a text that repeats a fact. Pure."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from router_core.retrieval.lexicon import query_terms
from router_core.store.mentions import FilePassage
from router_core.text.rarity import is_ordinary, rarity
from router_core.text.thesaurus import synonyms
from router_core.text.words import normalise, sentences, terms
from router_core.types import ArchivedMessage, Author

_ENOUGH = 0.7
_ENOUGH_FOR_A_SEARCH = 0.55
_STATEMENT_CHARS = 400
_SHORT_FACT_TERMS = 2
_LONG_NUMBER_DIGITS = 5


@dataclass(frozen=True)
class FactPattern:
    weights: dict[str, float]
    """The fact's terms."""
    identifiers: frozenset[str] = frozenset()
    """Stems that give it away by themselves, such as an address that no other fact has."""

    @classmethod
    def of(cls, text: str, identifiers: Collection[str] = ()) -> "FactPattern":
        return cls({term: rarity(term) ** 2 for term in terms(text)}, frozenset(identifiers))

    def share_among(self, stems: Collection[str]) -> float:
        found = sum(w for term, w in self.weights.items() if not synonyms(term).isdisjoint(stems))
        return found / sum(self.weights.values()) if found else 0

    def is_among(self, stems: Collection[str]) -> bool:
        return self.share_among(stems) >= _ENOUGH or not self.identifiers.isdisjoint(stems)

    def is_sought_among(self, stems: Collection[str]) -> bool:
        """A looser match than `is_among`, for results that the person sees before any act."""
        return self.share_among(stems) >= _ENOUGH_FOR_A_SEARCH

    def is_in(self, text: str) -> bool:
        if not self.identifiers.isdisjoint(terms(text)):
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
    """The words that could give a fact away: its names, and all but its short round numbers."""
    return [
        term.word
        for term in query_terms(text)
        if len(term.word.rstrip("0")) >= 3 or len(term.word) >= _LONG_NUMBER_DIGITS
        if term.word[0].isdigit() or term.word.title() in text[1:] or not is_ordinary(term.stem)
    ]


def round_numbers_in(text: str) -> set[str]:
    """The short round numbers, such as 500, which other texts hold by chance too."""
    return {term for term in terms(text) if term.isdigit() and len(term) >= 3} - {*values_of(text)}


@dataclass(frozen=True)
class Statement:
    """The part of a message or a file that a request to forget is about."""

    source: ArchivedMessage | FilePassage
    text: str
    fit: float


def statement_in(source: ArchivedMessage | FilePassage, query: str) -> Statement:
    """The source's sentence that has most of the query's words, or else its start."""
    sought, parts = FactPattern.of(query), sentences(source.text) or [""]
    fits = [
        sought.share_among(terms(part)) + (normalise(query) in normalise(part)) for part in parts
    ]
    at = fits.index(max(fits))
    # "Here is my passport number:" has its value in the next sentence.
    has_a_value = _adds_a_value(parts[at], query)
    following = [part for part in parts[at + 1 : at + 2] if not has_a_value and values_of(part)]
    text = " ".join([parts[at], *following]) if fits[at] else " ".join(parts)
    return Statement(source, text[:_STATEMENT_CHARS], fits[at])


def statements_about(
    query: str, sources: Iterable[ArchivedMessage | FilePassage]
) -> list[Statement]:
    """The sources' statements that tell something, best match first, then latest first."""
    found = filter(_tells, (statement_in(source, query) for source in sources))
    return sorted(found, key=lambda each: (each.fit, each.source.id), reverse=True)


def _tells(statement: Statement) -> bool:
    """A question such as "what is my passport number?" has nothing in it to forget."""
    return not statement.text.endswith("?") or bool(values_of(statement.text))


def _adds_a_value(text: str, query: str) -> bool:
    return not set(values_of(text)) <= set(values_of(query))


def follow_up_answers(
    later: Sequence[ArchivedMessage], about: Collection[str]
) -> Iterator[tuple[ArchivedMessage, bool]]:
    """Until the subject changes, an answer may repeat the fact in words of its own.

    Each comes with whether it surely is on the subject: "come again?" may be, and so may "Docker?".
    """
    is_sure = True
    for message in later:
        if message.author is Author.ASSISTANT:
            yield message, is_sure
        elif (asked := terms(message.text)) and set(asked).isdisjoint(about):
            if len(asked) > 1:
                return
            is_sure = False
