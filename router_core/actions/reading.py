"""Turns the reader's reply into actions, and drops whatever the person did not say. Pure."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field, JsonValue, ValidationError
from rapidfuzz.fuzz import partial_ratio_alignment

from router_core.actions.deeds import ReminderDeed, can_be_undone
from router_core.actions.gate import LIKELY, POSSIBLE, Topic, chances, is_likely_order
from router_core.actions.request import MAX_ACTIONS, READ_CHARS, Scene
from router_core.actions.rules import best_matches, question_beside, without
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
    DEFAULT_TEXTS,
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
_RECORD = re.compile(r"(?i)reminder|timer|alarm|напомин[а]?[нл]|таймер|будильник")
_ALL = re.compile(r"(?i)\b(?:all|every\w*|both|вс[её]х?|об[ае])\b")
_WHOLE_LIST = re.compile(r"(?i)(?!.*\b(?:from|off|on|in|item|из|с|в|пункт)\b).*\b(?:list|спис).*")
_OWNER = re.compile(r"(?i)\b(?:my|our|у меня|у нас|мо[йяеёи]|наш[аеи]?) [^:,]*\Z")
_POINTS = re.compile(r"(?i)\b(?:this|that|it|это)\b")
_KIND_OF_TEXT = {
    "timer": re.compile(r"(?i)timer|таймер"),
    "alarm": re.compile(r"(?i)alarm|будильник"),
}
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
    question = question_beside(scene.words) or _question(every, orders, scene.words)
    own = replace(scene, words=without(question, scene.words) or scene.words)
    found = (_action(each, own, is_alone=len(orders) == 1) for each in orders)
    actions = _with_one_question(list(dict.fromkeys(filter(None, found))))
    wants_tool = any(each.do == "use_tool" for each in every)
    if wants_tool and not is_likely_order(own.words):  # it has said one thing in two ways
        return Reading(wants_tool=True)
    return Reading(actions, question, wants_tool)


def _question(every: Sequence[_Said], orders: Sequence[_Said], words: str) -> str:
    """What the model says is to be answered, unless that is the order itself."""
    asked = (_verbatim(each.quote, words) for each in every if each.do == "answer")
    if question := " ".join(each for each in asked if terms(each) and not is_likely_order(each)):
        return question
    if not any(each.do in ("chat", "use_tool") for each in every):
        return ""
    quotes = [_verbatim(each.quote, words) for each in orders]
    rest = (each for each in sentences(words) if not any(q in each or each in q for q in quotes))
    return " ".join(rest)


def _with_one_question(actions: list[Action]) -> tuple[Action, ...]:
    """Reminders that lack a time become one, since there is only one answer to "when?"."""
    untimed = [
        each for each in actions if isinstance(each, SetReminder) and not each.request.when.said
    ]
    if untimed[1:]:
        subject = "; ".join(each.request.subject for each in untimed if each.request.subject)
        joined = replace(untimed[0], request=replace(untimed[0].request, subject=subject))
        return *(each for each in actions if each not in untimed), joined
    return tuple(actions)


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
        case "remove_from_list" if not said.items and _WHOLE_LIST.fullmatch(said.quote):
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
            if not terms(query) or is_pointer(query) or (saved and _POINTS.search(scene.words)):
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
    restated = (
        read_time(re.sub(r"^in (?=.* before )", "", said.when), kind)
        if any(map(may_name_a_time, sources))
        else None
    )
    return restated if restated and is_theirs and agrees_with(restated, words) else When()


def _change(said: _Said, scene: Scene, is_alone: bool) -> ChangeReminder | SetReminder:
    words = _own_part(said, scene, is_alone)
    when = _time(said, scene, "reminder", words)
    asked = [each for each in scene.deeds if isinstance(each, ReminderDeed) and each.subject]
    if asked and not best_matches(words, [each.text for each in scene.reminders]):
        return SetReminder(Request(when, asked[-1].subject), words)  # it is not set yet
    ids, is_sure = _meant(said, scene, words, by_time=False)
    return ChangeReminder(ids, when, is_sure)


def _cancellation(said: _Said, scene: Scene, is_alone: bool) -> CancelReminder | Undo:
    is_named = best_matches(scene.words, [each.text for each in scene.reminders])
    last = scene.deeds[-1] if scene.deeds else None
    is_bare = len(terms(scene.words)) <= 1 and not is_named
    if last and is_bare and can_be_undone(last) and not isinstance(last, ReminderDeed):
        return Undo(last.id)  # "cancel that", after something else was done
    words = _own_part(said, scene, is_alone)
    ids, is_sure = _meant(said, scene, words, by_time=True)
    return CancelReminder(ids, all_of_them=is_sure and bool(_ALL.search(words)), is_sure=is_sure)


def _meant(said: _Said, scene: Scene, words: str, *, by_time: bool) -> tuple[tuple[int, ...], bool]:
    """The reminders that may be meant, and whether the words leave no doubt about the others.

    The person's words outrank the model's number.
    """
    among, is_sure = [*scene.reminders, *scene.unlisted], True
    when = times_in(words, "reminder") if by_time else None
    of_kind = [
        each
        for kind, named in _KIND_OF_TEXT.items()
        for each in among
        if named.search(words) and each.text in DEFAULT_TEXTS[kind].values()
    ]
    if matches := best_matches(
        _RECORD.sub("", without_times(words)), [each.text for each in among]
    ):
        among = [among[at] for at in matches]
    elif when:
        among = [e for e in of_kind or among if falls_on(when, e.due, scene.caller.at, e.zone)]
    elif of_kind:
        among = of_kind
    else:
        recent = [each for each in among if each.id in scene.reminders_in_mind]
        number = int(said.which) if re.fullmatch(r"[1-9]\d?", said.which) else 0
        picked = scene.reminders[number - 1 : number] if number else []
        simple = with_digits(without_times(words))[0]
        is_numbered = picked and re.search(rf"\b{number}(?:th)?\b", simple)
        # "The yoga reminder" has a word besides the verb and the noun, and none here has it.
        is_other = _RECORD.search(words) and len(terms(_ALL.sub("", simple))) > 2
        if is_numbered:
            among = [*picked]
        elif is_other:
            is_sure = False
        elif not _ALL.search(words):
            among = [each for each in picked if each in recent] or recent or among
    return tuple(each.id for each in among), is_sure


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
    if scene.context and _POINTS.search(text) and is_likely_order(text):
        return SaveFact("", points=True)  # it has copied the order: "keep that in mind"
    if not terms(text) or is_pointer(text):
        return SaveFact("", points=True)
    before, _, after = scene.words.partition(text)
    if owner := _OWNER.search(before):  # the model has left out "my wife is"
        before, text = before[: owner.start()], before[owner.start() :] + text
    if not re.search(r"\w", before + after) or chances(scene.words)[Topic.FACT] < POSSIBLE:
        return None  # there is no order, only something said in passing
    if is_alone and before and chances(after)[Topic.FACT] < LIKELY:
        text += after  # or its end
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
