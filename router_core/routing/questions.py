"""What a person's message says about the answer before it, and about the one that it wants."""

import re
from datetime import timedelta

from router_core.memory.words import normalise, terms
from router_core.types import Ask, Exchange, Signal

_REPEAT_WITHIN = timedelta(minutes=10)
_MAX_COMPLAINT_CHARS = 300
_COMPLAINT = re.compile(
    r"(?:(?:no+|nope|hm+|um|but|sorry|actually|well|wait|i think|нет|неа|хм+|но|ну|да|стоп|слушай"
    r"|по-моему|кажется|мне кажется)\W+)*"
    r"(?:(?:that|this|it|your answer|the answer)(?:'s|s| is| was| seems| looks) (?:\w+ )?"
    r"(?:wrong|incorrect|false|nonsense|a lie|a mistake|not (?:right|correct|true|what i asked))"
    r"(?! (?:to|that)\b)"
    r"|(?:that|this|it) (?:isn't|can't be) (?:right|correct|true)"
    r"|you(?:'re|re| are| were) (?:\w+ )?(?:wrong|mistaken|lying|making (?:it|that|this) up)"
    r"|you (?:made (?:a mistake|(?:it|that|this) up)|got (?:it|that|this) wrong)"
    r"|(?:это|ответ|твой ответ|ваш ответ|опять|снова) (?:же |совсем |полная |полный )?"
    r"(?:не ?верн\w+|не ?правильн\w+|не ?правда|ложь|бред|чушь|ерунда|не так(?! уж)"
    r"|ошибка(?=\s*(?:[.,!]|$)))"
    r"|(?:ты|вы) (?:\w+ )?(?:ошиб\w+|не ?прав[аы]?|врешь|врете|выдум\w+|перепутал\w*)"
    r"|(?:wrong|incorrect|not true|не ?верн(?:о|ый)|не ?правильн(?:о|ый)|не ?правда|бред|чушь)"
    r"(?: answer| again| ответ)?(?=\s*(?:[.,!]|$)))(?!\w)"
)
_QUESTION_WORD = re.compile(
    r"(?:а |and )?(?:who|what|when|where|which|why|how|name|кто|что|когда|где|како[йем]|кака[яю]"
    r"|каки[ех]|каков\w?|почему|зачем|сколько|как|чем|назови\w*)\b"
)
_CHATTER = re.compile(
    r"\b(?:you|your|ты|тебя|тебе|вас|твои|дела|write|tell me a|напиши|придумай|сочини)\b"
)


def dissatisfaction(ask: Ask, last: Exchange | None) -> Signal | None:
    if last is None or ask.again or len(ask.text) > _MAX_COMPLAINT_CHARS:
        return None
    text = normalise(ask.text).replace("’", "'").strip()
    if _COMPLAINT.match(text):
        return Signal.DISPUTED
    # After a broken answer, asking again is no complaint; and "one more joke" is no question.
    if last.is_whole and ask.at - last.at < _REPEAT_WITHIN and seeks_a_fact(ask.text):
        now, before = _gist(text), _gist(last.question)
        if len(now) >= 2 and now == before:
            return Signal.REPEATED
    return None


def seeks_a_fact(message: str) -> bool:
    """Small talk and writing have many good answers, so hesitation there means nothing."""
    text = normalise(message).strip()
    text = re.sub(r"^(?:can|could|do) you (?:tell me(?! a )|know|explain),? ", "", text)
    return bool(("?" in text or _QUESTION_WORD.match(text)) and not _CHATTER.search(text))


def _gist(question: str) -> set[str]:
    """Its terms, with the words and signs that turn it into another question."""
    turning = r"\b(?:not|не|who|when|where|why|кто|когда|где|почему|сколько)\b|[-+*/^]"
    return {*terms(question), *re.findall(turning, normalise(question))}
