"""The part of a message that is the sender's own request."""

import re

from router_core.text.words import ends, normalise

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


def own_words(text: str) -> str:
    """Normalised, without quoted lines and fenced code; of a paste, only its two ends."""
    text = _QUOTED_LINE.sub("", f"\n{text}")
    text = ends("```".join(text.split("```")[::2]).strip(), _MAX_CHARS)
    return normalise(text)[: 2 * _MAX_CHARS].replace("’", "'").replace("\0", " ")


def bare_request(said: str) -> str:
    """The request without what surrounds it. Empty if nothing does.

    "is plex up? the kids are moaning", "the kids are moaning, is plex up?", "tell me if plex is up"
    """
    if _PASTE.search(said):
        return ""
    question, *after = _QUESTION_END.split(said)
    if after and " " in question and not said.endswith("?"):
        return question
    if opening := _POLITE_OPENING.match(said):
        return said[opening.end() :]
    *before, last = _CLAUSE_END.split(said)
    return last if before and last.count(" ") >= 2 else ""
