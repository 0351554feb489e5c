"""Finds the checkable values in a text: numbers, addresses, hosts, dates, times and names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from router_core.text.thesaurus import synonyms
from router_core.text.words import normalise, terms, words

_MONTHS = (
    *("January|январ[ьяею]", "February|феврал[ьяею]", "March|март[аеу]?", "April|апрел[ьяею]"),
    *("May|ма[йяею]", "June|июн[ьяею]", "July|июл[ьяею]", "August|август[аеу]?"),
    *("September|сентябр[ьяею]", "October|октябр[ьяею]", "November|ноябр[ьяею]"),
    "December|декабр[ьяею]",
)
_WEEKDAYS = (
    *(r"Mondays?|понедельник\w*", r"Tuesdays?|вторник\w*", r"Wednesdays?|сред(?:[ауые]|ам)"),
    *(r"Thursdays?|четверг\w*", r"Fridays?|пятниц\w*", r"Saturdays?|суббот\w*"),
    r"Sundays?|воскресень\w*",
)
_CALENDAR = {
    f"{kind}#{number}": re.compile(name, re.IGNORECASE)
    for kind, names in (("month", _MONTHS), ("weekday", _WEEKDAYS))
    for number, name in enumerate(names)
}
_CALENDAR_WORD = re.compile(rf"\b(?:{'|'.join((*_MONTHS, *_WEEKDAYS))})\b", re.IGNORECASE)
_DATES = (
    re.compile(r"\b(?P<day>\d\d)\.(?P<month>0[1-9]|1[0-2])\.(?P<year>\d{4})\b"),
    re.compile(r"\b(?P<year>\d{4})-(?P<month>0[1-9]|1[0-2])-(?P<day>\d\d)\b"),
)
_VALUE = re.compile(
    r"(?P<address>\b\d{1,3}(?:\.\d{1,3}){3}\b)|(?P<time>\b\d{1,2}:\d\d\b)"
    r"|(?P<host>\b[a-z][\w-]{0,63}+(?:[.@][a-z][\w-]{1,63}){1,12}\b"
    r"|(?<![\w/])(?:/[\w.-]*\w){2,})"
    r"|(?P<number>[1-9]\d{0,2}(?:[ ,]\d{3})+\b|\d+(?:[.,]\d+)*)|(?P<word>[^\W\d_]+)"
)
# Not the stemmer, which takes the end of a name such as "Муся" for a verb's.
_CASE_ENDING = re.compile(r"(?<=..)(?:[ое][йм]|ью|[аяыиеуюоьй])$")
_FILLERS = frozenset(term[:5] for term in terms("user пользователя"))
_NAMING = frozenset(min(synonyms(term))[:5] for term in terms("name called зовут имя кличке"))
_INTRODUCES = re.compile(r"\b(?:called|named|называется|зовут) [«\"]?(?=$)")


@dataclass(frozen=True)
class Value:
    kind: str
    text: str
    key: str
    """Equal for one value in any spelling or grammatical case."""
    label: str
    """The meaning of the word before it."""
    unit: str
    """The meaning of the word after it."""
    position: int


def meanings(text: str) -> set[str]:
    """Its words, coarsely enough for synonyms and derived words to be equal."""
    found = terms(_CALENDAR_WORD.sub(" ", text))
    return {min(synonyms(term))[:5] for term in found if not term[0].isdigit()} - _FILLERS


def keys(text: str) -> set[str]:
    """Everything in the text that a value's key could equal."""
    # `words` also takes apart what is one value here, such as a host name.
    parts = " ".join(words(text))
    return set(map(_key, _VALUE.finditer(f"{_dates_in_words(text)}\n{parts}")))


def values(text: str) -> Iterator[Value]:
    text, label = _dates_in_words(text), ""
    matches = list(_VALUE.finditer(text))
    for match, following in zip_longest(matches, matches[1:]):
        kind, key, word = match.lastgroup or "", _key(match), match[0]
        before = text[max(0, match.start() - 6) : match.start()]
        if kind == "word":
            in_sentence = re.search(r"(?:[\w,—–:-]|\b(?:Dr|Mrs?|Ms|St|ул|г)\.)[ («\"]*$", before)
            is_name = word[0].isupper() and not word.isupper() and terms(word) and in_sentence
            is_name = is_name or (
                terms(word) and _INTRODUCES.search(text[max(0, match.start() - 20) : match.start()])
            )
            kind = key.partition("#")[0] if "#" in key else "name" if is_name else ""
        if kind:
            unit = min(meanings(following[0]), default="") if following else ""
            after_colon = kind == "number" and re.search(r"\w:$", before)
            yield Value(kind, word, key, "port" if after_colon else label, unit, match.start())
        label = min(meanings(word) - _NAMING, default=label)


def _dates_in_words(text: str) -> str:
    for date in _DATES:
        text = date.sub(
            lambda m: f"{m['day']} {_MONTHS[int(m['month']) - 1].split('|')[0]} {m['year']}", text
        )
    return text


def _key(match: re.Match[str]) -> str:
    text = match[0]
    if match.lastgroup == "word":
        named = (key for key, name in _CALENDAR.items() if name.fullmatch(text) and text != "may")
        return next(named, None) or _CASE_ENDING.sub("", normalise(text))[:5]
    if match.lastgroup == "time":  # 19:00 is 7:00 in the evening
        hours, minutes = text.split(":")
        return f"{int(hours) % 12}:{minutes}"
    if match.lastgroup == "number":
        return re.sub(r"^0+(?=\d)|[ ,](?=\d{3}\b)", "", text).replace(",", ".")
    return text.lower()
