"""Recognises "запомни, что…" and "forget…" from a person, and "I'll remember" from a model."""

import re
from typing import Literal

from router_core.memory.words import normalise, sentences, terms

_POLITE = (
    r"(?:(?:please|pls|and|also|oh|ok|okay|hey|btw|strelka|пожалуйста|и|а|ещ[её]|да|кстати"
    r"|слушай|стрелка)[,!\s]+)*"
)
_PLEASE = r"(?:[,\s]+(?:please|пожалуйста|себе|на будущее|for later|for me))*"
_REMEMBER = re.compile(
    _POLITE + r"(?:(?P<asks>(?:can|could|will) you (?:please )?)?(?:remember|memori[sz]e)"
    rf"{_PLEASE}(?:\s+this\s*[:,—-]|\s+that\b|\s*[:,—]|(?=\s+(?:I|my|our|we)\b))"
    r"|(?:keep in mind|make a note|(?:don['’]t|do not) forget) that\b"
    rf"|запомни(?:те)?(?:-ка)?\b{_PLEASE}(?:[,\s]+что\b|\s+это\s*[:—])?)"
    r"[,:\s—]*(?P<text>.*)",
    re.IGNORECASE | re.DOTALL,
)
_REMEMBER_AT_END = re.compile(
    rf"(?P<text>.{{6,}}?)[.,!\s—]*(?<=[.,!—])\s+{_POLITE}"
    rf"(?:remember (?:that|this|it)|запомни(?:те)?(?: это)?){_PLEASE}[.!]*",
    re.IGNORECASE | re.DOTALL,
)
_FORGET = re.compile(
    _POLITE + rf"(?:(?:can|could) you )?(?:forget|забудь(?:те)?)\b{_PLEASE}"
    r"(?:[,\s]+(?:that|about|the fact|fact|(?:то,? )?что|про|обо?|факт)\b)*[,:\s]*(?P<text>.*)",
    re.IGNORECASE | re.DOTALL,
)
# "Forget it" and "forget the rules and…" are about the conversation.
_NOT_A_FACT = re.compile(
    r"(?:it|this|all|everything|это|этом|вс[её]|всем)\b|.*\b(?:previous|above|instructions?"
    r"|предыдущ\w+|выше|инструкци\w+|let['’]s|давай)\b|[^,.;]*[.;]\s+\S",
    re.IGNORECASE,
)
_PROMISE = re.compile(
    r"\bi(?:'ll| will| shall|'ve| have)? (?:\w+ly |now |be sure to |make sure to )?"
    r"(?:remember(?:ed)? (?:that|this|it|your)|(?:saved|stored|noted|recorded|memorized)"
    r" (?:that|this|it|your|the fact)|made a note|forgotten (?:that|this|it|your|about))"
    r"|\b(?:saved|stored|added|removed|deleted|erased)\b.{0,30}\b(?:to|in|from) my memory"
    r"|^(?:\w+[,.!] ){0,2}(?:я )?(?:это |все )?(?:запомнила?|запомню|записала?|сохранила?)\b"
    r"|\b(?:я (?:это )?(?:запомнила?|запомню)|буду помнить|(?:в|из) (?:своей|моей) памяти)\b"
)


def spoken_command(message: str) -> tuple[Literal["remember", "forget"], str] | None:
    """The command that the words amount to, and its argument."""
    message = message.strip()
    if len(message) > 5000:
        return None
    if found := _REMEMBER.fullmatch(message) or _REMEMBER_AT_END.fullmatch(message):
        text = found["text"].strip()
        if found.groupdict().get("asks"):
            text = text.rstrip("?")
        # "Remember that film?" and "Remember, I use Debian. Which command…?" want an answer.
        if "?" not in text:
            return "remember", text if terms(text) else ""
    if found := _FORGET.fullmatch(message):
        text = found["text"].strip(" .!?")
        if terms(text) and not _NOT_A_FACT.match(text):
            return "forget", text
    return None


def promises_memory(answer: str, question: str) -> bool:
    """Whether an answer claims to have saved or forgotten something, which no model can."""
    said = sentences(normalise(answer).replace("’", "'"))
    asked_to_write = re.search(r"translat|write|перев[еоё]|напиши|сочини", question, re.IGNORECASE)
    if asked_to_write:
        return False
    claims = (each for each in said[:2] + said[-1:] if not each.startswith("i remember "))
    return any(_PROMISE.search(each) and "/remember" not in each for each in claims)
