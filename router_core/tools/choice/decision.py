"""Chooses the tools for a message: first its intents, then the tools that serve them."""

import re
from collections.abc import Sequence

from router_core.text.words import words
from router_core.tools.choice.intent import BUILT_IN_INTENTS, OUTSIDE, intent_chances
from router_core.tools.choice.relevance import most_relevant, own_subjects
from router_core.tools.choice.rules import (
    commanded,
    is_possible,
    is_writing_task,
    named_in,
    own_words,
)
from router_core.tools.tool import Tool

MAX_TOOLS = 4
_SURE = 0.7
_POSSIBLE = 0.3
"""Between the two, the reader decides."""
_FAIR_FIT = 0.4
_SHARE_OF_LIKELIEST = 0.25
_WORD = re.compile(r"[^\W\d_]+")
_FAMILIAR = "sensor"  # stands in for a thing that the intent model has never heard of
_ALSO_NEEDS = {"cancel_reminder": ("list_reminders",)}


def choose_tools(text: str, tools: Sequence[Tool], earlier: Sequence[str] = ()) -> tuple[Tool, ...]:
    """The tools that a message surely wants, the most relevant first.

    `earlier` names the last turn's, in order, if the message carries on from it.
    """
    if not tools or not (text := own_words(text)):
        return ()
    outside = [tool for tool in tools if tool.name not in BUILT_IN_INTENTS]
    names = [*named_in(text, tools), *commanded(text, outside), *_wanted(text, outside, _SURE)]
    earlier = earlier if is_possible("", text) else ()  # not for "what is a vdev?"
    if names:  # with schemas in the prompt anyway, a close fit may as well be among them
        names += (name for name, fit in most_relevant(text, outside).items() if fit >= _FAIR_FIT)
    elif any(tool.name in earlier for tool in outside):
        names = list(most_relevant(text, outside))
    return _first_few([*names[:2], *earlier, *names], tools, earlier)


def possible_tools(text: str, tools: Sequence[Tool], earlier: Sequence[str]) -> tuple[Tool, ...]:
    """The best tools for a message, should the reader say that it wants one."""
    if not tools or not (text := own_words(text)) or is_writing_task(text):
        return ()
    outside = [tool for tool in tools if tool.name not in BUILT_IN_INTENTS]
    # The reader has actions of its own for reminders.
    likely = [name for name in _wanted(text, outside, _POSSIBLE) if "reminder" not in name]
    fits = most_relevant(text, outside)
    fitting = list(fits) if max(fits.values(), default=0) >= _FAIR_FIT else []
    return _first_few([*fitting, *likely, *earlier], tools, earlier)


def _first_few(
    names: Sequence[str], tools: Sequence[Tool], earlier: Sequence[str]
) -> tuple[Tool, ...]:
    available = {tool.name: tool for tool in tools}
    chosen = [name for name in dict.fromkeys(names) if name in available][:MAX_TOOLS]
    if set(chosen) == set(earlier):
        chosen = list(earlier)  # another order would cost the prompt cache
    return tuple(available[name] for name in chosen)


def may_want_external_tool(text: str) -> bool:
    """Whether it asks about live state or for an action, whatever tools there are."""
    return intent_chances(own_words(text)).get(OUTSIDE, 0) >= _POSSIBLE


def _wanted(text: str, outside: Sequence[Tool], least_chance: float) -> list[str]:
    """The names of the tools that serve the message's intents, best first."""
    chances = intent_chances(text)
    if chances.get(OUTSIDE, 0) < least_chance and (subjects := own_subjects(words(text), outside)):
        familiar = _WORD.sub(lambda word: _FAMILIAR if word[0] in subjects else word[0], text)
        chances[OUTSIDE] = max(chances.get(OUTSIDE, 0), intent_chances(familiar).get(OUTSIDE, 0))
    if sum(chances.values()) < least_chance:
        return []
    least = max(chances.values()) * _SHARE_OF_LIKELIEST
    intents = [each for each in chances if chances[each] >= least]
    intents.sort(key=chances.__getitem__, reverse=True)
    names: list[str] = []
    for intent in intents:
        if intent == OUTSIDE:
            names += list(most_relevant(text, outside))[: MAX_TOOLS - len(intents) + 1]
        else:
            names += (intent, *_ALSO_NEEDS.get(intent, ()))
            if intent.endswith(("reminder", "reminders")):
                names += _alternatives("calendar todo", outside)
            elif intent == "calculate":
                names += _alternatives("arithmetic", outside)
    return names


def _alternatives(subject: str, outside: Sequence[Tool]) -> list[str]:
    """The owner's tools that do a built-in one's job, such as a calendar for reminders."""
    fits = most_relevant(subject, outside)
    return [name for name in fits if fits[name] >= _FAIR_FIT][:2]
