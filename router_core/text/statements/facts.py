"""Decides whether a new fact contradicts an old one."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from router_core.text.statements.alignment import UNITS, Alignment, Word, with_synonyms
from router_core.text.statements.comparison import contradict
from router_core.text.thesaurus import examples_of, kinds_of

_ENDED = re.compile(
    r"\b(?:was(?! born)|were(?! born)|had|did|used to|previously|formerly|quit|stopped|gave up|sold"
    r"|был[аио]?|раньше|(?:бросил|перестал|продал)[аи]?)\b"
    r"|\b(?:replaced|[зс]а?менил[аи]?)\b(?!.{0,80} (?:with|by|на) )"
)
# Adding one of these changes a fact rather than extending it.
_HEDGE = re.compile(
    r"\b(?:will|ll|going to|wants?|plans? to|would|might|maybe|should|almost|rarely|ex|former|or"
    r"|if|unless|except|in-law"
    r"|буд(?:у|ет|ем|ут)|хо(?:чу|чет|тим)|планиру\w+|собира[ею]\w*с[яь]|бы|может"
    r"|почти|редко|бывш\w+|или|если|кроме)\b"
)
_I = re.compile(r"\b(?:i|we|я|мы|у меня|у нас)\b")
_ME = re.compile(r"\b(?:me|us|мне|нам|(?<!\bу )(?:меня|нас)(?! зовут))\b")
_MY = re.compile(r"\b(?:my|our|мо[йяеи]|наш[аеи]?)\b")
_PEOPLE = with_synonyms(
    "wife husband partner son daughter mother father sister brother grandmother grandfather aunt "
    "uncle friend neighbour boss colleague cat dog тёща свекровь внук внучка"
)
_MANY_OBJECTS = with_synonyms("like love hate allergy play speak know eat run host use visit")


class Verdict(Enum):
    AGREES = auto()
    """One fact has all the other's words, in the same roles."""
    CONTRADICTS = auto()
    ANOTHER_SUBJECT = auto()
    UNKNOWN = auto()


def judge(facts: Alignment) -> Verdict:
    differ_both_ways = facts.added and facts.lacking
    if len(facts.added) == len(facts.new):
        return Verdict.CONTRADICTS if _is_swap(facts) else Verdict.UNKNOWN
    if _about_another(facts) or _another_person(facts) or _hedges_differ(facts):
        return Verdict.ANOTHER_SUBJECT
    if facts.is_one_negated:
        return Verdict.ANOTHER_SUBJECT if differ_both_ways else Verdict.CONTRADICTS
    if _tenses_differ(facts):
        if all(_ENDED.search(word.normal) for word in facts.differing):
            return Verdict.CONTRADICTS
        if not (facts.is_change and differ_both_ways):
            return Verdict.ANOTHER_SUBJECT
    if differ_both_ways:
        if _compete(facts):
            return Verdict.CONTRADICTS
        has_own_value = any(word.is_number or word.is_name for word in facts.differing)
        return Verdict.ANOTHER_SUBJECT if has_own_value else Verdict.UNKNOWN
    if _roles_differ(facts.pairs):
        return Verdict.ANOTHER_SUBJECT
    if not facts.differing and _is_respelt(facts.new, facts.old):
        return Verdict.CONTRADICTS
    return Verdict.AGREES


def _is_swap(facts: Alignment) -> bool:
    """As "I now have a Toyota" after "I have a Honda". People and pets are not swapped."""
    new, old = facts.new, facts.old
    if not (facts.is_change and new and old) or facts.is_one_negated:
        return False
    if any(not word.is_name or word.stem in _PEOPLE for word in (*new, *old)):
        return False
    return bool(kinds_of(new[0].stem) & kinds_of(old[0].stem)) and all(map(_I.search, facts.texts))


def _about_another(facts: Alignment) -> bool:
    if any(word.stem in _PEOPLE for word in facts.differing):
        return True
    return _starts_with_own(facts.new, facts.added) and _starts_with_own(facts.old, facts.lacking)


def _starts_with_own(words: Sequence[Word], own: Sequence[Word]) -> bool:
    # "VM 101 is…" and "VM 102 is…" are two things; "depo has 32 GB" and "… 64 GB" are one.
    labels = (
        word
        for before, word, after in zip(words, words[1:3], words[2:], strict=False)
        if word.is_number and word.before == before.normal and after.stem not in UNITS
    )
    return words[0] in own or any(word in own for word in labels)


def _another_person(facts: Alignment) -> bool:
    """As in "I owe Boris" and "Boris owes me", or "I am vegan" and "Anna is vegan"."""
    acts, is_acted_on = ([bool(who.search(text)) for text in facts.texts] for who in (_I, _ME))
    if acts[0] != acts[1] and is_acted_on[0] != is_acted_on[1] and acts != is_acted_on:
        return True
    person = [2 if _I.search(text) else 1 if _MY.search(text) else 0 for text in facts.texts]
    if person[0] == person[1]:
        return False
    return facts.new[0] in facts.added if person[0] < person[1] else facts.old[0] in facts.lacking


def _hedges_differ(facts: Alignment) -> bool:
    new, old = (set(_HEDGE.findall(text)) for text in facts.texts)
    return new != old


def _tenses_differ(facts: Alignment) -> bool:
    ended = [bool(_ENDED.search(text)) for text in facts.texts]
    return ended[0] != ended[1] or any(one.is_past != other.is_past for one, other in facts.pairs)


def _roles_differ(pairs: Sequence[tuple[Word, Word]]) -> bool:
    """Whether a word has another preposition, or has passed its own to another word."""
    roles = [(one.role, other.role) for one, other in pairs if one.role != other.role]
    if any(one and other and one.isascii() == other.isascii() for one, other in roles):
        return True
    return any({one for one, _ in roles} & {other for _, other in roles})


def _is_respelt(new: Sequence[Word], old: Sequence[Word]) -> bool:
    """Order counts among numbers, and case in a path or a key."""
    numbers = [[word.stem for word in words if word.is_number] for words in (new, old)]
    spelt = {word.text.lower(): word.text for word in old if word.before}
    recased = any(spelt.get(w.text.lower(), w.text) != w.text for w in new if w.before)
    return numbers[0] != numbers[1] or recased


def _compete(facts: Alignment) -> bool:
    """Whether the words that differ are two values for one slot."""
    added, lacking, changed = facts.added, facts.lacking, facts.is_change
    shared = [word for word in facts.new if word not in added]
    pairs = [(one, other) for one in added for other in lacking]
    of_a_kind = [(one, other) for one, other in pairs if kinds_of(one.stem) & kinds_of(other.stem)]
    numbers = [
        (one, other)
        for one, other in pairs
        if (one.is_number or other.is_number) and any(map(contradict, one.values, other.values))
    ]
    if not (changed or numbers) and any(word.stem in _MANY_OBJECTS for word in shared):
        return False
    if of_a_kind and (changed or numbers):
        return True
    names = [(one, other) for one, other in pairs if one.is_name and other.is_name]
    names = [
        (one, other) for one, other in names if not (kinds_of(one.stem) and kinds_of(other.stem))
    ]
    if rivals := of_a_kind + numbers + names:
        new_rivals, old_rivals = ({pair[side] for pair in rivals} for side in (0, 1))
        return _only(added, new_rivals, lacking) or _only(lacking, old_rivals, added)
    same_place = added[0].before == lacking[0].before and len(added) + len(lacking) <= 4
    return same_place and (changed or len(shared) >= 2 or added[0].before in ("in", "at", "в"))


def _only(words: Sequence[Word], rivals: set[Word], others: Sequence[Word]) -> bool:
    """Whether each word is a rival value, or names the kind of one of the other side's."""
    stems = {other.stem for other in others}
    return all(word in rivals or examples_of(word.stem) & stems for word in words)
