"""The terms under which a passage is indexed, and those by which a question looks for it."""

import re
from dataclasses import dataclass

from router_core.retrieval.lexicon import Term, query_terms
from router_core.text.spelling import sound
from router_core.text.thesaurus import synonyms
from router_core.text.words import has_cyrillic, stem, terms

_MAX_WANTED = 12
# Words of conversation, and of asking about a file: a passage that has them is no nearer for it.
_IDLE = frozenset(
    terms(
        """
    hi hello hey thanks thank ok okay yes yeah nope bye goodbye good great nice cool fine sorry lol
    morning evening night today sure right well really got get say said mention according find
    show give explain write wrote need want think let like something anything thing long often
    go back more continue ahead indeed
    file document doc note pdf attachment summarise summarize summary
    привет здравствуй здравствуйте спасибо благодарю ок окей ладно ага пока хорошо отлично понятно
    ясно круто супер доброе добрый утро вечер спокойной сегодня дела извини понял поняла
    сказано написано говорится указано найди покажи дай объясни напиши нужен будет какую каков
    дальше продолжай часто файл документ заметка заметках вложение перескажи кратко
        """
    )
)


@dataclass(frozen=True)
class Wanted:
    """A word of a question."""

    forms: frozenset[str]
    """Its own stems."""
    alike: frozenset[str]
    """Synonyms, translations and other spellings. One that ends in * is the start of a stem."""
    rarity: float


def indexed(text: str) -> str:
    stems = terms(text)
    return " ".join([*stems, *(_by_ear(each) for each in stems if _is_latin_word(each))])


def wanted_by(question: str) -> list[Wanted]:
    found = [term for term in query_terms(question) if term.stem not in _IDLE]
    return [_wanted(term) for term in found[:_MAX_WANTED]]


def _wanted(term: Term) -> Wanted:
    forms, alike = {term.stem}, set(synonyms(term.stem))
    if has_cyrillic(term.word) and len(term.word) >= 4:
        # The stemmer parts "депозит" from "депозита", and "замок" from "замка".
        forms |= {term.word, *_with_fleeting_vowel(term.stem)}
        forms |= {stem(term.stem)} if len(term.stem) >= 5 else set()
        alike |= {_by_ear(term.stem), _by_ear(term.word)} if len(term.stem) >= 4 else set()
    if term.stem.isalpha() and len(term.stem) >= 5:
        alike.add(f"{term.stem}*")
    return Wanted(frozenset(forms), frozenset(alike - forms), term.rarity)


def _with_fleeting_vowel(term: str) -> list[str]:
    if re.search(r"..[^аеиоуыэюя][ое][кцлн]$", term):
        return [term[:-2] + term[-1]]
    is_cluster = re.search(r"..[^аеиоуыэюя][кцлн]$", term)
    return [term[:-1] + vowel + term[-1] for vowel in "ое" if is_cluster]


def _is_latin_word(term: str) -> bool:
    return len(term) >= 4 and term.isascii() and term.isalpha()


def _by_ear(term: str) -> str:
    """So that "проксмокс" finds Proxmox. No real term has both letters and a digit."""
    return f"{sound(term)}0"
