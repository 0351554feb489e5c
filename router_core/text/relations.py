"""Tells whether a new fact repeats, extends or replaces an old one, by aligning their words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from router_core.text.rarity import is_ordinary
from router_core.text.statements.comparison import contradict
from router_core.text.statements.subjects import same_word
from router_core.text.statements.values import Kind, Value, find_values
from router_core.text.thesaurus import examples_of, kinds_of, synonyms
from router_core.text.words import has_cyrillic, normalise, stem, terms

_TOKEN = re.compile(r"[^\W\d_]+|(?:(?<!\w)-)?\d+(?:[.:]\d+)*|[+#%$€₽<>]|(?<=\w)-(?!\w)")
_NEGATION = re.compile(r"\b(?:not|no|non|never|cannot|without|не|нет|никогда|без)\b|n['’]t\b")
_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|these days|instead|moved|switched|changed|upgraded|replaced"
    r"|теперь|больше не|отныне|вместо|перее\w+|переш\w+|перен[ео]с\w*|[зс]а?менил\w*|поменял\w*)\b"
)
# Not the usual stop words: "before" and "after", "his" and "her" do change a fact.
_FILLERS = frozenset(
    normalise(
        "a an the i my me we our is are am was were be been has have had got it in on at of to "
        "with and do does user now currently installed called named я мы мой моя мое мои моего "
        "моей меня нас наш наша наше наши у в во на и это есть по с стоит стоят теперь сейчас "
        "зовут установлен установлена установлено установлены находится пользователь "
        "пользователя"
    ).split()
)
_PREPOSITIONS = frozenset(
    re.findall(
        r"\w+",
        "in on to from with without for by before after until since under over above below near "
        "behind than against not no в на с к из от до по для без под над за перед после около у "
        "чем против не",
    )
)
_SPELT_ALSO = {"at": "in", "into": "to", "till": "until", "во": "в", "со": "с", "ко": "к"}
_ENDED = re.compile(
    r"\b(?:was(?! born)|were(?! born)|had|did|used to|previously|formerly|quit|stopped|gave up|sold"
    r"|был[аио]?|раньше|(?:бросил|перестал|продал)[аи]?)\b"
    r"|\b(?:replaced|[зс]а?менил[аи]?)\b(?!.{0,80} (?:with|by|на) )"
)
_IRREGULAR_PAST = re.compile(
    r"born|went|ran|drove|ate|drank|bought|wrote|taught|spoke|took|kept|rode|slept|knew|paid|жил.?"
)
# Adding one of these changes a fact rather than extending it.
_HEDGE = re.compile(
    r"\b(?:will|ll|going to|wants?|plans? to|would|might|maybe|should|almost|rarely|ex|former|or"
    r"|if|unless|except|in-law"
    r"|буд(?:у|ет|ем|ут)|хо(?:чу|чет|тим)|планиру\w+|собира[ею]\w*с[яь]|бы|может"
    r"|почти|редко|бывш\w+|или|если|кроме)\b"
)
_MOVED = re.compile(
    r"\b(?:(?:moved|relocated)(?: from \w+)? to|(?P<ru>переехал[аи]?(?: из \w+)? во?))\b",
    re.IGNORECASE,
)
_I = re.compile(r"\b(?:i|we|я|мы|у меня|у нас)\b")
_ME = re.compile(r"\b(?:me|us|мне|нам|(?<!\bу )(?:меня|нас)(?! зовут))\b")
_MY = re.compile(r"\b(?:my|our|мо[йяеи]|наш[аеи]?)\b")
_MAX_CHARS = 600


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
    normal: str
    stem: str
    is_name: bool
    before: str
    """The word in front of it, articles aside."""
    values: tuple[Value, ...]
    """The values that it spells or is a part of."""

    @property
    def is_number(self) -> bool:
        return self.text[-1].isdigit()

    @property
    def months(self) -> list[str]:
        return [value.key for value in self.values if value.kind is Kind.MONTH]

    @property
    def role(self) -> str:
        """The preposition that governs it."""
        before = _SPELT_ALSO.get(self.before, self.before)
        return before if before in _PREPOSITIONS else ""

    @property
    def is_past(self) -> bool:
        word = self.normal
        ending = re.search(r"(?:[^e]ed|л[аио]?|лся|л[аио]сь)$", word)
        # The stemmer leaves the "л" of "стол" and the "ed" of "bed"; "is married" is present.
        is_regular = ending and word != self.stem and not self.stem.endswith("л")
        is_state = self.before in ("is", "am", "are", "m", "s")
        return bool(is_regular or _IRREGULAR_PAST.fullmatch(word)) and not is_state


def announces_a_change(text: str) -> bool:
    return bool(_CHANGE.search(normalise(text)))


def relation(new_text: str, old_text: str) -> Relation:
    if new_text[_MAX_CHARS:] != old_text[_MAX_CHARS:]:
        return Relation.UNKNOWN
    changed = announces_a_change(new_text)
    new_text, old_text = _moved_as_lives(new_text, old_text), _moved_as_lives(old_text, new_text)
    new, old = _content_words(new_text), _content_words(old_text)
    texts = normalise(new_text), normalise(old_text)
    added = [word for word in new if not any(_alike(word, other) for other in old)]
    lacking = [word for word in old if not any(_alike(word, other) for other in new)]
    negated = _is_negated(new_text) != _is_negated(old_text)
    if len(added) == len(new):
        # "I now have a Toyota" shares only its subject with "I have a Honda".
        is_swap = changed and not negated and _are_of_a_kind(new, old)
        return Relation.CONFLICT if is_swap and all(map(_I.search, texts)) else Relation.UNKNOWN
    if _about_another(new, added, old, lacking):
        return Relation.DISTINCT
    if _another_subject(texts, new[0] in added, old[0] in lacking):
        return Relation.DISTINCT
    if set(_HEDGE.findall(texts[0])) != set(_HEDGE.findall(texts[1])):
        return Relation.DISTINCT
    if negated:
        return Relation.DISTINCT if added and lacking else Relation.CONFLICT
    pairs = _matched(new, old)
    if _tenses_differ(texts, pairs):
        if all(_ENDED.search(word.normal) for word in (*added, *lacking)):
            return Relation.CONFLICT
        if not (changed and added and lacking):
            return Relation.DISTINCT
    if not added or not lacking:
        return _subset_relation(new, old, pairs, added, lacking)
    shared = [word for word in new if word not in added]
    if _compete(shared, added, lacking, changed):
        return Relation.CONFLICT
    has_own_value = any(word.is_number or word.is_name for word in (*added, *lacking))
    return Relation.DISTINCT if has_own_value else Relation.UNKNOWN


def _moved_as_lives(text: str, other: str) -> str:
    """Rewrites "moved to" as "live in" if the other fact says where somebody lives."""
    if not synonyms("live").isdisjoint(terms(other[:_MAX_CHARS])):
        text = _MOVED.sub(lambda moved: "живу в" if moved["ru"] else "live in", text)
    return text[:_MAX_CHARS]


def _content_words(text: str) -> list[_Word]:
    text = re.sub(r"\b([ap])\.m\b", r"\1m", text, flags=re.IGNORECASE)
    tokens, found, before = list(_TOKEN.finditer(text)), [], ""
    values = list(find_values(text))
    skipped = ("don", "doesn", "didn", "isn", "longer", "больше") if _is_negated(text) else ()
    for match in tokens:
        token, word = match[0], normalise(match[0])
        says_how = _CHANGE.fullmatch(word) or _NEGATION.fullmatch(word) or word in skipped
        is_clitic = word in ("s", "m", "t", "ve", "re") and text[: match.start()].endswith(
            ("'", "’")
        )
        # "Vitamin A", "5 am" and "the alarm is on": here a small word is the value.
        is_value = (
            (len(word) == 1 and token.isupper() and token != "I" and bool(before))
            or (match is tokens[-1] and (len(word) == 1 or word in ("on", "in")))
            or (word == "am" and before[-1:].isdigit())
        )
        if (word not in _FILLERS or is_value) and not (says_how or is_clitic):
            is_name = (
                word.isalpha()
                and ((bool(before) and token[0].isupper()) or not is_ordinary(stem(word)))
                and stem(word) not in _UNITS
            )
            spelt = tuple(v for v in values if v.start < match.end() and match.start() < v.end)
            found.append(_Word(token, word, stem(word), is_name, before, spelt))
        before = before if word in ("a", "an", "the", "my", "our") and before else word
    return found


def _matched(new: Sequence[_Word], old: Sequence[_Word]) -> list[tuple[_Word, _Word]]:
    """Pairs each word of the new fact with the same word in the old one, if there is one."""
    left, pairs = list(old), []
    for word in new:
        if counterpart := next((other for other in left if _alike(word, other)), None):
            left.remove(counterpart)
            pairs.append((word, counterpart))
    return pairs


def _are_of_a_kind(new: Sequence[_Word], old: Sequence[_Word]) -> bool:
    """Whether they name two brands of one thing. People and pets do not replace each other."""
    if not (new and old) or any(not word.is_name or word.stem in _PEOPLE for word in (*new, *old)):
        return False
    return bool(kinds_of(new[0].stem) & kinds_of(old[0].stem))


def _another_subject(
    texts: tuple[str, str], new_starts_differently: bool, old_starts_differently: bool
) -> bool:
    """As in "I owe Boris" and "Boris owes me", or "I am vegan" and "Anna is vegan"."""
    acts, is_acted_on = ([bool(who.search(text)) for text in texts] for who in (_I, _ME))
    if acts[0] != acts[1] and is_acted_on[0] != is_acted_on[1] and acts != is_acted_on:
        return True
    person = [2 if _I.search(text) else 1 if _MY.search(text) else 0 for text in texts]
    if person[0] == person[1]:
        return False
    return new_starts_differently if person[0] < person[1] else old_starts_differently


def _tenses_differ(texts: tuple[str, str], pairs: Sequence[tuple[_Word, _Word]]) -> bool:
    ended = [bool(_ENDED.search(text)) for text in texts]
    return ended[0] != ended[1] or any(one.is_past != other.is_past for one, other in pairs)


def _subset_relation(
    new: Sequence[_Word],
    old: Sequence[_Word],
    pairs: Sequence[tuple[_Word, _Word]],
    added: Sequence[_Word],
    lacking: Sequence[_Word],
) -> Relation:
    """One fact has all the other's words. Their order or prepositions may still differ."""
    if _roles_differ(pairs):
        return Relation.DISTINCT
    if not added and not lacking:
        found = _restated(new, old)
    elif min(len(new), len(old)) < 2 or any(_alters(word) for word in (*added, *lacking)):
        found = Relation.UNKNOWN
    else:
        found = Relation.EXTENDS if added else Relation.IMPLIED
    # The stemmer cannot tell Александр from Александра.
    renamed = any(
        one.is_name
        and (one.stem, one.before) == (other.stem, other.before)
        and one.normal != other.normal
        for one, other in pairs
    )
    is_doubtful = found is not Relation.CONFLICT and (renamed or _reordered(pairs, old))
    return Relation.UNKNOWN if is_doubtful else found


def _alters(word: _Word) -> bool:
    """A letter or a sign makes another thing of the word before it: "vitamin d", "C++"."""
    return len(word.text) == 1 and not word.text.isdigit() and word.before.isalpha()


def _roles_differ(pairs: Sequence[tuple[_Word, _Word]]) -> bool:
    """Whether a word has another preposition, or has passed its own to another word."""
    roles = [(one.role, other.role) for one, other in pairs if one.role != other.role]
    if any(one and other and one.isascii() == other.isascii() for one, other in roles):
        return True
    return any({one for one, _ in roles} & {other for _, other in roles})


def _reordered(pairs: Sequence[tuple[_Word, _Word]], old: Sequence[_Word]) -> bool:
    """Whether the order has changed among words whose role only their position shows."""

    def depends_on_position(one: _Word, other: _Word) -> bool:
        if has_cyrillic(one.text) != has_cyrillic(other.text):
            return one.is_name and other.is_name
        has_same_case = has_cyrillic(one.text) and one.normal == other.normal
        return not has_same_case and not (one.role and one.role == other.role)

    at = {id(word): place for place, word in enumerate(old)}
    places = [at[id(other)] for one, other in pairs if depends_on_position(one, other)]
    return places != sorted(places)


def _alike(one: _Word, other: _Word) -> bool:
    is_same_month = len(one.values) == len(other.values) == 1 and one.months == other.months != []
    return is_same_month or same_word(one.normal, other.normal)


def _is_negated(text: str) -> bool:
    return bool(_NEGATION.search(normalise(text)))


def _about_another(
    new: Sequence[_Word], added: Sequence[_Word], old: Sequence[_Word], lacking: Sequence[_Word]
) -> bool:
    if any(word.stem in _PEOPLE for word in (*added, *lacking)):
        return True

    def starts_differently(words: Sequence[_Word], own: Sequence[_Word]) -> bool:
        # "VM 101 is…" and "VM 102 is…" are two things; "depo has 32 GB" and "… 64 GB" are one.
        labels = (
            word
            for before, word, after in zip(words, words[1:3], words[2:], strict=False)
            if word.is_number and word.before == before.normal and after.stem not in _UNITS
        )
        return words[0] in own or any(word in own for word in labels)

    return starts_differently(new, added) and starts_differently(old, lacking)


def _restated(new: Sequence[_Word], old: Sequence[_Word]) -> Relation:
    numbers = [[word.stem for word in words if word.is_number] for words in (new, old)]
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


def _only(words: Sequence[_Word], rivals: set[_Word], others: Sequence[_Word]) -> bool:
    """Whether each word is a rival value, or names the kind of one of the other side's."""
    stems = {other.stem for other in others}
    return all(word in rivals or examples_of(word.stem) & stems for word in words)
