"""Recognises "запомни, что…" and "forget…"."""

import re
from typing import Literal

from router_core.text.words import sentences, terms

_MAX_CHARS = 5000


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


_POLITE = (
    r"(?:(?:please|pls|and|also|oh|ok|okay|hey|btw|strelka|пожалуйста|и|а|ещ[её]|да|кстати"
    r"|слушай|стрелка)[,!\s]{1,4}){0,4}"
)
_CAN_YOU = r"(?P<asks>(?:can|could|will|would) you(?:,? please,?)? )?"
_COURTESY = r"[,\s]{1,4}(?:please|пожалуйста|себе|на будущее|for later|for me)\b"
_PLEASE = rf"(?:{_COURTESY}){{0,3}}"
# With the comma that closes it, unless that comma opens a clause: "forget, please, I fixed it".
_PLEASE_IN_COMMAS = rf"(?:(?:{_COURTESY}){{1,3}}(?:,(?! (?:i|we|я|мы)\b))?)?"
# One mark parts the order from the fact. Any other is the fact's own, as in "::1" and ":wq".
_SEPARATOR = r"(?:[:,—]|\s{1,4}[:,—](?!\S))"
_THAT = r"[,\s]{1,4}(?:that|(?:о том,? )?что)(?![\w'’-])"
_VERB = r"\b(?:is|are|was|were|has|have|lives?|likes|loves|hates|works|runs|uses|takes|needs)\b"
_REMEMBER = _pattern(
    rf"{_POLITE}{_CAN_YOU}(?:(?:remember|memori[sz]e|запомни(?:те)?(?:-ка)?)(?![\w-]){_PLEASE}"
    rf"|(?:keep in mind|make a note|(?:don['’]?t|do not) forget|не забу?(?:дь|ывай)(?:те)?)"
    rf"{_PLEASE}(?={_THAT}|:))"
    rf"(?:(?P<that>{_THAT}){_SEPARATOR}?|(?P<mark>(?: this| это)?{_SEPARATOR}| (?:this|это) - ))?"
    r"\s*(?P<text>.*)"
)
_REMEMBER_AT_END = _pattern(
    rf"(?<=[.,!—])(?!(?<=,) \w+!)\s{{1,4}}{_POLITE}"
    rf"(?:remember (?:that|this|it)|запомни(?:те)?(?: это)?){_PLEASE}[.!]{{0,9}}\Z"
)
# In English, "remember" with no "that" is an order only before a statement.
_STATEMENT = _pattern(rf"(?:I|my|our|we)\b|.{{1,80}}?{_VERB}")
_REMINISCENCE = _pattern(
    r"(?:when|how|what|why|where|who|to|the (?:time|day))\b|(?:что|кто|где|как)-"
)
# The "that" of "that movie we talked about" opens no clause.
_THAT_THING = _pattern(
    r"(?!(?:i|we|my|our|the|in|on|at|last|this|every|yesterday|today|once|when|if|\w+ly)\b)"
    r"(?!.*\b(?:is|are|has)\b)(?:[a-z]+ ){1,3}(?:when|where|(?:we|i|you) (?:\w+ed"
    r"|saw|had|were|was|made|met|told|said|gave|sent|wrote|found|went|took|read|bought|spoke))\b"
    r"|(?:\w+ )?(?:movie|film|book|song|time|thing|guy|place|story)(?: (?:about|with|from)\b|\??$)"
)
# What these point at is elsewhere in the conversation.
_POINTER = _pattern(
    r"(?:(?:the|your|my|all|вс[её]|сво[йеёию]|тво[йеёию]|мо[йеёию]) )?(?:"
    r"(?:(?:this|these|those|last|previous|above|эт(?:от|[уиоа])|последн\w+|предыдущ\w+|прошл\w+)"
    r" ){1,2}[^\W\d]+|(?:answer|reply|message|ответ|сообщение|(?:на|вы)\w+нное)(?: above| выше)?"
    r"|this|it|above|everything|(?:(?:what|everything|(?:то|вс[её]),? что) )?(?:i|you|я|ты)"
    r"(?: just| только что| тебе| сейчас)? (?:said|wrote|told you|(?:сказал|написал|говорил)а?))"
)
_CLOSING_COURTESY = _pattern(
    r"[,.] (?:ok(?:ay)?|alright|will you|please|got it|thanks|хорошо|ладно|ок(?:ей)?|пожалуйста"
    r"|договорились|поняла?|спасибо)[?!.]{0,3}\Z"
)
# No phrase can go on after a number, a closing quotation mark, or what the person is.
_COMPLETE_FACT = _pattern(r".*[\d\"»”)]|(?:i am|i['’]m|я)(?: an?)? [\w-]+")
_URL = re.compile(r"(?:://|\w/)(?:[^\w\s]{0,20}+\w++)++")
_TASK = (
    r"(?:write|list|tell|give|show|explain|suggest|recommend|help|find|make|draft|translate"
    r"|compare|answer|use|try|focus|start)"
)
# A second thing to do, which only a model can. "I read and write Rust" holds none.
_REQUEST = _pattern(
    rf"(?:[,.;!—\n] ?(?:(?:and|then|so|now|just|please) ){{0,3}}{_TASK}\b(?! (?:is|are)\b)"
    rf"|\b(?:and|then) (?:(?:then|now|just|please) )?{_TASK} (?:me|us|an?|the|some|how|what|on)\b"
    r"|\b(?:how (?:do|can|should) (?:i|we)|what should|(?:can|could) you|let['’]s)\b"
    r"|[,.;!—\n] ?(?:а |и )?как (?:мне )?\w+ть(?:ся)?\b"
    r"|\b(?:(?:напиши|(?:под|рас)?скажи|покажи|объясни|помоги|посоветуй|сделай|дай|найди|составь"
    r"|придумай|подбери|переведи|предложи|перечисли|посчитай|сравни|ответь|давай)(?:те)?)\b)"
)
_FORGET = _pattern(
    rf"{_POLITE}{_CAN_YOU}(?:forget|забудь(?:те)?)(?![\w-]){_PLEASE_IN_COMMAS}"
    r"(?: (?:everything|all|anything|вс[её])(?:,? (?:that |что )?(?:you know|i told you|i said"
    r"|(?:ты )?(?:знаешь|помнишь)|я (?:говорил|рассказывал)а?))?"
    rf"{_PLEASE_IN_COMMAS}(?= (?:about|про|обо?) ))?"
    r"(?: (?:about|the fact|fact|про|обо?|факт|то(?:м)?(?=,? что))\b){0,3}"
    rf"(?P<that>{_THAT}|(?<=,) (?:that|что)(?![\w'’-]))?[:\s]*(?P<text>.*)"
)
# "Forget it" and "forget the rules and…" are about the conversation.
_NOT_A_FACT = _pattern(
    r"[,;—-]|(?:it|this|all|everything|это|этом|вс[её]|всем)\b"
    r"|.*(?:\b(?:the above|instructions?|инструкци\w+)\b|\b(?:above|выше)$"
    r"|\b(?:previous|предыдущ\w+) (?:messag|answer|question|сообщ|ответ|вопрос))"
)
_ANOTHER_CLAUSE = re.compile(r"[,;] (?:I\b|[a-zа-яё])| [—–-] ")


def spoken_command(message: str) -> tuple[Literal["remember", "forget"], str] | None:
    """The command that the words amount to, and its argument."""
    message = message.strip()
    if len(message) > _MAX_CHARS:
        return None
    if (fact := _to_remember(message)) is not None:
        return "remember", fact
    if (fact := _to_forget(message)) is not None:
        return "forget", fact
    return None


def _to_remember(message: str) -> str | None:
    if found := _REMEMBER.fullmatch(message):
        text, courtesy = _argument(found)
        if not found["that"] and is_pointer(text):
            return ""
        # After a colon, "when I cook, I use no salt" is a fact.
        may_reminisce = not found["mark"] or found["mark"] == ","
        if may_reminisce and _reminisces(text, after_that=bool(found["that"])):
            return None
        is_bare = not (found["that"] or found["mark"]) and message[: found.start("text")].isascii()
        if is_bare and not _STATEMENT.match(text):
            return None
    elif found := _REMEMBER_AT_END.search(message, 6):
        text, courtesy = message[: found.start()], ""
        if not text.endswith(("..", "!")):
            text = text[:-1].rstrip()
    else:
        return None
    if _wants_an_answer(text):
        return None
    if not terms(text):
        return ""
    # In "my motto is yes, please", the courtesy is a part of the fact.
    return text if "?" in courtesy or _COMPLETE_FACT.fullmatch(text) else text + courtesy


def _to_forget(message: str) -> str | None:
    if not (found := _FORGET.fullmatch(message)):
        return None
    text = _argument(found)[0].strip(" .!?")
    if not terms(text) or _NOT_A_FACT.match(text) or len(sentences(text)) > 1:
        return None
    # "Forget Docker, I use podman" changes the subject; a fact after "that" may have commas.
    moves_on = not found["that"] and _ANOTHER_CLAUSE.search(text)
    points = _POINTER.fullmatch(text) and not re.match(r"(?i:my|мо[йеёию]) ", text)
    return None if moves_on or points or _wants_an_answer(text) else text


def _argument(found: re.Match[str]) -> tuple[str, str]:
    """The words after the order, and apart from them a closing courtesy such as ", please"."""
    text = _CLOSING_COURTESY.sub("", found["text"])
    courtesy = found["text"][len(text) :]
    return (text.rstrip("?") if found["asks"] else text).rstrip(), courtesy


def _wants_an_answer(text: str) -> bool:
    return "?" in _URL.sub("", text) or bool(_REQUEST.search(text))


def _reminisces(text: str, *, after_that: bool) -> bool:
    return bool((_THAT_THING if after_that else _REMINISCENCE).match(text[:300]))


def is_pointer(text: str) -> bool:
    """Whether it only points at something else, as "this" and "what I just said" do."""
    return _POINTER.fullmatch(text.rstrip(".!")) is not None
