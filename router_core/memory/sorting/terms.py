"""Finds the day on which a fact may stop being true, as in "on holiday until Friday". Pure."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from router_core.reminders.phrases import read_time
from router_core.reminders.spotting import phrases_in
from router_core.reminders.timing import Timing, timing_of
from router_core.reminders.vocabulary import TIME_OF_DAY
from router_core.text.months import ANY_MONTH
from router_core.text.words import stem, words

_READ_CHARS = 500
_MAX_WORDS = 5
_OPENING = re.compile(
    r"(?i)\b(?:(?P<end>until|till|til|through|до|по)|for(?: the next| another)?|на|ещ[её]) (?=\w)"
)
# The grammar reads "в пятницу" and "в конце месяца", and «до» takes another case.
_CASES = {
    stem(word): word
    for word in words("понедельник вторник среду четверг пятницу субботу воскресенье конце")
}


@dataclass(frozen=True)
class Term:
    words: str
    until: datetime
    is_plain: bool
    """It names one day as an end. "For two years" and "by the 10th" may be no term at all."""


def term_in(text: str, said_at: datetime, zone: ZoneInfo) -> Term | None:
    # From the start of the day, or the grammar would refuse "until today" as past.
    day = datetime.combine(said_at.astimezone(zone).date(), time(), zone).astimezone(UTC)
    for opening in _OPENING.finditer(text := text[:_READ_CHARS]):
        following = re.findall(r"\w+(?:[./-]\d+)*", text[opening.end() :])[:_MAX_WORDS]
        for count in range(len(following), 0, -1):
            said = " ".join(following[:count])
            when = read_time(_as_a_day(said) if opening["end"] else f"in {said}")
            if (
                not when
                or when.said <= TIME_OF_DAY
                or when.period
                or when.recurs
                or said.endswith("ам")
            ):
                continue
            if not (opening["end"] or (when.delay and any(when.delay[:2]))):
                continue
            if isinstance(timing := timing_of(when, day, zone), Timing):
                last = datetime.combine(timing.due.astimezone(zone).date(), time(), zone)
                until = (last + timedelta(days=1, seconds=-1)).astimezone(UTC)
                before = text[: opening.start()].lower()
                is_range = re.search(r"\b(?:from|со?|от) ", before) or phrases_in(before)
                is_doubtful = is_range or when.month_day or "." in said or last <= day
                is_plain = bool(opening["end"]) and not is_doubtful
                return Term(f"{opening[0]}{said}", until, is_plain)
    return None


def _as_a_day(said: str) -> str:
    said = " ".join(_CASES.get(stem(word), word) for word in said.lower().split())
    if re.fullmatch(ANY_MONTH, said):
        return f"1 {said}"
    return "sunday" if re.fullmatch("(?:the )?end of the week|конце недели", said) else said
