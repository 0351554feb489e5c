"""How a new fact stands to an old one. Pure, and by words alone, so that it takes no time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from router_core.memory.lexicon import is_ordinary
from router_core.memory.spelling import sound
from router_core.memory.thesaurus import examples_of, kinds_of, synonyms
from router_core.memory.words import normalise, stem, terms

_TOKEN = re.compile(r"[^\W\d_]+|(?:(?<!\w)-)?\d+(?:[.:]\d+)*|[+#%$€₽<>]|(?<=\w)-(?!\w)")
_NEGATION = re.compile(r"\b(?:not|no|never|не|нет|никогда)\b|n['’]t\b")
_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|these days|instead|moved|switched|changed|upgraded|replaced"
    r"|теперь|больше не|отныне|вместо|перее\w+|переш\w+|перен[ео]с\w*|[зс]а?менил\w*|поменял\w*)\b"
)
# Not the usual stop words: "before" and "after", "his" and "her" do change a fact.
_EMPTY = frozenset(
    normalise(
        "a an the i my me we our is are am was be has have had got s m ve it in on at of to with "
        "and do does user now currently installed called named я мы мой моя мое мои моего моей "
        "меня нас наш наша наше наши у в во на и это есть по с стоит стоят теперь сейчас зовут "
        "установлен установлена установлено установлены находится пользователь пользователя"
    ).split()
)


def _with_synonyms(text: str) -> frozenset[str]:
    return frozenset[str]().union(*map(synonyms, terms(text)))


_PEOPLE = _with_synonyms(
    "wife husband partner son daughter mother father sister brother grandmother grandfather aunt "
    "uncle friend neighbour boss colleague cat dog тёща свекровь внук внучка"
)
_MANY_OBJECTS = _with_synonyms("like love hate allergy play speak know eat run host use visit")
_UNITS = _with_synonyms("gb tb mb гб тб мб kg кг year disk core ядер % ruble euro dollar")


class Relation(Enum):
    SAME = auto()
    IMPLIED = auto()
    """The new fact adds nothing, though its words differ."""
    EXTENDS = auto()
    CONFLICT = auto()
    DISTINCT = auto()
    """About another person or thing, however alike the words are."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class _Word:
    text: str
    stem: str
    is_name: bool
    before: str
    """The word in front of it, articles aside."""

    @property
    def shape(self) -> str:
        """Of a number: an address does not compete with a time."""
        return re.sub(r"\d+", "0", self.stem.lstrip("-")) if self.stem[-1].isdigit() else ""


def announces_a_change(text: str) -> bool:
    return bool(_CHANGE.search(normalise(text)))


def relation(new_text: str, old_text: str) -> Relation:
    new, old = _content(new_text), _content(old_text)
    added = [word for word in new if not any(_alike(word, other) for other in old)]
    lacking = [word for word in old if not any(_alike(word, other) for other in new)]
    if len(added) == len(new):
        return Relation.UNKNOWN
    if _about_another(new, added, old, lacking):
        return Relation.DISTINCT
    if _is_negated(new_text) != _is_negated(old_text):
        return Relation.DISTINCT if added and lacking else Relation.CONFLICT
    if not added and not lacking:
        return _restated(new, old)
    if not added or not lacking:
        if min(len(new), len(old)) < 2:
            return Relation.UNKNOWN
        return Relation.EXTENDS if added else Relation.IMPLIED
    shared = [word for word in new if word not in added]
    if _compete(shared, added, lacking, announces_a_change(new_text)):
        return Relation.CONFLICT
    has_own_value = any(word.shape or word.is_name for word in (*added, *lacking))
    return Relation.DISTINCT if has_own_value else Relation.UNKNOWN


def _content(text: str) -> list[_Word]:
    found, before = [], ""
    for token in _TOKEN.findall(text[:600]):
        word = normalise(token)
        says_how = _CHANGE.fullmatch(word) or _NEGATION.fullmatch(word)
        if word not in _EMPTY and word not in ("don", "doesn", "t", "longer", "больше"):
            is_name = (
                word.isalpha()
                and ((bool(before) and token[0].isupper()) or not is_ordinary(stem(word)))
                and stem(word) not in _UNITS
            )
            found += [] if says_how else [_Word(token, stem(word), is_name, before)]
        before = before if word in ("a", "an", "the", "my", "our") and before else word
    return found


def _alike(one: _Word, other: _Word) -> bool:
    if other.stem in synonyms(one.stem):
        return True
    is_spelling = one.stem.isalpha() and one.stem.isascii() != other.stem.isascii()
    return is_spelling and sound(normalise(one.text)) == sound(normalise(other.text))


def _is_negated(text: str) -> bool:
    return bool(_NEGATION.search(normalise(text)))


def _about_another(
    new: Sequence[_Word], added: Sequence[_Word], old: Sequence[_Word], lacking: Sequence[_Word]
) -> bool:
    if any(word.stem in _PEOPLE for word in (*added, *lacking)):
        return True

    def opens_apart(words: Sequence[_Word], own: Sequence[_Word]) -> bool:
        # "VM 101 is…" and "VM 102 is…" are two things; "depo has 32 GB" and "… 64 GB" are one.
        labels = (
            word
            for before, word, after in zip(words, words[1:3], words[2:], strict=False)
            if word.shape and word.before == normalise(before.text) and after.stem not in _UNITS
        )
        return words[0] in own or any(word in own for word in labels)

    return opens_apart(new, added) and opens_apart(old, lacking)


def _restated(new: Sequence[_Word], old: Sequence[_Word]) -> Relation:
    numbers = [[word.stem for word in words if word.shape] for words in (new, old)]
    names = [[word.stem for word in words if word.text.istitle()] for words in (new, old)]
    # Case counts in a path or a key, and order in "Anna owes Boris".
    spelt = {word.text.lower(): word.text for word in old if word.before}
    recased = any(spelt.get(w.text.lower(), w.text) != w.text for w in new if w.before)
    if numbers[0] != numbers[1] or recased:
        return Relation.CONFLICT
    if {word.stem for word in new} != {word.stem for word in old}:
        return Relation.IMPLIED
    return (
        Relation.UNKNOWN
        if names[0] != names[1] and sorted(names[0]) == sorted(names[1])
        else Relation.SAME
    )


def _compete(
    shared: Sequence[_Word], added: Sequence[_Word], lacking: Sequence[_Word], changed: bool
) -> bool:
    """Whether the words that differ are two values for one slot."""
    pairs = [(one, other) for one in added for other in lacking]
    of_a_kind = [(one, other) for one, other in pairs if kinds_of(one.stem) & kinds_of(other.stem)]
    numbers = [(one, other) for one, other in pairs if one.shape and one.shape == other.shape]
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


def _only(words: Sequence[_Word], rivals: set[_Word], others: Sequence[_Word]) -> bool:
    """Whether each word is a rival value, or names the kind of one of the other side's."""
    stems = {other.stem for other in others}
    return all(word in rivals or examples_of(word.stem) & stems for word in words)
