"""Reads a question about the past: its words, its speakers and its time."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from router_core.memory.history.dates import named_time
from router_core.memory.history.table import MessageTable
from router_core.retrieval.lexicon import Link, Term, query_terms
from router_core.text.words import ends, has_cyrillic, normalise, stem, terms

_MAX_TERMS = 12
_TALK = frozenset(
    terms(
        "discuss talk mention say said told kind type обсуждали говорили говорил рассказывал "
        "упоминал вспомни найди переписке"
    )
)
_WHEN = re.compile(r"\b(?:when|how long|what (?:year|month|date|day)|когда|давно|какого числа)\b")
_ABOUT_THE_PAST = re.compile(
    r"\b(?:did|had|have|were|was) (?:we|i|you) (?!know\b|ever heard\b)\w+"
    r"|\b(?:we|you|i)(?:'ve| have| had)? (?:\w+ )?(?:discussed|talked|spoke|decided|agreed"
    r"|mentioned|said|told|suggested|recommended|advised|gave me|sent me|asked)\b"
    r"|\b(?:how|what|why|when|where) (?:we|i|you) \w+ed\b"
    r"|\b(?:do you|you) (?:remember|recall)\b|\bremember (?:when|how|what|the)\b"
    r"|\bremind me (?:how|what|which|why|where|when|who)\b|\blast time\b"
    r"|\b(?:our|the|my|past|previous|earlier|old) (?:chat history|conversations?|chats?)\b"
    r"|\b(?:search|find|look)\b.{0,30}\bhistory\b"
    r"|\b(?:как|что|когда|где|почему|зачем|чем|как(?:ой|ую|ие|ое|ом|им)|сколько|кому|куда|кого)\b"
    r"(?: [\w-]+){0,4} (?:мы|я|ты|вы)(?: [\w-]+){0,3} \w+[аеиыя]л(?:[аи]|ся|[аи]сь)?\b"
    r"|\b(?:обсуждали|договорились|договаривались|(?:ты|вы) (?:\w+ ){0,2}(?:говорил|советовал"
    r"|предлагал|писал|давал|скидывал)\w*|мы (?:\w+ ){0,2}(?:говорили|решили)|помни(?:шь|те)"
    r"|вспомни\w*|напомни\w*,? (?:мне,? )?(?:как|что|где|когда|почему|сколько)\w*"
    r"|в прошлый раз|в (?:нашей )?переписке|(?:найди|поищи) в истории|в прошл\w+ разговор\w+)\b"
)
_PAST_TENSE_QUESTION = re.compile(
    r"\b(?:what|which|how|why|where|when|who)\b[^.?!]{0,40}?\b(?:was|were|did|had|went|broke"
    r"|(?<!\bis )(?<!\bare )(?<!\bbe )\w{2,20}[^\We]ed)\b|^(?:was|were|did) "
    r"|\b(?:как\w{0,3}|что|чем|где|когда|почему|зачем|сколько|кто|куда)\b[^.?!]{0,40}?"
    r"\b(?:\w{1,20}[аеиыя]л(?:[аио]|ся|[аио]сь)?|\w{0,9}шл[аио])\b"
)
# "Какой сериал посмотреть" and "how do I get started" only look like the past tense.
_WHAT_TO_DO = re.compile(
    r"^(?:\w+ ){1,3}(?:do|can|should|to) "
    r"|^(?:(?!\w+л[аио]? )\w+ |\w+[аи]л (?<!был )){1,2}\w+[аеия]ть\b"
)
_PRESENT_PASSIVE = re.compile(r"^\w+(?:'s| is| are) ")  # "What is the plumber called?"
_FORMER = re.compile(
    r"\b(?:previous\w*|former\w*|used to|(?:my|our|the) old|before(?=\W*$)|раньше|прежде|до этого"
    r"|(?:прежн|предыдущ|прошл|стар)(?:ый|ий|ая|яя|ое|ее|ые|ие|ую|юю|ого|его|ом|ем|ой|ей))\b"
)
# Further back than this, a date is the world's history and not the conversation's.
_RECENT_YEARS = 5


def asks_about_the_past(message: str) -> bool:
    text = normalise(message[:1000]).replace("’", "'")
    if _ABOUT_THE_PAST.search(text):
        return True
    if not _PAST_TENSE_QUESTION.search(text) or _WHAT_TO_DO.search(text):
        return False
    today = datetime.now(UTC).date()
    periods, rest = named_time(text, today)
    # `named_time` knows no year before 1900, and takes "March 1815" for any March.
    if re.search(r"(?:  |  of )\d{3,4}\b|\bbce?\b|\bвек[ае]\b|\bн\. ?э", rest.replace(",", "")):
        return False
    return any(0 <= today.year - first.year <= _RECENT_YEARS for first, _ in periods)


def looks_back(message: str) -> bool:
    """Whether it may ask how something used to be. It errs towards yes."""
    text = normalise(message[:1000])
    is_past = _PAST_TENSE_QUESTION.search(text) and not _WHAT_TO_DO.search(text)
    is_past = is_past and not _PRESENT_PASSIVE.search(text)
    return bool(is_past or _FORMER.search(text) or asks_about_the_past(message))


@dataclass(frozen=True)
class Query:
    terms: list[Term]
    links: list[dict[str, Link]]
    """For each term, the archive's stems that it may stand for."""
    speakers: list[set[int]]
    periods: list[tuple[float, float]]
    asks_when: bool
    in_first_person: str | None
    """The question with "I" for each speaker's name, which would dominate its vector."""


def read_query(text: str, table: MessageTable, now: datetime) -> Query:
    days, rest = named_time(ends(text), now.date())
    periods = [
        (
            datetime.combine(first, time(), now.tzinfo).timestamp(),
            datetime.combine(last + timedelta(1), time(), now.tzinfo).timestamp(),
        )
        for first, last in days
    ]
    named = [term for term in terms(rest[:1000]) if term in table.speakers]
    # People rarely say their own names, so a name picks the speaker and is no word to look for.
    found = query_terms(rest)
    wanted = [term for term in found if term.stem not in (*named, *_TALK)] or found
    wanted = (wanted or query_terms(text))[:_MAX_TERMS]
    links: list[dict[str, Link]] = [
        {each: link for each, link in table.lexicon.links(term).items() if link != Link.KIND}
        for term in wanted
    ]
    speakers = [table.speakers[term] for term in named]
    asks_when = bool(_WHEN.search(normalise(text[:1000])))
    in_first_person = _to_first_person(rest[:1000], named) if named else None
    return Query(wanted, links, speakers, periods, asks_when, in_first_person)


def _to_first_person(text: str, names: list[str]) -> str:
    def replaced(word: re.Match[str]) -> str:
        if stem(normalise(word[1])) not in names:
            return word[0]
        return "я" if has_cyrillic(text) else "my" if word[2] else "I"

    return re.sub(r"(\w+)(['’]s)?", replaced, text)
