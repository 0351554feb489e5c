"""The terms under which a passage is indexed, and those by which a question looks for it."""

import re

from router_core.retrieval.lexicon import Link, Term, expand, query_terms
from router_core.text.spelling import sound
from router_core.text.words import has_cyrillic, terms

_MAX_TERMS = 12
_NUMBER = r"(\d{1,3}+(?:\.\d{1,2}+)*+)"
_PART = (
    r"(?i:\b(?:clause|section|article|paragraph|item|point|chapter|step|(?:под)?пункт|раздел|стать"
    r"|глав|параграф|шаг)\w{0,3} |\b(?:пп?|ст|гл)\. ?|\bп |§ ?)"
)
_NAMED_PART = re.compile(f"{_PART}(?:[№#] ?)?{_NUMBER}")
_LABEL = re.compile(
    rf"(?m)^(?:\| |#+ )?(?:{_PART}{_NUMBER}"
    rf"|\(?{_NUMBER}(?:[.)]|(?<=\.\d)|(?<=\.\d\d))(?: \|)?\s+[^\d\s|])"
)
# Words of conversation, and of asking about a file: they say nothing about a passage.
_FILLER = frozenset(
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


def indexed(text: str) -> str:
    stems = terms(text)
    sounds = (_by_ear(each) for each in stems if _is_latin_word(each))
    labels = [(named or bare).split(".") for named, bare in _LABEL.findall(text)]
    # Clause 2.1 is a part of clause 2.
    clauses = (_clause(label[: at + 1]) for label in labels for at in range(len(label)))
    return " ".join([*stems, *sounds, *dict.fromkeys(clauses)])


def question_terms(question: str) -> list[Term]:
    keys = dict.fromkeys(_clause(each.split(".")) for each in _NAMED_PART.findall(question))
    clauses = [Term(key, key, rarity=1.0, is_name=True) for key in keys]
    words = [term for term in query_terms(question) if term.stem not in _FILLER]
    return [*clauses, *words][:_MAX_TERMS]


def index_keys(term: Term) -> dict[str, Link]:
    """What to look up for the term. A key that ends in * is a prefix.

    Passages have too many words for a `Lexicon`, so their index holds each word's sound instead.
    """
    keys = expand(term)
    if has_cyrillic(term.word) and len(term.stem) >= 4:
        keys |= dict.fromkeys(map(_by_ear, (term.stem, term.word)), Link.TYPO)
    if term.stem.isalpha() and len(term.stem) >= 5:
        keys[f"{term.stem}*"] = Link.TYPO
    return keys


def _clause(numbers: list[str]) -> str:
    """The term of a passage in which that clause starts. Its bare number is in many others."""
    return "".join(f"n{number}" for number in numbers)


def _is_latin_word(term: str) -> bool:
    return len(term) >= 4 and term.isascii() and term.isalpha()


def _by_ear(term: str) -> str:
    """So that "проксмокс" finds Proxmox. No real term has both letters and a digit."""
    return f"{sound(term)}0"
