"""Finds the request in a message, and the rules that override the intent model.

All but `own_words` take normalised text.
"""

import re
from collections.abc import Sequence

from router_core.text.fences import outside_code
from router_core.text.words import ends, normalise
from router_core.tools.tool import Tool

_MAX_CHARS = 400
_QUOTED_LINE = re.compile(r"\n>(?: [^\n]*|(?=\n))")
_CLAUSE_END = re.compile(r"[.!,] ")
_QUESTION_END = re.compile(r"(?<=\?) ")
_POLITE_OPENING = re.compile(
    r"(?:(?:please|kindly|sorry|excuse me|hello|hi|hey|будь(?:те)? добры?|пожалуйста|привет"
    r"|здравствуйте|извини(?:те)?|подскажи(?:те)?|скажи(?:те)?|интересно|не знаешь|не подскажешь"
    r"|не подскажете|(?:хотелось бы|хочу|хотела? бы) (?:у?знать)"
    r"|(?:can|could|would|will) you(?: mind| be able to| please| kindly)*|не могли бы вы"
    r"|(?:tell(?:ing)? me|let me know|do you know|any idea|i(?:'d| would) like to know"
    r"|i (?:need|want) to know|i wonder|i was wondering)(?= (?:wh|how|if)))[ ,!]{1,9})+(?=\S+ \S)"
)
_PASTE = re.compile(r"[\n\"«`]|: ")
_SMALL = (
    "two|three|four|five|six|seven|eight|nine|ten|дв[ае]|двух|тр(?:и|ех)|четыр(?:е|ех)"
    "|(?:пят|шест|девят|десят)[ьи]|семь|восемь|восьми|(?:дво|тро)их|(?:четв|пят|шест|сем)ерых"
)
_LARGE = (
    "eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|dozen|half|thirds?|quarters?"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion"
    r"|сто|ста|двести|(?:три|четыре)ста|(?:пять|шесть|семь|восемь|девять)сот|девяност[оа]|сорока?"
    r"|\w+дцат[ьи]|\w+[ьи]десяти?|тысяч\w*|тыщ\w*|милли(?:он|ард)\w*|полтор\w+|трет[ьи]|четверт[ьи]"
)
SMALL_NUMBER = re.compile(_SMALL)
LARGE_NUMBER = re.compile(rf"\b(?:{_LARGE})\b")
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
_DEFINITION = re.compile(r"(?:and |а )?(?:what(?:'s| is) an? |что (?:такое|значит|означает) )")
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


def own_words(text: str) -> str:
    """The normalised text without quoted lines and fenced code. Of a paste, only its ends."""
    text = _QUOTED_LINE.sub("", f"\n{text}")
    text = ends("```".join(outside_code(text)).strip(), _MAX_CHARS)
    return normalise(text)[: 2 * _MAX_CHARS].replace("’", "'").replace("\0", " ")


def bare_request(text: str) -> str:
    """The request without the remarks around it; empty if there are none.

    "is plex up? the kids are moaning", "the kids are moaning, is plex up?", "tell me if plex is up"
    """
    if _PASTE.search(text):
        return ""
    question, *after = _QUESTION_END.split(text)
    if after and " " in question and not text.endswith("?"):
        return question
    if opening := _POLITE_OPENING.match(text):
        return text[opening.end() :]
    *before, last = _CLAUSE_END.split(text)
    return last if before and last.count(" ") >= 2 else ""


def is_writing_task(text: str) -> bool:
    return _ABOUT_A_TEXT.match(text) is not None


def is_possible(intent: str, text: str) -> bool:
    if intent == "calculate" and _TRIVIAL_SUM.fullmatch(text):
        return False
    if intent == "current_time" and _HOW_TO.search(text):
        return False
    if intent in _NEEDS:
        return _NEEDS[intent].search(text) is not None
    return intent.startswith("search_") or not (_HOW_TO.search(text) or _DEFINITION.match(text))


def is_bare_arithmetic(text: str) -> bool:
    return len(text) <= 100 and _HARD_SUM.fullmatch(text) is not None


def named_in(text: str, tools: Sequence[Tool]) -> list[str]:
    """The tools that the text names. A plain word ("weather") counts only after "use" or such."""
    mentioned = set(_NAME.findall(text))
    return [
        tool.name
        for tool in tools
        if (name := tool.name.lower()) in mentioned
        and (not name.isalpha() or _is_called(name, text))
    ]


def commanded(text: str, tools: Sequence[Tool]) -> list[str]:
    """Tools named for a verb that opens the message: "echo hello" for `demo_echo`."""
    verb, _, rest = text.removeprefix("please ").partition(" ")
    verb = verb.rstrip(":,")
    if not rest or _COMMON_VERB.fullmatch(verb):
        return []
    return [
        tool.name
        for tool in tools
        if tool.name.lower().rpartition("_")[2] == verb
        and tool.schema.description.lower().startswith(verb)
    ]


def _is_called(name: str, text: str) -> bool:
    if text == name or f"{name} tool" in text:
        return True
    return any(text[call.end() :].startswith(name) for call in _CALL.finditer(text))
