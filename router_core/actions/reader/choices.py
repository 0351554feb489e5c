"""Which actions the reader may choose among. Offered too many, a small model acts on chat. Pure."""

import re
from collections.abc import Mapping

from router_core.actions.gate import CONCEIVABLE, LIKELY, POSSIBLE, SELDOM, SUBJECTS, Topic
from router_core.actions.reader.request import ACTIONS, Scene
from router_core.actions.rules import best_matches

SHORT_CHARS = 80
"""A longer message is no mere follow-up."""
_SHARE_OF_BEST = 0.3
_MAY_FOLLOW = 0.03
_BARE_ANSWER_WORDS = 3
_AMENDMENTS = {
    Topic.REMINDER: {"change_reminder", "cancel_reminder"},
    Topic.LIST: {"add_to_list", "remove_from_list"},
    Topic.FACT: {"forget_fact"},
    Topic.SETTING: set(ACTIONS[Topic.SETTING]),
}
_NEW_REMINDERS = {"set_reminder", "set_timer", "set_alarm"}
_ASKS_WHEN = re.compile(r"(?i)when|how long|what time|когда|во сколько|сколько (?:ещ|остал)")


def choices(scene: Scene, chance: Mapping[Topic, float]) -> set[str]:
    """Empty if the message is plainly chat."""
    found = _usual(scene, chance)
    may_watch = scene.caller.is_admin and not scene.caller.chat.is_group
    for topic in SELDOM if may_watch else (Topic.TASK,):
        if chance[topic] >= LIKELY:
            if chance[topic] > chance[Topic.REMINDER]:  # a small model would take it for one
                found -= _NEW_REMINDERS
            found |= {*ACTIONS[topic]}
    if "set_task" in found:  # the gate reads "don't send me…" as it does "send me…"
        found.add("cancel_reminder")
    tasks = [each.name for each in scene.reminders if each.kind != "reminder"]
    may_amend = max(chance[Topic.TASK], chance[Topic.REMINDER]) >= CONCEIVABLE
    if may_amend and len(scene.words) <= SHORT_CHARS and best_matches(scene.words, tasks):
        found |= _AMENDMENTS[Topic.REMINDER]
    return found


def _usual(scene: Scene, chance: Mapping[Topic, float]) -> set[str]:
    best = max(chance[topic] for topic in SUBJECTS)
    if _ASKS_WHEN.match(scene.words) and _names(scene, Topic.REMINDER) and best < LIKELY:
        return {"show_reminders"}
    least = min(POSSIBLE, max(CONCEIVABLE, best * _SHARE_OF_BEST))
    topics = {topic for topic in SUBJECTS if best >= POSSIBLE and chance[topic] >= least}
    found = set[str]()
    if len(scene.words) <= SHORT_CHARS:
        last = () if scene.exchange else scene.deeds
        is_bare = len(scene.words.split()) <= _BARE_ANSWER_WORDS and "?" not in scene.words
        for topic in SUBJECTS:
            deeds = [each for each in last if each.kind.startswith(topic)]
            may_amend = chance[Topic.FOLLOW] >= _MAY_FOLLOW or chance[topic] >= 2 * CONCEIVABLE
            if any(each.status == "asked" for each in deeds) and (may_amend or is_bare):
                topics.add(topic)
            elif (deeds and may_amend) or (
                _names(scene, topic) and chance[Topic.FOLLOW] >= POSSIBLE
            ):
                found |= {*_AMENDMENTS[topic], "undo"}
    if topics and scene.deeds:
        found.add("undo")
    return found.union(*(ACTIONS[topic] for topic in topics))


def _names(scene: Scene, topic: Topic) -> bool:
    texts = {
        Topic.REMINDER: [each.name for each in scene.reminders],
        Topic.LIST: [each.text for each in scene.items],
    }
    return bool(best_matches(scene.words, texts.get(topic, ())))
