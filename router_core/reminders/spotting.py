"""Finds the phrases that name a time, wherever in a text they stand."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Literal

from router_core.reminders.numerals import with_digits
from router_core.reminders.vocabulary import HEDGE, RULES, THEN_THE_TASK, When

Kind = Literal["reminder", "timer", "alarm"]
# A time after these belongs to the subject: "a table for Friday", "that the train is at 7".
_OWNED = r"\b(?:by|about|of|from|before|after|until|for|для|до|про|с|после) \0|\0(?:for|на|к) "
_TIME_NOUN = (
    r"(?:second|minute|hour|day|week|weekend|month|year|fortnight|morning|afternoon|evening|night)s?"
    r"|mins?|(?:mon|tues|wednes|thurs|fri|satur|sun|to)days?|tomorrow|tonight|noon|midnight|[ap]m"
    r"|(?:секунд|минут|час|недел|месяц|год|вечер|ноч|понедельник|вторник|четверг|пятниц|суббот"
    r"|воскресень|выходны)[аеиуыьюях]?(?:м|ми|в|ом|ов)?|утр[оау]м?|сред[ауые]|день|дн[яеи][йм]?"
    r"|(?:после)?завтра|сегодня"
)
_LENGTH = (
    r"(?:\b(?:for|in|на|через) )?"
    r"(?=\b(?:\d[\d.]{0,5} ?(?:and a half )?|an? )(?:sec|min|h(?:ou)?r|сек|мин|час))"
)
_NUMBER_BESIDE = r"\d\w{0,2} (?:\w{1,4} )?\0|\0 (?:\w{1,3} ){0,2}\d"
_TIME_LINK = r"next|after|before|past|later|earlier|через|после|перед|следующ\w+|раньше|позже"
TIME_WORD = f"(?:{_TIME_NOUN}|{_TIME_LINK})"


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    when: When


def has_time_words(subject: str) -> bool:
    """If a subject has any, the grammar may have read only a part of the time."""
    simple = with_digits(subject)[0]
    left = rf"\b{TIME_WORD}\b|^\W*(?:(?:in|at|в|к) )?\d"
    return bool(re.search(left, simple) or phrases_in(simple))


def may_name_a_time(text: str) -> bool:
    return has_time_words(text) or bool(re.search(r"\d", with_digits(text)[0]))


def times_in(text: str, kind: Kind) -> When | None:
    """The one time that a text names, wherever its parts stand. None if there may be more to it."""
    simple = with_digits(text)[0]
    if kind == "timer":  # "a 10-minute timer" names a length, which reads as "in 10 minute"
        simple = re.sub(_LENGTH, "in ", re.sub(r"(?<=\d)-(?=[a-z])", " ", simple), count=1)
    phrases, rest = phrases_in(simple), simple
    for each in phrases:
        rest = rest[: each.start] + "\0" * (each.end - each.start) + rest[each.end :]
    # In "Friday, not Thursday" and "at 5 to pack for tomorrow", the second does not count.
    phrases = [e for e in phrases if not re.search(r"\b(?:not|не) \Z", simple[: e.start][-9:])]
    free = [each for each in phrases if kind != "reminder" or not is_owned(each, simple)]
    when = reduce(or_, (each.when for each in free or phrases), When())
    if not when.said or when.unclear or has_time_words(rest) or re.search(_NUMBER_BESIDE, rest):
        return None
    return as_of(kind, when)


def agrees_with(restated: When, text: str) -> bool:
    """Whether a model's wording of a time keeps the day that the text names, and adds no repeat."""
    named = [each.when for each in phrases_in(with_digits(text)[0])]
    if (restated.period or restated.recurs) and not any(e.period or e.recurs for e in named):
        return False
    days = {each.days_ahead for each in named} - {None}
    return not days or restated.days_ahead in days or bool(restated.said & {"date", "weekdays"})


def as_of(kind: Kind, when: When) -> When:
    """Reads the hour of an alarm as in the morning: "at 6" is 06:00."""
    if kind == "alarm" and when.clock and when.clock[0] > 3 and not when.part:
        return replace(when, half=when.half or "exact")
    return when


def is_owned(phrase: Phrase, text: str) -> bool:
    before = text[max(0, phrase.start - 9) : phrase.start]
    return bool(re.search(_OWNED, f"{before}\0{text[phrase.start : phrase.end]}"))


def pieces_in(text: str) -> list[Phrase]:
    pieces, rest = list[Phrase](), text
    for pattern, read in RULES.items():
        for found in re.finditer(rf"(?<![\w:./-])(?:{pattern})(?![\w'/%-]|[:.]\w)", rest):
            if when := read(found):
                start, end = _with_hedges(rest, *found.span())
                pieces.append(Phrase(start, end, when))
                rest = rest[:start] + "\0" * (end - start) + rest[end:]
    return pieces


def phrases_in(text: str) -> list[Phrase]:
    """Returns every phrase that names a time. Neighbouring ones are joined."""
    phrases = list[Phrase]()
    for piece in sorted(pieces_in(text), key=lambda each: each.start):
        if phrases and re.fullmatch(r",? ?(?:and |и |of )?", text[phrases[-1].end : piece.start]):
            last = phrases.pop()
            piece = Phrase(last.start, piece.end, last.when | piece.when)
        phrases.append(piece)
    return phrases


def _with_hedges(text: str, start: int, end: int) -> tuple[int, int]:
    """Widens the span over "где-то" or "or so", which are no part of the subject."""
    before = re.search(rf"\b{HEDGE} $", text[max(0, start - 20) : start])
    after = re.match(rf" (?:or so\b|{HEDGE}(?=$|,| {THEN_THE_TASK}))", text[end : end + 40])
    return start - len(before[0] if before else ""), end + len(after[0] if after else "")
