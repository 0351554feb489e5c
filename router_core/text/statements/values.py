"""Finds the values in a text: numbers, addresses, ports, sizes, paths, states, dates and names."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum, auto

from router_core.text.addresses import IPV4
from router_core.text.months import ANY_MONTH, month_number
from router_core.text.numbers import plain_number
from router_core.text.words import normalise, terms, words


class Kind(StrEnum):
    ADDRESS = auto()
    HOST = auto()
    PORT = auto()
    SIZE = auto()
    VERSION = auto()
    PATH = auto()
    STATE = auto()
    COUNT = auto()
    """A whole number that stands alone."""
    NUMBER = auto()
    """Any other number, such as "-2,5" or the 1080 in "GTX1080"."""
    GUEST = auto()
    """The number of a container or a virtual machine."""
    TIME = auto()
    MONTH = auto()
    WEEKDAY = auto()
    NAME = auto()


NUMERIC = frozenset({Kind.PORT, Kind.SIZE, Kind.VERSION, Kind.COUNT, Kind.NUMBER, Kind.GUEST})
MEASURABLE = frozenset(
    {Kind.ADDRESS, Kind.PORT, Kind.SIZE, Kind.VERSION, Kind.PATH, Kind.STATE, Kind.COUNT}
)
"""What a program's output can show."""

_STATES = {
    "running": r"running|active|up|online|healthy|started|работа[ею]т|запущен[аоы]?"
    r"|включ[её]н[аоы]?|актив(?:ен|н[аоы])|онлайн|исправ(?:ен|н[аоы])|в порядке",
    "stopped": r"stopped|exited|inactive|dead|down|offline|failed|shut off|остановлен[аоы]?"
    r"|упал[аи]?|(?:вы|от)ключ[её]н[аоы]?|неактив(?:ен|н[аоы])|офф?лайн|лежит",
    "DEGRADED": r"degraded|деградир\w+",
    "FAULTED": r"faulted|unavail",
}
_WEEKDAYS = (
    r"mondays?|понедельник\w*",
    r"tuesdays?|вторник\w*",
    r"wednesdays?|сред(?:[ауые]|ам)",
    r"thursdays?|четверг\w*",
    r"fridays?|пятниц\w*",
    r"saturdays?|суббот\w*",
    r"sundays?|воскресень\w*",
)
CALENDAR_WORD = re.compile(rf"(?i)\b(?:{ANY_MONTH}|{'|'.join(_WEEKDAYS)})\b")
_SIZE = re.compile(
    r"(\d{1,9}(?:[.,]\d{1,3})?) ?(?:([kmgtp])i?b|(?-i:([KMGTP])i?)|([кмгтп])и?б"
    r"|(?:(m)ega|(g)iga|(t)era)bytes?|(?:(м)ега|(г)ига|(т)ера)байт\w*|(g)igs|(г)иг(?:а|ов)?)\b",
    re.IGNORECASE,
)
# A group's name starts with its kind. The first alternative that matches wins.
_VALUE = re.compile(
    rf"(?<![\w.])(?P<address>{IPV4})(?!\w|\.\d)"
    r"|\b(?P<count_day>\d\d)\.(?P<month_dotted>0[1-9]|1[0-2])\.(?P<count_year>\d{4})\b"
    r"|\b(?P<number_year>\d{4})-(?P<month_iso>0[1-9]|1[0-2])-(?P<number_day>\d\d)\b"
    r"|\b(?P<time>\d{1,2}:\d\d)\b"
    r"|(?:\b(?:ports?|порт(?:[аеуы]|ах|ом)?)(?: is| now| теперь| [—–-])?[ :=]{1,3}"
    r"|(?:(?<=[a-z\]*:])|(?<=\.\d)|(?<=\.\d\d)|(?<=\.\d{3})):"
    r"|\b(?:listens|listening) on |\bслушает (?:на )?)(?P<port>\d{2,5})(?!\w|[.:-]\d)"
    r"|\b(?P<port_first>\d{2,5})(?=(?:-?[мй])? порт)"
    rf"|(?<![\w.,])(?P<size>{_SIZE.pattern})(?!/[sс])"
    r"|(?:\b(?:version|верси[яиюей]+)(?: is| [—–-])?[ :]{1,3}v?|\bv(?=\d+\.))"
    r"(?P<version>\d{1,4}(?:\.\d{1,4}){0,3})(?!\d|\.\d)"
    r"|(?<![\w.,-])(?P<version_bare>\d{1,4}(?:\.\d{1,4}){1,2})(?!\w|\.\d| ?%)"
    r"|(?<![\w/:.~])(?P<path>(?:/[\w.-]{0,39}\w){1,6})(?![\w/]|[.-]\w)"
    r"|\b(?P<host>(?-i:[a-z][\w-]{0,63}+(?:[.@][a-z][\w-]{1,63}){1,12}))\b"
    rf"|(?<![\w./-])(?P<state>(?:(?:not|no longer|не) )?(?:{'|'.join(_STATES.values())}))(?![\w-])"
    r"|(?P<number_grouped>[1-9]\d{0,2}(?:[ ,]\d{3})+)\b"
    r"|(?<![\w.,:/-])(?P<count>\d{1,6})(?![\w%]|[.,:-]\d)"
    r"|(?P<number>(?:(?<!\S)-)?\d+(?:[.,]\d+)*)"
    rf"|\b(?:(?P<month>(?!(?-i:may))(?:{ANY_MONTH}))|(?P<weekday>{'|'.join(_WEEKDAYS)}))\b"
    r"|(?P<name>[^\W\d_]+)",
    re.IGNORECASE,
)
_KINDS = {group: Kind(group.partition("_")[0]) for group in _VALUE.groupindex}
_IN_A_SENTENCE = re.compile(r"(?:[\w,—–:-]|\b(?:Dr|Mrs?|Ms|St|ул|г)\.)[ («\"]*$")
_INTRODUCES_A_NAME = re.compile(r"\b(?:called|named|называется|зовут) [«\"]?$")
# The stemmer would take the end of a name such as "Муся" for a verb's.
_CASE_ENDING = re.compile(r"(?<=..)(?:[ое][йм]|ью|[аяыиеуюоьй])$")


@dataclass(frozen=True)
class Value:
    kind: Kind
    text: str
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def key(self) -> str:
        """The same for every spelling and grammatical case. For a size, it is only the number."""
        text = self.text.lower()
        match self.kind:
            case Kind.STATE:
                return _state(text)
            case Kind.MONTH:
                return f"month {int(text) if text.isdigit() else month_number(text)}"
            case Kind.WEEKDAY:
                days = (n for n, day in enumerate(_WEEKDAYS) if re.fullmatch(day, text))
                return f"weekday {next(days, text)}"
            case Kind.NAME:
                return _CASE_ENDING.sub("", normalise(text))[:5]
            case Kind.SIZE | Kind.COUNT | Kind.NUMBER if text.count(".") < 2:
                return re.sub(r"^0+(?=\d)", "", plain_number(re.sub(r"\D+$", "", text)))
        return text


def find_values(text: str, kinds: Collection[Kind] = frozenset(Kind)) -> Iterator[Value]:
    """Yields them in order. A date gives three: its day, its month and its year."""
    for match in _VALUE.finditer(text):
        for group in _KINDS if match.lastgroup != "name" else ["name"]:
            if match[group] and _KINDS[group] in kinds and (group != "name" or _is_name(match)):
                yield Value(_KINDS[group], match[group], match.start(group))


def value_keys(text: str) -> set[str]:
    """Returns the key of every value in the text, and of every word that could be one."""
    parts = words(text)  # also takes apart what is one value, such as a host name
    found = [*find_values(text), *find_values("\n".join(parts))]
    found += (Value(Kind.NAME, word) for word in set(parts) if word.isalpha())
    return {value.key for value in found}


def size_in_bytes(size: Value) -> float:
    """Counts a kilobyte as 1024 bytes."""
    if not (match := _SIZE.fullmatch(size.text)):
        return 0
    number, prefix = filter(None, match.groups())
    power = "kmgtpкмгтп".index(prefix.casefold()) % 5 + 1
    return float(number.replace(",", ".")) * 1024.0**power


def _is_name(word: re.Match[str]) -> bool:
    """A capital marks a name only inside a sentence."""
    before = word.string[max(0, word.start() - 20) : word.start()]
    has_capital = word[0][0].isupper() and not word[0].isupper()
    is_marked = has_capital and _IN_A_SENTENCE.search(before[-6:])
    return bool((is_marked or _INTRODUCES_A_NAME.search(before)) and terms(word[0]))


def _state(text: str) -> str:
    """Returns the key of `_STATES` that the text means, or ""."""
    said, negations = re.subn("^(?:not|no longer|не) ", "", text)
    state = next((name for name, pattern in _STATES.items() if re.fullmatch(pattern, said)), "")
    return {"running": "stopped", "stopped": "running"}.get(state, "") if negations else state
