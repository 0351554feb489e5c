"""Ranks the host's and the owner's tools by their relevance to a message."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from router_core.text.thesaurus import synonyms
from router_core.text.words import STOP_WORDS, sentences, stem, words
from router_core.tools.choice.concepts import (
    ACTION,
    STATE,
    concepts_if_mistyped,
    concepts_in,
    concepts_of,
    implied_by,
    sound,
)
from router_core.tools.tool import Tool

Topics = dict[str, float]
"""How much a text is about each concept, and about each word (`=` and its sound)."""

_HOST_TOPICS: Mapping[str, Topics] = {
    "host_disks": {"disk": 1.0, "space": 1.2, "~filled": 0.6, "machine": 0.3},
    "host_memory": {"memory": 1.4, "machine": 0.35},
    "host_load": {"load": 1.4, "process": 0.8, "machine": 0.4},
    "host_gpu": {"gpu": 2.0},
}
_VAGUE = frozenset(
    stem(word)
    for line in (
        "show list get check see look give current last recent one use right still today name",
        "return given left new time call read write search find info text",
        "покажи показать показывает список проверь глянь посмотри",
        "текущий последние один имя сегодня осталось дай время",
    )
    for word in line.split()
)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MAX_DESCRIPTION_CHARS = 600
_IN_DESCRIPTION, _IN_PARAMETERS = 0.7, 0.4
_IMPLIED, _IMPLIED_BY_TOOL, _WORD, _GUESS = 0.5, 0.25, 0.6, 0.35
_ANOTHER_APP = 0.2
_IN_CONTEXT = 0.6
_PORT_NUMBER = re.compile(
    r"\b(?:on|at|на|to) \d{2,5}(?!\S)(?! (?:[gtm]b|гб|гиг|тб|проц|perc|degr|град))"
    r"|^(?:is )?\d{4,5} "
)
_GRAPHICS_CARD = re.compile(r"\b(?:the|my|our|моя|моей) [1-5]0[5-9]0\b")
_MOUNT_POINT = re.compile(r"(?<!\S)/(?:home\b|(var|mnt|srv|boot|tmp|data)\b)")
_LEAST_SCORE = 0.13
_SHARE_OF_BEST = 0.4
_UPTIME = re.compile(
    r"(?=.*\b(?:how long|when|since|когда|сколько|давно)\b)"
    r"(?=.*\b(?:up|on|running|(?:re)?boot\w*|restart\w*|(?:пере)?загру[жз]\w+|ребут\w*|работает)\b)"
)
_NAMED_MEASURES = frozenset(("memory", "gpu", "port", "load"))
_BESIDE_A_MEASURE = 0.4


def most_relevant(text: str, tools: Sequence[Tool]) -> dict[str, float]:
    """The relevant tools' scores by name, best first."""
    asked = _asked_topics(_GRAPHICS_CARD.sub("gpu", _MOUNT_POINT.sub(r"disk space \1", text)))
    wants_action = any(topic.startswith(ACTION) for topic in asked)
    scored = []
    for tool in tools:
        topics = _HOST_TOPICS.get(tool.name) or _tool_topics(*_texts(tool))
        score = sum(weight * topics[topic] for topic, weight in asked.items() if topic in topics)
        scored.append((score if tool.read_only or wants_action else score * 0.4, tool))
    scored.sort(key=lambda pair: -pair[0])
    least = max(_LEAST_SCORE, scored[0][0] * _SHARE_OF_BEST) if scored else 0
    return {tool.name: score for score, tool in scored if score >= least}


def own_subjects(found: Sequence[str], tools: Sequence[Tool]) -> set[str]:
    """The words that the lexicon lacks but a tool is named for, such as "aquarium"."""
    named = _named_topics(tuple((tool.name, tool.words) for tool in tools))
    return {
        word
        for word in found
        if _is_informative(word) and not concepts_of(word) and f"={sound(word)}" in named
    }


@lru_cache(maxsize=16)
def _named_topics(names: tuple[tuple[str, tuple[str, ...]], ...]) -> Topics:
    own = (" ".join((name, *more)) for name, more in names if name not in _HOST_TOPICS)
    return _tool_topics(" ".join(own), "", "")


def _asked_topics(text: str) -> Topics:
    """In "I want another VM. Is there enough RAM?" the question counts for more than the rest."""
    topics = _message_topics(words(text))
    parts = sentences(text)
    if len(parts) < 2:
        return topics
    request = next((part for part in reversed(parts) if part.endswith("?")), parts[-1])
    if not (asked := _message_topics(words(request))):
        return topics
    return {topic: weight * _IN_CONTEXT for topic, weight in topics.items()} | asked


def _message_topics(found: Sequence[str]) -> Topics:
    topics: Topics = {"port": 0.8} if _PORT_NUMBER.search(" ".join(found)) else {}
    for word, concepts in zip(found, concepts_in(found), strict=True):
        certainty = 1.0 if concepts else _GUESS
        for concept in concepts or concepts_if_mistyped(word):
            weight = certainty * _weight(concept)
            _keep_max(topics, concept, weight * (_ANOTHER_APP if concept == "app" else 1))
            for other in implied_by(concept):
                _keep_max(topics, other, weight * _IMPLIED)
        if _is_informative(word):
            _keep_max(topics, f"={sound(word)}", _WORD * max(map(_weight, concepts), default=1))
    named = {concept for each in concepts_in(found) for concept in each}
    things = {concept for concept in named if not concept.startswith((ACTION, STATE))}
    is_about_the_machine = things <= {"machine", "load"} and (things or "!restart" in named)
    if is_about_the_machine and _UPTIME.match(" ".join(found)):
        return {"load": 1.0, f"={sound('uptime')}": _WORD}
    if topics.get("port", 0) > _IMPLIED or named & _NAMED_MEASURES:
        return _narrowed(topics, found, named)
    return topics


def _narrowed(topics: Topics, found: Sequence[str], named: set[str]) -> Topics:
    """Beside a port or the memory, "free" is not about disks, nor "running" about services."""
    states = (
        word for word in found if any(concept.startswith(STATE) for concept in concepts_of(word))
    )
    weak = {f"={sound(word)}" for word in states} | {"~filled", "~running"}
    weak |= {"space", "service", "container", "guest", "log"} - named
    return {
        topic: weight * _BESIDE_A_MEASURE if topic in weak else weight
        for topic, weight in topics.items()
    }


def _weight(concept: str) -> float:
    """What is acted on says more than what is done to it."""
    if concept in ("machine", "~well"):
        return 0.45
    return 0.65 if concept.startswith((ACTION, STATE)) else 1.0


def _texts(tool: Tool) -> tuple[str, str, str]:
    names, details = [tool.name, *tool.words], []
    for name, spec in _properties(tool.schema.parameters):
        details += [name, str(spec.get("description", ""))]
        if isinstance(choices := spec.get("enum"), list | tuple):
            names += map(str, choices[:100])
    return " ".join(names), tool.schema.description, " ".join(details)


def _properties(schema: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(properties := schema.get("properties"), dict):
        yield from ((name, spec) for name, spec in properties.items() if isinstance(spec, dict))


@lru_cache(maxsize=1000)
def _tool_topics(names: str, description: str, details: str) -> Topics:
    topics: Topics = {}
    for text, weight in (
        (f"{names} {_CAMEL_CASE.sub(' ', names)}", 1.0),
        (description[:_MAX_DESCRIPTION_CHARS], _IN_DESCRIPTION),
        (details[:_MAX_DESCRIPTION_CHARS], _IN_PARAMETERS),
    ):
        found = words(text)
        for word, concepts in zip(found, concepts_in(found), strict=True):
            for concept in concepts:
                _keep_max(topics, concept, weight)
                for other in implied_by(concept):
                    _keep_max(topics, other, weight * _IMPLIED_BY_TOOL)
            if _is_informative(word):
                _keep_max(topics, f"={sound(word)}", weight)
                for other in () if concepts else synonyms(stem(word)):
                    _keep_max(topics, f"={other}", weight * 0.7)
                    _keep_max(topics, f"={sound(other)}", weight * 0.7)
    return topics


def _is_informative(word: str) -> bool:
    return len(word) > 1 and word.isalpha() and word not in STOP_WORDS and stem(word) not in _VAGUE


def _keep_max(topics: Topics, topic: str, weight: float) -> None:
    if weight > topics.get(topic, 0):
        topics[topic] = weight
