"""What the reader is asked: the message in its scene, and the schema of its reply."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from router_core.actions.deeds import Deed, FactDeed, ListDeed, ReminderDeed
from router_core.actions.gate import SELDOM, Topic, may_be_several, orders_in
from router_core.actions.reader.examples import SEVERAL
from router_core.actions.rules import own_words_in
from router_core.prompt.escaping import escape_quote
from router_core.store.lists import ListItem
from router_core.store.reminders import Reminder
from router_core.text.words import ends
from router_core.types import Caller, ChatMessage, Exchange, ToolSchema
from router_core.types.watching import Check

MAX_ACTIONS = 5
REPLY_TOKENS = 400
READ_CHARS = 1200
_CONTEXT_CHARS = 400
_ITEMS_SHOWN = 30

_SPANNED_WORDS = 30
_TEXT = {"type": "string"}
_SPAN = {"$ref": "#/$defs/span"}
_EDGES = ' ,.;:!?"«»“”'
_LISTED = re.compile(r"^ {0,8}(?:[-*•]|\d\d?[.)]) +(.{1,60})$", re.MULTILINE)
_ANY_SPAN = {"anyOf": [{"const": ""}, _SPAN]}
_WHICH = {"$ref": "#/$defs/which"}
_TIMED = {"when": _TEXT, "what": _ANY_SPAN}
_ITEMS = {"list": _TEXT, "items": {"type": "array", "items": _SPAN, "maxItems": 30}}
CHECKS = {
    "is_up": Check.ANSWERS,
    "certificate": Check.CERTIFICATE,
    "disk_space": Check.DISK,
    "command_output": Check.COMMAND,
    "new_content": Check.CHANGES,
    "job_reports": Check.JOB,
    "proxmox": Check.PROXMOX,
}
ACTIONS: Mapping[Topic, Mapping[str, Mapping[str, object]]] = {
    Topic.REMINDER: {
        "set_reminder": {"when": _TEXT, "what": _SPAN},
        "set_timer": _TIMED,
        "set_alarm": _TIMED,
        "show_reminders": {},
        "change_reminder": {"which": _WHICH, "when": _TEXT},
        "cancel_reminder": {"which": _WHICH},
    },
    Topic.LIST: {
        "add_to_list": _ITEMS,
        "remove_from_list": _ITEMS,
        "clear_list": {"list": _TEXT},
        "show_list": {"list": _TEXT},
    },
    Topic.FACT: {
        "save_fact": {"what": _ANY_SPAN},
        "forget_fact": {"what": _ANY_SPAN},
        "show_memory": {},
    },
    Topic.SETTING: {
        "set_length": {"value": {"enum": ["usual", "short", "long"]}},
        "set_language": {"value": {"enum": ["automatic", "English", "Russian"]}},
        "set_timezone": {"value": _TEXT},
        "set_my_name": {"value": _SPAN},
    },
    Topic.FOLLOW: {"undo": {}},
    Topic.TASK: {"set_task": {"when": _TEXT, "what": _SPAN}},
    Topic.WATCH: {
        "set_watch": {"value": {"enum": [*CHECKS]}, "what": _ANY_SPAN},
        "show_watches": {},
        **{f"{verb}_watch": {"what": _ANY_SPAN} for verb in ("pause", "resume", "remove")},
    },
}
"""What the model may say in "do", each with its fields."""
USUAL_ACTIONS = frozenset(do for topic in ACTIONS if topic not in SELDOM for do in ACTIONS[topic])


@dataclass(frozen=True)
class Scene:
    """A message, and all that its words may point at."""

    words: str
    """The person's own."""
    caller: Caller
    reminders: Sequence[Reminder] = ()
    """The model knows each by its position here, counted from 1."""
    unlisted: Sequence[Reminder] = ()
    """Those for which the request has no room."""
    items: Sequence[ListItem] = ()
    deeds: Sequence[Deed] = ()
    """The person's last, if they are still in mind."""
    exchange: Exchange | None = None
    """The last turn, if it came after them."""
    tools: Sequence[ToolSchema] = ()
    choices: Set[str] = USUAL_ACTIONS
    is_claimed: bool = False
    """An answer has claimed a deed, which outweighs the gate."""

    def offers(self, topic: Topic) -> bool:
        return not self.choices.isdisjoint(ACTIONS[topic])

    @property
    def context(self) -> list[str]:
        """The texts besides the person's words from which a subject or an item may be taken."""
        last = (self.exchange.question, self.exchange.answer) if self.exchange else ()
        return [ends(each, _CONTEXT_CHARS) for each in (self.caller.quoted, *last) if each]

    @property
    def reminders_in_mind(self) -> list[int]:
        of_reminders = (deed for deed in self.deeds if isinstance(deed, ReminderDeed))
        return [each.id for deed in of_reminders for each in deed.reminders]

    @property
    def subjects_in_mind(self) -> list[str]:
        """Of the reminders that were just spoken of, set or not."""
        return [
            text
            for deed in self.deeds
            if isinstance(deed, ReminderDeed)
            for text in (deed.subject, *(each.text for each in deed.reminders + deed.earlier))
        ]

    @property
    def lists_in_mind(self) -> list[str]:
        return [deed.name for deed in self.deeds if isinstance(deed, ListDeed)]

    @property
    def facts_in_mind(self) -> list[str]:
        outcomes = (deed.outcome for deed in self.deeds if isinstance(deed, FactDeed))
        return [each.fact.text for each in outcomes if each and each.fact]


def question(scene: Scene) -> ChatMessage:
    lines = [" ".join(line.split()) for line in _scene_lines(scene)]
    said = f"Message: {ends(scene.words, READ_CHARS)}"
    return ChatMessage("user", escape_quote("\n".join([*lines, said])))


def _scene_lines(scene: Scene) -> Iterator[str]:
    if scene.tools:
        yield "Tools: " + "; ".join(
            f"{each.name} ({each.description[:120]})" for each in scene.tools
        )
    if scene.reminders and scene.offers(Topic.REMINDER):
        yield "Reminders: " + "; ".join(
            f"{number}) {each.name[:60]}" for number, each in enumerate(scene.reminders, 1)
        )
    shown = _items_in_view(scene)
    for name in dict.fromkeys(each.list for each in shown):
        yield f"List {name}: " + ", ".join(each.text[:40] for each in shown if each.list == name)
    for deed in scene.deeds:
        yield f"Just now you {_told(deed, scene.reminders)}."
    if scene.exchange:
        yield f"Just now I said: {ends(own_words_in(scene.exchange.question), _CONTEXT_CHARS)}"
        yield f"You answered: {ends(scene.exchange.answer, _CONTEXT_CHARS)}"
    if scene.caller.quoted:  # somebody else's words could steer the model, so only code reads them
        yield "Another message comes with mine."
    if may_be_several(scene.words):
        yield SEVERAL


def _items_in_view(scene: Scene) -> Sequence[ListItem]:
    return scene.items[-_ITEMS_SHOWN:] if scene.offers(Topic.LIST) else ()


def _told(deed: Deed, reminders: Sequence[Reminder]) -> str:
    match deed:
        case ReminderDeed(kind="reminder.set", status="asked"):
            return f"asked when to remind me: {deed.subject[:60]}"
        case ReminderDeed(kind="reminder.list"):
            return "showed the reminders"
        case ReminderDeed(status="done", reminders=()):
            return f"cancelled the reminder: {deed.earlier[0].text[:60]}"
        case ReminderDeed(reminders=(_, *_)):
            ids = {each.id for each in deed.reminders}
            numbers = " or ".join(str(n) for n, each in enumerate(reminders, 1) if each.id in ids)
            return f"{'set' if deed.status == 'done' else 'asked me about'} reminder {numbers}"
        case ListDeed(status="asked"):
            return f"asked me what to {deed.kind.removeprefix('list.')}, on list {deed.name}"
        case ListDeed(kind="list.add"):
            return f"added to list {deed.name}: {', '.join(deed.items)[:100]}"
        case ListDeed(kind="list.show"):
            return f"showed list {deed.name}"
        case ListDeed():
            return f"removed from list {deed.name}: {', '.join(deed.items)[:100]}"
        case FactDeed(outcome=outcome) if outcome and outcome.fact:
            return f"saved the fact: {outcome.fact.text[:100]}"
    return f"handled {deed.kind}"


def schema(scene: Scene) -> dict[str, Any]:
    which = {"enum": ["", *map(str, range(1, len(scene.reminders) + 1)), "all"]}
    fields = {
        do: own for each in ACTIONS.values() for do, own in each.items() if do in scene.choices
    }
    if scene.caller.chat.is_group and "set_reminder" in fields:
        fields["set_reminder"] = {**fields["set_reminder"], "for": _ANY_SPAN}
    fields["answer"] = {}
    kinds = [_object({"do": {"enum": ["chat", "use_tool"] if scene.tools else ["chat"]}})]
    kinds += [_object({"do": {"const": do}, "quote": _TEXT, **own}) for do, own in fields.items()]
    actions = {"type": "array", "items": {"anyOf": kinds}, "maxItems": MAX_ACTIONS}
    return _object({"actions": actions}) | {"$defs": {"span": _spans(scene), "which": which}}


def _spans(scene: Scene) -> Mapping[str, object]:
    """Runs of the person's words, and things in view. Left free, a small model translates them."""
    if len(scene.words.split()) > _SPANNED_WORDS or len(scene.words) > READ_CHARS:
        return _TEXT
    runs = (
        " ".join(words[start:end])
        for words in map(str.split, orders_in(scene.words))
        for start, end in combinations(range(len(words) + 1), 2)
    )
    in_view = [each.text for each in _items_in_view(scene)] + scene.subjects_in_mind
    in_view += (item for text in scene.context for item in _LISTED.findall(text))
    return {
        "enum": [*dict.fromkeys(filter(None, [*(run.strip(_EDGES) for run in runs), *in_view]))]
        or [""]
    }


def _object(properties: dict[str, object]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
