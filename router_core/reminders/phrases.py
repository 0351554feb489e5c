"""Recognises "напомни…" and "remind me…", and separates the time from the subject."""

import re
from dataclasses import dataclass, replace

from router_core.reminders.numerals import with_digits
from router_core.reminders.spotting import (
    TIME_WORD,
    Kind,
    Phrase,
    as_of,
    is_owned,
    phrases_in,
    pieces_in,
)
from router_core.reminders.vocabulary import HEDGE, POLITE, THEN_THE_TASK, TIME_OF_DAY, When
from router_core.text.months import ANY_MONTH

MAX_CHARS = 1500
DEFAULT_TEXTS = {
    "timer": {"en": "Time is up", "ru": "Время вышло"},
    "alarm": {"en": "Time to get up", "ru": "Пора вставать"},
}

_ORDER = (
    rf"(?i)\b{POLITE}(?P<asks>(?:can|could|will|would) you (?:please )?"
    r"|(?:ты )?(?:не )?(?:с?може(?:шь|те)|могла? бы(?: ты)?) (?:мне )?)?"
    r"(?:remind (?:me|us)|(?:мне )?(?:напомни(?:те|-ка|шь)?|напоминай(?:те)?)"
    r"|(?:не забудь |(?(asks)|(?!)))(?:напомнить|напоминать)"
    r"|(?P<noun>(?:set|set up|create|add|make) (?:me )?(?:an? )?reminder"
    r"|(?:постав|созда|сдела|добав|установ)\w{1,3} (?:мне )?напомина(?:ние|лку)))\b"
    r"(?:[,\s]{1,4}(?:мне|нам|please|пожалуйста|плиз|пж|плз)\b){0,3}"
)
_SET = (
    r"(?:(?:set|start) (?:me )?(?:an? |the |my )?"
    r"|(?:поставь?|завед[иь]|завести|включи|запусти|установи)(?:те|ть|ить)? (?:мне )?)?"
)
_TIMER_OR_ALARM = (
    rf"(?i)(?:^|(?<=\s)){POLITE}(?:(?:can|could|will|would) you (?:please )?|можешь )?"
    rf"(?:(?P<timer>{_SET}(?:(?P<length>\w{{1,9}}[- ](?:second|minute|min|hour)) )?"
    rf"(?:timer|таймер)|засеки(?:те)?)|{_SET}(?:alarm|будильник)"
    r"|(?P<wake>wake (?:me|us)(?: up)?|(?:раз)?буди(?:те|шь|ть)? (?:меня|нас)"
    r"|разбуди(?= (?:в|через|завтра) )))\b"
    r"(?:[,\s]{1,4}(?:мне|please|пожалуйста)\b){0,2}"
)
_EDGES = " \n\t,:;—–"
_LEAD_IN = r"(?i)^(?:to|that|(?:о том,? )?что(?:бы)?)\s+"
_THANKS = r"(?i)(?:,? (?:please|пожалуйста)|[,.] (?:thanks|ok|спасибо|хорошо|ладно))?[.?]?$"
_REPORTED = r"\b(?:that|about|что|про|об?)\b"
# These may be a version or a count.
_NUMBER = r"\d+[./]\d+"
_BARE_HOUR = r"\w+ \d\d?"
_UNREAD_TIME = (
    r"(?i)(?:(?:in|at|around|через|в|к|около) \d\S{0,9}|later(?: on)?|soon|in a (?:bit|while)"
    rf"|(?:по|чуть )?позже|потом),? (?={THEN_THE_TASK})"
)
_VAGUE_TIME = (
    r"(?:(?:in|at|on|в|к)(?= (?:\S+ )?(?:\d|half|few|some|lunch|dinner|bed|start|начал|середин))"
    r"|by|after|before|around|every|next|this|later|через|после|перед|около|кажд\w+|на днях)"
    r"(?: \S+){0,3}? (?=to \w|\w+(?:[аеиоуыя]ть|ться|[йзс]ти)\b)"
)
_THIS = (
    r"(?i)(?:(?:about|of|про|об?|насч[её]т) )?(?:this|that|it|эт(?:о|ом|от|ого|у|ой)|н[её]м|него)"
    r"(?: (?:one|message|post|file|link|сообщени\w|пост\w?|файл\w?|ссылк\w))?"
    r"(?: again| ещ[её] раз| снова)?\W*"
)
_TOPIC = r"\W*(?:about|of|that|про|обо?|насч[её]т|что|чтобы?|надо|нужно)\b"
_PART_OF_A_TIME = (
    r"[\d:.,-]+(?:th|[a-zа-я]{1,2})?|in|at|on|by|a|an|the|of|or|next|this|after|before|around|about"
    r"|half|past|few|bit|while|later|soon|lunch|dinner|breakfast|work|(?:min|hour|day|week|month)\w*"
    r"|в|к|на|или|около|через|после|перед|до|несколько|чуть|чуть-чуть|(?:по)?позже|потом|скоро|днях"
    r"|(?:мин|час|недел|месяц|обед|ужин|завтрак|работ)\w{0,3}"
    rf"|{ANY_MONTH}|\w+-нибудь|{HEDGE}"
)
_AGREEING = r"(?i)^(?:(?:ну|да|давай(?:те)?|лучше|тогда|пусть|let's say|say|maybe|make it),? ){0,3}"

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
class Request:
    when: When
    subject: str
    opens_with_time: bool = False
    kind: Kind = "reminder"

    @property
    def has_no_subject(self) -> bool:
        """Also true of a subject like "about this", which points at another message."""
        return not re.search(r"\w", self.subject) or bool(re.fullmatch(_THIS, self.subject))


def asks_for_a_reminder(text: str) -> bool:
    """Whether it asks to set one. "Remind me what the address is" does not."""
    if len(text) > MAX_CHARS or not re.search(
        r"(?i)remind|напом[ин]|timer|alarm|wake|таймер|буди|засеки", text
    ):
        return False
    if _timer_or_alarm(text):
        return True
    if not (order := re.search(_ORDER, text)):
        return False
    before, after = text[: order.start()].strip(), text[order.end() :].strip().lower()
    request = read_request(text)
    when, subject = request.when, request.subject.lower()
    if re.search(r"\w", re.sub(f"(?i)^{POLITE}", "", _split(before).subject)):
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
    vague = re.match(_VAGUE_TIME, after.lstrip(_EDGES))
    if vague and not (is_question or re.search(_QUESTION, vague[0])):
        return True
    if when.unread or (re.match(_TOPIC, subject) and request.has_no_subject and not is_question):
        return True
    if (when.days_ahead or 0) < 0:
        return False
    if request.opens_with_time and (when.clock or not after.startswith(",")):
        return not (is_question and re.search(rf"{_QUESTION}|\bчто\b|{_PAST}", subject))
    if not when.said or is_question:
        return False
    if re.search(f"{_QUESTION}|{_PAST}", subject):
        return False
    if re.match(_TASK, subject) or request.has_no_subject or "напоминай" in order[0].lower():
        return True
    # "Напомни, что у меня завтра" is a question, and "напомни, что в 9 врач" is not.
    is_timed = when.clock or when.delay or re.match(r"\W*(?:about|про|обо?)\b", after)
    is_brief = len(subject.split()) <= 2 and (when.clock or when.delay)
    return bool(is_brief or (re.match(_TOPIC, after) and is_timed))


def has_a_condition(text: str) -> bool:
    """Whether its time has an end, an exception or a zone, which a reminder cannot keep."""
    pieces = pieces_in(with_digits(text)[0])
    return bool(read_request(text).when.unclear) and any(each.when.unclear for each in pieces)


def read_request_warily(text: str) -> Request:
    """As `read_request`, but a time with unread time words beside it counts as unread."""
    request = read_request(text)
    subject = with_digits(request.subject)[0]
    beside = (
        rf"^(?:\d+ |the |an? )?{TIME_WORD}\b" if request.opens_with_time else rf"\b{TIME_WORD}\W*$"
    )
    is_a_task = request.opens_with_time and f" to {request.subject}" in text
    has_offset = any(each.when.shift is not None for each in pieces_in(subject))
    if request.when.said and (has_offset or (re.search(beside, subject) and not is_a_task)):
        return replace(request, when=replace(request.when, unread=True))
    return request


def without_times(text: str) -> str:
    simple, origins = with_digits(text)
    for each in reversed(phrases_in(simple)):
        text = f"{text[: origins[each.start]].rstrip()} {text[origins[each.end] :].lstrip()}"
    return re.sub(_LEAD_IN, "", text.strip(_EDGES))


def read_time(text: str, kind: Kind = "reminder") -> When | None:
    """Reads a text that is nothing but a time. A bare "9" is one."""
    for opening in ("in ", "", "at ") if kind == "timer" else ("", "at ", "in "):
        given = read_request(opening + text[:MAX_CHARS])
        if given.when.said and not re.search(r"\w", given.subject):
            return as_of(kind, given.when)
    return None


def read_request(text: str) -> Request:
    request = _timer_or_alarm(text) or _reminder(text)
    if not (request.when.clock or request.when.delay) and (
        unread := re.match(_UNREAD_TIME, request.subject)
    ):
        subject = re.sub(_LEAD_IN, "", request.subject[unread.end() :])
        return replace(request, when=replace(request.when, unread=True), subject=subject)
    return request


def _timer_or_alarm(text: str) -> Request | None:
    if not (order := re.search(_TIMER_OR_ALARM, text)):
        return None
    before, after = text[: order.start()], text[order.end() :].strip(_EDGES)
    opening = _split(before)
    # In `/remind at 22 set an alarm`, setting it is the person's own task.
    is_a_task = (opening.when.clock or opening.when.delay) and not order["wake"]
    if is_a_task or re.search(r"\w", opening.subject):
        return None
    is_bare = re.fullmatch(rf"(?i){POLITE}(?:timer|alarm|таймер|будильник)", order[0])
    request = _split(f"{before} {after}")
    if order["timer"]:
        # Here "на 2 часа" is a length of time, and "for 10" is no hour.
        length = (order["length"] or "").replace("-", " ")
        rest = after if length else re.sub(r"(?i)^(?:for|на) ", "", after)
        counted = _split(f"in {length} {rest}")
        if counted.when.delay:
            request = counted
        elif re.fullmatch(r"(?i)(?:for|на) \d+\W*", after):
            request = Request(When(), "")
    subject = request.subject.lower()
    if is_bare and (subject or not request.when.said):  # "Будильник в 7 не сработал"
        return None
    if re.search(r"\w", subject) and not request.opens_with_time:
        return None
    if re.match(rf"(?:in|using|with|в|на) [a-z]|{_QUESTION}", subject):  # "…in JavaScript"
        return None
    kind: Kind = "timer" if order["timer"] else "alarm"
    return replace(request, kind=kind, when=as_of(kind, request.when))


def _reminder(text: str) -> Request:
    if order := re.search(_ORDER, text):
        before, after = text[: order.start()], text[order.end() :]
        opening = _split(before)
        if not re.search(r"\w", re.sub(f"(?i)^{POLITE}", "", opening.subject)):
            return _split(f"{before if opening.when.said else ''} {after}")
        if (asked := _split(after)).when.said:
            # "Завтра к врачу, напомни в 8": the day may stand in the first half.
            takes_day = asked.when.said <= TIME_OF_DAY and not opening.when.said & TIME_OF_DAY
            when = asked.when | opening.when if takes_day else asked.when
            subject = f"{before.strip(_EDGES + '.')} {asked.subject}".strip()
            if not (opening.opens_with_time and opening.when.said & TIME_OF_DAY and asked.subject):
                return Request(when, subject, asked.opens_with_time)
    return _split(text)


def read_answer(request: Request, answer: str) -> Request | None:
    """Adds the answer to "when?" to the request. None if it is no time."""
    if not (when := read_time(re.sub(_AGREEING, "", answer.strip()), request.kind)):
        return None
    if when.said <= TIME_OF_DAY:
        named = {name: vars(when)[name] for name in when.said}
        when = replace(request.when, unread=None, **named)
    elif when.shift is None:
        when = replace(when, shift=request.when.shift, shift_months=request.when.shift_months)
    return replace(request, when=when)


def looks_like_a_time(answer: str) -> bool:
    """True of "after lunch", though no rule reads it, and false of "the weather tomorrow"."""
    if len(answer) > 60:
        return False
    given = _split(re.sub(_AGREEING, "", answer.strip()))
    words = with_digits(given.subject)[0].rstrip(".!").split()
    if len(words) <= 3 and words[:1] in (["after"], ["before"], ["через"], ["после"], ["перед"]):
        return True
    return bool(words or given.when.said) and all(
        re.fullmatch(_PART_OF_A_TIME, each) for each in words
    )


def _split(text: str) -> Request:
    text = re.sub(_THANKS, "", text.strip(_EDGES), count=1).strip(_EDGES)
    simple, origins = with_digits(text)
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


def _choose(text: str) -> list[Phrase]:
    """Returns the phrase at the start or else the end, and any other with its day or hour."""
    end = len(text.rstrip(".!?"))
    phrases = [each for each in phrases_in(text) if _is_the_time(each, text, end)]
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


def _is_the_time(phrase: Phrase, text: str, end: int) -> bool:
    words = text[phrase.start : phrase.end]
    if text[: phrase.start] in ("", "что ", "that "):
        return True
    if phrase.when.said == {"unclear"}:
        return False
    if is_owned(phrase, text):
        return False
    is_a_word = re.fullmatch(r"[a-z]+", words) and (phrase.when.weekdays or phrase.when.period)
    if is_a_word or re.fullmatch(_BARE_HOUR, words):
        return phrase.end >= end and words not in ("sun", "sat")
    return not re.fullmatch(_NUMBER, words)
