"""Turns the reader's reply into actions, and drops whatever the person did not say. Pure."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel, Field, JsonValue, ValidationError
from rapidfuzz.fuzz import partial_ratio_alignment

from router_core.actions.deeds import ReminderDeed, can_be_undone
from router_core.actions.gate import POSSIBLE, Topic, chances
from router_core.actions.request import MAX_ACTIONS, READ_CHARS, Scene
from router_core.actions.rules import best_matches
from router_core.actions.union import (
    Action,
    AddToList,
    CancelReminder,
    ChangeReminder,
    ChangeSetting,
    ClearList,
    ForgetFact,
    RemoveFromList,
    SaveFact,
    SetReminder,
    ShowFacts,
    ShowList,
    ShowReminders,
    Undo,
)
from router_core.lists import SHOPPING, TODO, list_named
from router_core.memory.phrases import is_pointer
from router_core.reminders.numerals import with_digits
from router_core.reminders.phrases import (
    Kind,
    Request,
    agrees_with,
    has_a_condition,
    may_name_a_time,
    read_request,
    read_time,
    times_in,
    without_times,
)
from router_core.reminders.timing import falls_on
from router_core.reminders.vocabulary import SHIFT, When
from router_core.text.words import ends, sentences, storable, terms

_SAME_WORDS = 80
_KINDS: dict[str, Kind] = {
    "set_reminder": "reminder",
    "set_timer": "timer",
    "set_alarm": "alarm",
}
_ORDER_WORD = re.compile(r"(?i)remind|timer|alarm|wake me|напом[ин]|таймер|будильник|буди меня")
_MANY = re.compile(
    r"(?i)\b(?:all|every\w*|both|(?:reminder|alarm|timer)s|вс[её]х?|об[ае]|напоминания|будильники|таймеры)\b"
)
_OUT_OF = re.compile(r"(?i)\b(?:from|off|on|in|of|item|из|с|в|пункт)\b")
_LENGTHS = {"short": "short", "usual": None, "long": "long"}
_LANGUAGES = {"English": "en", "Russian": "ru", "automatic": None}


@dataclass(frozen=True)
class Reading:
    actions: tuple[Action, ...] = ()
    question: str = ""
    """What the message asks besides."""
    wants_tool: bool = False


class _Said(BaseModel):
    do: str
    quote: str = ""
    when: str = ""
    what: str = ""
    whom: str = Field("", alias="for")
    which: str = Field("", coerce_numbers_to_str=True)
    name: str = Field("", alias="list")
    items: list[str] = []
    value: str = ""


class _Reply(BaseModel):
    actions: list[JsonValue]


def read_reply(reply: str, scene: Scene) -> Reading:
    """Some models ignore the schema. What does not parse does nothing."""
    every: list[_Said] = []
    with suppress(ValidationError):
        json = storable(reply[reply.find("{") : reply.rfind("}") + 1])
        for each in _Reply.model_validate_json(json).actions[:MAX_ACTIONS]:
            with suppress(ValidationError):
                every.append(_Said.model_validate(each))
    quoted = [each for each in every if _verbatim(each.quote, scene.words)]
    orders = [each for each in quoted if each.do != "answer"]
    found = (_action(each, scene, is_alone=len(quoted) == 1) for each in orders)
    actions = tuple(dict.fromkeys(filter(None, found)))
    wants_tool = any(each.do == "use_tool" for each in every)
    has_chat = any(each.do in ("chat", "use_tool", "answer") for each in every)
    return Reading(actions, _question(quoted, scene.words) if has_chat else "", wants_tool)


def _question(quoted: Sequence[_Said], words: str) -> str:
    """The sentences that hold no order or, where one holds both, the words that ask."""
    orders = [_verbatim(each.quote, words) for each in quoted if each.do != "answer"]
    rest = [each for each in sentences(words) if not any(order in each for order in orders)]
    asked = [_verbatim(each.quote, words) for each in quoted if each.do == "answer"]
    return " ".join(rest or asked)


def _action(said: _Said, scene: Scene, is_alone: bool) -> Action | None:
    match said.do:
        case "set_reminder" | "set_timer" | "set_alarm":
            return _new_reminder(said, scene, is_alone)
        case "change_reminder":
            return _change(said, scene, is_alone)
        case "cancel_reminder":
            return _cancellation(said, scene, is_alone)
        case "show_reminders":
            return ShowReminders()
        case "add_to_list":
            return AddToList(_list_name(said, scene), _items(said, scene, scene.context))
        case "remove_from_list" if not (said.items or _OUT_OF.search(said.quote)):
            return ClearList(_list_name(said, scene))  # it is the list itself that is to go
        case "remove_from_list":
            listed = [each.text for each in scene.items]
            return RemoveFromList(_list_name(said, scene), _items(said, scene, listed))
        case "clear_list":
            return ClearList(_list_name(said, scene))
        case "show_list":
            return ShowList(_list_name(said, scene))
        case "save_fact":
            return _fact(said, scene, is_alone)
        case "forget_fact":
            saved = scene.facts_in_mind
            query = _supported(said.what, [scene.words, *saved, *scene.context])
            if not terms(query) or is_pointer(query):
                query = next(iter(saved), "")
            return ForgetFact(query) if query else None
        case "show_memory":
            return ShowFacts()
        case "undo" if any(map(can_be_undone, scene.deeds)) or any(d.undoes for d in scene.deeds):
            return Undo(None)
    return _setting(said, scene)


def _new_reminder(said: _Said, scene: Scene, is_alone: bool) -> SetReminder:
    kind, words = _KINDS[said.do], _own_part(said, scene, is_alone)
    subject = _supported(said.what, [scene.words, *scene.context, *scene.subjects_in_mind])
    when = _time(said, scene, kind, words)
    # The model may have copied the order or the time along with the subject.
    if _ORDER_WORD.search(subject):
        subject = read_request(subject).subject
    if times_in(subject, kind) == when:
        subject = without_times(subject)
    if _ORDER_WORD.search(subject) and (kind != "reminder" or len(terms(subject)) <= 2):
        subject = ""
    whom = _verbatim(said.whom, scene.words) if terms(said.whom) else ""
    return SetReminder(Request(when, subject if terms(subject) else "", kind=kind), words, whom)


def _own_part(said: _Said, scene: Scene, is_alone: bool) -> str:
    """The person's words that concern this action."""
    return scene.words[:READ_CHARS] if is_alone else _verbatim(said.quote, scene.words)


def _time(said: _Said, scene: Scene, kind: Kind, words: str) -> When:
    """The grammar's reading of the person's words where it is whole, or else of the model's."""
    if has_a_condition(words):  # the model would drop it, and the wrong reminder would be set
        return When(unclear=True)
    own = times_in(words, kind)
    if own and own.said <= SHIFT and said.do != "change_reminder":  # "an hour before" what?
        anchors = (times_in(text, kind) for text in scene.context)
        return next((own | each for each in anchors if each), own)
    if own:
        return own
    sources = [scene.words[:READ_CHARS], *scene.context]
    named = {int(n) for text in sources for n in re.findall(r"\d{1,4}", with_digits(text)[0])}
    hours = {*named, *(n + 12 for n in named), 0, 1}
    # A small model makes times up, and miscounts. A question is better than the wrong time.
    is_theirs = hours.issuperset(map(int, re.findall(r"\d{1,4}", said.when)))
    restated = read_time(said.when, kind) if any(map(may_name_a_time, sources)) else None
    return restated if restated and is_theirs and agrees_with(restated, words) else When()


def _change(said: _Said, scene: Scene, is_alone: bool) -> ChangeReminder | SetReminder:
    words = _own_part(said, scene, is_alone)
    when = _time(said, scene, "reminder", words)
    asked = [each for each in scene.deeds if isinstance(each, ReminderDeed) and each.subject]
    if asked and not best_matches(words, [each.text for each in scene.reminders]):
        return SetReminder(Request(when, asked[-1].subject), words)  # it is not set yet
    return ChangeReminder(_meant(said, scene, is_alone, by_time=False), when)


def _cancellation(said: _Said, scene: Scene, is_alone: bool) -> CancelReminder | Undo:
    is_named = best_matches(scene.words, [each.text for each in scene.reminders])
    last = scene.deeds[-1] if scene.deeds else None
    is_bare = len(terms(scene.words)) <= 1 and not is_named
    if last and is_bare and can_be_undone(last) and not isinstance(last, ReminderDeed):
        return Undo(last.id)  # "cancel that", after something else was done
    is_all = bool(_MANY.search(_own_part(said, scene, is_alone)))
    said = said.model_copy(update={"which": "all" if is_all else said.which.replace("all", "")})
    return CancelReminder(_meant(said, scene, is_alone, by_time=True), is_all)


def _meant(said: _Said, scene: Scene, is_alone: bool, *, by_time: bool) -> tuple[int, ...]:
    """The reminders that may be meant. The person's words outrank the model's number."""
    among = [*scene.reminders, *scene.unlisted]
    words = _own_part(said, scene, is_alone)
    if named := best_matches(words, [each.text for each in among]):
        among = [among[at] for at in named]
    elif by_time and (when := times_in(words, "reminder")):
        among = [each for each in among if falls_on(when, each.due, scene.caller.at, each.zone)]
    elif said.which != "all":
        number = int(said.which) if re.fullmatch(r"[1-9]\d?", said.which) else 0
        picked = among[number - 1 : number] if number else []
        recent = [each for each in among if each.id in scene.reminders_in_mind]
        among = picked or recent or among
    return tuple(each.id for each in among)


def _list_name(said: _Said, scene: Scene) -> str:
    name = list_named(said.name, [each.list for each in scene.items])
    if name in (SHOPPING, TODO, *(each.list for each in scene.items), *scene.lists_in_mind):
        return name
    return _supported(name, [scene.words])


def _items(said: _Said, scene: Scene, others: Sequence[str]) -> tuple[str, ...]:
    found = (_supported(each, [scene.words, *others]) for each in said.items)
    return tuple(each for each in found if each and not is_pointer(each))


def _fact(said: _Said, scene: Scene, is_alone: bool) -> SaveFact | None:
    """A fact is the person's own text, letter for letter: it may be a password."""
    text = _verbatim(said.what, scene.words)
    before, _, after = scene.words.partition(text) if text else ("", "", scene.words)
    is_first, is_last = (
        chances(each)[Topic.FACT] >= POSSIBLE and bool(each.strip(" ,.!"))
        for each in (before, after)
    )
    if not (is_first or is_last):  # there is no order, only something said in passing
        return SaveFact("", points=True) if scene.context and is_pointer(text) else None
    if not terms(text) or is_pointer(text):
        return SaveFact("", points=True)
    # The model may have left out some of it.
    if is_alone and not (is_first and is_last):
        text = (text + after if is_first else before + text).strip()
    return SaveFact(text.rstrip(","))


def _setting(said: _Said, scene: Scene) -> ChangeSetting | None:
    match said.do:
        case "set_length" if said.value in _LENGTHS:
            return ChangeSetting("length", _LENGTHS[said.value])
        case "set_language" if said.value in _LANGUAGES:
            return ChangeSetting("answer_language", _LANGUAGES[said.value])
        case "set_timezone" if said.value:
            return ChangeSetting("zone", said.value)
        case "set_my_name" if name := _supported(said.value, [scene.words]):
            return ChangeSetting("address", name)
    return None


def _supported(text: str, sources: Sequence[str]) -> str:
    """The text if all its words are in the sources, or else the words there that it garbles."""
    text = " ".join(text.split())
    known = {term for source in sources for term in terms(ends(source, READ_CHARS))}
    if terms(text) and known.issuperset(terms(text)):
        return text
    return next(filter(None, (_verbatim(text, source).strip(",.!?") for source in sources)), "")


def _verbatim(text: str, source: str) -> str:
    """The whole words of the source that the text copies, perhaps with a slip. Empty if none."""
    text, source = text.strip()[:READ_CHARS], ends(source, READ_CHARS)
    # `lower` may change a text's length, and with it the offsets.
    plain = ["".join(char.lower()[0] for char in each).replace("ё", "е") for each in (text, source)]
    if not re.search(r"\w", text) or len(text) > len(source) * 5 // 4 + 2:
        return ""
    if not (found := partial_ratio_alignment(*plain, score_cutoff=_SAME_WORDS)):
        return ""
    spans = (word.span() for word in re.finditer(r"\S+", source))
    inside = [
        (a, b)
        for a, b in spans
        if min(b, found.dest_end) - max(a, found.dest_start) >= min(2, b - a)
    ]
    return source[inside[0][0] : inside[-1][1]] if inside else ""
