"""What is certain about a message, whatever the intent model says. Texts are normalised."""

import re
from collections.abc import Sequence

from router_core.tools.choice.numbers import LARGE_NUMBER
from router_core.tools.tool import Tool

_ABOUT_A_TEXT = re.compile(
    r"(?:(?:please|pls|can you|could you|пожалуйста),? )?"
    r"(?:translate|rephrase|reword|rewrite|proofread|paraphrase|how do you say|write (?!down)|draft"
    r"|перефразируй|перепиши|сочини|как (?:будет |сказать )?по-\w+ски|переведи (?:это )?на \w+ский"
    r"|переведи:(?! ?\d))"
)
_HOW_TO = re.compile(
    r"\b(?:how (?:to|(?:do|can|would|should) (?:i|you|we|one))\b(?! look| stand)|(?:what|which)"
    r"(?:'?s the| is the)? command|как(?:ой|ая) команд"
    r"|как (?:мне |можно |лучше |правильно )?\w+(?:[аяеиыу]ть(?:ся)?|йти)\b(?<!память)(?<!сеть))"
)
_DEFINITION = re.compile(r"what(?:'s| is) an? |что такое |что (?:значит|означает) ")
_NUMBER = re.compile(rf"\d|{LARGE_NUMBER.pattern}")
_TRIVIAL_SUM = re.compile(r"\D*\d0? ?(?:[-+*/x×]|[a-zа-я ]{2,14}) ?\d0?(?: ?=)?[ ?.!]*")
_HARD_SUM = re.compile(
    r"(?:(?:what'?s|what is|calc\w*|сколько(?: будет)?|посчитай|вычисли):? )?"
    r"(?=.*\d[ )]*[*×^+÷][ (]*\d|.*\d [-/x] \d)(?=(?:\D*\d){4})[-\d\s.,+*/×÷^()x]{5,80}[= ?]*"
)
_NEEDS = {
    "current_time": re.compile(
        r"\d|t[ime]{3}|date|day|week|month|year|clock|late|early|night|noon|hour|morning"
        r"|врем|час\b(?<!сейчас)|числ|дат|день|недел|месяц|год|поздно|рано|ноч|утр|полд|ско(?:ль)?к"
    ),
    "calculate": _NUMBER,
    "subnet": re.compile(r"/ ?\d|\d\.\d+\.\d|\d (?:hosts|devices|хост|адрес|устройств|маск)"),
}
_NAME = re.compile(r"[a-z\d_-]+")
_COMMON_VERB = re.compile("add|get|list|show|make|create|write|read|find|search|check|set|tell")
_CALL = re.compile(r"\b(?:^use|call|^run|invoke|вызови|используй|запусти|tool|инструмент\w*) ")


def is_never_a_wish(said: str) -> bool:
    return _ABOUT_A_TEXT.match(said) is not None


def is_possible(intent: str, said: str) -> bool:
    if intent == "calculate" and _TRIVIAL_SUM.fullmatch(said):
        return False
    if intent == "current_time" and _HOW_TO.search(said):
        return False
    if intent in _NEEDS:
        return _NEEDS[intent].search(said) is not None
    return intent.startswith("search_") or not (_HOW_TO.search(said) or _DEFINITION.match(said))


def is_bare_arithmetic(said: str) -> bool:
    return len(said) <= 100 and _HARD_SUM.fullmatch(said) is not None


def named_in(said: str, tools: Sequence[Tool]) -> list[str]:
    """A name that is also a word, such as "weather", counts only after "use" or the like."""
    mentioned = set(_NAME.findall(said))
    return [
        tool.name
        for tool in tools
        if (name := tool.name.lower()) in mentioned
        and (not name.isalpha() or _is_called(name, said))
    ]


def commanded(said: str, tools: Sequence[Tool]) -> list[str]:
    """Tools named for a verb that opens the message: "echo hello" for `demo_echo`."""
    verb, _, rest = said.removeprefix("please ").partition(" ")
    verb = verb.rstrip(":,")
    if not rest or _COMMON_VERB.fullmatch(verb):
        return []
    return [
        tool.name
        for tool in tools
        if tool.name.lower().rpartition("_")[2] == verb
        and tool.schema.description.lower().startswith(verb)
    ]


def _is_called(name: str, said: str) -> bool:
    if said == name or f"{name} tool" in said:
        return True
    return any(said[call.end() :].startswith(name) for call in _CALL.finditer(said))
