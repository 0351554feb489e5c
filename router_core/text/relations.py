"""Tells whether a new fact repeats, extends or replaces an old one."""

from collections.abc import Sequence
from enum import Enum, auto

from router_core.text.statements.alignment import CHANGE, Alignment, Word, align
from router_core.text.statements.facts import Verdict, judge
from router_core.text.words import has_cyrillic, normalise


class Relation(Enum):
    SAME = auto()
    IMPLIED = auto()
    """The new fact adds nothing, though its words differ."""
    EXTENDS = auto()
    CONFLICT = auto()
    DISTINCT = auto()
    """About another person or thing, however alike the words are."""
    UNKNOWN = auto()


def announces_a_change(text: str) -> bool:
    return bool(CHANGE.search(normalise(text)))


def relation(new_text: str, old_text: str) -> Relation:
    if not (facts := align(new_text, old_text)):
        return Relation.UNKNOWN
    match judge(facts):
        case Verdict.CONTRADICTS:
            return Relation.CONFLICT
        case Verdict.ANOTHER_SUBJECT:
            return Relation.DISTINCT
        case Verdict.AGREES if not (_renamed(facts) or _reordered(facts.pairs, facts.old)):
            return _overlap(facts)
    return Relation.UNKNOWN


def _overlap(facts: Alignment) -> Relation:
    new, old = facts.new, facts.old
    if facts.differing:
        if min(len(new), len(old)) < 2 or any(map(_alters, facts.differing)):
            return Relation.UNKNOWN
        return Relation.EXTENDS if facts.added else Relation.IMPLIED
    if {word.stem for word in new} != {word.stem for word in old}:
        return Relation.IMPLIED
    # Order counts in "Anna owes Boris".
    names = [[word.stem for word in words if word.text.istitle()] for words in (new, old)]
    are_swapped = names[0] != names[1] and sorted(names[0]) == sorted(names[1])
    return Relation.UNKNOWN if are_swapped else Relation.SAME


def _renamed(facts: Alignment) -> bool:
    """The stemmer cannot tell Александр from Александра."""
    return any(
        one.is_name
        and (one.stem, one.before) == (other.stem, other.before)
        and one.normal != other.normal
        for one, other in facts.pairs
    )


def _alters(word: Word) -> bool:
    """A letter or a sign makes another thing of the word before it: "vitamin d", "C++"."""
    return len(word.text) == 1 and not word.text.isdigit() and word.before.isalpha()


def _reordered(pairs: Sequence[tuple[Word, Word]], old: Sequence[Word]) -> bool:
    """Whether the order has changed among words whose role only their position shows."""

    def depends_on_position(one: Word, other: Word) -> bool:
        if has_cyrillic(one.text) != has_cyrillic(other.text):
            return one.is_name and other.is_name
        has_same_case = has_cyrillic(one.text) and one.normal == other.normal
        return not has_same_case and not (one.role and one.role == other.role)

    at = {id(word): place for place, word in enumerate(old)}
    places = [at[id(other)] for one, other in pairs if depends_on_position(one, other)]
    return places != sorted(places)
