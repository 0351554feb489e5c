"""Recognises "отмени напоминание" and "what reminders do I have?".

A model cannot do these, and might say that it has.
"""

import re
from typing import Literal

from router_core.reminders.vocabulary import POLITE

Intent = Literal["list", "change"]

_OPENING = (
    rf"{POLITE}(?:(?:can|could|will|would) you (?:please )?|i (?:want|need|would like) to "
    r"|actually,? |no, |нет, |(?:ты )?(?:можешь|можете|можно|хочу|надо|нужно|давай) )?"
)
_NOUN = r"(?:reminders?|напоминани\w{1,3}|напоминал(?:к\w{1,3}|ок))\b"
# No prepositions: "change my code for reminders" is about the code.
_WHICH = r"(?:(?!(?:for|about|to|in|with|on|from|для|про|о|об|в|с|из|слово|word) )[\w:']+ ){0,4}"
_VERB = (
    r"(?:cancel|delete|remove|clear|drop|stop|disable|pause|turn off|get rid of|move|push|change"
    r"|reschedule|postpone|snooze|edit|update"
    r"|(?:отмен|удал|выключ|отключ|останов|измен|очист)и(?:те|ть)?|(?:убер|сним|сотр)и(?:те)?"
    r"|убрать|снять|стереть|перенес(?:и|ите|ти)|(?:пере|с|по)двин(?:ь|ьте|уть)|поменя(?:й|йте|ть)"
    r"|отлож(?:и|ите|ить)|(?:ис|по)прав(?:ь|ьте|ить)|переставь(?:те)?)"
)
_CHANGE = (
    rf"{_VERB},? (?:пожалуйста, )?{_WHICH}{_NOUN}"
    rf"|{_VERB} (?:(?:my|the|that|мой|этот) )?(?:timer|alarm|таймер|будильник)"
    r"(?:\W*$| (?:to|for|на) \d)"
    rf"|(?:это |все )?{_NOUN}(?: \S+){{0,5}} {_VERB}\W*$|отмена {_NOUN}"
    rf"|(?:how (?:do i|can i|to)|как(?: мне)?) {_VERB} {_WHICH}{_NOUN}\W*$"
    r"|(?:(?:про|об?) (?:\S+ ){1,3})?(?:больше |мне |можешь ){0,2}"
    r"(?:не(?: надо| нужно)?|хватит|перестань(?:те)?|прекрати(?:те)?)"
    r" (?:больше |мне ){0,2}напомина(?:й|йте|ть)\b"
    r"|(?:stop|quit) reminding\b"
    r"|(?:you )?(?:don't|dont|do not|no)(?: need to| have to)? remind me\b"
    rf"|(?:no more|i (?:don't|do not|no longer) need (?:the|that|my)) {_NOUN}"
)
_LIST = (
    r"(?:(?:show|list|view|see|check|(?:what|which)(?: are)?|do i have|are there|any"
    r"|покажи(?:те)?|показать|выведи|перечисли|напомни|список|какие|сколько|есть|у меня|how many) )"
    r"(?:(?:me|my|our|all|the|of|list|any|active|current|upcoming|today's|мне|мои|моих|наши|все|всех"
    r"|список|у|меня|нас|ли|есть|какие|сейчас|еще|активные|стоят) ){0,5}"
    rf"{_NOUN}(?:\W*$| (?:do|did|have|are|i|for|today|tomorrow|у|есть|стоят|я|на|ты|сейчас"
    r"|поставлены)\b)"
    rf"|(?:(?:my|all|мои|все) ){{0,2}}(?:reminders|напоминания|напоминалки)(?: list)?\W*$"
    rf"|(?:when is|when's|когда) (?:my |у меня )?(?:next |следующее |ближайшее )?{_NOUN}"
)
_ANOTHER_PROGRAM = (
    rf"{_NOUN} (?:app|bot|table|function|class|script|code|e-?mail|template)s?\b"
    r"|\b(?:on|in|from|на|в|из|с) (?:my )?(?:iphone|android|outlook|google|slack|айфон|андроид)"
)
_AFTER_THE_COMMAND: dict[Intent, str] = {
    "list": r"(?:list|ls|show|all|help|список|все|покажи|показать|помощь)(?: all| все)?",
    "change": rf"(?:{_VERB}|del|rm|off|стоп)(?: (?:all|все|#?\d+))?|отмена(?: \w+)?",
}


def find_intent(text: str) -> Intent | None:
    text = _plain(text)
    if re.search(_ANOTHER_PROGRAM, text):
        return None
    if re.match(f"{_OPENING}(?:{_CHANGE})", text):
        return "change"
    return "list" if re.match(f"{_OPENING}(?:{_LIST})", text) else None


def intent_of_argument(argument: str) -> Intent | None:
    """Reads `/remind list` or `/remind отмена`. `/remind cancel the subscription` is a task."""
    text = _plain(argument).rstrip(".!?")
    intents = (intent for intent, words in _AFTER_THE_COMMAND.items() if re.fullmatch(words, text))
    return next(intents, None) or find_intent(argument)


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("ё", "е").replace("’", "'").split())
