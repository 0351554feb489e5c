"""Reads two facts as words, and finds which words they share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from router_core.text.rarity import is_ordinary
from router_core.text.statements.subjects import same_word
from router_core.text.statements.values import Kind, Value, find_values
from router_core.text.thesaurus import synonyms
from router_core.text.words import normalise, stem, terms

_TOKEN = re.compile(r"[^\W\d_]+|(?:(?<!\w)-)?\d+(?:[.:]\d+)*|[+#%$€₽<>]|(?<=\w)-(?!\w)")
_NEGATION = re.compile(r"\b(?:not|no|non|never|cannot|without|не|нет|никогда|без)\b|n['’]t\b")
CHANGE = re.compile(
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
_IRREGULAR_PAST = re.compile(
    r"born|went|ran|drove|ate|drank|bought|wrote|taught|spoke|took|kept|rode|slept|knew|paid|жил.?"
)
_MOVED = re.compile(
    r"\b(?:(?:moved|relocated)(?: from \w+)? to|(?P<ru>переехал[аи]?(?: из \w+)? во?))\b",
    re.IGNORECASE,
)
_MAX_CHARS = 600


def with_synonyms(text: str) -> frozenset[str]:
    return frozenset[str]().union(*map(synonyms, terms(text)))


UNITS = with_synonyms("gb tb mb гб тб мб kg кг year disk core ядер % ruble euro dollar")


@dataclass(frozen=True)
class Word:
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


@dataclass(frozen=True)
class Alignment:
    texts: tuple[str, str]
    """The new fact and the old one, normalised."""
    new: Sequence[Word]
    old: Sequence[Word]
    added: Sequence[Word]
    """The words that only the new fact has."""
    lacking: Sequence[Word]
    """The words that only the old fact has."""
    pairs: Sequence[tuple[Word, Word]]
    is_change: bool
    """The new fact says that something has changed."""
    is_one_negated: bool

    @property
    def differing(self) -> list[Word]:
        return [*self.added, *self.lacking]


def align(new_text: str, old_text: str) -> Alignment | None:
    """Returns None if the facts differ further on than they are read."""
    if new_text[_MAX_CHARS:] != old_text[_MAX_CHARS:]:
        return None
    is_change = bool(CHANGE.search(normalise(new_text)))
    new_text, old_text = _moved_as_lives(new_text, old_text), _moved_as_lives(old_text, new_text)
    new, old = _content_words(new_text), _content_words(old_text)
    return Alignment(
        texts=(normalise(new_text), normalise(old_text)),
        new=new,
        old=old,
        added=[word for word in new if not any(_alike(word, other) for other in old)],
        lacking=[word for word in old if not any(_alike(word, other) for other in new)],
        pairs=_matched(new, old),
        is_change=is_change,
        is_one_negated=_is_negated(new_text) != _is_negated(old_text),
    )


def _moved_as_lives(text: str, other: str) -> str:
    """Rewrites "moved to" as "live in" if the other fact says where somebody lives."""
    if not synonyms("live").isdisjoint(terms(other[:_MAX_CHARS])):
        text = _MOVED.sub(lambda moved: "живу в" if moved["ru"] else "live in", text)
    return text[:_MAX_CHARS]


@lru_cache(maxsize=128)  # a fact is compared with each of its neighbours in turn
def _content_words(text: str) -> tuple[Word, ...]:
    text = re.sub(r"\b([ap])\.m\b", r"\1m", text, flags=re.IGNORECASE)
    tokens, found, before = list(_TOKEN.finditer(text)), [], ""
    values = list(find_values(text))
    skipped = ("don", "doesn", "didn", "isn", "longer", "больше") if _is_negated(text) else ()
    for match in tokens:
        token, word = match[0], normalise(match[0])
        says_how = CHANGE.fullmatch(word) or _NEGATION.fullmatch(word) or word in skipped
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
                and stem(word) not in UNITS
            )
            spelt = tuple(v for v in values if v.start < match.end() and match.start() < v.end)
            found.append(Word(token, word, stem(word), is_name, before, spelt))
        before = before if word in ("a", "an", "the", "my", "our") and before else word
    return tuple(found)


def _matched(new: Sequence[Word], old: Sequence[Word]) -> list[tuple[Word, Word]]:
    """Pairs each word of the new fact with the same word in the old one, if there is one."""
    left, pairs = list(old), []
    for word in new:
        if counterpart := next((other for other in left if _alike(word, other)), None):
            left.remove(counterpart)
            pairs.append((word, counterpart))
    return pairs


def _alike(one: Word, other: Word) -> bool:
    is_same_month = len(one.values) == len(other.values) == 1 and one.months == other.months != []
    return is_same_month or same_word(one.normal, other.normal)


def _is_negated(text: str) -> bool:
    return bool(_NEGATION.search(normalise(text)))
