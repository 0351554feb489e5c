"""Recognises "напомни…" and "remind me…", and parts the time from the subject."""

import re
from dataclasses import dataclass

from router_core.reminders.spelling import simplified
from router_core.reminders.vocabulary import RULES, TIME_OF_DAY, When

MAX_CHARS = 1500

_POLITE = (
    r"(?:(?:please|pls|and|also|ok|okay|hey|hi|btw|strelka|пожалуйста|плиз|и|а|ещ[её]|кстати"
    r"|слушай|привет|стрелка)\b[,!\s]{0,4}){0,4}"
)
_ORDER = (
    rf"(?i)\b{_POLITE}(?P<asks>(?:can|could|will|would) you (?:please )?"
    r"|(?:ты )?(?:не )?(?:с?може(?:шь|те)|могла? бы(?: ты)?) (?:мне )?)?"
    r"(?:remind (?:me|us)|(?:мне )?(?:напомни(?:те|-ка|шь)?|напоминай(?:те)?)"
    r"|(?:не забудь |(?(asks)|(?!)))(?:напомнить|напоминать)"
    r"|(?P<noun>(?:set|set up|create|add|make) (?:me )?(?:an? )?reminder"
    r"|(?:постав|созда|сдела|добав|установ)\w{1,3} (?:мне )?напомина(?:ние|лку)))\b"
    r"(?:[,\s]{1,4}(?:мне|нам|please|пожалуйста|плиз)\b){0,3}"
)
_EDGES = " \n\t,:;—–"
_LEAD_IN = r"(?i)^(?:to|that|(?:о том,? )?что(?:бы)?)\s+"
_THANKS = r"(?i)(?:,? (?:please|пожалуйста)|[,.] (?:thanks|ok|спасибо|хорошо|ладно))?[.?]?$"
# A time after these is the subject's own: "a table for Friday", "that the train is at 7".
_OWNED = r"\b(?:by|about|of|from|before|after|until|for|для|до|про|с|после) \0|\0(?:for|на|к) "
_REPORTED = r"\b(?:that|about|что|про|об?)\b"
# These may be a version or a count.
_NUMBER = r"\d+[./]\d+"
_BARE_HOUR = r"\w+ \d\d?"

_QUESTION = (
    r"\b(?:what|what's|how|which|why|where|when|who|whom|whether|как|как(?:ой|ая|ое|ие|ую|ом|ого)"
    r"|где|когда|почему|зачем|сколько|кто|кого|кому|куда|чем|чего|ли)\b"
)
_PAST = (
    r"\b(?:did|was|were|had|said|told|был[аио]?|обсуждали|решили|договорились"
    r"|(?:we|i|you) (?:\w+ed|made|saw|wrote|gave|found|chose|spoke|sent|bought|got|took)"
    r"|(?:мы|я|ты) (?:\w+ ){0,2}\w+л(?:[аи]|ся|[аи]сь)?)\b"
)
_TASK = (
    r"(?:not )?to (?!wh)\w|(?:(?:в|на|после|перед) (?!как|ч[её]м|сколько)\w+ )?"
    r"(?:(?!команд|способ|что\b)\w+ )?(?!(?:сеть|подсеть|путь|суть|память"
    r"|опять|треть)\b)\w*(?:[аеиоуыя]ть(?:ся)?|[йс]тись|йти|[нв]е[сз]ти|[ео]чь|[еа][сз]ть)\b"
    r"(?<!\bчасть)(?<!\bесть)(?<!\bдочь)(?<!\bречь)"
)


@dataclass(frozen=True)
class _Phrase:
    start: int
    end: int
    when: When


@dataclass(frozen=True)
class Request:
    when: When
    subject: str
    opens_with_time: bool = False


def asks_for_a_reminder(text: str) -> bool:
    """As opposed to "remind me what the address is", which asks for an answer."""
    if len(text) > MAX_CHARS or not re.search(r"(?i)remind|напом[ин]", text):
        return False
    if not (order := re.search(_ORDER, text)):
        return False
    before, after = text[: order.start()].strip(), text[order.end() :].strip().lower()
    request = read_request(text)
    when, subject = request.when, request.subject.lower()
    if re.search(r"\w", re.sub(f"(?i)^{_POLITE}", "", _split(before).subject)):
        # "Завтра к врачу, напомни в 8", but not "translate: remind me at 8".
        ends_a_clause = before[-1] in ",.!" or order[0].lower().startswith(("and ", "и "))
        return ends_a_clause and _split(after).opens_with_time and not re.search(_QUESTION, after)
    if order["noun"]:
        return bool(when.said) or not re.match(r"(?:app|bot|system|script|in|on|в|на)\b", after)
    is_question = after.endswith("?") and not order["asks"]
    follows_time = request.opens_with_time and not is_question and re.match(_TASK, subject)
    is_a_task = follows_time or re.match(_TASK, after.lstrip(_EDGES))
    if is_a_task and not re.match(_QUESTION, subject):
        return True
    if (when.days_ahead or 0) < 0:
        return False
    if request.opens_with_time and (when.clock or not after.startswith(",")):
        return not (is_question and re.search(rf"{_QUESTION}|\bчто\b|{_PAST}", subject))
    if not when.said or is_question:
        return False
    if re.search(f"{_QUESTION}|{_PAST}", subject):
        return False
    # "Напомни, что у меня завтра" is a question, and "напомни, что в 9 врач" is not.
    return bool(when.clock or when.delay) or not re.match(r"\W*что (?!надо|нужно)", after)


def read_request(text: str) -> Request:
    if order := re.search(_ORDER, text):
        before, after = text[: order.start()], text[order.end() :]
        opening = _split(before)
        if not re.search(r"\w", re.sub(f"(?i)^{_POLITE}", "", opening.subject)):
            return _split(f"{before if opening.when.said else ''} {after}")
        if (asked := _split(after)).when.said:
            # "Завтра к врачу, напомни в 8": the day may stand in the first half.
            takes_day = asked.when.said <= TIME_OF_DAY and not opening.when.said & TIME_OF_DAY
            when = asked.when | opening.when if takes_day else asked.when
            subject = f"{before.strip(_EDGES + '.')} {asked.subject}".strip()
            if not (opening.opens_with_time and opening.when.said & TIME_OF_DAY and asked.subject):
                return Request(when, subject, asked.opens_with_time)
    return _split(text)


def read_answer(text: str, answer: str) -> Request | None:
    """The request, with the answer to "when?"; None if that is no time. A bare "9" will do."""
    request = read_request(text)
    for opening in ("", "at ", "in "):
        given = read_request(opening + answer)
        if given.when.said and not re.search(r"\w", given.subject):
            when = given.when
            if when.said <= TIME_OF_DAY:
                when = When(**vars(request.when) | {name: vars(when)[name] for name in when.said})
            return Request(when, request.subject)
    return None


def _split(text: str) -> Request:
    text = re.sub(_THANKS, "", text.strip(_EDGES), count=1).strip(_EDGES)
    simple, origins = simplified(text)
    chosen = _choose(simple)
    when = When()
    for phrase in sorted(chosen, key=lambda each: -each.start):
        when |= phrase.when
        before, after = text[: origins[phrase.start]], text[origins[phrase.end] :]
        text = f"{before.rstrip(_EDGES)} {after.lstrip(_EDGES + '.')}".rstrip()
        if not phrase.start:
            text = re.sub(r"^ ?- ", "", text)
    subject = re.sub(_LEAD_IN, "", text.strip(_EDGES))
    return Request(when, subject, any(phrase.start == 0 for phrase in chosen))


def _choose(text: str) -> list[_Phrase]:
    """The phrase at the start, or else the end, and another that has the half which it lacks."""
    end = len(text.rstrip(".!?"))
    phrases = [each for each in _phrases(text) if _is_the_time(each, text, end)]
    phrases.sort(key=lambda each: (each.start > 0, each.end < end))
    for other in phrases[1:]:
        first, (left, right) = phrases[0], sorted((phrases[0], other), key=lambda each: each.start)
        halves = [each.when.said <= TIME_OF_DAY for each in (first, other)]
        both = first.when | other.when
        is_exact = both.delay and both.delay[2]
        is_reported = re.search(_REPORTED, text[left.end : right.start])
        if any(halves) and not (both.unclear or is_exact or is_reported):
            return [first, other]
    return phrases[:1]


def _is_the_time(phrase: _Phrase, text: str, end: int) -> bool:
    words = text[phrase.start : phrase.end]
    if text[: phrase.start] in ("", "что ", "that "):
        return True
    if phrase.when.said == {"unclear"}:
        return False
    if re.search(_OWNED, f"{text[max(0, phrase.start - 9) : phrase.start]}\0{words}"):
        return False
    is_a_word = re.fullmatch(r"[a-z]+", words) and (phrase.when.weekdays or phrase.when.period)
    if is_a_word or re.fullmatch(_BARE_HOUR, words):
        return phrase.end >= end and words not in ("sun", "sat")
    return not re.fullmatch(_NUMBER, words)


def _phrases(text: str) -> list[_Phrase]:
    """Every stretch that speaks of time."""
    pieces, rest = list[_Phrase](), text
    for pattern, read in RULES.items():
        for found in re.finditer(rf"(?<![\w:./-])(?:{pattern})(?![\w'/%-]|[:.]\w)", rest):
            if when := read(found):
                pieces.append(_Phrase(*found.span(), when))
                rest = rest[: found.start()] + "\0" * len(found[0]) + rest[found.end() :]
    phrases = list[_Phrase]()
    for piece in sorted(pieces, key=lambda each: each.start):
        if phrases and re.fullmatch(r",? ?(?:and |и |of )?", text[phrases[-1].end : piece.start]):
            last = phrases.pop()
            piece = _Phrase(last.start, piece.end, last.when | piece.when)
        phrases.append(piece)
    return phrases
