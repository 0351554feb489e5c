"""Turns the reader's reply into actions, and drops whatever the person did not say. Pure."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import BaseModel, JsonValue, ValidationError

from router_core.actions.gate import LIKELY, POSSIBLE, Topic, chances, is_likely_order
from router_core.actions.reader.quoting import Said, supported, verbatim
from router_core.actions.reader.reminders import (
    cancellation,
    change,
    is_only_a_shift,
    new_reminder,
    new_task,
    with_one_question,
)
from router_core.actions.reader.request import ACTIONS, MAX_ACTIONS, Scene
from router_core.actions.reader.watches import watch_actions
from router_core.actions.rules import question_beside, without
from router_core.actions.union import (
    Action,
    AddToList,
    ChangeSetting,
    ClearList,
    ForgetFact,
    RemoveFromList,
    SaveFact,
    ShowFacts,
    ShowList,
    ShowReminders,
    Undo,
)
from router_core.lists import SHOPPING, TODO, list_named
from router_core.memory.phrases import is_pointer
from router_core.text.words import STOP_WORDS, sentences, storable, terms
from router_core.text.zones import find_zone

_WHOLE_LIST = re.compile(r"(?i)(?!.*\b(?:from|off|on|in|item|из|с|в|пункт)\b).*\b(?:list|спис).*")
_OWNER = re.compile(r"(?i)\b(?:my|our|у меня|у нас|мо[йяеёи]|наш[аеи]?) [^:,]*\Z")
_POINTS = re.compile(r"(?i)\b(?:this|that|it|это)\b")
_NO_NAMES = {"", *STOP_WORDS} - {"ты", "вы"}
# A small model takes any question about the person, or the bot, for "what do you know about me?".
_OF_KNOWING = re.compile(
    r"(?i)know|rememb|memor|stor|sav|note|fact|info|learn|kept|have on|зна[ел]|помни|памят|хран"
    r"|запис|замет|факт|извест|данн|информ"
)
_OF_ME = re.compile(
    r"(?i)\b(?:me|my|us|i|memory|saved|мне|меня|мо[иё]|нас|я|памят\w+|\w*помнила?)\b"
)
_OF_TIME = re.compile(r"(?i)time|zone|clock|utc|gmt|врем|пояс|\bчас|мск|[+-]\d")
_LENGTHS = {"short": "short", "usual": None, "long": "long"}
_LANGUAGES = {"English": "en", "Russian": "ru", "automatic": None}


@dataclass(frozen=True)
class Reading:
    actions: tuple[Action, ...] = ()
    question: str = ""
    """What the message asks besides."""
    wants_tool: bool = False


class _Reply(BaseModel):
    actions: list[JsonValue]


def read_reply(reply: str, scene: Scene) -> Reading:
    """Some models ignore the schema. What does not parse does nothing."""
    every: list[Said] = []
    with suppress(ValidationError):
        json = storable(reply[reply.find("{") : reply.rfind("}") + 1])
        for each in _Reply.model_validate_json(json).actions[:MAX_ACTIONS]:
            with suppress(ValidationError):
                every.append(Said.model_validate(each))
    quoted = [each for each in every if verbatim(each.quote, scene.words)]
    orders = [each for each in quoted if each.do in scene.choices]
    question = question_beside(scene.words) or _question(every, orders, scene.words)
    own = replace(scene, words=without(question, scene.words) or scene.words)
    found = (each for said in orders for each in _actions(said, own, is_alone=len(orders) == 1))
    actions = with_one_question(list(dict.fromkeys(filter(None, found))))
    wants_tool = any(each.do == "use_tool" for each in every)
    if wants_tool and not is_likely_order(own.words):  # it has said one thing in two ways
        return Reading(wants_tool=True)
    match actions:
        case [ChangeSetting(name="zone", value=place)] if not _OF_TIME.search(own.words):
            # "We moved to Omsk" may change the zone, but it is news first: a fact to notice.
            return Reading(actions, scene.words) if find_zone(place or "") else Reading()
    return Reading(actions, question, wants_tool)


def _question(every: Sequence[Said], orders: Sequence[Said], words: str) -> str:
    """What the model says is to be answered, unless that is the order itself."""
    asked = (verbatim(each.quote, words) for each in every if each.do == "answer")
    if question := " ".join(each for each in asked if terms(each) and not is_likely_order(each)):
        return question
    if not any(each.do in ("chat", "use_tool") for each in every):
        return ""
    quotes = [verbatim(each.quote, words) for each in orders]
    rest = (each for each in sentences(words) if not any(q in each or each in q for q in quotes))
    return " ".join(rest)


def _actions(said: Said, scene: Scene, is_alone: bool) -> Sequence[Action | None]:
    if said.do in ACTIONS[Topic.WATCH]:
        return watch_actions(said, scene)
    return [_action(said, scene, is_alone)]


def _action(said: Said, scene: Scene, is_alone: bool) -> Action | None:
    match said.do:
        case "set_timer" if scene.reminders and is_only_a_shift(said.quote):
            return change(said.model_copy(update={"do": "change_reminder"}), scene, is_alone)
        case "set_reminder" | "set_timer" | "set_alarm":
            return new_reminder(said, scene, is_alone)
        case "set_task":
            return new_task(said, scene, is_alone)
        case "change_reminder":
            return change(said, scene, is_alone)
        case "cancel_reminder":
            return cancellation(said, scene, is_alone)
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
            name = _list_name(said, scene)  # a name that it made up hints at a misreading
            return ShowList(name) if name or not said.name or is_likely_order(scene.words) else None
        case "save_fact":
            return _fact(said, scene, is_alone)
        case "forget_fact":
            saved = scene.facts_in_mind
            query = supported(said.what, [scene.words, *saved, *scene.context])
            if not terms(query) or is_pointer(query) or (saved and _POINTS.search(scene.words)):
                query = next(iter(saved), "")
            return ForgetFact(query) if query else None
        case "show_memory" if _OF_KNOWING.search(scene.words) and _OF_ME.search(scene.words):
            return ShowFacts()
        case "undo" if scene.deeds:
            return Undo(None)
    return _setting(said, scene)


def _list_name(said: Said, scene: Scene) -> str:
    name = list_named(said.name, [each.list for each in scene.items])
    if name in (SHOPPING, TODO, *(each.list for each in scene.items), *scene.lists_in_mind):
        return name
    return supported(name, [scene.words])


def _items(said: Said, scene: Scene, others: Sequence[str]) -> tuple[str, ...]:
    found = (supported(each, [scene.words, *others]) for each in said.items)
    return tuple(each for each in found if each and not is_pointer(each))


def _fact(said: Said, scene: Scene, is_alone: bool) -> SaveFact | None:
    """A fact is the person's own text, letter for letter: it may be a password."""
    text = verbatim(said.what, scene.words)
    if scene.context and _POINTS.search(text) and is_likely_order(text):
        return SaveFact("", points=True)  # it has copied the order: "keep that in mind"
    if not terms(text) or is_pointer(text):
        return SaveFact("", points=True)
    before, _, after = scene.words.partition(text)
    if owner := _OWNER.search(before):  # the model has left out "my wife is"
        before, text = before[: owner.start()], before[owner.start() :] + text
    may_be_an_order = scene.is_claimed or chances(scene.words)[Topic.FACT] >= POSSIBLE
    if not (may_be_an_order and re.search(r"\w", before + after)):
        return None  # there is no order, only something said in passing
    if is_alone and before and chances(after)[Topic.FACT] < LIKELY:
        text += after  # or its end
    return SaveFact(text.rstrip(","))


def _setting(said: Said, scene: Scene) -> ChangeSetting | None:
    match said.do:
        case "set_length" if said.value in _LENGTHS:
            return ChangeSetting("length", _LENGTHS[said.value])
        case "set_language" if said.value in _LANGUAGES:
            return ChangeSetting("answer_language", _LANGUAGES[said.value])
        case "set_timezone" if said.value:
            return ChangeSetting("zone", said.value)
        case "set_my_name" if (name := supported(said.value, [scene.words])) not in _NO_NAMES:
            return ChangeSetting("address", name)
    return None
