"""The quick path: the common forms of an order, read with no model. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from router_core.actions.gate import is_likely_order, may_be_several
from router_core.actions.union import ForgetFact, SaveFact, SetReminder, ShowReminders
from router_core.memory.phrases import spoken_command
from router_core.reminders.numerals import with_digits
from router_core.reminders.phrases import (
    MAX_CHARS,
    Request,
    asks_for_a_reminder,
    read_request,
    read_request_warily,
)
from router_core.reminders.spotting import has_time_words
from router_core.store.reminders import DIGEST_NAMES
from router_core.text.fences import outside_code
from router_core.text.words import normalise, sentences, terms, words

_YES = r"y(?:es|eah|ep|up)?|sure|ok(?:ay)?|do it|go ahead|да|ага|угу|давай|конечно|ок|хорошо|👍"
_NO = r"no?|nope|don'?t|нет|неа|не надо|не нужно"
_ANSWER = re.compile(
    rf"(?:(?P<yes>{_YES})(?:,? (?:{_YES}|please|пожалуйста))?|(?:{_NO})(?:,? (?:{_NO}|thanks"
    r"|спасибо))?)[.! ]{0,9}"
)
_LEAVE = re.compile(
    rf"(?:(?:{_YES}|please)\W+){{0,2}}(?:(?:open|search)(?: it| them)?"
    r"|(?:откр(?:ой|ывай)|(?:по)?ищи)(?:те)?(?: ее| их)?|открыть|(?:по)?искать)"
    r"(?:,? (?:please|пожалуйста))?[.! ]{0,9}"
)
_SHOW_REMINDERS = re.compile(
    r"(?:(?:show|list|what|покажи|какие)(?: me| are| у меня)? )?"
    r"(?:my |мои )?(?:reminders|напоминания)(?: do i have)?[.?! ]{0,9}"
)
_KEEP_IT = re.compile(
    r"(?:(?:keep|save|add|store|remember)(?: (?:it|this|that|the|file|document|page|link|article))*"
    r"(?: (?:in|to) (?:\w+ )?knowledge base)?"
    r"|(?:сохрани|добавь|запомни)(?:те)?"
    r"(?: (?:это|этот|эту|его|е[её]|файл|документ|страницу|ссылку|статью))*"
    r"(?: в базу(?: знаний)?)?)\W*",
    re.IGNORECASE,
)
_SEND = re.compile(r"(?i)\b(?:please )?(?:send (?:me|us)|присылай(?:те)?(?: (?:мне|нам))?)\b")
_SEND_NOW = re.compile(r"(?:please )?(?:(?:send|show) (?:me|us)|пришли(?:те)?|покажи(?:те)?) (.+)")
_DIGEST_WORDS = frozenset(
    terms(
        f"{DIGEST_NAMES} day daily today morning agenda briefing summary plan schedule"
        " день дня сегодня утреннюю план планы расписание"
    )
)
_WRAPPED = re.compile(r"</(?:memory_)?context>")
_NOT_A_FACT = re.compile(r"(?i)\b(?:reminder|timer|alarm|list|напомина|таймер|будильник|спис[ок])")


@dataclass(frozen=True)
class Ruled:
    action: SetReminder | ShowReminders | SaveFact | ForgetFact
    is_exact: bool
    """If not, the reader has the message first, and `action` is for when it finds nothing."""
    question: str = ""


def own_words_in(text: str) -> str:
    """Without quotations, code, and the material that a client puts before a person's words."""
    # Quotations go first, or a tag or a fence in one could turn the rest of it into own words.
    typed = "\n".join(line for line in text.split("\n") if not line.startswith(">"))
    return "\n".join(outside_code(_WRAPPED.split(typed)[-1])).strip()


def question_beside(text: str) -> str:
    """The sentences that ask something, in a text with other sentences that may be orders."""
    said = sentences(text) if len(text) <= MAX_CHARS else []
    asking = [s for s in said if s.endswith("?") and len(s.split()) > 2 and not is_likely_order(s)]
    return " ".join(asking) if len(asking) < len(said) else ""


def without(question: str, text: str) -> str:
    for each in sentences(question):
        text = text.replace(each, "")
    return text.strip()


def by_rule(text: str) -> Ruled | None:
    if (question := question_beside(text)) and (ruled := _whole(without(question, text))):
        return Ruled(ruled.action, is_exact=False, question=question)
    return _whole(text)


def _whole(text: str) -> Ruled | None:
    if _SHOW_REMINDERS.fullmatch(normalise(text[:60])):
        return Ruled(ShowReminders(), is_exact=True)
    now = _SEND_NOW.fullmatch(normalise(text)) if len(text) < 60 else None
    if now and names_the_digest(now[1]) and len(words(now[1])) <= 2 and len(terms(now[1])) == 1:
        return Ruled(ShowReminders(as_digest=True), is_exact=True)
    if asks_for_a_reminder(text):
        request = read_request(text)
        is_whole = not (request.when.unclear or has_time_words(request.subject))
        return Ruled(
            SetReminder(read_request_warily(text), text), is_whole and not may_be_several(text)
        )
    if task := _task(text):
        return Ruled(task, not (may_be_several(text) or has_time_words(task.request.subject)))
    match spoken_command(text):
        case ("remember", fact):
            return Ruled(SaveFact(fact, points=not fact), not may_be_several(text))
        case ("forget", query):
            return Ruled(
                ForgetFact(query), not may_be_several(text) and not _NOT_A_FACT.search(query)
            )
    return None


def _task(text: str) -> SetReminder | None:
    """As "every Friday send me…". A single time, a question or a negation is for the reader."""
    if len(text) > MAX_CHARS or text.rstrip().endswith("?") or not (order := _SEND.search(text)):
        return None
    before = text[: order.start()]
    request = read_request_warily(f"{before} {text[order.end() :]}".strip())
    opens_with_it = not read_request(before).subject
    is_repeated = request.when.period or request.when.recurs
    is_whole = is_repeated and not (request.when.unclear or request.has_no_subject)
    if not (opens_with_it and is_whole) or _NOT_A_FACT.search(request.subject):
        return None
    return None if _may_own_the_time(request) else SetReminder(request, text, is_task=True)


def _may_own_the_time(request: Request) -> bool:
    """Whether the subject may be a clause that the time ends: "a workout I can do every day"."""
    said = words(request.subject)
    return not request.opens_with_time and (len(said) > 2 or not terms(" ".join(said[-1:])))


def names_the_digest(text: str) -> bool:
    return not set(terms(DIGEST_NAMES)).isdisjoint(terms(text))


def means_the_digest(subject: str) -> bool:
    """True of a task's subject that names nothing but the day itself."""
    return _DIGEST_WORDS.issuperset(terms(subject))


def asks_to_keep(text: str) -> bool:
    """Whether the whole text asks for a file or a page to go into the knowledge base."""
    return bool(_KEEP_IT.fullmatch(text[:100].strip(" ,:-—\n")))


def yes_or_no(text: str) -> bool | None:
    """None unless the whole message is one or the other."""
    found = _ANSWER.fullmatch(normalise(text[:50]).strip())
    return bool(found["yes"]) if found else None


def gives_leave(text: str) -> bool:
    """Whether it answers an offer to look with the verb of its button. No model may give leave."""
    return bool(_LEAVE.fullmatch(normalise(text[:50]).strip()))


def best_matches(said: str, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that share the most words with what was said, if any do."""
    wanted = set(terms(said))
    shared = [len(wanted.intersection(terms(text))) for text in texts]
    return [at for at, count in enumerate(shared) if count and count == max(shared)]


def choice_among(answer: str, texts: Sequence[str]) -> int | None:
    """The position that an answer to "which?" names: "2", "the second" or "the dentist one"."""
    if len(answer) > 60:
        return None
    named = set(terms(answer)) - {"one"}
    matches = [at for at, text in enumerate(texts) if named and named <= set(terms(text))]
    if len(matches) == 1:
        return matches[0]
    found = re.fullmatch(
        r"(?:the |number |номер )?(\d\d?)(?:th)?(?: 1)?\W*", with_digits(answer)[0]
    )
    return int(found[1]) - 1 if found and 0 < int(found[1]) <= len(texts) else None
